"""Recognise one test under the names that logs and reports give it."""

import re

_UNITTEST = re.compile(r"(\w+) \(([^\W\d][\w.]*)\)(?: .*)?")
_SUREFIRE = re.compile(r"(\w+)\(((?:\w+\.)+[A-Z][\w$]*)\)")
_SCRIPT = re.compile(r"(\S+\.[cm]?[jt]sx?)(?::\d+){0,2} [>\u203a] ")
_BETWEEN_TITLES = re.compile(r" [>\u203a] ")
_PATH = re.compile(r"(?:[^\[(:]*\.py::)?[^\[( ]*")
_SEPARATOR = re.compile(r"\.py::|::|[./\\#]")
_SIGNATURE = re.compile(r"\((?>(?:[A-Za-z][\w.\[\]]*+(?:, ?)?)*)\)(?=\[\d+\]$|$)")
_ABSL_CASE = re.compile(r"test\w*\d")
_NO_SCOPE = ("", "__main__")


def same_test(a: str, b: str) -> bool:
    """Say whether two ids can name one test, however each runner spells it.

    One may give less of the path: `__main__.TestNN.test_x` is `test/test_nn.py::TestNN::test_x`.
    A short id can therefore match several tests. Callers should then treat it as matching none.
    """
    return same_ending(name_parts(a), name_parts(b))


def same_ending(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """Say whether the shorter of two names' parts ends the longer."""
    shorter, longer = (a, b) if len(a) <= len(b) else (b, a)
    return longer[len(longer) - len(shorter) :] == shorter


def is_meant(typed: str, test: str) -> bool:
    """Whether a typed name stands for this test.

    As in pytest, a name without brackets stands for all of a function's parameters.
    """
    return same_test(typed, test) or same_test(typed, test.partition("[")[0])


def short_name(id: str) -> str:
    """Return the test's own name, with its parameters. It is equal wherever `same_test` holds."""
    return name_parts(id)[-1]


def name_parts(id: str) -> tuple[str, ...]:
    """Split an id into folders, module, classes and name, outermost first."""
    id = id.strip().replace("::()::", "::")
    if found := _UNITTEST.fullmatch(id) or _SUREFIRE.fullmatch(id):
        name, scope = found.groups()
        id = scope if scope.endswith(f".{name}") else f"{scope}.{name}"
    script = _SCRIPT.match(id)
    file, id = (_SEPARATOR.split(script[1]), id[script.end() :]) if script else ([], id)
    id = _BETWEEN_TITLES.sub(" ", id)  # JavaScript's runners join a test's titles with either
    path = next(_PATH.finditer(id))[0]
    *scopes, name = _SEPARATOR.split(path.removesuffix(".py"))
    known = (scope for scope in (*file, *scopes) if scope not in _NO_SCOPE)
    return (*known, _own_name(name, id[len(path) :]))


def _own_name(name: str, rest: str) -> str:
    """Drop what only some formats print: a Java method's signature, and absltest's arguments."""
    if (signature := _SIGNATURE.match(rest)) and (name[:1].islower() or signature[0] == "()"):
        return name + rest[signature.end() :]
    return name if rest.startswith(" (") and _ABSL_CASE.fullmatch(name) else name + rest
