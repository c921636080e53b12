"""`firstfail skip`: change and read the skips of the checkout that it runs in."""

import argparse
import gc
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from bot.cli import skip_audit, skip_export, skip_idioms, skip_lift
from bot.cli.inputs import print_json, warn
from bot.cli.skip_audit import add_repo_flag, home_of, platforms_of
from bot.core.audit.drift import existing
from bot.core.base.errors import RefusedError
from bot.core.base.plain import one_line
from bot.core.base.tickets import Ticket
from bot.core.base.trees import ChangedTree, Changes
from bot.core.config.platforms import checked
from bot.core.edit import editing
from bot.core.edit.finding import locate, locate_glob
from bot.core.ledger.model import Skip, split_test
from bot.core.ledger.read import is_ledger_file, ledger_of
from bot.core.ledger.words import changes_text, doubts, grouped, skip_json, skip_text
from bot.core.retire.by_hand import HandSkips
from bot.core.retire.choosing import skips_left, skips_meant
from bot.core.retire.removing import remove_by_key
from bot.edges.checkout import Checkout

_TICKET_HELP = "'#123', 'owner/repo#123', a URL or a key such as SWDEV-541024; may be repeated"
_ON_HELP = "only there: rocm, rocm+windows or 'rocm+torch>=2.11'; may be repeated"


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, action: object, summary: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary)
        own.set_defaults(action=action, usage_error=own.error)
        return own

    add = command("add", _add, "skip tests, in their source and in the ledger")
    add.add_argument("tests", nargs="+", metavar="TEST", help="as its runner prints it")
    add.add_argument("--ticket", action="append", required=True, help=_TICKET_HELP)
    add.add_argument("--reason", required=True, metavar="TEXT", help="what goes wrong")
    add.add_argument("--on", action="append", default=[], metavar="PLATFORM", help=_ON_HELP)
    add.add_argument("--xfail", action="store_true", help="keep it running, and expect a failure")
    add.add_argument("--glob", action="store_true", help="* and ? in TEST match other characters")

    remove = command("remove", _remove, "take skips out: ours, or one that was written by hand")
    remove.add_argument("tests", nargs="*", metavar="TEST")
    remove.add_argument("--ticket", action="append", default=[], help="only this ticket's skips")
    remove.add_argument("--all", action="store_true", help="every skip that firstfail wrote")
    add_repo_flag(remove)

    listing = command("list", _list, "print the ledger")
    listing.add_argument("--json", action="store_true", help="print JSON Lines")

    skip_audit.configure(
        command("audit", skip_audit.run, "find every skip, and flag the stale ones")
    )
    summary = "take out the skips that hide a fault, hand-written ones too, for a trial run"
    skip_lift.configure(command("lift", skip_lift.run, summary))
    command("sync", _sync, "write the source's skips again from the ledger")

    summary = "show how the project's own tests skip on each platform"
    skip_idioms.configure(command("idioms", skip_idioms.run, summary))

    summary = "print the ledger as a runner's arguments, one a line"
    skip_export.configure(command("export", skip_export.run, summary))


def run(arguments: argparse.Namespace) -> int:
    with _collector_paused():
        status: int = arguments.action(Checkout.around(Path.cwd()), arguments)
    return status


def _add(checkout: Checkout, arguments: argparse.Namespace) -> int:
    tickets = [Ticket.parse(text) for text in arguments.ticket]
    platforms = platforms_of(checkout)
    on, today = checked(arguments.on, platforms), datetime.now(UTC).date()
    find = locate_glob if arguments.glob else locate
    with checkout.locked():
        found = [find(checkout, _from_root(checkout, name)) for name in arguments.tests]
        ledger, home = ledger_of(checkout), home_of(checkout)
        tickets = [home.spellings(each, (s.ticket for s in ledger))[0] for each in tickets]
        new = [
            Skip(test.test, ticket, arguments.reason, on, arguments.xfail, arguments.glob, today)
            for test in found
            for ticket in tickets
        ]
        _refuse_widening(ledger, new)
        _apply(checkout, editing.add(checkout, ledger, new, platforms))
        reasons = editing.reasons_for_block(checkout, new, platforms)
    for test in dict.fromkeys(found):
        for doubt in doubts(test):
            warn(doubt)
    for name, reason in reasons.items():
        warn(f"{name} needs a block at the end of its file, because {reason}.")
    return 0


