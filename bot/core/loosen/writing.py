"""Write the chosen tolerances into a file, in its own spelling and within its line length."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from bot.core.base.errors import RefusedError
from bot.core.edit.files import TestFile
from bot.core.edit.layout import Layout, combined
from bot.core.edit.python import expression, last_line, last_name
from bot.core.edit.short.selectors import merged, terms_of
from bot.core.edit.source import Source
from bot.core.edit.splice import Positioned, Splice, code_of, end_of, parts_of, spliced
from bot.core.loosen.choosing import Choice

_WHOLE = ("decimal", "places")
_LOWER_IS_WIDER = (*_WHOLE, "at least")
_NO_DEFAULT = ("assert_allclose", "assert_almost_equal", "assert_array_almost_equal")


def write(file: TestFile, choices: Sequence[Choice], platform: ast.expr | None) -> Source:
    """Choices for one place share it, and where they also share a condition the widest wins."""
    places: dict[object, list[Choice]] = defaultdict(list)
    for each in choices:
        places[each.node or each.table or (each.slot.call, each.slot.keyword)].append(each)
    writer = _Writer(file, platform, {(each.slot.call, each.slot.keyword) for each in choices})
    splices = [splice for own in places.values() for splice in writer.splices(own)]
    return _wrapped(file, spliced(file.source, splices))


def spelt(value: float, keyword: str, like: str = "") -> str:
    """Write a number as the one that it replaces was: `5e-3`, or `0.005`."""
    plain = format(Decimal(repr(value)).normalize(), "f")
    if keyword in _WHOLE or value == 0 or value >= 0.1 or re.fullmatch(r"[\d.]*[1-9][\d.]*", like):
        return f"{plain}.0" if "." in like and "." not in plain else plain
    return re.sub(r"e-0", "e-", format(Decimal(repr(value)).normalize(), "e"))


class _Writer:
    def __init__(
        self, file: TestFile, platform: ast.expr | None, written: set[tuple[ast.Call | None, str]]
    ) -> None:
        self._file, self._source, self._platform = file, file.source, platform
        self._written = written

    def splices(self, choices: Sequence[Choice]) -> Iterator[Splice]:
        first = choices[0]
        if first.table:
            yield self._entry(first, self._value(choices, "", ""))
        elif first.node:
            self._refuse_repeat(first.node, choices)
            old = code_of(first.node, self._source)
            new = self._value(choices, old, old)
            is_operand = first.slot.call is None and first.node is first.slot.value
            yield Splice.over(first.node, f"({new})" if " if " in new and is_operand else new)
        elif first.slot.call:
            yield from self._keywords(first.slot.call, choices)

    def _keywords(self, call: ast.Call, choices: Sequence[Choice]) -> Iterator[Splice]:
        first, slot = choices[0], choices[0].slot
        has_own = slot.callee or last_name(call) in _NO_DEFAULT or slot.keyword in _WHOLE
        default = self._default(first) if has_own else "None"
        texts = [f"{slot.keyword}={self._value(choices, '', default)}"]
        if first.partner and (call, first.partner[0]) not in self._written:
            name, value = first.partner
            when = self._condition(choices)
            texts.append(f"{name}={spelt(value, name)}" + (f" if {when} else None" if when else ""))
        if slot.replaces:
            keyword = next((each for each in call.keywords if each.value is slot.replaces), None)
            yield Splice.over(keyword or slot.replaces, texts[0])
        else:
            yield self._appended(call, parts_of(call), sorted(texts, reverse=True))

    def _default(self, choice: Choice) -> str:
        """What the other variants had. A wrapper that defaults to None picks by itself."""
        callee, keyword = choice.slot.callee, choice.slot.keyword
        if callee and (
            callee.args.kwarg or f"{keyword}=None" in ast.unparse(callee.args).replace(" ", "")
        ):
            return "None"
        return spelt(choice.widening.old, keyword)

    def _entry(self, choice: Choice, value: str) -> Splice:
        assert choice.table
        holder, key = choice.table
        if isinstance(holder, ast.Dict):
            return self._appended(holder, holder.values, [f"{key}: {value}"])
        is_new, quote = holder is choice.slot.call, self._file.style.quote
        old = spelt(choice.widening.old, "") if is_new else code_of(holder, self._source)
        table = f"{{{key}: {value}, {quote}default{quote}: {old}}}"
        if is_new and isinstance(holder, ast.Call):
            return self._appended(holder, parts_of(holder), [f"{choice.slot.keyword}={table}"])
        return Splice.over(holder, table)

    def _appended(
        self, holder: ast.expr, parts: Sequence[Positioned], texts: Sequence[str]
    ) -> Splice:
        """Where the parts have a line each, so do the new ones."""
        line, column = end_of(holder)
        if not parts:
            return Splice((line, column - 1), (line, column - 1), ", ".join(texts))
        last = parts[-1]
        row, stop = end_of(last)
        rest = self._source.line(row).encode()[stop:].decode()
        if row < line and rest.lstrip(") ").startswith(","):
            margin = self._source.indent(last.lineno)
            return Splice((line, 0), (line, 0), "".join(f"{margin}{text},\n" for text in texts))
        before = code_of(holder, self._source)[:-1].rstrip()
        if row == line:
            comma = "" if before.endswith(",") else ","
            return Splice((line, column - 1), (line, column - 1), f"{comma} {', '.join(texts)}")
        return Splice.after(last, "".join(f", {text}" for text in texts))

    def _value(self, choices: Sequence[Choice], like: str, otherwise: str) -> str:
        keyword = choices[0].widening.keyword
        widest = min if keyword in _LOWER_IS_WIDER else max
        needed: dict[str, list[Choice]] = defaultdict(list)
        for each in choices:
            needed[repr(each.selector)].append(each)
        by_value: dict[float, list[Choice]] = defaultdict(list)
        for own in needed.values():
            by_value[widest(each.widening.new for each in own)] += own
        if len(by_value) > 2 or "{}" in needed:
            by_value = {widest(by_value): list(choices)}
        text = otherwise
        for value, own in by_value.items():
            new, when = spelt(value, keyword, like), self._condition(own)
            text = f"{new} if {when} else {text}" if when else new
        return text

    def _condition(self, choices: Sequence[Choice]) -> str:
        each_of = [terms_of(selector) for selector in merged(each.selector for each in choices)]
        anyone = [combined(ast.And(), terms) for terms in each_of if terms]
        parts = [*filter(None, [self._platform]), *([combined(ast.Or(), anyone)] if anyone else [])]
        return Layout(self._file.style).code(combined(ast.And(), parts)) if parts else ""

    def _refuse_repeat(self, node: ast.expr, choices: Sequence[Choice]) -> None:
        """The inputs can't show that a platform's branch was taken, but its presence does."""
        when = self._condition(choices)
        for each in ast.walk(node) if when else ():
            if isinstance(each, ast.IfExp) and ast.dump(each.test) == ast.dump(expression(when)):
                raise RefusedError(f"line {node.lineno} has a tolerance of its own for {when}")


def _wrapped(file: TestFile, source: Source) -> Source:
    """Break each call that an edit made too long, as black would."""
    old, width, step = set(file.source.text.split("\n")), file.style.width, file.style.step
    lines = source.text.split("\n")
    splices = []
    for number in (n for n, line in enumerate(lines, 1) if len(line) > width and line not in old):
        calls = [n for n in ast.walk(source.tree) if isinstance(n, ast.Call)]
        own = [call for call in calls if call.lineno == number == last_line(call) and call.keywords]
        if not own:
            continue
        call, margin = own[0], source.indent(number)
        name, whole = code_of(call.func, source), code_of(call, source)
        if whole.startswith(f"{name}("):
            inside = whole[len(name) + 1 : -1]
            if len(margin + step + inside) > width:
                parts = (code_of(each, source) for each in parts_of(call))
                inside = f",\n{margin}{step}".join(parts) + ","
            close = f"\n{margin})" if file.style.formatted else ")"
            splices.append(Splice.over(call, f"{name}(\n{margin}{step}{inside}{close}"))
    return spliced(source, splices) if splices else source
