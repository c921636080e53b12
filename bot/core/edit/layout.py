"""Print a syntax tree within a line width, as a formatter would leave it.

Text from users is only ever a `Constant` in such a tree, so it can't become code.
"""

import ast
import re
from copy import deepcopy
from dataclasses import dataclass

from bot.core.edit.style import Style


def literal(text: str, quote: str = '"') -> str:
    """Write an ASCII string literal, with the other quotes if those need fewer escapes."""
    other = "'" if quote == '"' else '"'
    quote = other if text.count(quote) > text.count(other) else quote
    escaped = text.encode("unicode_escape").decode("ascii").replace(quote, f"\\{quote}")
    return f"{quote}{escaped}{quote}"


def call(function: str, *arguments: ast.expr, **keywords: ast.expr) -> ast.Call:
    named = [ast.keyword(name, value) for name, value in keywords.items()]
    return ast.Call(ast.parse(function, mode="eval").body, list(arguments), named)


def combined(operator: ast.boolop, operands: list[ast.expr]) -> ast.expr:
    """Join with `and` or `or`, without needless brackets."""
    flat: list[ast.expr] = []
    for each in operands:
        alike = isinstance(each, ast.BoolOp) and type(each.op) is type(operator)
        flat += each.values if alike and isinstance(each, ast.BoolOp) else [each]
    flat = list({ast.dump(each): each for each in flat}.values())
    return ast.BoolOp(operator, flat) if len(flat) > 1 else flat[0]


