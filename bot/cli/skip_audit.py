"""`firstfail skip audit`: gather every skip, judge each, and print what needs attention."""

import argparse
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from bot.cli.inputs import print_json, warn
from bot.core.audit import judge
from bot.core.audit.drift import compare, existing
from bot.core.audit.model import BranchRow, Inventory, Problem
from bot.core.audit.places import SkipPlatforms, is_about, places_named
from bot.core.audit.sources import SOURCES, skips_in, unsearched
from bot.core.audit.words import audit_text, branches_text, finding_json, row_json
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import HomeRepo, Ticket, TicketState
from bot.core.base.trees import Tree
from bot.core.config.model import CONFIG_PATH
from bot.core.config.platforms import Platform
from bot.core.config.read import read_config
from bot.core.edit.marks import has_marks
from bot.core.edit.repository import Repository
from bot.core.ledger.model import Skip
from bot.core.ledger.read import ledger_of
from bot.edges import shipped
from bot.edges.checkout import Checkout


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
    parser.add_argument("--check", action="store_true", help="exit with 1 if there is a problem")
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        choices=[problem.value for problem in Problem],
        metavar="PROBLEM",
        help="accept this kind of problem: %(choices)s",
    )
    parser.add_argument(
        "--branch",
        action="append",
        default=[],
        metavar="NAME",
        help="compare with this branch, or with those that match a glob; may be repeated",
    )
    parser.add_argument(
        "--on", action="append", default=[], metavar="PLATFORM", help="only the skips that name it"
    )
    parser.add_argument("--online", action="store_true", help="ask for the tickets' states")
    add_repo_flag(parser)
    parser.add_argument("--no-ages", action="store_true", help="don't run git blame")


def add_repo_flag(parser: argparse.ArgumentParser) -> None:
    where = "where #123 is (default: $GITHUB_REPOSITORY, or origin)"
    parser.add_argument("--repo", metavar="OWNER/NAME", help=where)


def home_of(checkout: Checkout, repo: str | None = None) -> HomeRepo:
    origin = checkout.git.origin()
    return replace(origin, name=repo or os.environ.get("GITHUB_REPOSITORY") or origin.name)


def run(checkout: Checkout, arguments: argparse.Namespace) -> int:
    branches = checkout.git.branches(arguments.branch) if arguments.branch else {}
    home = home_of(checkout, arguments.repo)
    here = whole = take_inventory(checkout, home)
    platforms = platforms_of(checkout)
    if on := places_named(arguments.on, platforms):
        ledger = tuple(s for s in whole.ledger if is_about(s.platforms, on, platforms))
        by_hand = [s for s in whole.by_hand if is_about(s.on, on, platforms)]
        uses = [s for s in whole.uses if is_about(s.on, on, platforms)]
        here = replace(whole, ledger=ledger, by_hand=by_hand, uses=uses, leftovers=[])
    tickets = judge.tickets_of(here) if arguments.online else []
    states = _states(home.name, tickets) if tickets else {}
    dates = {} if arguments.no_ages else checkout.git.dates(judge.undated(here))
    findings = judge.audit(here, platforms, states, dates, datetime.now(UTC).date())
    rows = _compare(checkout, whole, branches, home) if branches else []
    listed = {s.test for s in here.ledger} | {s.test for s in here.by_hand + here.uses}
    rows = [row for row in rows if not on or row.test in listed]
    counted = set(Problem) - set(arguments.ignore)
    if arguments.json:
        for value in (*map(finding_json, findings), *map(row_json, rows)):
            print_json(value)
        for path, cause in here.unreadable.items():
            print_json({"source": path, "error": cause})
    else:
        total = len(whole.ledger) + len(whole.by_hand) + len(whole.leftovers)
        text = audit_text(
            findings, counted, here.unsearched, only_problems=arguments.check, on=on, total=total
        )
        print(*text, sep="\n")
        if branches:
            print(*branches_text(rows), sep="\n")
        for cause in here.unreadable.values():
            warn(f"not audited: {cause}")
    problems = {problem for found in findings for problem in found.problems}
    problems.update(problem for row in rows for problem in row.problems)
    problems.update([Problem.UNREADABLE] if here.unreadable else [])
    return int(arguments.check and bool(problems & counted))


def platforms_of(tree: Tree) -> Mapping[str, Platform]:
    return read_config(tree.read(CONFIG_PATH), shipped.defaults()).platforms


def take_inventory(tree: Tree, home: HomeRepo) -> Inventory:
    """List every skip in a tree. It goes file by file, so that each is parsed only once."""
    inventory, repository = Inventory(ledger_of(tree)), Repository(tree, platforms_of(tree))
    places = SkipPlatforms(repository.project, repository.platforms, home)
    entries: dict[str, list[Skip]] = defaultdict(list)
    for skip in inventory.ledger:
        if skip.path:
            entries[skip.path].append(skip)
    paths = {*entries, *(path for path in tree.paths() if path.endswith(SOURCES))}
    for path, data in tree.read_many(sorted(paths)):
        skips = entries.pop(path, [])
        try:
            by_hand = skips_in(path, data, home)
            if skips or (path.endswith(".py") and has_marks(data)):
                compared = compare(repository, path, skips)
                inventory.drift.update(compared.drift)
                inventory.leftovers += compared.leftovers
                by_hand = [skip for skip in by_hand if skip.line not in compared.own_lines]
            for each in map(places.described, by_hand):
                (inventory.uses if each.is_named else inventory.by_hand).append(each)
        except RefusedError as error:
            inventory.unreadable[path] = str(error)
    inventory.drift.update((skip, Problem.NO_TEST) for gone in entries.values() for skip in gone)
    inventory.unsearched = unsearched(tree.paths())
    return inventory


def _compare(
    checkout: Checkout, here: Inventory, branches: Mapping[str, Tree], home: HomeRepo
) -> list[BranchRow]:
    inventories = {}
    for name, tree in branches.items():
        try:
            inventories[name] = take_inventory(tree, home)
        except RefusedError as error:
            raise RefusedError(f"on {name}: {error}") from None
    tests = judge.compared_tests([here, *inventories.values()])
    return judge.branch_rows(
        judge.standings(here, tests, existing(checkout, tests)),
        {
            name: judge.standings(inventories[name], tests, existing(tree, tests))
            for name, tree in branches.items()
        },
    )


def _states(repo: str, tickets: Sequence[Ticket]) -> Mapping[Ticket, TicketState]:
    import asyncio  # the network's libraries would triple the start-up time of every skip command

    from bot.edges.environment import load_settings
    from bot.edges.tickets import ticket_states

    needed = repo or any(ticket.number and not ticket.repo for ticket in tickets)
    if needed and not re.fullmatch(r"[\w-]+/[\w.-]+", repo, re.ASCII):
        raise RefusedError("--online needs to know this repository: give --repo OWNER/NAME")
    return asyncio.run(ticket_states(load_settings(), repo, tickets))
