"""Our rate limits, and how long we wait for GitHub."""

from typing import NamedTuple

from bot.edges.store.rates import Rate

IN_FLIGHT = 11
"""Seconds for which a write may still take effect. GitHub ends a request after 10."""


class Pacing(NamedTuple):
    """Times are in seconds."""

    writes: Rate = Rate(burst=15, interval=1)
    """For each installation. GitHub allows 80 a minute, and asks for a second between many."""
    one_outsider: Rate = Rate(burst=15, interval=6 * 60)
    """Replies to one person without write permission, in one installation."""
    all_outsiders: Rate = Rate(burst=30, interval=60)
    """Replies to all such people. At two writes each, that is 180 of GitHub's 500 an hour."""
    in_flight: float = IN_FLIGHT
    """After a write that got no clear answer."""
    lag_waits: tuple[float, ...] = (1, 2, 3)
    """Between tries with a token or a run so new that not all of GitHub's servers know it."""
    results: Rate = Rate(burst=600, interval=1)
    """Results that one token submits."""
    ci_requests: Rate = Rate(burst=10, interval=1.5)
    """With one token of a CI service that has a limit. Buildkite allows 50 a minute."""
    pages: Rate = Rate(burst=60, interval=2)
    """Repositories that are looked up for visitors of status pages."""
    page_facts: float = 60
    """For how long a page trusts that its repository is public."""