@dataclass(frozen=True, slots=True)
class Layout:
    """Lines come back without the margin."""

    style: Style
    margin: str = ""

    @property
    def inner(self) -> "Layout":
        return Layout(self.style, self.margin + self.style.step)

    def fits(self, line: str) -> bool:
        return len((self.margin + line).expandtabs(4)) <= self.style.width

    def code(self, node: ast.expr) -> str:
        if isinstance(node, ast.BoolOp):  # `ast.unparse` would write `a and (not b)`
            word = " and " if isinstance(node.op, ast.And) else " or "
            return word.join(map(self._operand, node.values))
        code = ast.unparse(_Quoter(self.style.quote).visit(deepcopy(node)))
        return code.encode("ascii", "backslashreplace").decode()

    def _operand(self, node: ast.expr) -> str:
        is_looser = isinstance(node, ast.BoolOp | ast.IfExp | ast.Lambda)
        return f"({self.code(node)})" if is_looser else self.code(node)

    def guard(self, node: ast.If, comment: str = "") -> list[str]:
        """Lay out an `if` that holds one call. The comment goes on the first line that has room."""
        head, [skip] = self.condition(node.test, comment), node.body
        comment = "" if any(line.endswith(comment) for line in head) else comment
        start = "raise " if isinstance(skip, ast.Raise) else ""
        called = next(each for each in ast.iter_child_nodes(skip) if isinstance(each, ast.expr))
        return [*head, *self._indented(self.inner.lines(called, start, comment=comment))]

    def condition(self, node: ast.expr, comment: str = "") -> list[str]:
        """Lay out an `if`. A comment in its brackets keeps formatters from joining its lines."""
        line = f"if {self.code(node)}:"
        if self.fits(line):
            return [line + comment] if self.fits(line + comment) else [line]
        operands = node.values if isinstance(node, ast.BoolOp) else [node]
        last = operands[-1]
        ends_in_tuple = isinstance(last, ast.Compare) and isinstance(last.comparators[0], ast.Tuple)
        if ends_in_tuple and isinstance(last, ast.Compare) and len(operands) <= 2:
            start = line.removesuffix(f"{self.code(last.comparators[0])}:")
            if self.fits(f"{start}({comment}"):
                return self._hanging(2).lines(last.comparators[0], start, ":", comment)
        if not self.style.formatted:
            return self._hanging(2)._filled(node)
        return [f"if ({comment}", *self._indented(self.inner.lines(node)), "):"]

    def enclosed(self, node: ast.expr, start: str) -> list[str]:
        """Lay out the value of a statement, in brackets if it needs several lines."""
        if self.fits(line := start + self.code(node)):
            return [line]
        return [f"{start}(", *self._indented(self.inner.lines(node)), ")"]

    def lines(self, node: ast.expr, start: str = "", end: str = "", comment: str = "") -> list[str]:
        """Lay out `start node end`, splitting it at its outermost brackets or operators."""
        line = f"{start}{self.code(node)}{end}{comment}"
        if self.fits(line):
            return [line]
        match node:
            case ast.Call(func=function, args=arguments, keywords=named) if arguments or named:
                items = [("", each) for each in arguments] + [(f"{k.arg}=", k.value) for k in named]
                opening = f"{start}{self.code(function)}({comment}"
                return [opening, *self._hanging(1)._bracketed(items, end, may_share_line=True)]
            case ast.Tuple(elts=[_, _, *_] as elements):
                items, shares = [("", each) for each in elements], not self.style.formatted
                return [f"{start}({comment}", *self._bracketed(items, end, may_share_line=shares)]
            case ast.BoolOp():
                return self._operands(node, start, end)
            case ast.Compare(left=left, ops=[operator], comparators=[right]):
                sign = ast.unparse(ast.Compare(ast.Name(""), [operator], [ast.Name("")])).lstrip()
                return [*self.lines(left, start), *self.lines(right, sign, end)]
            case ast.Constant(value=str(text)):
                return self._pieces(text, start, end)
        return [line]

    def _hanging(self, steps: int) -> "Layout":
        """Without a formatter, a continuation is indented by four, or eight in an `if`."""
        if self.style.formatted or self.style.step == "\t":
            return self
        style = self.style
        wide = steps > 1 and len(style.step) >= 4
        return Layout(Style(style.width, style.quote, " " * (8 if wide else 4), False), self.margin)

    def _indented(self, lines: list[str]) -> list[str]:
        return [self.style.step + line for line in lines]

    def _bracketed(
        self, items: list[tuple[str, ast.expr]], end: str, *, may_share_line: bool
    ) -> list[str]:
        """Lay out what follows an opening bracket."""
        closing = [f"){end}"] if self.style.formatted else []
        last = f"){end}" if not closing else "," if len(items) > 1 else ""
        together = ", ".join(start + self.code(node) for start, node in items)
        together += "" if closing else last
        if may_share_line and self.inner.fits(together):
            return [self.style.step + together, *closing]
        ends = [*[","] * (len(items) - 1), last]
        laid = (self.inner.lines(n, start, e) for (start, n), e in zip(items, ends, strict=True))
        return [*self._indented([line for lines in laid for line in lines]), *closing]

    def _operands(self, node: ast.BoolOp, start: str, end: str) -> list[str]:
        word, lines = "and " if isinstance(node.op, ast.And) else "or ", []
        for at, operand in enumerate(node.values):
            before, after = word if at else start, end if at == len(node.values) - 1 else ""
            if not isinstance(operand, ast.BoolOp | ast.IfExp | ast.Lambda):
                lines += self.lines(operand, before, after)
            elif self.fits(line := f"{before}({self.code(operand)}){after}"):
                lines.append(line)
            else:
                lines += [f"{before}(", *self._indented(self.inner.lines(operand)), f"){after}"]
        return lines

    def _filled(self, node: ast.expr) -> list[str]:
        """Put as many operands on each line of an `if` as fit."""
        first, *rest = self.inner.lines(node, end="):")
        lines = [f"if ({first}"]
        for part in rest:
            if re.match("(and|or) ", part) and self.fits(f"{lines[-1]} {part}"):
                lines[-1] += f" {part}"
            else:
                lines.append(self.style.step + part)
        return lines

    def _pieces(self, text: str, start: str, end: str) -> list[str]:
        """Split a text after spaces. A longer word, such as a URL, stays whole."""
        quote, parts = self.style.quote, [""]
        for word in re.findall(r"[^ ]+ *| +", text):
            line = (start if len(parts) == 1 else "") + literal(parts[-1] + word, quote) + end
            if parts[-1] and not self.fits(line):
                parts.append("")
            parts[-1] += word
        lines = [literal(part, quote) for part in parts]
        lines[0], lines[-1] = start + lines[0], (start if len(lines) == 1 else "") + lines[-1] + end
        return lines


class _Quoter(ast.NodeTransformer):
    def __init__(self, quote: str) -> None:
        self._quote = quote

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, str):
            return ast.Name(literal(node.value, self._quote))
        return ast.Name(repr(node.value).replace("e+", "e")) if type(node.value) is float else node
