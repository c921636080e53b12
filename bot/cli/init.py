"""`firstfail init`: write a config that suits this checkout, and say what the App would do."""

import argparse
import json
import re
import shutil
import textwrap
from importlib.metadata import distribution
from pathlib import Path

from bot.cli.terminal import progress, show
from bot.core.base.errors import RefusedError
from bot.core.base.plain import clean
from bot.core.config.model import CONFIG_PATH, Config
from bot.core.config.read import read_config
from bot.edges import shipped
from bot.edges.checkout import Checkout
from bot.features.install.init.files import WORKFLOW_PATH, config_text, workflow_text
from bot.features.install.init.history import read_history
from bot.features.install.init.survey import CheckoutFacts, survey
from bot.features.install.init.words import forecast
from bot.features.registry import DISPATCHER

_PLACEHOLDER = "OWNER/firstfail@COMMIT"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--action",
        nargs="?",
        const="",
        metavar="OWNER/REPO@REF",
        help="also write a workflow that runs firstfail without a server, from that repository",
    )
    parser.add_argument("--dry-run", action="store_true", help="print the files, and write none")
    parser.add_argument("--force", action="store_true", help="replace files that exist")


def run(arguments: argparse.Namespace) -> int:
    checkout = Checkout.around(Path.cwd())
    if not (checkout.root / ".git").exists():
        raise RefusedError(f"{checkout.root} is not a git checkout. Run this in your project's.")
    with progress("Reading the checkout"):
        found = survey(checkout, read_history(checkout.git), DISPATCHER.commands)
    files = {CONFIG_PATH: config_text(found)}
    existing = None if arguments.force else checkout.read(CONFIG_PATH)
    config = read_config(
        files[CONFIG_PATH].encode() if existing is None else existing, shipped.defaults()
    )
    if arguments.action is not None:
        files[WORKFLOW_PATH] = _workflow(found, config, arguments.action or _own_address())
    new = {
        path: text for path, text in files.items() if arguments.force or checkout.read(path) is None
    }
    if not arguments.dry_run:
        checkout.apply({path: text.encode() for path, text in new.items()})
    for path, text in files.items():
        if path not in new:
            show(f"Kept {path}, which exists. --force replaces it.")
        elif arguments.dry_run:
            show(f"Would write {path}:\n\n{textwrap.indent(clean(text), '  ')}", dim="#.*")
        else:
            show(f"Wrote {path}.", good="^Wrote")
    topics = forecast(found, config, is_action=WORKFLOW_PATH in files)
    _say([*topics, ("Next", _next_steps(files.get(WORKFLOW_PATH)))])
    return 0


def _workflow(found: CheckoutFacts, config: Config, action: str) -> str:
    if not re.fullmatch(r"[\w.-]+(?:/[\w.-]+)+@[\w./-]+", action, re.ASCII):
        raise RefusedError(f"--action takes OWNER/REPO@REF, not {action!r}")
    if not found.ci:
        raise RefusedError("no workflow runs on commits here, so the action would never start")
    main = config.main_branch or found.history.default_branch
    names = [each.name for each in found.watched()]
    return workflow_text(names, [main, *config.release_branches], action)


def _own_address() -> str:
    """Return the commit that pip installed us from, where that is on GitHub."""
    origin = json.loads(distribution("firstfail").read_text("direct_url.json") or "{}")
    repo = re.search(r"\bgithub\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?$", origin.get("url", ""))
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"{repo[1]}@{commit}" if repo and commit else _PLACEHOLDER


def _next_steps(workflow: str | None) -> list[str]:
    if workflow is None:
        return [
            "Merge the config to the default branch, and create the App with `firstfail serve`."
        ]
    address = f"Replace {_PLACEHOLDER} in the workflow with the address of your copy of firstfail."
    return [
        *([address] if _PLACEHOLDER in workflow else []),
        "Merge both files to the default branch. The action explains the workflows that it lists.",
        'In the settings for Actions, allow them to "create and approve pull requests".',
    ]


def _say(topics: list[tuple[str, list[str]]]) -> None:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    wrapper = textwrap.TextWrapper(
        width, "  - ", "    ", break_long_words=False, break_on_hyphens=False
    )
    for topic, sentences in topics:
        show("\n".join(["", topic, *map(wrapper.fill, map(clean, sentences))]), strong=r"^\S.*")
