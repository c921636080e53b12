"""The skips that people wrote by hand."""

import re
from collections import Counter
from collections.abc import Iterable

from bot.core.audit.googletest import googletest_skips
from bot.core.audit.model import SourceSkip
from bot.core.audit.python import python_skips
from bot.core.base.tickets import UNKNOWN_HOME, HomeRepo

SOURCES = (".py", ".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".mm", ".h", ".hpp", ".cuh")
_UNSEARCHED = {
    "rs": "Rust",
    "go": "Go",
    "jl": "Julia",
    "java": "Java",
    "kt": "Kotlin",
    "scala": "Scala",
    "cs": "C#",
    "swift": "Swift",
    "rb": "Ruby",
    "r": "R",
    "f90": "Fortran",
    "zig": "Zig",
    "mojo": "Mojo",
    "pyx": "Cython",
    "mlir": "MLIR",
    "ll": "LLVM IR",
    **dict.fromkeys(("js", "jsx", "mjs"), "JavaScript"),
    **dict.fromkeys(("ts", "tsx"), "TypeScript"),
}


def unsearched(paths: Iterable[str]) -> Counter[str]:
    """Count the files that may hold tests, in the languages that `skips_in` can't read."""
    tests = (path.lower() for path in paths if re.search(r"(?i)test|spec|\.(?:rs|zig)$", path))
    return Counter(filter(None, (_UNSEARCHED.get(path.rpartition(".")[2]) for path in tests)))


def skips_in(path: str, data: bytes, home: HomeRepo = UNKNOWN_HOME) -> list[SourceSkip]:
    """Read a file whose name ends in one of `SOURCES`."""
    return (python_skips if path.endswith(".py") else googletest_skips)(path, data, home)
