"""Everything that `firstfail init` learns from a checkout."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase

from bot.core.base.trees import Tree
from bot.core.config.model import Config
from bot.features.install.init import habits
from bot.features.install.init.branches import release_globs
from bot.features.install.init.workflows import WorkflowFile, as_glob, read_workflows

_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_NATIVE_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.(?:cc|cpp|cu)$")
_CI_EVENTS = {"push", "pull_request", "merge_group", "schedule"}


@dataclass(frozen=True, slots=True)
class History:
    default_branch: str
    branches: Mapping[str, date]
    """Each branch, with the day of its last commit."""
    messages: Sequence[str]
    """Of the latest commits."""


@dataclass(frozen=True, slots=True)
class CheckoutFacts:
    history: History
    ci: Sequence[WorkflowFile]
    """The workflows that run by themselves on commits."""
    tests: Sequence[WorkflowFile]
    """Those of them that run tests."""
    release_globs: Sequence[str]
    artifacts: Sequence[str]
    ticket_links: Mapping[str, str]
    label: str | None
    signs_off: bool
    taken_commands: Sequence[str]
    other_ci: Sequence[str]
    python_tests: int
    native_tests: int

    def releases(self, globs: Collection[str]) -> list[str]:
        """Return the branches that match, the most recently changed first."""
        days = self.history.branches
        names = (name for name in days if any(fnmatchcase(name, glob) for glob in globs))
        return sorted(names, key=lambda name: (days[name], name), reverse=True)

    def testing(self, branch: str) -> list[WorkflowFile]:
        """Return the workflows that test a branch's own commits: they can start a skip."""
        is_default = branch == self.history.default_branch
        return [
            each
            for each in self.tests
            if each.runs_on_push_to(branch) or (is_default and "schedule" in each.triggers)
        ]

    def watched(self) -> Sequence[WorkflowFile]:
        """Return the workflows that are worth a run of the action each time that they end."""
        chosen = [e for e in self.ci if e in self.tests or (e.runs_on_pulls and e.has_matrix)]
        return chosen or self.ci

    def platforms(self, config: Config) -> list[str]:
        words = {word for workflow in self.tests for word in workflow.machine_words()}
        return [name for name, each in config.platforms.items() if any(map(each.runs, words))]


def survey(tree: Tree, history: History, commands: Collection[str]) -> CheckoutFacts:
    """Gather the facts about a checkout. `commands` are the names of our slash commands."""
    paths = tree.paths()
    workflows = [each for each in read_workflows(tree) if not _runs_firstfail(each)]
    ci = [each for each in workflows if _CI_EVENTS & set(each.triggers)]
    templates = tree.read_many(p for p in paths if p.startswith(".github/ISSUE_TEMPLATE/"))
    pushed = {as_glob(glob) for each in ci for glob in each.branch_filters}
    return CheckoutFacts(
        history=history,
        ci=ci,
        tests=[each for each in ci if each.runs_tests],
        release_globs=release_globs(history.branches, pushed),
        artifacts=sorted({glob for each in workflows for glob in each.result_artifacts()}),
        ticket_links=habits.ticket_links(history.messages),
        label=habits.accuracy_label(data.decode(errors="replace") for _, data in templates),
        signs_off=habits.signs_off(history.messages),
        taken_commands=habits.taken_commands(workflows, commands),
        other_ci=habits.other_ci(paths),
        python_tests=sum(1 for path in paths if _PYTHON_TEST.search(path)),
        native_tests=sum(1 for path in paths if _NATIVE_TEST.search(path)),
    )


def _runs_firstfail(workflow: WorkflowFile) -> bool:
    return "/firstfail@" in workflow.text or "firstfail handle" in workflow.text
