"""Find the decorators and conditions in a file that may be idioms. Nothing is judged here."""

import ast
import builtins
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.core.edit.idioms.meaning import REASON
from bot.core.edit.idioms.model import Form, Spelling, Use
from bot.core.edit.imports import Import, children_on, imports_in, lines_matching, names_in
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.names import is_test_file
from bot.core.edit.python import Definition, Function, dotted, last_name

_CONDITIONAL = frozenset({"skipif", "skipIf", "skipUnless", "xfail"})
_POSITIVE: dict[type[ast.cmpop], ast.cmpop] = {ast.NotEq: ast.Eq(), ast.NotIn: ast.In()}


def find_uses(module: Module, pattern: re.Pattern[str]) -> Iterator[tuple[ast.expr, Use]]:
    """Yield each decorator, and each term of a condition, on the lines that match."""
    lines = lines_matching(pattern, module.source.text)
    for statement in children_on(module.source.tree, lines):
        in_helper = isinstance(statement, Function) and not statement.name.startswith("test")
        here = Use(module.path, 0, Form.OTHER, in_script=module.is_script, in_helper=in_helper)
        yield from _uses_in(statement, lines, here)


def _uses_in(statement: ast.AST, lines: Sequence[int], here: Use) -> Iterator[tuple[ast.expr, Use]]:
    waiting = [statement]
    for node in waiting:
        children = list(children_on(node, lines))
        waiting += children
        match node:
            case ast.If(test=test, body=body) if test in children:
                form = Form.GUARD if "skip" in _called(body[-1]).lower() else Form.OTHER
                yield from _terms(test, replace(here, form=form))
            case ast.Call(args=[condition, *_]) if last_name(node) in _CONDITIONAL:
                by_pytest = "mark" in dotted(node)
                yield from _terms(condition, replace(here, form=Form.SKIPIF, by_pytest=by_pytest))
            case _ if isinstance(node, Definition):
                use = replace(here, form=Form.DECORATOR, on_class=isinstance(node, ast.ClassDef))
                for decorator in (each for each in node.decorator_list if each in children):
                    if last_name(decorator) not in {*_CONDITIONAL, "skip", "parametrize"}:
                        yield decorator, replace(use, line=decorator.lineno)


def _called(statement: ast.stmt) -> str:
    match statement:
        case ast.Expr(value=call) | ast.Raise(exc=ast.expr() as call):
            return dotted(call)
    return ""


def _terms(condition: ast.expr, use: Use) -> Iterator[tuple[ast.expr, Use]]:
    """A negated term shows the predicate as well as a plain one does."""
    part = replace(use, alone=False)
    match condition:
        case ast.BoolOp(values=operands):
            for operand in operands:
                yield from _terms(operand, part)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield from _terms(operand, part)
        case ast.Compare(left, [ast.Is()], [ast.Constant(None) as right]):
            yield ast.Compare(left, [ast.IsNot()], [right]), replace(part, line=condition.lineno)
        case ast.Compare(left, [operator], rights) if positive := _POSITIVE.get(type(operator)):
            yield ast.Compare(left, [positive], rights), replace(part, line=condition.lineno)
        case _:
            yield condition, replace(use, line=condition.lineno)


def only_for(node: ast.expr, words: Sequence[str]) -> ast.expr:
    """Drop the other platforms from a list: `backend_in(["tpu", "rocm"])` shows the idiom too."""
    match node:
        case ast.Compare(left, [ast.In()], [ast.Tuple(items) | ast.List(items) | ast.Set(items)]):
            ours = [item for item in items if _is_word(item, words)]
            return ast.Compare(left, [ast.Eq()], ours) if len(ours) == 1 else node
        case ast.Call(func=function, args=arguments, keywords=keywords):
            return ast.Call(function, _without_others(arguments, words), keywords)
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return type(node)(_without_others(items, words))
    return node


def _without_others(items: Sequence[ast.expr], words: Sequence[str]) -> list[ast.expr]:
    if not any(_is_word(item, words) for item in items):
        return [only_for(item, words) for item in items]
    return [item for item in items if _is_word(item, words) or not _text(item).isidentifier()]


def split_reason(decorator: ast.expr, words: Sequence[str]) -> tuple[ast.expr, ast.expr | None]:
    """Return the decorator without its message, and with `reason` in the message's place."""
    if not isinstance(decorator, ast.Call):
        return decorator, None

    def is_message(node: ast.expr) -> bool:
        return isinstance(node, ast.JoinedStr) or bool(_text(node) and not _is_word(node, words))

    function, arguments, keywords = decorator.func, decorator.args, decorator.keywords
    plain = ast.Call(
        function,
        [each for each in arguments if not is_message(each)],
        [each for each in keywords if not is_message(each.value)],
    )
    if (plain.args, plain.keywords) == (arguments, keywords):
        return plain, None
    name = ast.Name(REASON)
    return plain, ast.Call(
        function,
        [name if is_message(each) else each for each in arguments],
        [ast.keyword(each.arg, name) if is_message(each.value) else each for each in keywords],
    )


def _is_word(node: ast.expr, words: Sequence[str]) -> bool:
    return _text(node).lower() in words


def _text(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def spelling_of(project: Codebase, module: Module, node: ast.expr) -> Spelling | None:
    """Work out what another file must import. None if it uses a test's own variables."""
    code, imports, only_in = ast.unparse(node), [], ""
    for name in sorted(names_in(node) - {REASON}):
        if name not in module.scope:
            if not hasattr(builtins, name):
                return None
        elif imported := _import_of(name, code, module) or _exported(project, module, name):
            imports.append(imported)
            only_in = only_in or _reach(project, module, imported)
        else:
            only_in = module.path
    return Spelling(code, tuple(imports), only_in)


def _import_of(name: str, code: str, module: Module) -> Import | None:
    """Of `import a` and `import a.b`, `a.b.c` needs the second."""
    found = [each for each in imports_in(module.scope[name]) if each.bound == name]
    needed = [each for each in found if each.name or each.alias or f"{each.module}." in code]
    if found and not needed:
        return Import(name)
    return max(needed, key=lambda each: len(each.module), default=None)


def _exported(project: Codebase, module: Module, name: str) -> Import | None:
    """A helper module's own names can be imported. A test file's can't."""
    path = module.path
    if is_test_file(path) or name.startswith("_") or path.endswith(("conftest.py", "setup.py")):
        return None
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    start = len(parts) - 1
    while start and "/".join([*parts[:start], "__init__.py"]) in project.paths:
        start -= 1
    return Import(".".join(parts[start:]), name)


def _reach(project: Codebase, module: Module, imported: Import) -> str:
    """A relative import, or one of a neighbour by its bare name, works only in that folder."""
    folder = f"{posixpath.dirname(module.path)}/"
    if not imported.package:
        return folder
    paths = (f"{imported.package}.py", f"{imported.package}/__init__.py")
    found = project.find(f"{folder}?".lstrip("/"), 0, [imported.package])
    if found is None or found.removeprefix("src/").removeprefix("python/") in paths:
        return ""
    return folder if found.removeprefix(folder) in paths else module.path
