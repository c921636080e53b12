"""The escape sequences of terminals: colours, links and moves of the cursor."""

import re

_JENKINS_NOTE = r"8mha:[^\x1b\n]{0,4000}\x1b\[0m"  # hidden in the line by the style "conceal"
CODE = r"[0-9;:?]{0,40}[A-Za-z]"  # a colour, or a move of the cursor
ESCAPE = re.compile(
    rf"\x1b(?:\[(?:{_JENKINS_NOTE}|{CODE})"
    r"|[()][A-Z0-9]"  # a choice of character set
    r"|[\]_][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))"  # a link, a title, or Buildkite's time
)
GH_ESCAPE = re.compile(r"\^\[(?=\[[0-9;?]{0,40}[A-Za-z]|\(B)")
"""How `gh run view --log` writes the character that starts one."""


def without_escapes(text: str) -> str:
    text = GH_ESCAPE.sub("\x1b", text) if "^" in text else text
    return ESCAPE.sub("", text) if "\x1b" in text else text
