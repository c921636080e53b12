"""List files such as `waives.txt`, in which a project names the tests that it skips.

    only:rocm/serving/test_decode.py::test_greedy[fp8] SKIP (ACC-40: no fp8 kernels)

A new line copies the form of those that are there, and ends its reason with `[firstfail]`.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from bot.core.edit.idioms.machines import Vocabulary
from bot.core.edit.modules import Codebase
from bot.core.ledger.model import Skip

TAG = "[firstfail]"

_SKIPS = r"waive[ds]?|waivers?|skip(?:s|ped|list)?|excluded?s?|(?:block|deny)list|disabled"
_FILE = re.compile(rf"(?i)(?<![a-z])(?:{_SKIPS})(?![a-z]).*\.(?:txt|lst|list)$")
_SAYS_NOTHING = re.compile(rf"(?i){_SKIPS}|only|full|on|if|for|platform|tests?|list|txt|lst|ci")
_READERS = ("conftest.py", ".yml", ".yaml", ".sh", ".groovy", "Jenkinsfile", ".ini", ".toml")
_ENTRY = re.compile(r"(?P<head>[^\s#]+?\.py)::(?P<name>[^\s\[]+(?:\[.*?\](?!\S))?)(?P<tail>.*)")
_TAIL = re.compile(r"(?i)(?P<word>\s+skip\b)?(?:(?P<bracket>\s*\().*\)|(?P<comment>\s+#).*)?\s*")


@dataclass(frozen=True, slots=True)
class ListEntry:
    number: int
    prefix: str
    """What stands before the path, such as `only:rocm/`."""
    test: str
    """From the repository's root."""
    tail: str

    @property
    def is_ours(self) -> bool:
        return TAG in self.tail

    def is_for(self, skip: Skip) -> bool:
        ticket = rf"(?<![\w-]){re.escape(_plain(str(skip.ticket)))}: "
        return self.is_ours and self.test == skip.test and bool(re.search(ticket, self.tail, re.I))


@dataclass(frozen=True, slots=True)
class SkipList:
    path: str
    lines: tuple[bytes, ...]
    base: str
    """The folder that its paths start from, with a final `/` unless it is the root."""
    entries: tuple[ListEntry, ...]

    @classmethod
    def read(cls, project: Codebase, path: str, data: bytes) -> Self:
        lines = tuple(data.splitlines(keepends=True))
        texts = (line.decode("utf-8-sig", "replace").strip() for line in lines)
        found = {n: match for n, text in enumerate(texts, 1) if (match := _ENTRY.fullmatch(text))}
        splits = {head: _splits(head) for head in {match["head"] for match in found.values()}}
        base = _base(project, splits.values())
        entries = []
        for number, match in found.items():
            ways = splits[match["head"]]
            unprefixed = next((way for way in ways if ":" not in way[1]), ways[0])
            prefix, file = next((w for w in ways if base + w[1] in project.paths), unprefixed)
            entries.append(
                ListEntry(number, prefix, f"{base}{file}::{match['name']}", match["tail"])
            )
        return cls(path, lines, base, tuple(entries))

    def examples(self, platform: str | None, vocabulary: Vocabulary) -> list[ListEntry]:
        """Return the project's own lines that skip on just this platform, or else everywhere."""
        return [
            entry
            for entry in self.entries
            if not entry.is_ours and _TAIL.fullmatch(entry.tail)
            if self._platform(entry, vocabulary) == (platform or "")
        ]

    def line_for(self, skip: Skip, examples: Sequence[ListEntry]) -> str | None:
        """Return None if the list has no place for the ticket, or can't name the test."""
        tails = [tail for entry in examples if (tail := _TAIL.fullmatch(entry.tail))]
        said = f"{_plain(f'{skip.ticket}: {skip.reason}')} {TAG}"
        for tail in tails:
            if tail["bracket"] or tail["comment"]:
                end = (
                    f"{tail['bracket']}{said})" if tail["bracket"] else f"{tail['comment']} {said}"
                )
                prefix = Counter(entry.prefix for entry in examples).most_common(1)[0][0]
                line = f"{prefix}{skip.test.removeprefix(self.base)}{tail['word'] or ''}{end}"
                fits = skip.test.startswith(self.base) and not re.search(r"[\s#]", skip.test)
                return line if fits else None
        return None

    def changed(self, removed: Iterable[ListEntry], added: Iterable[str]) -> bytes:
        """Return the list with entries added and removed. A sorted list stays sorted."""
        gone = {entry.number for entry in removed}
        text = [line.rstrip(b"\r\n") for line in self.lines]
        end = self.lines[0].removeprefix(text[0]) or b"\n"
        listed = [text[entry.number - 1] for entry in self.entries]
        is_sorted = listed == sorted(listed)
        rows = [(text[n], line[len(text[n]) :] or end) for n, line in enumerate(self.lines)]
        rows = [row for number, row in enumerate(rows, 1) if number not in gone]
        for line in sorted(each.encode() for each in added):
            later = (
                at
                for at, (old, _) in enumerate(rows)
                if old > line and (old in listed if is_sorted else TAG.encode() in old)
            )
            rows.insert(next(later, len(rows)), (line, end))
        data = b"".join(line + ending for line, ending in rows)
        return data if self.lines[-1] != text[-1] else data.rstrip(b"\r\n")

    def _platform(self, entry: ListEntry, vocabulary: Vocabulary) -> str | None:
        """Return the platform that a line or the file's name gives, "" for none, None if unsure."""
        folder = posixpath.basename(posixpath.dirname(self.path))
        words = re.findall(r"[A-Za-z0-9]+", f"{entry.prefix} {posixpath.basename(self.path)}")
        words = [word for word in words if not _SAYS_NOTHING.fullmatch(word)]
        words += [folder] if vocabulary.of_text(folder) else []
        names = vocabulary.of_text(" ".join(words)) if words else frozenset({""})
        families = {
            vocabulary.platforms[n].family for n in names or () if n in vocabulary.platforms
        }
        narrowest = (names or frozenset()) - families
        return min(narrowest) if len(narrowest) == 1 else None


