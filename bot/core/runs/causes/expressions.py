"""As much of GitHub's expression language as job names and conditions usually need.

Whatever depends on a value that we don't have is `UNKNOWN`, and so is what can't be parsed.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot.core.runs.workflows import scalar_text

UNKNOWN: Any = object()

_TOKEN = re.compile(r"'(?>(?:[^']|'')*)'|[\w.*-]++|[=!]=|&&|\|\||\S")
_LITERALS = {"true": True, "false": False, "null": None}
_LONGEST = 2000


def truth(condition: str, context: Mapping[str, Any]) -> bool | None:
    """Evaluate an `if:`. A function without arguments is looked up as `name()`."""
    condition = condition.strip()
    if condition.startswith("${{") and condition.endswith("}}"):
        condition = condition[3:-2]
    value = _evaluate(condition, context)
    return None if value is UNKNOWN else bool(value)


def fill(template: str, context: Mapping[str, Any]) -> list[str]:
    """Fill in a text's expressions, and return the pieces between those that are unknown."""
    head, *parts = template.split("${{")
    pieces = [head]
    for part in parts:
        expression, _, after = part.partition("}}")
        value = _evaluate(expression, context)
        if value is UNKNOWN or isinstance(value, dict | list):
            pieces.append(after)
        else:
            pieces[-1] += scalar_text(value) + after
    return pieces


def fits(pieces: list[str], text: str) -> bool:
    """Say whether `text` can be what `fill` gave, whatever the unknown parts were."""
    if len(pieces) == 1:
        return text.strip() == pieces[0].strip()
    if not text.startswith(pieces[0].rstrip()):
        return False
    position = len(pieces[0].rstrip())
    for piece in pieces[1:-1]:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return text[position:].endswith(pieces[-1].rstrip())


def equal(left: Any, right: Any) -> bool:
    """Compare as GitHub does: text without case, and values of different types as numbers."""
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    try:
        return float(left or 0) == float(right or 0)
    except (TypeError, ValueError):
        return False


def _evaluate(expression: str, context: Mapping[str, Any]) -> Any:
    if len(expression) > _LONGEST:
        return UNKNOWN
    parser = _Parser(_TOKEN.findall(expression)[::-1], context)
    try:
        value = parser.either()
    except (IndexError, ValueError, RecursionError):
        return UNKNOWN
    return UNKNOWN if parser.tokens else value


class _Parser:
    def __init__(self, tokens: list[str], context: Mapping[str, Any]) -> None:
        self.tokens = tokens
        self.context = context

    def either(self) -> Any:
        value = self._both()
        while self._take("||"):
            right = self._both()
            value = value or right
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            right = self._comparison()
            if value and not (value is UNKNOWN and right):
                value = right
        return value

    def _comparison(self) -> Any:
        left = self._operand()
        if not self.tokens or self.tokens[-1] not in ("==", "!="):
            return left
        wanted, right = self.tokens.pop() == "==", self._operand()
        return UNKNOWN if UNKNOWN in (left, right) else equal(left, right) == wanted

    def _operand(self) -> Any:
        token = self.tokens.pop()
        if token == "!":
            value = self._operand()
            return value if value is UNKNOWN else not value
        if token == "(":
            (value,) = self._until(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token in _LITERALS:
            return _LITERALS[token]
        if token[0].isdigit():
            return float(token)
        if self._take("("):
            return self._call(token.lower(), list(self._until(")")))
        root, *path = token.split(".")
        while self._take("["):
            path += self._until("]")
            if self.tokens and self.tokens[-1].startswith("."):
                path += self.tokens.pop().split(".")[1:]
        return _follow(self.context.get(root.lower(), UNKNOWN), path, root.lower() == "matrix")

    def _until(self, closer: str) -> Iterator[Any]:
        while not self._take(closer):
            yield self.either()
            self._take(",")

    def _take(self, token: str) -> bool:
        if found := self.tokens[-1:] == [token]:
            self.tokens.pop()
        return found

    def _call(self, name: str, arguments: list[Any]) -> Any:
        if not arguments:
            return self.context.get(f"{name}()", UNKNOWN)
        if UNKNOWN in arguments or len(arguments) != 2:
            return UNKNOWN
        if name == "contains" and isinstance(arguments[0], list):
            items = arguments[0]
            return any(equal(item, arguments[1]) for item in items) or (
                UNKNOWN if UNKNOWN in items else False
            )
        whole, part = (scalar_text(argument).lower() for argument in arguments)
        return {
            "contains": part in whole,
            "startswith": whole.startswith(part),
            "endswith": whole.endswith(part),
        }.get(name, UNKNOWN)


def _follow(value: Any, path: list[Any], complete: bool) -> Any:
    """`complete` says that we have all of `value`, so that a missing key is null."""
    for index, key in enumerate(path):
        if value is UNKNOWN or key is UNKNOWN:
            return UNKNOWN
        if isinstance(value, list) and isinstance(key, float):
            value = value[int(key)] if key < len(value) else None
        elif not isinstance(value, Mapping):
            return None
        elif key == "*":
            return [_follow(item, path[index + 1 :], complete) for item in value.values()]
        else:
            found = (item for name, item in value.items() if equal(str(name), key))
            value = next(found, None if complete else UNKNOWN)
    return value
