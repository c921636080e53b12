"""Changes to the ledger, with the changes to the sources that follow from them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from bot.core.base.errors import RefusedError
from bot.core.base.trees import Changes, Tree
from bot.core.config.platforms import Platforms, checked
from bot.core.edit.ledger import ledger_changes
from bot.core.edit.listing import ListLine
from bot.core.edit.marks import BEGIN
from bot.core.edit.renames import orphans, renamed
from bot.core.edit.repository import Repository
from bot.core.edit.short.importing import Importer
from bot.core.edit.writing import SkipWriter
from bot.core.ledger.model import MAX_NAME, MAX_REASON, Skip


def add(tree: Tree, ledger: Sequence[Skip], new: Sequence[Skip], platforms: Platforms) -> Changes:
    """Put skips in the ledger and the source. Nothing changes where both have them already.

    A test that the ticket skips already keeps its date and gains the new platforms. An entry that
    was in the ledger only is replaced.
    """
    repository, after = Repository(tree, platforms), list(ledger)
    wanted: set[Skip] = set()
    for skip in new:
        acting = [
            old for old in _twins(ledger, skip) if not old.path or repository.was_written(old)
        ]
        after, merged = _merged(after, skip, [*acting, *wanted])
        wanted.add(merged)
    return _changes(repository, ledger, after, wanted & set(after))


def rewrite(
    tree: Tree, before: Sequence[Skip], after: Sequence[Skip], platforms: Platforms
) -> Changes:
    """Change the ledger from `before`, which is the tree's, to `after`, and the sources to match.

    An entry that stays as it is and has no edit in the source gets none: it is only tracked.
    """
    return _changes(Repository(tree, platforms), before, after, set(after) - set(before))


def sync(tree: Tree, ledger: Sequence[Skip], platforms: Platforms) -> Changes:
    """Write every entry whose test exists, and remove every edit that has no entry.

    Where a test was renamed with its edit, the entry follows it.
    """
    repository = Repository(tree, platforms)
    moves = renamed(repository, ledger, ledger)
    after = [moves.get(skip, skip) for skip in ledger]
    gone = [skip for skip in after if repository.missing(skip)]
    for skip in gone:
        _refuse_loss(repository, after, skip)
    present = [skip for skip in after if skip.path and skip not in gone]
    paths = {*repository.marked_paths, *(skip.path for skip in present if skip.path)}
    lines: list[ListLine] = []
    changes = dict(_sources(repository, paths, present, (), lines, afresh=True))
    changes |= repository.listing.changes(lines, None, kept=gone)
    return dict(sorted({**changes, **dict(ledger_changes(tree, ledger, after))}.items()))


def written_skips(tree: Tree, skips: Iterable[Skip]) -> list[Skip]:
    """Return those for which the source has an edit, or a list file a line."""
    return list(filter(Repository(tree).carries, skips))


def is_written(tree: Tree, skip: Skip) -> bool:
    return Repository(tree).carries(skip)


def why_block(tree: Tree, skip: Skip, platforms: Platforms) -> str | None:
    """Say why the skip needs our block at the end of its file. None if a short edit does."""
    return _why_block(Repository(tree, platforms), skip)


def reasons_for_block(tree: Tree, skips: Iterable[Skip], platforms: Platforms) -> dict[str, str]:
    """As `why_block`, by test, for a tree in which the skips are written."""
    repository = Repository(tree, platforms)
    in_block = (
        skip
        for skip in skips
        if skip.path and BEGIN.encode() in (tree.read(skip.path) or b"")
        if (file := repository.file(skip.path)) and not any(file.edits_for(skip))
    )
    return {skip.test: why for skip in in_block if (why := _why_block(repository, skip))}


def _why_block(repository: Repository, skip: Skip) -> str | None:
    file = repository.file(skip.path)
    if not file or repository.missing(skip) or repository.listing.lines_for(file, skip):
        return None
    return next(iter(SkipWriter(file, [skip], [skip]).plan(Importer(file)).in_block.values()), None)


def _changes(
    repository: Repository, before: Sequence[Skip], after: Sequence[Skip], new: set[Skip]
) -> Changes:
    for skip in (skip for skip in after if skip in new):
        _check(repository, skip)
    removed = set(before) - set(after)
    paths = {skip.path for skip in new | removed}
    nearby = [skip for skip in before if skip.path in paths and skip not in new]
    moves = renamed(repository, [*before, *new], nearby)
    after = [moves.get(skip, skip) for skip in after]
    changed = new | {moves.get(skip, skip) for skip in removed}
    touched = {skip.path for skip in changed if skip.path}
    files = {path: repository.file(path) for path in touched}
    acting = [
        skip
        for skip in after
        if (file := files.get(skip.path or "")) and (skip in new or file.was_written(skip))
        if not repository.missing(skip)
    ]
    lines: list[ListLine] = []
    changes = dict(_sources(repository, touched, acting, changed, lines, afresh=False))
    changes |= repository.listing.changes(lines, changed, kept=set(after) - new)
    return dict(sorted({**changes, **dict(ledger_changes(repository.tree, before, after))}.items()))


def _sources(
    repository: Repository,
    paths: Iterable[str],
    skips: Sequence[Skip],
    changed: Collection[Skip],
    lines: list[ListLine],
    *,
    afresh: bool,
) -> Iterator[tuple[str, bytes]]:
    """Yield the Python files that change, and add to `lines` what goes in a list file instead."""
    for file in filter(None, map(repository.file, sorted(paths))):
        own = []
        for skip in (each for each in skips if each.path == file.path):
            may_move = skip in changed or (afresh and not file.was_written(skip))
            listed = repository.listing.lines_for(file, skip) if may_move else []
            lines += listed
            own += [] if listed else [skip]
        here = [skip for skip in changed if skip.path == file.path]
        if (data := SkipWriter(file, own, here, afresh).written()) != file.source.data:
            yield file.path, data


def _refuse_loss(repository: Repository, ledger: Sequence[Skip], skip: Skip) -> None:
    """An edit for the ticket of a test that is gone may be that test's, under a new name."""
    for path in repository.marked_paths:
        for edit in orphans(repository, ledger, path, skip):
            raise RefusedError(
                f"{skip.test} is gone, and {path}:{edit.span.start} has a skip for {skip.ticket} "
                "that the ledger doesn't list. If the test was renamed, correct its ledger entry. "
                "If not, remove the entry."
            )


