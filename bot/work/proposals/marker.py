"""A proposal, from the marker that ends its pull request's body."""

import base64

import msgspec

from bot.core.base.commits import OWN_PREFIX
from bot.core.base.errors import RefusedError
from bot.core.base.pulls import Pull
from bot.work.proposals.model import MARKER_END, MARKER_START, Proposal


def proposal_of(pull: Pull, repo: str) -> Proposal | None:
    """Read the proposal in one of our pull requests, if its marker is intact."""
    if pull.head_repository != repo or not pull.head_branch.startswith(OWN_PREFIX):
        return None
    encoded = pull.body.rpartition(MARKER_START)[2].partition(MARKER_END)[0]
    try:
        proposal = msgspec.json.decode(base64.b64decode(encoded, validate=True), type=Proposal)
        return (
            proposal
            if proposal.entries and proposal.branch and proposal.base == pull.base
            else None
        )
    except (ValueError, msgspec.MsgspecError, RefusedError):
        return None
