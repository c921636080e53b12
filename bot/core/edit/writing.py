"""Bring one Python file's skips in line with the ledger, and touch nothing else in it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bot.core.base.errors import RefusedError
from bot.core.edit.block import Block
from bot.core.edit.files import TestFile
from bot.core.edit.marks import Edit, read_marks
from bot.core.edit.rules import Rule, rules_for, tickets_of
from bot.core.edit.short import reach
from bot.core.edit.short.forms import Candidate, EditRequest, Forms
from bot.core.edit.short.importing import Importer
from bot.core.edit.short.placing import placed, starts_with_definition
from bot.core.edit.short.selectors import CURRENT_TEST, Selector, merged, selector_of, selects
from bot.core.edit.short.targets import NoShortEditError, Target
from bot.core.edit.source import Insertion, Source
from bot.core.ledger.model import Skip

SMALL = 8
"""The project's usual form gives way to another if it would add more lines than this."""


@dataclass
class EditPlan:
    kept: list[Edit] = field(default_factory=list)
    new: list[tuple[EditRequest, Candidate]] = field(default_factory=list)
    in_block: dict[Rule, str] = field(default_factory=dict)
    """Each with the reason why no short edit would do."""


@dataclass(frozen=True)
class SkipWriter:
    file: TestFile
    skips: Sequence[Skip]
    """All that the file must have."""
    changed: Collection[Skip] = ()
    """Those that are being added, changed or removed. Edits at other tests stay as they are."""
    afresh: bool = False
    """Check every edit, and remove those that have no entry."""

    def written(self) -> bytes:
        file, importer = self.file, Importer(self.file)
        plan = self.plan(importer)
        stale = [edit for edit in file.marks.edits if self._is_stale(edit, plan)]
        staying = [edit for edit in file.marks.edits if edit not in stale]
        block = Block.of(file, list(plan.in_block))
        insertions = [*self._insertions(plan, importer), *block.insertions()]
        source = file.source.without([*file.marks.block_spans, *_lines_of(stale, staying, plan)])
        if insertions and not _reads_back(source, insertions, plan):
            raise RefusedError(
                f"{file.path} is laid out or encoded so that no skip can be put in it"
            )
        return importer.finished(source, insertions, stale, staying, [new for _, new in plan.new])

    def plan(self, importer: Importer) -> EditPlan:
        plan = EditPlan()
        for request, rules in self._requests(plan):
            is_new = any(rule.is_for(skip) for rule in rules for skip in self.changed)
            there = self.file.edits_at(request.target.owner)
            same = [edit for edit in there if _does(edit, request) and edit not in plan.kept]
            if same and not (is_new or self.afresh):
                plan.kept.append(same[0])
                continue
            try:
                candidates = Forms(request, self.file.predicates).candidates()
                current = [edit for edit in same if _is_among(edit, candidates)]
                plan.kept += current[:1]
                if not current:
                    plan.new.append((request, self._best(request, candidates, importer)))
            except NoShortEditError as reason:
                plan.in_block |= dict.fromkeys(rules, str(reason))
            except RefusedError as refusal:  # this branch's config may lack an old skip's platform
                if is_new:
                    raise
                plan.kept += same[:1]
                plan.in_block |= {} if same else dict.fromkeys(rules, str(refusal))
        return plan

    def _requests(self, plan: EditPlan) -> Iterator[tuple[EditRequest, list[Rule]]]:
        """Variants of one def that are skipped alike share a request."""
        file, changed = self.file, self._changed_owners()
        groups: dict[tuple[object, ...], list[tuple[Rule, Target, Selector]]] = defaultdict(list)
        for rule in rules_for(self.skips):
            try:
                target = file.target(rule.name, glob=rule.glob)
                edits = [e for e in file.edits_of(target) if e.tickets == rule.tickets]
                is_settled = target.owner not in changed and rule not in file.marks.rules
                if edits and is_settled and not self.afresh:
                    plan.kept += edits
                    continue
                if any(CURRENT_TEST in subject for edit in edits for subject in selector_of(edit)):
                    target = replace(target, by_inputs=None)  # it is exact, so it isn't outdated
                selector = reach.selector_for(file.project, target)
            except NoShortEditError as reason:
                plan.in_block[rule] = str(reason)
                continue
            groups[rule.message, target.owner, rule.on, rule.xfail].append((rule, target, selector))
        for _, group in sorted(groups.items(), key=lambda item: repr(item[0])):
            rule, target, _ = group[0]
            for selector in sorted(merged(each for *_, each in group), key=repr):
                request = EditRequest(target, selector, rule.on, rule.xfail, rule.message)
                yield request, [each for each, _, own in group if selects(selector, own)]

    def _changed_owners(self) -> set[str]:
        owners = set()
        for skip in self.changed:
            with suppress(NoShortEditError, RefusedError):
                owners.add(self.file.target(skip.name, glob=skip.glob).owner)
        return owners

    def _best(
        self, request: EditRequest, candidates: list[Candidate], importer: Importer
    ) -> Candidate:
        sizes = {}
        for candidate in candidates:
            if (for_imports := importer.lines_for(candidate.imports)) is not None:
                edit = placed(request, candidate, self.file.style, (), ())
                sizes[candidate] = for_imports + len(edit.lines)
                if sizes[candidate] <= SMALL:
                    break
        if not sizes:
            raise NoShortEditError(
                "the import that a shorter edit needs can't be added to the file"
            )
        best = min(sizes, key=sizes.__getitem__)
        importer.claim(best.imports)
        return best

    def _is_stale(self, edit: Edit, plan: EditPlan) -> bool:
        """An edit that has no entry is left for `sync`, unless it is for a changed ticket."""
        replacing = (r.message for r, _ in plan.new if r.target.owner == edit.owner)
        tickets = {str(skip.ticket).lower() for skip in self.changed}
        tickets.update(ticket for message in replacing for ticket in tickets_of(message))
        return edit not in plan.kept and (self.afresh or not tickets.isdisjoint(edit.tickets))

    def _insertions(self, plan: EditPlan, importer: Importer) -> Iterator[Insertion]:
        blank_lines = {}
        for request, candidate in sorted(plan.new, key=lambda new: new[0].order):
            target = request.target
            old = self.file.edits_at(target.owner)
            insertion = placed(request, candidate, self.file.style, importer.keeps(candidate), old)
            yield insertion
            is_first = isinstance(candidate.node, ast.If) and not any(map(_is_guard, old))
            if is_first and starts_with_definition(target.definition):
                blank_lines[target.owner] = replace(insertion, lines=[""])
        yield from blank_lines.values()