def _check(repository: Repository, skip: Skip) -> None:
    """Refuse what the ledger's reader would, and what no source can be written for."""
    if not skip.reason.strip() or len(skip.reason) > MAX_REASON:
        raise RefusedError(f"a skip needs a reason of 1 to {MAX_REASON:,} characters")
    if len(skip.test) > MAX_NAME:
        raise RefusedError(f"a test's name has at most {MAX_NAME:,} characters")
    if any("\ud800" <= character <= "\udfff" for character in skip.reason + skip.test):
        raise RefusedError("the reason or the test's name is not valid Unicode")
    if error := repository.missing(skip):
        raise error
    if skip.path is None:
        if skip.xfail:
            raise RefusedError(f"{skip.test} isn't Python, and a filter can't expect a failure")
        checked(skip.platforms, repository.platforms)


def _twins(ledger: Sequence[Skip], skip: Skip) -> list[Skip]:
    key = (skip.test, skip.glob, skip.ticket)
    return [old for old in ledger if (old.test, old.glob, old.ticket) == key]


def _merged(ledger: list[Skip], skip: Skip, acting: list[Skip]) -> tuple[list[Skip], Skip]:
    """A skip and an xfail of one test stay apart, unless they are for the same platforms."""
    platforms, replaced = set(skip.platforms), []
    for old in _twins(ledger, skip):
        if old not in acting or set(old.platforms) == set(skip.platforms):
            replaced.append(old)
        elif old.xfail == skip.xfail:
            replaced.append(old)
            platforms = platforms.union(old.platforms) if platforms and old.platforms else set()
    dates = [old.added for old in replaced if old.added]
    undated = replaced and not dates  # git knows when it was written, and today isn't that day
    added = None if undated else min(dates, default=skip.added)
    merged = replace(skip, platforms=tuple(sorted(platforms)), added=added)
    return [*(old for old in ledger if old not in replaced), merged], merged
