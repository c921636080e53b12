"""A repository's `.github/firstfail.yml`: every key, with its default and its description."""

from fnmatch import fnmatchcase
from typing import Annotated

from msgspec import Meta, Struct, field

from bot.core.base.job_names import matches
from bot.core.config.platforms import Platform
from bot.core.logs.model import MAX_OWN_RULES, LogRule

CONFIG_PATH = ".github/firstfail.yml"

Name = Annotated[str, Meta(min_length=1)]
Globs = tuple[Name, ...]
Count = Annotated[int, Meta(ge=0)]
_Link = Annotated[str, Meta(pattern=r"^https?://\S*\{key\}\S*$")]
_Alias = Annotated[str, Meta(pattern=r"^[/!]?\s?\w")]


def _doc(description: str) -> Meta:
    """Describe a key. Editors show this, through the JSON Schema."""
    return Meta(description=description)


class ConfigSection(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SummaryConfig(ConfigSection, frozen=True):
    """Where a failure is explained."""

    comment: Annotated[bool, _doc("In a comment on the pull request.")] = True
    check_run: Annotated[bool, _doc("In a check run, for a run without a pull request.")] = True


class LogsConfig(ConfigSection, frozen=True):
    """Rules for the repository's own tools, added to the shipped ones."""

    rules: Annotated[
        tuple[LogRule, ...], Meta(max_length=MAX_OWN_RULES), _doc("Lines that explain a failure.")
    ] = ()


class ReportsConfig(ConfigSection, frozen=True):
    """Which artifacts hold test results, and which job each belongs to."""

    artifacts: Annotated[Globs, _doc("Globs on the names of artifacts with test results.")] = (
        "*junit*",
        "*test-result*",
        "*test_result*",
        "*test-report*",
        "*test_report*",
    )
    jobs: Annotated[
        dict[Name, Name], _doc('From artifact to job name, as in "junit-{gpu}": "test ({gpu})".')
    ] = field(default_factory=dict)


class TicketsConfig(ConfigSection, frozen=True):
    """What tracks a failing test."""

    label: Annotated[Name, _doc("An open issue with this label tracks the tests it names.")] = (
        "accuracy"
    )
    links: Annotated[
        dict[Name, _Link], _doc("From a tracker's project key to a ticket's URL, with {key} in it.")
    ] = field(default_factory=dict)

    def url_of(self, key: str) -> str | None:
        pattern = self.links.get(key.rpartition("-")[0])
        return pattern and pattern.replace("{key}", key)


class SkipsConfig(ConfigSection, frozen=True):
    """The skips that the App proposes by itself."""

    enabled: Annotated[bool, _doc("Propose skips, their cherry-picks and their removal.")] = True
    onto: Annotated[Globs, _doc("Branches that get each skip, even if it passed there.")] = ()
    review_days: Annotated[Count, _doc("An older skip gets one reminder. 0 for never.")] = 90
    max_failures: Annotated[Count, _doc("A run in which more tests fail opens no skip.")] = 10
    max_open_pulls: Annotated[Count, _doc("The most open skips, and open removals.")] = 10
    trial_workflows: Annotated[
        Globs, _doc("Workflows that run tests with their skips lifted.")
    ] = ()
    retire_after: Annotated[
        int, Meta(ge=1, le=30), _doc("After so many passes in a row, a skip's removal is opened.")
    ] = 5

    def is_trial(self, name: str | None, path: str | None) -> bool:
        """Whether a workflow is a trial. A glob may fit its name, its path or its file's name."""
        names = (name or "", path or "", (path or "").rpartition("/")[2])
        return any(matches(each, self.trial_workflows) for each in names if each)


class HistoryConfig(ConfigSection, frozen=True):
    """Tickets for failures that last on the main branch."""

    tickets: Annotated[bool, _doc("File one ticket for each failure that lasts.")] = False
    failures_in_a_row: Annotated[int, Meta(ge=2, le=50), _doc("When a failure has lasted.")] = 3
    max_open_tickets: Annotated[Count, _doc("The most such tickets to have open at once.")] = 5


class CommandsConfig(ConfigSection, frozen=True):
    """The commands in pull request comments. `/firstfail COMMAND` always works."""

    short: Annotated[bool, _doc("/why works as well as /firstfail why.")] = True
    aliases: Annotated[
        dict[_Alias, Name], _doc('From what people type to a command, as in "!pick": cherry-pick.')
    ] = field(default_factory=dict)


class PicksConfig(ConfigSection, frozen=True):
    """Cherry-picks that people ask for."""

    branches: Annotated[Globs, _doc("Allowed targets, besides the release branches.")] = ()
    sign_off: Annotated[bool, _doc("Add a Signed-off-by line to the App's commits.")] = False


class Policy(ConfigSection, frozen=True):
    """Something that the App does to runs by itself."""

    enabled: Annotated[bool, _doc("Turn this policy on.")] = False
    dry_run: Annotated[bool, _doc("Only say what the policy would do.")] = False
    include_protected: Annotated[
        bool, _doc("Also act on the main branch, release branches and the merge queue.")
    ] = False
    workflows: Annotated[Globs, _doc("Globs on the names of the workflows to act on.")] = ("*",)


class FailFastPolicy(Policy, frozen=True):
    """When one of `jobs` fails, cancel the commit's runs of `workflows`."""

    workflows: Annotated[Globs, _doc("Globs on the names of the workflows to cancel.")] = ()
    jobs: Annotated[Globs, _doc("Globs on the names of the jobs whose failure cancels.")] = ()


class RetryPolicy(Policy, frozen=True):
    """Re-run a run that failed only because of infrastructure."""

    max_retries: Annotated[int, Meta(ge=1, le=10), _doc("How often one run is re-run.")] = 1
    proved_flakes: Annotated[bool, _doc("Also re-run, once, a failure that is a proved flake.")] = (
        False
    )


class PoliciesConfig(ConfigSection, frozen=True):
    """Cancelling and re-running. Every policy is off by default."""

    cancel_on_close: Annotated[Policy, _doc("Cancel a closed pull request's runs.")] = Policy()
    cancel_superseded: Annotated[Policy, _doc("Cancel runs when a commit is pushed.")] = Policy()
    fail_fast: FailFastPolicy = FailFastPolicy()
    retry_infrastructure: RetryPolicy = RetryPolicy()


class Config(ConfigSection, frozen=True):
    """How firstfail treats one repository."""

    dry_run: Annotated[bool, _doc("Log each write to GitHub instead of making it.")] = False
    main_branch: Annotated[
        Name | None, _doc("Takes the default branch's role, as in a fork that mirrors upstream.")
    ] = None
    release_branches: Annotated[Globs, _doc("Globs on their names.")] = ("release/*",)
    summary: SummaryConfig = SummaryConfig()
    logs: LogsConfig = LogsConfig()
    reports: ReportsConfig = ReportsConfig()
    tickets: TicketsConfig = TicketsConfig()
    skips: SkipsConfig = SkipsConfig()
    history: HistoryConfig = HistoryConfig()
    commands: CommandsConfig = CommandsConfig()
    picks: PicksConfig = PicksConfig()
    policies: PoliciesConfig = PoliciesConfig()
    platforms: Annotated[
        dict[Name, Platform], _doc("Where skips may apply. A shipped one keeps the keys left out.")
    ] = field(default_factory=dict)

    def is_release(self, branch: str) -> bool:
        return any(fnmatchcase(branch, glob) for glob in self.release_branches)