def _refuse_widening(ledger: Sequence[Skip], new: Sequence[Skip]) -> None:
    """Someone who rewords a reason, and leaves `--on` out, doesn't mean to skip everywhere."""
    everywhere = {(skip.test, skip.ticket, skip.xfail) for skip in new if not skip.platforms}
    for old in ledger:
        if old.platforms and (old.test, old.ticket, old.xfail) in everywhere:
            flags = " ".join(f"--on {shlex.quote(each)}" for each in old.platforms)
            raise RefusedError(
                f"{old.test} has an entry for {old.ticket} on some platforms only. To keep them, "
                f"give {flags}. To skip it everywhere, remove the entry first."
            )


def _remove(checkout: Checkout, arguments: argparse.Namespace) -> int:
    if arguments.all == bool(arguments.tests or arguments.ticket):
        arguments.usage_error("give tests, --ticket or else --all")
    with checkout.locked():
        ledger = ledger_of(checkout)
        if arguments.all:
            deleted = dict.fromkeys(filter(is_ledger_file, checkout.paths()))
            if copies := checkout.save_uncommitted(deleted):
                warn(f"git has no copy of some ledger files, so they are kept in {copies}")
            _apply(checkout, {**editing.sync(checkout, (), {}), **deleted})
            return 0
        names = [_from_root(checkout, name) for name in arguments.tests]
        tickets, platforms = [Ticket.parse(t) for t in arguments.ticket], platforms_of(checkout)
        skips_of = partial(HandSkips, platforms=platforms, home=home_of(checkout, arguments.repo))
        chosen, by_hand = skips_meant(skips_of(checkout), ledger, names, tickets)
        kept = [skip for skip in ledger if skip not in chosen]
        ours = editing.rewrite(checkout, ledger, kept, platforms)
        keys = {(each.skip.test, each.skip.key): () for each in by_hand}
        changes = {**ours, **remove_by_key(skips_of(ChangedTree(checkout, ours)), keys)}
        left = skips_left(skips_of(ChangedTree(checkout, changes)), names, tickets)
        _apply(checkout, changes)
    for note in left:
        warn(note)
    for test in sorted({skip.test for skip in chosen}):
        for other in (skip for skip in kept if skip.test == test or skip.covers(test)):
            warn(f"{test} is still in the ledger for {other.ticket}")
    return 0


def _list(checkout: Checkout, arguments: argparse.Namespace) -> int:
    groups = grouped(ledger_of(checkout))
    for group in groups:
        if arguments.json:
            print_json(skip_json(group))
        else:
            print(skip_text(group))
    if not groups and not arguments.json:
        print("The ledger is empty. `firstfail skip audit` finds the skips written by hand.")
    return 0


def _sync(checkout: Checkout, arguments: argparse.Namespace) -> int:
    with checkout.locked():
        ledger = ledger_of(checkout)
        _apply(checkout, editing.sync(checkout, ledger, platforms_of(checkout)))
        synced = {skip.test for skip in ledger_of(checkout)}
    for test in sorted(synced - {skip.test for skip in ledger}):
        print(f"The ledger follows a renamed test to {one_line(test)}")
    for test, exists in existing(checkout, synced).items():
        if not exists:
            warn(f"{test} is in the ledger, but the test is gone. `skip remove` drops the entry.")
    return 0


def _from_root(checkout: Checkout, name: str) -> str:
    """A path that exists from the current folder means that file and no other."""
    path, test = split_test(name.strip())
    if path is None or not Path(path).exists():
        return name
    file = Path(path).resolve()
    if not file.is_relative_to(checkout.root):
        raise RefusedError(f"{path} is outside the checkout, or a link that leads out of it")
    if Path(path).is_symlink():
        raise RefusedError(f"{path} is a link. Name the test in {file.relative_to(checkout.root)}.")
    return f"{file.relative_to(checkout.root).as_posix()}::{test}"


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Looking for cycles in large syntax trees, which have none, would double the time taken."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or Python would look after all, as it exits
        gc.enable()


def _apply(checkout: Checkout, changes: Changes) -> None:
    checkout.apply(changes)
    for line in changes_text(changes):
        print(line)
