"""Find the one `def` that makes a rule's tests, and what tells them from its other tests."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from bot.core.edit import generators
from bot.core.edit.evidence import Evidence, Proof, examine
from bot.core.edit.marks import Edit
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.names import literal_start, split_name
from bot.core.edit.python import Definition, Function, arguments_of
from bot.core.edit.short import parameters, torch_names
from bot.core.edit.short.constants import NotLiteralError
from bot.core.edit.short.fixtures import Fixtures
from bot.core.edit.short.ids import Ids
from bot.core.edit.short.selectors import CURRENT_TEST, TRUE, Selector, selector_of, selects
from bot.core.edit.suites import Framework, Member, Suite, suites_in, suites_named
from bot.core.ledger.model import fnmatch_pattern


class NoShortEditError(Exception):
    """The message says why only the block can skip the test."""


@dataclass(frozen=True)
class Target:
    suite: Suite
    definition: Definition
    owner: str
    """The definition's name in its file, as `Class::name`."""
    ending: str = ""
    """What the tests' names add to the def's, perhaps as a glob."""
    by_inputs: Selector | None = field(default_factory=dict)
    """Empty for all of the def's tests, and None where their inputs can't be read."""
    by_name: Selector | None = None
    by_class: Selector = field(default_factory=dict)
    needs_class: bool = False
    """Other classes surely run this def too."""
    guess: Selector = field(default_factory=dict)
    """Inputs that can't be proved. Earlier releases wrote them, so they still find an edit."""

    def has(self, edit: Edit) -> bool:
        """Whether the edit reaches all of the target's tests."""
        facts = {**self.by_class, **(self.by_name or {}), **(self.by_inputs or self.guess)}
        return edit.owner == self.owner and selects(selector_of(edit), facts)


def find_target(project: Codebase, module: Module, name: str, *, glob: bool) -> Target:
    if glob:
        return _of_glob(project, module, name)
    evidence = examine(project, module, name)
    _check_origin(evidence)
    return _target(project, evidence.suite, evidence.origins[0], evidence.suffix, glob=False)


def _check_origin(evidence: Evidence) -> None:
    """A guard in the wrong def would skip nothing."""
    suite, origins, ending = evidence.suite, evidence.origins, evidence.suffix
    if evidence.proof is Proof.POSSIBLE:
        raise NoShortEditError("code makes the test at run time, and no `def` has its name")
    if not ending or ending.startswith("["):
        return
    function = evidence.function
    counted_twice = len(origins) > 1 and function and f"{function.name[-1]}{ending}".isdigit()
    if counted_twice or any(map(generators.adds_any_name, suite.classes)):
        raise NoShortEditError("several of the class's methods could have made a test of this name")


def _of_glob(project: Codebase, module: Module, pattern: str) -> Target:
    classes, test = split_name(pattern)
    if found := re.match(r"([\w*?]+)::", test):
        classes, test = [*classes, found[1]], test[found.end() :]
    suites = _suites_matching(project, module, classes) if classes or test[:1] not in "*?" else []
    if len(suites) != 1:
        raise NoShortEditError("the glob isn't limited to one class or one `def`")
    [suite], start = suites, literal_start(test)
    if any(_gets_more_tests(module, cls.node.name) for cls in suite.classes):
        raise NoShortEditError(
            "code adds tests to the class at run time, and the glob may match them"
        )
    if test == "*" and suite.classes and not suite.generated and not suite.is_imported:
        return Target(suite, suite.classes[0].node, "::".join(suite.names))
    tests = {name: member for name, member in suite.members.items() if name.startswith("test")}
    matched = [name for name in tests if name.startswith(start)] if start != test else []
    made = [n for n in tests if re.match(rf"{re.escape(n)}(?:\[|$)", start)] or [
        name for name in tests if start.startswith(name) and suite.may_rename(tests[name])
    ]
    names = {*matched, *sorted(made, key=len)[-1:]}
    if len(names) != 1 or not start.startswith(name := names.pop()):
        raise NoShortEditError("the glob doesn't stand for the tests of one `def`")
    target = _target(project, suite, tests[name], test.removeprefix(name), glob=True)
    if classes and classes[0] != literal_start(classes[0]):
        me = _self(target.definition)
        starts = {f"type({me}).__name__.startswith({literal_start(classes[0])!r})": TRUE}
        return replace(target, by_class=starts)
    return target


