"""From a comment to its one reaction and its one reply.

The reply is a task of its own. So a reply that GitHub loses repeats no command, and a kill between
the reply and its follow-ups loses none of them.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.decide.commands import ours
from bot.edges.github import comments, people, pulls
from bot.edges.github.errors import UninstalledError
from bot.model.commands import Called, Who
from bot.model.config import CommandsConfig
from bot.model.errors import RefusedError
from bot.model.tasks import Outcome, Task
from bot.read.commands import read_commands
from bot.render import commands as render
from bot.tasks.commands.frame import Invocation, Reply
from bot.tasks.commands.registry import commands
from bot.tasks.context import Context, Project, handler
from bot.tasks.workspace import BRANCHES_LANE

MAX_COMMANDS = 10


@dataclass(frozen=True, slots=True)
class Asked:
    pull: int
    comment: int
    login: str
    lines: tuple[str, ...]
    """Those that looked like commands when it was posted. An edit can't add to them."""
    pushes: bool = False
    """It has its reaction, and was handed on to the lane of our branches."""

    @property
    def lane(self) -> str:
        return BRANCHES_LANE if self.pushes else f"commands:{self.pull}"


@dataclass(frozen=True, slots=True)
class Answer:
    pull: int
    body: str
    follow_ups: tuple[Task, ...] = ()

    @property
    def lane(self) -> str:
        return f"replies:{self.pull}"


@handler("commands.carry_out", Asked)
async def carry_out(asked: Asked, context: Context) -> Outcome | None:
    body = await comments.by_person(context.reader, asked.comment, asked.login)
    if not (lines := await asyncio.to_thread(read_commands, body or "", asked.lines)):
        return None
    project = await context.project_or_defaults()
    called = ours(lines, _spellings(project), commands())
    marker = render.reply_marker(asked.comment)
    if not called or comments.marked(await comments.own(project.repo, asked.pull), marker):
        return None
    if not asked.pushes:
        await comments.acknowledge(project.repo, asked.comment)
    writer = await people.can_write(project.repo, asked.login)
    pushes = any(commands()[each.name].pushes for each in called if not each.problem)
    if writer and pushes and not asked.pushes:
        return Outcome([carry_out.task(context.origin, replace(asked, pushes=True))])
    call = Invocation(
        project, await pulls.get(project.repo, asked.pull), asked.comment, asked.login, ()
    )
    replies = [
        (each.name, await _reply(each, replace(call, earlier=called[:at]), writer))
        for at, each in enumerate(called[:MAX_COMMANDS])
    ]
    for each in called[MAX_COMMANDS:][:1]:
        left_out = f"this and any later command. One comment takes {MAX_COMMANDS}."
        replies.append((each.name, Reply(render.refusal(left_out), failed=True)))
    return Outcome([post_reply.task(context.origin, _answer(asked, replies))])


@handler("commands.reply", Answer)
async def post_reply(answer: Answer, context: Context) -> Outcome:
    repo = (await context.project_or_defaults()).repo
    mine = await comments.own(repo, answer.pull)
    posted = comments.marked(mine, answer.body.partition("\n")[0])
    # The first answer stands. A repeat would only say that all was done already.
    await comments.put(repo, answer.pull, posted[0].body if posted else answer.body, mine)
    return Outcome(answer.follow_ups)


def _spellings(project: Project) -> CommandsConfig:
    """A broken config hides its aliases, and whoever types the usual one should hear of that."""
    if not project.config_error:
        return project.config.commands
    return CommandsConfig(short=True, aliases={f"!{name}": name for name in commands()})


async def _reply(called: Called, call: Invocation, writer: bool) -> Reply:
    try:
        if problem := called.problem or _obstacle(called, call, writer):
            raise RefusedError(problem)
        return await commands()[called.name].run(replace(call, words=called.words))
    except UninstalledError:
        raise
    except RefusedError as error:
        return Reply(render.refusal(str(error)), failed=True)


def _obstacle(called: Called, call: Invocation, writer: bool) -> str | None:
    who = commands()[called.name].who
    if who is Who.WRITERS and not writer:
        return f"/{called.name} needs write permission in this repository."
    if who is Who.AUTHOR and not writer and call.login != call.pull.author:
        return f"/{called.name} is for this pull request's author and people with write permission."
    if error := call.project.config_error:
        return f"no command runs until the config is mended. {error}"
    return None


def _answer(asked: Asked, replies: Sequence[tuple[str, Reply]]) -> Answer:
    shown = sorted(replies, key=lambda pair: not pair[1].failed)
    body = render.reply(
        asked.comment,
        [(name, reply.text) for name, reply in shown],
        [reply.marker for _, reply in shown if reply.marker],
        mention=asked.login if shown[0][1].failed else None,
    )
    return Answer(asked.pull, body, tuple(task for _, r in replies for task in r.follow_ups))
