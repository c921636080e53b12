"""What release 0.1 stored must open in every later one. Add to these samples, and change none."""

import base64
from datetime import date

import msgspec
import pytest

from bot.core.base.pulls import Pull, PullState
from bot.features.registry import DISPATCHER
from bot.features.summary.model import MARKER
from bot.work.proposals.marker import proposal_of

PROPOSAL = b"""{
  "kind": "skip", "base": "main", "onto": ["release/1"], "source": null, "asked_by": null,
  "entries": [{"test": "t.py::test_a", "ticket": "#1", "reason": "drifts", "platforms": ["rocm"],
               "xfail": false, "glob": false, "added": "2026-01-02"}],
  "sightings": [{"test": "t.py::test_a", "branch": "release/1", "run_url": "u", "jobs": ["j"],
                 "mismatch": null, "runner": "pytest"}]
}"""
SKIP = msgspec.json.decode(PROPOSAL)
PICK = SKIP | {"kind": "pick", "source": {"sha": "a", "title": "t", "pull": 1}, "asked_by": "ann"}
REMOVAL = SKIP | {
    "kind": "unskip",
    "entries": [SKIP["entries"][0] | {"by_hand": "key", "stays": ["cuda"]}],
    "passes": [{"test": "t.py::test_a", "platform": "rocm", "runs": ["u"]}],
}
HELD = {
    "test": "t",
    "why": "declined",
    "tickets": ["#1"],
    "jobs": ["j"],
    "detail": "7",
    "size": "s",
}
RUN = {"branch": "main", "sha": "a", "workflow": "w", "run_url": "u"}
TASK = {"name": "picks.due", "installation": 1, "repo": "a/b", "lane": "l", "args": {"number": 1}}
QUEUED = [
    ("run.failed", {"run": 1, "commit": {"sha": "a", "branch": "b"}, "may_skip": True}),
    ("summary", {"sha": "a", "branch": "b", "head_repository": None, "forced": False, "tries": 0}),
    ("summary.locate", {"sha": "a"}),
    ("skips.propose", {"run": 1, "tries": 0}),
    ("skips.open", RUN | {"proposals": [SKIP, PICK], "held_back": [HELD]}),
    ("skips.closed", {"number": 1}),
    ("skips.refresh", {"name": "main"}),
    ("skips.trial", {"name": "firstfail/skip/issue-1/main"}),
    ("skips.review", {}),
    ("round.app", {}),
    ("round.installation", {}),
    ("commands.carry_out", {"pull": 1, "comment": 2, "login": "a", "lines": ["/why"]}),
    ("commands.reply", {"pull": 1, "body": "b", "follow_ups": [TASK]}),
    ("picks.due", {"number": 1}),
    ("control.closed", {"number": 1, "branch": "b"}),
    ("control.superseded", {"number": 1, "branch": "b", "pushed_at": "2026-01-01T00:00:00Z"}),
    ("control.fail_fast", {"run": 1, "branch": "b"}),
    ("control.run_ended", {"run": 1, "branch": "b", "badly": True, "patient": True}),
    ("control.rerun", {"pull": 1, "run": 1}),
    ("control.force_cancel", {"run": 1, "attempt": 1}),
    ("config.check", {"number": 1, "sha": "a"}),
    ("redelivery", {}),
    ("skips.retire", {"branch": "main", "workflow": 1, "name": "n", "path": "p"}),
    ("skips.retire_open", {"proposals": [REMOVAL]}),
    ("history.green", {"run": {"id": 1}}),
    ("history.wait", {"run": 1, "commit": {"sha": "a", "branch": "b"}}),
    ("history.record", {"run": 1, "tries": 0}),
    ("history.build", {"build": 1}),
    ("history.tickets", {}),
    ("history.forget", {"names": ["a/b"], "owner": "", "ids": [7]}),
    ("builds.read", {"sha": "a", "url": "u", "tries": 0}),
    ("build.stored", {"build": 1, "sha": "a", "branch": None}),
]


def holds(found, stored):
    """Whether every stored value is there, unchanged. A later release may have added fields."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return msgspec.json.encode(found) == msgspec.json.encode(stored)


@pytest.mark.parametrize(("name", "arguments"), QUEUED)
def test_a_queued_task_is_still_understood(name, arguments):
    [handler] = [handler for handler in DISPATCHER.handlers.values() if handler.name == name]
    request = msgspec.convert(arguments, handler.request_type)
    assert holds(msgspec.to_builtins(request), arguments), request
    assert request.lane


def test_every_task_has_a_sample():
    assert {handler.name for handler in DISPATCHER.handlers.values()} == {
        name for name, _ in QUEUED
    }


def test_an_open_proposal_is_still_ours():
    body = f"Edited.\r\n<!-- firstfail:proposal v1 {base64.b64encode(PROPOSAL).decode()} -->\r\n"
    branch = "firstfail/skip/issue-1/main"
    pull = Pull(2, "", "", body, PullState.OPEN, "main", branch, "a", "acme/lib")
    proposal = proposal_of(pull, "acme/lib")
    skip = proposal.entries[0].skip()
    assert (proposal.branch, proposal.onto) == (branch, ("release/1",))
    assert (skip.test, skip.platforms, skip.added) == ("t.py::test_a", ("rocm",), date(2026, 1, 2))


def test_a_summary_comment_is_still_found():
    assert MARKER == "<!-- firstfail:summary v1 -->"
