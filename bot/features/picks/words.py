"""The pull request of a cherry-pick, and what we say of each target."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.features.picks.model import DONE_MARKER, REQUEST_MARKER, Conflicted, Landed, PickRequest
from bot.work.proposals.model import Proposed
from bot.work.proposals.words import NO_CI, results_table

_FILES = 10
_COMMITS = 30


def body(
    number: int, landed: Landed, asked_by: str, history: str | None, *, starts_ci: bool
) -> str:
    """Write a pick's description.

    The original's description is left out: it would mention its people and tickets again.
    """
    commits = [
        f"- {commit.sha} {md.text(one_line(commit.subject, 200))}"
        for commit in landed.commits[:_COMMITS]
    ]
    if (more := len(landed.commits) - _COMMITS) > 0:
        commits.append(f"- and {count(more, 'more commit')}")
    blocks = [f"Cherry-pick of #{number}", "\n".join(commits), f"Asked for by {md.code(asked_by)}."]
    if history:
        blocks.insert(1, f"**Look before merging:** {md.text(history)}")
    return "\n\n".join(blocks if starts_ci else [*blocks, NO_CI])


def results(picks: Sequence[Proposed], *, sign_off: bool) -> str:
    missed = [md.code(pick.base) for pick in picks if not pick.state.is_fine]
    blocks = [f"**Not cherry-picked to {listing(missed)}.**"] if missed else []
    blocks.append(results_table(picks))
    for pick in picks:
        if isinstance(pick, Conflicted):
            blocks += _by_hand(pick, sign_off)
    return "\n\n".join(blocks)


def remembered(targets: Sequence[str]) -> str:
    return (
        f"Once this is merged, it will be cherry-picked to {listing([*map(md.code, targets)])}. "
        "To take that back, delete this reply."
    )


def request_marker(comment: int, login: str, targets: Iterable[str]) -> str:
    """Write the marker that stores a request. Names are quoted, as one may hold `-->`."""
    fields = " ".join(quote(field) for field in (login, *targets))
    return f"{REQUEST_MARKER}comment-{comment} {fields} -->"


def due_comment(
    requests: Sequence[PickRequest], picks: Sequence[Proposed], *, sign_off: bool
) -> str:
    """Report the picks' results, and mention only the people whose pick failed."""
    missed = {pick.base.lower() for pick in picks if not pick.state.is_fine}
    people = dict.fromkeys(w.login for w in requests if w.login and w.target.lower() in missed)
    lead = "".join(f"@{login} " for login in people) if missed else "Cherry-picks:\n\n"
    ids = " ".join(dict.fromkeys(asked.id for asked in requests))
    return f"{DONE_MARKER}{ids} -->\n{lead}{results(picks, sign_off=sign_off)}"


def _by_hand(pick: Conflicted, sign_off: bool) -> Iterator[str]:
    """Say how to finish a pick by hand.

    The commit is fetched by its id: a clone may lack it, or follow only one branch.
    """
    landed = pick.landed
    files = listing([md.code(one_line(path, 200)) for path in pick.files], _FILES)
    yield f"On {md.code(pick.base)} it conflicts in {files}. To finish by hand, in a clone:"
    options = ["-x", *(["-s"] if sign_off else [])]
    if len(landed.commits[-1].parents) > 1:
        options += ["-m", "1"]
    what = f"{landed.before}..{landed.after}" if len(landed.commits) > 1 else landed.after
    git = ["git", *_keeping_hash_lines(landed)]
    commands = (
        ["git", "fetch", "origin", f"refs/heads/{pick.base}", landed.after],
        ["git", "switch", "-c", f"cherry-pick/{landed.after[:7]}/{pick.base}", "FETCH_HEAD"],
        [*git, "cherry-pick", *options, what],
    )
    yield md.fence(map(shlex.join, commands), "sh")
    finish = md.code(shlex.join([*git, "cherry-pick", "--continue"]))
    yield f"Resolve the conflicts, run {finish}, and open a pull request."


def _keeping_hash_lines(landed: Landed) -> list[str]:
    """Return the options that keep a message whole.

    After a conflict git drops each line of the message that starts with `#`, as a comment.
    """
    starts = {line[:1] for commit in landed.commits for line in commit.message.split("\n")}
    free = [sign for sign in "%;@^&|~" if sign not in starts]
    return ["-c", f"core.commentChar={free[0]}"] if "#" in starts and free else []
