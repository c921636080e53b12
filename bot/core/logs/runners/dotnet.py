"""`dotnet test`, with xUnit, NUnit or MSTest, on VSTest or on Microsoft.Testing.Platform."""

import re

from bot.core.logs.lines import Cursor
from bot.core.logs.runners.runner import Runner, before, span

_VSTEST = r"\s*(?:Failed|X) +(\S.*?)(?: \[(?:< )?\d[\w. ]*\])?$"
_PLATFORM = r"failed (\S.*) \(\d[\w ]*s\)$"
_XUNIT = r"(?:\[xUnit\.net [\d:.]+\])? +(\S.*) \[FAIL\]$"
_NEXT_RESULT = r" *(?:Failed|Passed|Skipped)[ !]|(?:failed|passed|skipped) |Test run summary"


class Dotnet(Runner):
    name = "dotnet"
    trigger = r"^\s*Error Message:$|^failed \S.* \(\d[\w ]*s\)$|\S \[FAIL\]$"

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if text.lstrip() == "Error Message:":
            if failed := re.match(_VSTEST, self.title_above(cursor)):
                output = self.details(cursor.below(), _NEXT_RESULT)
                lines = before(r"\s*(?:Stack Trace|Standard Output Messages):", output)
                self._record(failed[1], lines, span(cursor, 1, len(output)))
        elif failed := re.match(_PLATFORM, text):
            output = self.details(cursor.below(), r"\S")
            lines = [line for line in before(r"\s+at \S", output) if not line.startswith("  from ")]
            # Each framework has its own option for selecting a test here.
            self.record(failed[1], lines, span(cursor, below=len(output)))
        elif (failed := re.match(_XUNIT, text)) and re.match(r"\w+(?:[.+]\w+)+(?:\(|$)", failed[1]):
            # Under VSTest the message is printed again, below "Error Message:".
            output = [] if "[xUnit" in text else self.details(cursor.below(), r" {0,4}\S")
            self._record(failed[1], before(r"\s*Stack Trace:", output), span(cursor))

    def _record(self, name: str, lines: list[str], spans: list[range]) -> None:
        method = name.partition("(")[0].strip()
        is_selectable = re.fullmatch(r"[\w.+]+", method)  # a display name is not
        command = self.command("dotnet", "test", "--filter", f"FullyQualifiedName~{method}")
        self.record(name, lines, spans, command if is_selectable else None)
