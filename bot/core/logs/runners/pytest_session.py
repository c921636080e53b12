"""What one run of pytest has said so far, and the failing tests that this comes to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from bot.core.logs.commands import in_checkout
from bot.core.logs.model import FailingTest
from bot.core.logs.runners.pytest_sections import Section, pair, title_of
from bot.core.logs.runners.runner import checkout_folder
from bot.core.logs.shell import Conditions


@dataclass(slots=True)
class Session:
    conditions: Conditions = field(default_factory=Conditions)
    """As they were at its latest failure."""
    is_running: bool = False
    is_guessed: bool = False
    """Whether its one failure was read from a stack, which shows no class and no parameters."""
    rootdir: str = ""
    report: str = ""
    """The part being printed, such as `FAILURES`."""
    named: dict[str, str | None] = field(default_factory=dict)
    """Each failing test's id, with the message that the summary gives it."""
    spans: dict[str, list[range]] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)

    def split(self, text: str) -> tuple[str, str | None]:
        """Split the summary's `id - message`, where both may hold brackets and dashes."""
        cuts = [*islice((found.start() for found in re.finditer(" - ", text)), 20), len(text)]
        heads = [text[:cut] for cut in cuts]
        heads = [head for head in heads if "[" not in head.partition("::")[2] or head.endswith("]")]
        titles = {section.title for section in self.sections} if len(heads) > 2 else set()
        known = (head for head in heads if head in self.named or title_of(head) in titles)
        balanced = (head for head in heads if head.count("[") == head.count("]"))
        test_id = next(chain(known, balanced, heads), text)
        return test_id, text[len(test_id) + 3 :] or None

    def failures(self) -> Iterator[tuple[FailingTest, list[range]]]:
        """Yield each failure, with the lines about it. A test with subtests may have several."""
        paired = pair(self.sections, self.named)
        for test_id in self.named | paired:
            own = paired.get(test_id, [])
            spans = [*self.spans.get(test_id, ()), *(lines for s in own for lines in s.spans)]
            file = test_id.partition("::")[0]
            cwd = self._cwd(file, own)
            command = next(filter(None, (section.command for section in own)), None)
            command = command or self._command(test_id, cwd)
            path = f"{cwd}/{file}" if checkout_folder(cwd) != "" else file
            messages = [section.message for section in own]
            for text in messages if any(messages) else [self.named.get(test_id)]:
                frames = own[0].frames if len(own) == 1 else ()
                yield FailingTest(test_id, text, "pytest", command, path, frames), spans

    def _command(self, test_id: str, cwd: str) -> str | None:
        file, _, name = test_id.partition("::")
        words = [in_checkout(file), "-k", name] if self.is_guessed else [in_checkout(test_id)]
        # A script's own `cd` is better evidence than the rootdir.
        folder = checkout_folder(cwd) if cwd and not self.conditions.folder else None
        return self.conditions.pasteable("pytest", *words, folder=folder)

    def _cwd(self, file: str, own: list[Section]) -> str:
        """Return the folder that pytest ran in, to which its ids are relative, or else ""."""
        for section in own:
            if section.file and section.file.endswith(f"/{file}") and _is_absolute(section.file):
                return section.file.removesuffix(f"/{file}")
        if _is_absolute(file) or file.startswith(".."):
            return ""
        # `pytest lib/tests` has the rootdir `lib` if that holds the config, and ids with `lib/`.
        folders = self.rootdir.split("/")
        below = checkout_folder(self.rootdir)
        for depth in range(below.count("/") + 1 if below else 0, 0, -1):
            if file.startswith("/".join(folders[-depth:]) + "/"):
                return "/".join(folders[:-depth])
        return self.rootdir


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:2] == ":"
