"""Compile a repository's patterns, which are in RE2's syntax, to match in linear time.

The engine is Rust's `regex`, as pydantic-core ships it. It gives RE2's guarantee, and unlike RE2
it has a wheel for every platform. Its syntax is nearly the same, and this file bridges the rest.
"""

import re
from collections.abc import Callable, Sequence

from bot.core.base.errors import RefusedError

MAX_SIZE = 2000
"""About in characters, with each count such as `{20}` written out. Matching time grows with it."""

_TOO_COMPLEX = "the pattern is too complex; use smaller counts, or split it into several rules"
_CLASS = r"\\[pP](?:\{\^?\w+\}|\w)|\\[dDsSwW]"
_CHARACTER = r"\\x\{\w+\}|\\x\w\w|\\0[0-7]{0,2}|\\[1-7][0-7]{1,2}|\\.|."
_NUMBER = r"0|[1-9][0-9]{0,8}"
_TOKEN = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)"
    r"|\[(?>(?P<negated>\^)?)(?P<set>\]?+(?>(?:\[:\^?\w+:\]|\\.|[^\]])*))\]"
    rf"|\{{(?P<least>{_NUMBER})(?:,(?P<most>{_NUMBER})?)?\}}"
    r"|(?P<flags>\(\?[imsU-]+\))|(?P<open>\((?:\?P?<\w+>|\?[imsU-]*:|(?!\?)))"
    r"|(?P<unsupported>\(\?|\\[1-9](?![0-7]))|(?P<syntax>[)|*+?^$\[]|\\[AzbB])"
    rf"|{_CLASS}|{_CHARACTER}",
    re.DOTALL,
)
_SET_ITEM = re.compile(
    rf"(\[:\^?\w+:\]|{_CLASS})|({_CHARACTER})(?:-({_CHARACTER}))?",
    re.DOTALL,
)
_ASCII_ONLY = {  # as in RE2
    r"\d": "[0-9]",
    r"\w": "[[:word:]]",
    r"\s": r"[\t\n\f\r ]",
    r"\b": r"(?-u:\b)",
    r"\D": "[^0-9]",
    r"\W": "[^[:word:]]",
    r"\S": r"[^\t\n\f\r ]",
    r"\B": r"(?-u:\B)",
}


def compile_any(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Return a function that says whether a text has a match of any of the patterns."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema  # few repositories need it

    union = "|".join(f"(?m:{_translate(pattern)})" for pattern in patterns)
    try:
        schema = core_schema.str_schema(pattern=union, regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except SchemaError as error:
        problem = str(error).rpartition("error: ")[2].strip()
        too_large = "exceed" in problem
        raise RefusedError(_TOO_COMPLEX if too_large else _invalid(problem)) from None


def _translate(pattern: str) -> str:
    tokens = list(_TOKEN.finditer(pattern))
    if any(token["unsupported"] for token in tokens):
        raise RefusedError(_invalid("RE2's syntax has no lookaround or backreferences"))
    if _size(tokens) > MAX_SIZE:
        raise RefusedError(_TOO_COMPLEX)
    return "".join(map(_translate_token, tokens))


def _translate_token(token: re.Match[str]) -> str:
    if token["quoted"] is not None:
        return "".join(map(_atom, token["quoted"]))
    if token["set"]:
        items = (
            "-".join(map(_atom, filter(None, item))) for item in _SET_ITEM.findall(token["set"])
        )
        return f"[{token['negated'] or ''}{''.join(items)}]"
    if token["open"]:
        return token[0] if token[0].endswith(":") else "(?:"
    if token["least"] or token["flags"] or token["syntax"]:
        return _ASCII_ONLY.get(token[0], token[0])
    return "." if token[0] in (".", r"\C") else _atom(token[0])


def _atom(text: str) -> str:
    """Spell a character or a class. Punctuation gets its code, as more of it is special in Rust."""
    if re.fullmatch(r"\\[0-7]+", text):
        return rf"\x{{{int(text[1:], 8):x}}}"
    if re.fullmatch(r"\\?[\W_]", text):
        return rf"\x{{{ord(text[-1]):x}}}"
    if text.startswith((r"\p{^", r"\P{^")):
        return "\\" + text[1].swapcase() + text[2:].replace("^", "")
    return _ASCII_ONLY.get(text, text)


def _size(tokens: list[re.Match[str]]) -> int:
    """Add up the tokens with each count written out. Unicode classes compile to many states."""
    groups, last = [0], 0
    for token in tokens:
        text = token[0]
        if token["open"]:
            groups.append(0)
        elif token["least"]:
            times = max(int(token["most"] or token["least"]), 1)
            groups[-1] += last * (times - 1)
            last *= times
        elif text not in "|*+?":
            if text == ")" and len(groups) == 1:
                raise RefusedError(_invalid("a ) has no ("))
            last = max(groups.pop(), 1) if text == ")" else _weight(text)
            groups[-1] += last
    if len(groups) > 1:
        raise RefusedError(_invalid("missing )"))
    return groups[0]


def _weight(token: str) -> int:
    if token.startswith(r"\Q"):
        return len(token)
    wide = len(re.findall(r"[^\0-\x7f]|\\x\{\w{3}|^\.|^\[\^|\\[DSW]", token))
    return 1 + 2 * wide + 50 * token.lower().count(r"\p")


def _invalid(problem: str) -> str:
    return f"the pattern is not valid: {problem}"
