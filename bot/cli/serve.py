"""`firstfail serve`"""

import argparse
from functools import partial

from bot.core.base.settings import Settings
from bot.edges import credentials
from bot.edges.ci import load_hosts
from bot.edges.environment import load_settings
from bot.edges.github.pacing import Pacing
from bot.edges.outside import open_edges
from bot.features.registry import DISPATCHER
from bot.server.app import Work, serve
from bot.server.engine.limits import EngineLimits


def configure(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = """\
settings, from the environment:
  GH_APP_ID          the App's id
  GH_PRIVATE_KEY     its PEM key
  GH_SECRET          its webhook secret
  HOST, PORT         where to listen (127.0.0.1, 8080; port 0 picks a free one)
  GH_API_URL         GitHub's REST root (https://api.github.com)
  DATABASE_URL       sqlite:///path or postgresql://... (SQLite in the data folder)
  FIRSTFAIL_DATA     the data folder (your user's)
  FIRSTFAIL_DRY_RUN  1 logs each write to GitHub instead of making it
  FIRSTFAIL_URL      where people reach the server, for links to the status page
  GH_CLIENT_ID, GH_CLIENT_SECRET
                     let people sign in to see a private repository's page
  FIRSTFAIL_CI       a file that lists the Jenkins and Buildkite servers to read
  JIRA_URL, JIRA_TOKEN, JIRA_EMAIL, JIRA_FIXED
                     where to read Jira's tickets, and which resolutions mean fixed

With none of the first three, it serves the App that is stored in the data folder,
or else opens a page on loopback that creates one.
"""


def run(_: argparse.Namespace) -> int:
    found = credentials.with_stored(load_settings())
    if not credentials.any_in(found):
        from bot.features.install.page.serve import set_up  # megabytes that a server never needs

        found = set_up(found)
    serve_features(found, EngineLimits(), Pacing())
    return 0


def serve_features(settings: Settings, limits: EngineLimits, pacing: Pacing) -> None:
    load_hosts(settings.ci_file)  # a mistake in it is refused now, and not at the first status
    work = Work(
        DISPATCHER.route,
        partial(open_edges, pacing=pacing),
        DISPATCHER.perform,
        DISPATCHER.periodic,
        DISPATCHER.endpoints,
    )
    serve(settings, work, limits)
