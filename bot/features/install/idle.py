"""Find settings that are valid but can never act. Only `firstfail config check` refuses them.

The App still reads such a config, since its other settings work.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import asdict

from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.job_names import matches
from bot.core.base.tickets import Ticket
from bot.core.config.model import Config, FailFastPolicy
from bot.core.config.platforms import unknown_platform

IdleSetting = tuple[list[str | int], str]
"""The path of a key, and why it can't act."""

_NEVER_IN_A_BRANCH = re.compile(r"^refs/|^/|/$|/\.|\.\.|(?<!\[)\^|[\s~:\\]|\$$|^\.")


def idle_settings(
    config: Config, commands: Collection[str], workflows: Sequence[str]
) -> Iterator[IdleSetting]:
    """Find the settings that can never act.

    `workflows` are the names and file names of the checkout's, or none if they are unknown.
    """
    yield from _branches(config)
    yield from _policies(config, workflows)
    for key in ("max_failures", "max_open_pulls"):
        if config.skips.enabled and not getattr(config.skips, key):
            yield (
                ["skips", key],
                "with 0, no skip is ever proposed. To stop them, set enabled: false",
            )
    for alias, meaning in config.commands.aliases.items():
        name = "".join(meaning.lower().split()[:1]).lstrip("/")
        if name not in commands:
            problem = f"there is no command {name!r}.{did_you_mean(name, commands)}"
            yield ["commands", "aliases", alias], problem
    for key in config.tickets.links:
        if not _is_project_key(key):
            yield ["tickets", "links", key], "write a project's key alone, as SWDEV in SWDEV-123"
    for name, platform in config.platforms.items():
        if platform.family and platform.family not in config.platforms:
            problem = str(unknown_platform(platform.family, config.platforms))
            yield ["platforms", name, "family"], problem


def _branches(config: Config) -> Iterator[IdleSetting]:
    lists = {
        ("release_branches",): config.release_branches,
        ("skips", "onto"): config.skips.onto,
        ("picks", "branches"): config.picks.branches,
    }
    for path, globs in lists.items():
        for index, glob in enumerate(globs):
            if _NEVER_IN_A_BRANCH.search(glob):
                problem = f"{glob!r} matches no branch. Write a glob on its name, as in release/*"
                yield [*path, index], problem
    main = config.main_branch or ""
    if _NEVER_IN_A_BRANCH.search(main) or re.search(r"[*?\[]", main):
        yield ["main_branch"], f"{main!r} is not the name of a branch"


def _policies(config: Config, workflows: Sequence[str]) -> Iterator[IdleSetting]:
    for name, policy in asdict(config.policies).items():
        if not policy.enabled:
            continue
        if not policy.workflows:
            yield ["policies", name], "it is on, but can't act until you list its `workflows`"
        elif workflows and not any(matches(each, policy.workflows) for each in workflows):
            advice = did_you_mean(policy.workflows[0], workflows)
            yield ["policies", name, "workflows"], f"none matches a workflow here.{advice}"
        if isinstance(policy, FailFastPolicy) and not policy.jobs:
            yield ["policies", name], "it is on, but can't act until you list its `jobs`"


def _is_project_key(key: str) -> bool:
    try:
        return Ticket.parse(f"{key}-1").key == f"{key}-1"
    except RefusedError:
        return False
