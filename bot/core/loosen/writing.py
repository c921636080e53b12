"""Write the chosen tolerances into a file, in its own spelling and within its line length."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.core.base.errors import RefusedError
from bot.core.edit.files import TestFile
from bot.core.edit.layout import Layout, combined
from bot.core.edit.python import expression, last_line, last_name
from bot.core.edit.short.selectors import merged, terms_of
from bot.core.edit.source import Source
from bot.core.edit.splice import Positioned, Splice, code_of, end_of, parts_of, spliced
from bot.core.edit.style import Style
from bot.core.loosen.figures import spelt
from bot.core.loosen.model import Choice


def write(file: TestFile, choices: Sequence[Choice], platform: ast.expr | None) -> Source:
    """Apply the choices. Where two have the same place and condition, the widest wins."""
    places: dict[object, list[Choice]] = defaultdict(list)
    for each in choices:
        places[each.node or (each.slot.call, each.slot.keyword)].append(each)
    splices = list(_Writer(file, platform).splices(places.values()))
    return _wrapped(file, spliced(file.source, splices))


class _Writer:
    def __init__(self, file: TestFile, platform: ast.expr | None) -> None:
        self._file, self._source, self._platform = file, file.source, platform

    def splices(self, places: Iterable[Sequence[Choice]]) -> Iterator[Splice]:
        added: dict[ast.Call, list[str]] = defaultdict(list)
        for choices in places:
            first, slot = choices[0], choices[0].slot
            if len({bool(each.key) for each in choices}) > 1:
                raise RefusedError("two failures need different edits of one tolerance")
            if first.key and not first.rest and isinstance(first.node, ast.Dict):
                yield self._appended(first.node, first.node.values, self._entries(choices))
            elif first.node:
                yield Splice.over(first.node, self._instead(first.node, choices))
            elif slot.call:
                value = self._table(choices) if first.key else self._value(choices, "", first.rest)
                if slot.replaces:
                    named = (each for each in slot.call.keywords if each.value is slot.replaces)
                    yield Splice.over(next(named, slot.replaces), f"{slot.keyword}={value}")
                else:
                    added[slot.call].append(f"{slot.keyword}={value}")
        for call, texts in added.items():
            yield self._appended(call, parts_of(call), sorted(texts, reverse=True))

    def _instead(self, node: ast.expr, choices: Sequence[Choice]) -> str:
        if choices[0].key:
            return self._table(choices)
        self._refuse_repeat(node, choices)
        old, slot = code_of(node, self._source), choices[0].slot
        new = self._value(choices, old, old)
        return f"({new})" if " if " in new and slot.call is None and node is slot.value else new

    def _table(self, choices: Sequence[Choice]) -> str:
        entries, rest = self._entries(choices), choices[0].rest
        parts = [rest, *entries] if rest.startswith("**") else [*entries, rest]
        return f"{{{', '.join(filter(None, parts))}}}"

    def _entries(self, choices: Sequence[Choice]) -> list[str]:
        by_key: dict[str, list[Choice]] = defaultdict(list)
        for each in choices:
            by_key[each.key].append(each)
        entries = []
        for key, own in by_key.items():
            if len({each.form for each in own}) > 1:
                raise RefusedError("two failures need different edits of one tolerance")
            entries.append(f"{key}: {self._value(own, '', spelt(own[0].widening.old))}")
        return entries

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
        keyword, widest = choices[0].widening.keyword, choices[0].widening.widest
        needed: dict[str, list[Choice]] = defaultdict(list)
        for each in choices:
            needed[repr(each.selector)].append(each)
        by_value: dict[float, list[Choice]] = defaultdict(list)
        for own in needed.values():
            by_value[widest(each.widening.new for each in own)] += own
        if "{}" in needed:
            by_value = {widest(by_value): list(choices)}
        text = otherwise
        for value, own in by_value.items():
            new, when = own[0].form.format(spelt(value, keyword, like)), self._condition(own)
            if any(each.keeps_old for each in own):
                new = f"{widest.__name__}({otherwise}, {new})"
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
    """Break the innermost edited call on each line that an edit made too long."""
    old, lines = set(file.source.text.split("\n")), source.text.split("\n")
    long = [
        n for n, line in enumerate(lines, 1) if len(line) > file.style.width and line not in old
    ]
    if not long:
        return source
    before = {ast.dump(call) for call in _calls_on(file.source, 1, max(long))}
    splices = []
    for number in long:
        edited = [
            call for call in _calls_on(source, number, number) if ast.dump(call) not in before
        ]
        edited = [call for call in edited if _ends_its_line(call, source)]
        if edited and (text := _broken(edited[-1], source, file.style)):
            splices.append(Splice.over(edited[-1], text))
    return spliced(source, splices)


def _calls_on(source: Source, first: int, last: int) -> list[ast.Call]:
    calls = (node for node in ast.walk(source.tree) if isinstance(node, ast.Call))
    own = (call for call in calls if call.lineno <= last and first <= last_line(call))
    return [call for call in own if last_name(call) not in ("max", "min")]


def _ends_its_line(call: ast.Call, source: Source) -> bool:
    line, column = end_of(call)
    return source.line(line).encode()[column:].partition(b"#")[0].strip() in (b"", b",")


def _broken(call: ast.Call, source: Source, style: Style) -> str | None:
    """Lay a call out as black would, or in a file without a formatter by filling lines."""
    name, whole = code_of(call.func, source), code_of(call, source)
    parts = [code_of(each, source) for each in parts_of(call)]
    if "#" in whole or "\n" in "".join(parts) or not whole.startswith(f"{name}("):
        return None
    margin = source.indent(call.lineno)
    inner = margin + (style.step if style.formatted else " " * 4)
    rows = _filled(parts, style.width - len(inner) - (not style.formatted))
    if style.formatted and (len(rows) > 1 or whole[:-1].rstrip().endswith(",")):
        rows = [*parts[:-1], f"{parts[-1]},"]
    close = f"\n{margin})" if style.formatted else ")"
    return f"{name}(\n{inner}" + f",\n{inner}".join(rows) + close


def _filled(parts: Sequence[str], width: int) -> list[str]:
    rows = [parts[0]]
    for part in parts[1:]:
        joined = f"{rows[-1]}, {part}"
        rows[-1:] = [joined] if len(joined) <= width else [rows[-1], part]
    return rows
