"""Three-way merges with no work tree."""

from collections.abc import Iterator

from bot.core.base.commits import Commit, Conflict, Person
from bot.edges.git.commits import write_commit
from bot.edges.git.files import empty_tree, split
from bot.edges.git.process import Git


def trees_of(git: Git, *commits: str) -> list[str]:
    return git.run("rev-parse", *(f"{sha}^{{tree}}" for sha in commits)).decode().split()


def merge(git: Git, ours: str, theirs: str) -> str | Conflict:
    """Return the merged tree. Git downloads the blobs that it needs, in batches."""
    options = ("--write-tree", "--name-only", "-z", "--allow-unrelated-histories")
    outcome = git.attempt("merge-tree", *options, ours, theirs, downloads=True)
    if outcome.status not in (0, 1) or not outcome.output:
        raise outcome.failure()
    tree, *rest = split(outcome.output)
    if outcome.status == 0:
        return tree
    end = rest.index("")
    # A file that stands in a folder's way is listed as `name~commit`.
    files = [name.removesuffix(f"~{ours}").removesuffix(f"~{theirs}") for name in rest[:end]]
    return Conflict(tuple(sorted(set(files or _named_in_conflicts(rest[end + 1 :])))))


def apply(git: Git, commit: Commit, onto: str, committer: Person) -> str | Conflict:
    """Return the tree that a cherry-pick would give.

    Before git 2.40, `merge-tree` can't be told the merge base. So three throwaway commits make a
    history in which the base can only be the commit's first parent.
    """
    target, after, *before = trees_of(git, onto, commit.sha, *commit.parents[:1])
    base = write_commit(git, before[0] if before else empty_tree(git), None, "base", committer)
    ours = write_commit(git, target, base, "ours", committer)
    theirs = write_commit(git, after, base, "theirs", committer)
    return merge(git, ours, theirs)


def _named_in_conflicts(fields: list[str]) -> Iterator[str]:
    """A folder that was split in two conflicts in no file: only git's messages name it.

    Each message is a count, that many paths, a type and a sentence.
    """
    remaining = iter(fields)
    for count in remaining:
        *paths, kind, _ = (next(remaining) for _ in range(int(count) + 2))
        if kind.startswith("CONFLICT"):
            yield from paths