def _suites_matching(project: Codebase, module: Module, classes: list[str]) -> list[Suite]:
    """`TestScan*` stands for the class and all that are made from it, if no other starts so."""
    if all(name == literal_start(name) for name in classes):
        return suites_named(project, module, classes)[:1]
    pattern = fnmatch_pattern("::".join(classes))
    found = [s for s in suites_in(project, module) if fnmatchcase("::".join(s.names), pattern)]
    return found if [f"{'::'.join(suite.names)}*" for suite in found] == [pattern] else []


def _gets_more_tests(module: Module, cls: str) -> bool:
    return re.search(rf"\bsetattr\(\s*{re.escape(cls)}\b", module.source.text) is not None


def _target(project: Codebase, suite: Suite, member: Member, ending: str, *, glob: bool) -> Target:
    function, owner = member.node, member.owner
    if not isinstance(function, Function) or not member.alone:
        raise NoShortEditError("the test isn't one `def`")
    if suite.is_imported or (owner and owner.module is not suite.module):
        raise NoShortEditError(
            "the test's `def` is in another file, where other classes run it too"
        )
    if suite.is_alias:
        raise NoShortEditError("the test's class has two names")
    inherited = bool(owner and owner != suite.classes[0])
    outer = () if inherited else suite.names[:-1]
    if inherited and owner and owner.node not in suite.module.scope.get(owner.node.name, ()):
        raise NoShortEditError("the test's `def` is in a nested base class")
    name = "::".join([*outer, *([owner.node.name] if owner else []), function.name])
    by_inputs: Selector | None = None
    guess: Selector = {}
    with suppress(NotLiteralError):
        try:
            by_inputs = _by_inputs(project, suite, function, ending, glob=glob)
        except parameters.UnprovedError as error:
            guess = error.guess
    named_in_test = f"_{suite.device}_" in f"{ending}_"
    return Target(
        suite,
        function,
        name,
        ending,
        by_inputs,
        _by_name(suite, function, ending, glob=glob),
        _by_class(suite, function),
        needs_class=inherited or (suite.generated and not named_in_test),
        guess=guess,
    )


def _self(function: Definition) -> str:
    arguments = arguments_of(function) if isinstance(function, Function) else []
    return arguments[0] if arguments else "self"


def _by_class(suite: Suite, function: Function) -> Selector:
    if not suite.names:
        return {}
    me = _self(function)
    if not suite.generated:
        return {f"type({me})": (".".join(suite.names),)}
    with suppress(NotLiteralError):
        if me == "self" and function in suite.classes[0].node.body:
            return parameters.attributes_of(suite.names[0], suite.classes[0].node)
    return {f"type({me}).__name__": (repr(suite.names[0]),)}


def _by_name(suite: Suite, function: Function, ending: str, *, glob: bool) -> Selector | None:
    """unittest tells a test its name. pytest does so only in an environment variable."""
    name = function.name + ending
    start = literal_start(name) if glob else name
    if start != name and name not in (f"{start}*", f"{start}*]"):
        end = name.removeprefix(f"{start}*")
        if end != literal_start(end) or not suite.is_case:
            return None
        subject = f"{_self(function)}._testMethodName"
        return {f"{subject}.startswith({start!r})": TRUE, f"{subject}.endswith({end!r})": TRUE}
    if suite.is_case:
        subject = f"{_self(function)}._testMethodName"
        return (
            {subject: (repr(name),)}
            if start == name
            else {f"{subject}.startswith({start!r})": TRUE}
        )
    if suite.runner is not Framework.PYTEST and "[" not in ending:
        return None
    text = f"::{name} (" if start == name else f"::{start}"
    return {f"{text!r} in os.getenv({CURRENT_TEST!r}, '')": TRUE}


def _by_inputs(
    project: Codebase, suite: Suite, function: Function, ending: str, *, glob: bool
) -> Selector:
    if not ending or (glob and ending in ("*", "[*]", "[*")):
        return {}
    module = suite.module
    if suite.per_device and not glob:
        return torch_names.by_device(function, module, ending, suite.device)
    if not glob and (named := torch_names.by_parameters(function, module, ending)):
        return named
    if not ending.startswith("["):
        ending = re.sub(r"^(_\d+)_.*", r"\1", ending) if not glob else ""
        rows = parameters.numbered_rows(function, module)
        return parameters.inputs_of(rows, function, ending, glob=False)
    marks = suite.decorators_of(function)
    if "{" in ending and suite.classes and not any(map(generators.is_parametrize_mark, marks)):
        return parameters.attributes_of("" if glob else ending, suite.classes[0].node)
    return Ids(Fixtures(project, suite), function).inputs(ending, glob=glob)
