"""`firstfail skip lift`: take the skips out of a CI checkout, for a trial run."""

import argparse

from bot.cli.inputs import print_json
from bot.cli.skip_audit import home_of, platforms_of
from bot.core.audit.places import is_about, places_named
from bot.core.base.plain import one_line
from bot.core.base.trees import ChangedTree
from bot.core.edit import editing
from bot.core.ledger.read import ledger_of
from bot.core.retire.by_hand import HandSkips
from bot.core.retire.choosing import for_trial
from bot.core.retire.removing import remove
from bot.edges.checkout import Checkout


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It prints the tests to run, one a line. `git checkout .` puts the skips back."
    parser.add_argument(
        "--on", action="append", default=[], metavar="PLATFORM", help="only those that apply there"
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def run(checkout: Checkout, arguments: argparse.Namespace) -> int:
    platforms = platforms_of(checkout)
    on = places_named(arguments.on, platforms)
    with checkout.locked():
        ledger = ledger_of(checkout)
        going = [
            s for s in ledger if not (on and s.platforms) or is_about(s.platforms, on, platforms)
        ]
        ours = editing.rewrite(checkout, ledger, [s for s in ledger if s not in going], platforms)
        by_hand = HandSkips(ChangedTree(checkout, ours), platforms, home_of(checkout))
        removals = for_trial(by_hand, on)
        checkout.apply({**ours, **remove(by_hand, removals, tidy=False)})
    # A runner takes no glob, so the whole file is run for one.
    tests = {(skip.glob and skip.path) or skip.test: "ledger" for skip in going}
    tests |= {each.skip.test: "hand" for each in removals}
    for test, kind in sorted(tests.items()):
        if arguments.json:
            print_json({"test": test, "kind": kind})
        else:
            print(one_line(test))
    return 0
