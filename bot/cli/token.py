"""`firstfail token`: the tokens with which jobs submit their results."""

import argparse
from datetime import UTC, datetime

from bot.cli.inputs import print_json, repository
from bot.core.base.errors import RefusedError
from bot.core.base.plain import table
from bot.edges.environment import load_settings
from bot.edges.store import tokens
from bot.edges.store.database import open_database
from bot.edges.store.tokens import SubmitToken

_JSON_FIELDS = ("id", "repo", "trusted", "quote_logs")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It works on the server's database, so give it the server's settings."
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    create = actions.add_parser("create", help="print a new token, which is shown only this once")
    create.add_argument("repo", type=repository, metavar="OWNER/REPO")
    create.add_argument(
        "--trusted",
        action="store_true",
        help="let its results count for the main and release branches, and so start skips. "
        "Never give it to a job that runs a fork's code",
    )
    create.add_argument(
        "--quote-logs", action="store_true", help="quote its logs even in a public repository"
    )
    listing = actions.add_parser("list", help="list the tokens")
    listing.add_argument("--json", action="store_true", help="print one JSON object for each")
    revoke = actions.add_parser("revoke", help="stop a token from working")
    revoke.add_argument("id", metavar="ID", help="as the list shows it")


def run(arguments: argparse.Namespace) -> int:
    is_new, url = arguments.action == "create", load_settings().database_url
    with open_database(url, serving=False, create=is_new) as database:
        with database.transaction() as connection:
            listed = {str(token.id): token for token in tokens.listed(connection)}
            if is_new:
                rights = {"trusted": arguments.trusted, "quote_logs": arguments.quote_logs}
                said = tokens.create(connection, arguments.repo, **rights)
            elif arguments.action == "list":
                said = _table(list(listed.values()))
            elif token := listed.get(arguments.id):
                tokens.revoke(connection, token.id)
                said = f"Revoked token {token.id}, for {token.repo}."
            else:
                raise RefusedError("no token has this id. `firstfail token list` shows the ids")
        if arguments.action == "list" and arguments.json:
            for token in listed.values():
                shown = {name: getattr(token, name) for name in _JSON_FIELDS}
                print_json(shown | {"created_at": _created(token)})
        else:
            print(said)
    return 0


def _table(listed: list[SubmitToken]) -> str:
    rows = [["ID", "REPOSITORY", "TRUSTED", "QUOTES LOGS", "CREATED"]]
    for token in listed:
        rights = ["yes" if right else "no" for right in (token.trusted, token.quote_logs)]
        rows.append([str(token.id), token.repo, *rights, _created(token)])
    return "\n".join(table(rows)) if listed else "There are no tokens."


def _created(token: SubmitToken) -> str:
    return f"{datetime.fromtimestamp(token.created_at, UTC):%Y-%m-%dT%H:%M:%SZ}"
