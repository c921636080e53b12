"""The ledger: one YAML file per ticket in `.github/skips/`."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated

from msgspec import Meta

from bot.core.base.documents import convert, decoded
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket
from bot.core.base.trees import Tree
from bot.core.base.yamlfile import item_lines, line_of, load_yaml
from bot.core.config.model import ConfigSection, Name
from bot.core.ledger.model import LEDGER_DIR, LEDGER_FORMAT, MAX_NAME, MAX_REASON, Skip, split_test

MAX_BYTES = 4 << 20


class _Entry(ConfigSection, frozen=True):
    test: Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
    reason: Annotated[str, Meta(min_length=1, max_length=MAX_REASON)]
    platforms: tuple[Name, ...] = ()
    xfail: bool = False
    glob: bool = False
    added: date | None = None


class _File(ConfigSection, frozen=True):
    ticket: str | None
    skips: tuple[_Entry, ...]
    format: Annotated[int, Meta(ge=1)] = LEDGER_FORMAT


def ledger_of(tree: Tree) -> tuple[Skip, ...]:
    return read_ledger(dict(tree.read_many(filter(is_ledger_file, tree.paths()))))


def is_ledger_file(path: str) -> bool:
    return path.startswith(f"{LEDGER_DIR}/") and path.endswith((".yml", ".yaml"))


def read_ledger(files: Mapping[str, bytes]) -> tuple[Skip, ...]:
    """Return every entry, sorted by test. Files that aren't YAML, such as a README, are ignored."""
    skips = [
        skip
        for path in sorted(files)
        if path.endswith((".yml", ".yaml"))
        for skip in _read_file(path, files[path])
    ]
    return tuple(sorted(skips, key=lambda skip: (skip.test, str(skip.ticket))))


def _read_file(path: str, data: bytes) -> Iterator[Skip]:
    text = decoded(data, MAX_BYTES, path)
    document = load_yaml(text, path)
    if document is None:
        return
    _check_format(document, text, path)
    if isinstance(document, dict) and document.get("skips", ()) is None:  # all commented out
        document["skips"] = []
    file = convert(document, _File, text, path)
    ticket = _ticket(file.ticket, text, path)
    for entry, line in zip(file.skips, item_lines(text, ["skips"]), strict=True):
        source, name = split_test(entry.test.strip())
        if not (name and entry.test.strip().isprintable()) or (source and not _is_inside(source)):
            raise RefusedError(
                f"{path}:{line}: write the test as path/from/the/root.py::Class::name"
            )
        yield Skip(
            test=f"{source}::{name}" if source else name,
            ticket=ticket,
            reason=entry.reason,
            platforms=tuple(sorted(set(entry.platforms))),
            xfail=entry.xfail,
            glob=entry.glob,
            added=entry.added,
            origin=(path, line),
        )


def _check_format(document: object, text: str, path: str) -> None:
    """Refuse a newer format. This comes before the keys are checked, as it may have others."""
    found = document.get("format") if isinstance(document, dict) else None
    if isinstance(found, int) and found > LEDGER_FORMAT:
        raise RefusedError(
            f"{path}:{line_of(text, ['format'])}: format {found} is newer than this firstfail "
            f"reads ({LEDGER_FORMAT}). Upgrade firstfail."
        )


def _ticket(written: str | None, text: str, path: str) -> Ticket:
    try:
        if written is None:
            raise RefusedError("the ticket is empty. Quote it: in YAML a bare #123 is a comment.")
        return Ticket.parse(written)
    except RefusedError as error:
        raise RefusedError(f"{path}:{line_of(text, ['ticket'])}: {error}") from None


def _is_inside(path: str) -> bool:
    return "\\" not in path and not {"", ".", "..", ".git"} & set(path.split("/"))
