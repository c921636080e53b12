"""The one reply to a comment, and the list of commands."""

from collections.abc import Iterable, Sequence

from bot.core.base import markdown as md
from bot.core.base.markdown import MAX_BYTES
from bot.core.base.plain import listing, one_line
from bot.core.config.model import CommandsConfig
from bot.work.commands.model import PREFIX, Help

_TOO_LONG = "The answer doesn't fit in this comment. Ask for it in a comment of its own."


def reply_marker(comment: int) -> str:
    return f"<!-- firstfail:reply v1 {comment} -->"


def reply(
    comment: int, answers: Sequence[tuple[str, str]], markers: Iterable[str], mention: str | None
) -> str:
    """Write one reply to all of a comment's commands.

    `answers` pairs each command's name with its text. The longest are shortened until all fit.
    """
    top = "\n".join([reply_marker(comment), *markers])
    parts = [
        f"{md.code(f'/{name}')}\n\n{text}" if len(answers) > 1 else text for name, text in answers
    ]
    while True:
        text = f"{top}\n{f'@{mention} ' if mention else ''}" + "\n\n---\n\n".join(parts)
        longest = max(parts, key=len)
        if len(text.encode()) <= MAX_BYTES or longest == _TOO_LONG:
            return text
        parts[parts.index(longest)] = _TOO_LONG


def refusal(message: str) -> str:
    return f"**Not done:** {md.text(one_line(message, 2_000))}"


def usage(command: Help, config: CommandsConfig | None = None) -> str:
    """Show how to type a command under this config."""
    start = "/" if config is None or config.short else f"{PREFIX} "
    return f"{start}{command.name} {command.usage}".strip()


def help_table(commands: Iterable[Help], config: CommandsConfig | None = None) -> str:
    rows = [(md.code(usage(each, config)), each.help, each.who) for each in commands]
    return md.table(["command", "does", "who may"], rows)


def help_reply(commands: Iterable[Help], config: CommandsConfig) -> str:
    notes = ["Start a line with a command. One comment may hold several."]
    if config.short:
        notes.append(f"`{PREFIX} COMMAND` works too.")
    if aliases := [f"{md.code(alias)} for {md.code(to)}" for alias, to in config.aliases.items()]:
        notes.append(f"Here you may also type {listing(aliases, 20)}.")
    return f"{' '.join(notes)}\n\n{help_table(commands, config)}"