def skip_lists(project: Codebase) -> list[SkipList]:
    paths = [path for path in project.tree.paths() if _FILE.search(path)]
    found = (SkipList.read(project, path, data) for path, data in project.tree.read_many(paths))
    return [each for each in found if each.entries]


def is_read(project: Codebase, listed: SkipList) -> bool:
    """Whether a `conftest.py`, a workflow or a script names the list, so that it has an effect."""
    word = next(iter(re.findall(_SKIPS, listed.path, re.IGNORECASE)[-1:])).encode()
    paths = [path for path in project.tree.paths() if path.endswith(_READERS)]
    name = posixpath.basename(listed.path).encode()
    hints = (name, word + b"/", word + b"_", word + b"-", b"/" + word)
    return any(hint in data for _, data in project.tree.read_many(paths) for hint in hints)


def _splits(head: str) -> list[tuple[str, str]]:
    """Return each way to cut it into a prefix and a path, the longest path first."""
    cuts = [0, *(found.end() for found in re.finditer("[/:]", head))]
    return [(head[:cut], head[cut:]) for cut in cuts]


def _base(project: Codebase, heads: Iterable[list[tuple[str, str]]]) -> str:
    by_name: dict[str, list[str]] = {}
    for path in sorted(project.paths):
        by_name.setdefault(posixpath.basename(path), []).append(path)

    def bases(ways: list[tuple[str, str]]) -> Iterator[str]:
        paths = by_name.get(ways[-1][1], [])
        found = ([p.removesuffix(f) for p in paths if f"/{p}".endswith(f"/{f}")] for _, f in ways)
        yield from next(filter(None, found), ())

    counts = Counter(base for ways in heads for base in bases(ways))
    return min(counts, key=lambda base: (-counts[base], base), default="")


def _plain(text: str) -> str:
    """Keep to one line, without what a reader may take for a comment or a closing bracket."""
    text = re.sub(r"(?<!\S)#(?=\d)", "issue ", text)
    text = text.translate(str.maketrans("#()", " []"))
    return " ".join(text.encode("ascii", "replace").decode().replace("\0", " ").split())