def _is_guard(edit: Edit) -> bool:
    return isinstance(edit.node, ast.If)


def _does(edit: Edit, request: EditRequest) -> bool:
    """Whether the edit is the request's, leaving the platforms aside."""
    says = edit.message in (request.message, request.message.partition(": ")[0])
    same = (edit.owner, edit.xfail) == (request.target.owner, request.xfail)
    return says and same and selector_of(edit) == request.selector


def _is_among(edit: Edit, candidates: Sequence[Candidate]) -> bool:
    return ast.unparse(edit.node) in (ast.unparse(each.node) for each in candidates)


def _lines_of(stale: Sequence[Edit], staying: Sequence[Edit], plan: EditPlan) -> Iterator[range]:
    guarded = {edit.owner for edit in staying if _is_guard(edit)}
    guarded |= {r.target.owner for r, new in plan.new if isinstance(new.node, ast.If)}
    for edit in stale:
        yield edit.span
        if edit.owner not in guarded:
            yield edit.blank_line


def _reads_back(source: Source, insertions: Sequence[Insertion], plan: EditPlan) -> bool:
    """The last check: the new file parses, and its new edits read back as what was meant."""
    try:
        marks = read_marks(Source(source.path, source.outline(insertions)))
    except RefusedError:
        return False
    found = {(edit.owner, ast.unparse(edit.node)) for edit in marks.edits}
    meant = {(request.target.owner, ast.unparse(new.node)) for request, new in plan.new}
    return meant <= found and marks.rules.keys() == plan.in_block.keys()
