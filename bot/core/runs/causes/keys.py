"""Find the job behind the matrix key in a fail-fast message."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from bot.core.runs.causes.facts import Facts, Verdicts, earliest, follows
from bot.core.runs.causes.matrix import KEY_LENGTH, cut, long_key, suffixes
from bot.core.runs.causes.own import failure, went_wrong
from bot.core.runs.verdicts import Cause

_STEM = KEY_LENGTH - len("_256")
_FEW_ROOTS = 32
_ID = re.compile(r"[a-z_][a-z0-9_-]*")
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)*")


@dataclass(frozen=True, slots=True)
class _Cascade:
    said: str
    """The key as the message has it: `<job id>.<key>`, or in the old wording the key alone."""
    victims: list[Facts]

    @property
    def parts(self) -> list[str]:
        """The dotted parts that may be a matrix row's key. A reusable workflow adds other ids."""
        parts = self.said.lower().split(".")
        return parts[1:] or parts


class _RowsByKey:
    """Finds the few jobs whose key may be a given one, without trying every job."""

    def __init__(self, jobs: Iterable[Facts]) -> None:
        self._order = {facts: place for place, facts in enumerate(jobs)}
        self._by_stem: dict[str, set[Facts]] = defaultdict(set)
        for facts in self._order:
            shown = [level.row.shown for level in facts.place if level.row]
            shown += [tuple(values.split(", ")) for _, values, _ in suffixes(facts.name)]
            for values in shown:
                self._by_stem[long_key(values).lower()[:_STEM]].add(facts)

    def near(self, cascade: _Cascade) -> list[Facts]:
        """Return the jobs that the key may name.

        A key may have a number added, and a name may be cut, so any start of the key counts.
        """
        stems = {part[:end] for part in cascade.parts for end in range(1, _STEM + 1)}
        found = {facts for stem in stems for facts in self._by_stem.get(stem, ())}
        return sorted(found, key=self._order.__getitem__)


def name_roots(verdicts: Verdicts) -> None:
    """Put each root's name in place of its key, where the input holds that job."""
    cascades: dict[tuple[str, str], list[Facts]] = defaultdict(list)
    for facts, verdict in verdicts.items():
        if verdict.key:
            # The old wording has no job id, so two matrices can give the same key.
            matrix = "" if "." in verdict.key else min(facts.matrices, default="")
            cascades[verdict.key, matrix].append(facts)
    unsolved, named, rows = [], set(), _RowsByKey(verdicts if cascades else {})
    for (said, _), victims in cascades.items():
        cascade = _Cascade(said, victims)
        if root := _by_key(cascade, rows.near(cascade), verdicts):
            _confirm(root, cascade, verdicts)
            _blame(root, cascade, verdicts, None)
            named.add(root)
        else:
            unsolved.append(cascade)
    roots = [f for f, verdict in verdicts.items() if verdict.cause.is_root and f not in named]
    by_word: dict[str, list[Facts]] = defaultdict(list)
    for root in roots if len(roots) > _FEW_ROOTS else ():
        for word in set(words(root.name.replace(".", " "))):
            by_word[word].append(root)
    for cascade in unsolved:  # of many roots, try only those with the key's rarest word
        sharing = (by_word[word] for word in words(cascade.parts[-1]) if word in by_word)
        near = min(sharing, key=len, default=[]) if by_word else roots
        _by_likeness(cascade, near, verdicts, only=len(roots) == 1)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _by_key(cascade: _Cascade, near: list[Facts], verdicts: Verdicts) -> Facts | None:
    """Work out each sibling's key, from the workflow file or else from its default name."""
    matrices = frozenset().union(*(victim.matrices for victim in cascade.victims))
    siblings = [facts for facts in near if facts.matrices & matrices]
    written = [facts for facts in siblings if _row_has_key(facts, cascade)]
    fitting = written or _named_for(siblings, cascade, matrices)
    others = [facts for facts in fitting if verdicts[facts].key != cascade.said]
    if roots := [facts for facts in others if verdicts[facts].cause.is_root]:
        return _among_collisions(roots, fitting, cascade)
    certain = bool(written) or len(cascade.parts[-1]) < KEY_LENGTH
    if len(fitting) == 1 and certain:
        return fitting[0]  # even if it has the message too: GitHub can cancel a root's last steps
    unexplained = [facts for facts in others if verdicts[facts].cause is not Cause.PASSED]
    left = unexplained or (others if certain or len(others) == 1 else [])
    return left[0] if len(left) == 1 else None


def _row_has_key(facts: Facts, cascade: _Cascade) -> bool:
    return any(
        key.lower() in cascade.parts
        for level in facts.place
        if level.row
        for key in (level.row.key, long_key(level.row.shown))
    )


def _named_for(siblings: list[Facts], cascade: _Cascade, matrices: frozenset[str]) -> list[Facts]:
    """The jobs whose default names give the key, as the first to want it or as a later one."""
    first, later = [], []
    for facts in siblings:
        for title, values, whole in suffixes(facts.name):
            if facts.place or title in matrices:
                own = long_key(values.split(", ")).lower()
                for key in cascade.parts:
                    if key in (own, cut(own, 1)) or (not whole and key.startswith(own)):
                        first.append(facts)
                    elif key == cut(own, _number(key)):
                        later.append(facts)
    was_cut = len(cascade.parts[-1]) == KEY_LENGTH
    return list(dict.fromkeys(first or (later if was_cut or len(later) > 1 else [])))


def _number(key: str) -> int:
    """Which of the rows that want the same key this is, if it ends as a second or later would."""
    found = re.search(r"_([1-9]\d{0,2})$", key)
    return int(found[1]) if found else 1


def _among_collisions(roots: list[Facts], fitting: list[Facts], cascade: _Cascade) -> Facts:
    """Several rows fit a key that was cut: take the first to fail, or else count rows."""
    by_row = sorted(fitting, key=lambda facts: facts.job.id or 0)
    place = by_row[_number(cascade.parts[-1]) - 1 :][:1]
    roots = sorted(roots, key=lambda root: root not in place)
    return earliest(roots) if all(root.failed_at for root in roots) else roots[0]


def _confirm(root: Facts, cascade: _Cascade, verdicts: Verdicts) -> None:
    """Mark the job as failed, since GitHub names it as the cause."""
    verdict = verdicts[root]
    if verdict.cause in (Cause.PASSED, Cause.RUNNING, Cause.SKIPPED):
        return
    named = f'GitHub names its key, "{cascade.said}", as the one that stopped the matrix.'
    if verdict.cause.is_root:
        evidence = verdict.evidence
    elif own := went_wrong(root):
        verdict, evidence = own, own.evidence
    elif root.job.conclusion == "cancelled" and not root.failed_step:
        # Cancelled and yet counted as failed: a timeout or a runner's fault, but which isn't shown.
        evidence = verdict.evidence
    else:
        verdict = failure(root)
        evidence = verdict.evidence if root.failed_step else ()
    verdicts[root] = replace(verdict, evidence=(*evidence, named))


def _blame(root: Facts, cascade: _Cascade, verdicts: Verdicts, guess: str | None) -> None:
    notes = [guess] if guess else []
    if verdicts[root].cause is Cause.PASSED:
        notes.append("That job has passed since, but this one wasn't run again.")
    for victim in cascade.victims:
        if victim is not root:
            verdict = verdicts[victim]
            evidence = (*verdict.evidence, *notes)
            verdicts[victim] = replace(
                verdict, because=root.name, evidence=evidence, inferred=bool(guess)
            )


def _by_likeness(cascade: _Cascade, roots: list[Facts], verdicts: Verdicts, *, only: bool) -> None:
    """Look for the one root that a key can mean, where custom job names hide the key."""
    chosen: dict[Facts, list[Facts]] = defaultdict(list)
    lost = []
    shared = set.intersection(*(set(words(victim.name)) for victim in cascade.victims))
    scores = {root: _key_score(root, cascade, shared) for root in roots}
    # A list of jobs, unlike a page, holds the root. If only one job went wrong, it is that one.
    only = only and roots[0].job.conclusion is not None
    for victim in cascade.victims:
        ranked = sorted(
            (
                (rank, index)
                for index, root in enumerate(roots)
                if (rank := _rank(root, victim, scores[root], cascade, only))
            ),
            reverse=True,
        )
        if ranked and (len(ranked) == 1 or ranked[0][0] > ranked[1][0]):
            chosen[roots[ranked[0][1]]].append(victim)
        else:
            lost.append(victim)
    if len(chosen) == 1 and "." in cascade.said:  # one key, one root: the rest are its victims too
        chosen, lost = {next(iter(chosen)): cascade.victims}, []
    for root, victims in chosen.items():
        guess = f'Of the failed jobs, "{root.name}" best fits the matrix key that GitHub named.'
        _blame(root, _Cascade(cascade.said, victims), verdicts, guess)
    for victim in lost:
        evidence = (*verdicts[victim].evidence, "No job in the input could be tied to that key.")
        verdicts[victim] = replace(verdicts[victim], evidence=evidence)


def _key_score(root: Facts, cascade: _Cascade, shared: set[str]) -> int:
    """2 if the name spells the key out, 1 if in part, -1 if it is plainly another row's."""
    key = cascade.parts[-1]
    was_cut = len(key) >= KEY_LENGTH
    in_key = partial(_in_key, cascade=cascade)
    own = set(words(root.name)) - shared
    if not was_cut and re.search(r"\d", key) and any(w[0].isdigit() and not in_key(w) for w in own):
        return -1
    pieces = {piece for word in words(root.name) for piece in word.split(".")}
    wanted = words(key)[:-1] if was_cut else words(key)
    if (wanted and pieces.issuperset(wanted)) or (own and all(map(in_key, own))):
        return 2
    return int(any(map(in_key, own)))


def _rank(
    root: Facts, victim: Facts, score: int, cascade: _Cascade, only: bool
) -> tuple[int, int] | None:
    """How well a root fits, or None if it can't be the one."""
    timely = follows(root, victim)
    siblings = bool(root.matrices & victim.matrices)
    ours, theirs = words(root.name), words(victim.name)
    likeness = len(set(ours) & set(theirs)) + 2 * (ours[:1] == theirs[:1])
    job_id = cascade.said.rpartition(".")[0]
    # Under a job's id, the name is GitHub's default, and the key that it gives didn't fit.
    default = job_id in victim.matrices if job_id else any(map(_ID.fullmatch, victim.matrices))
    if root.place and victim.place:
        fits = siblings and not any(level.row for level in root.place)
    elif score < 0:
        fits = False
    elif siblings:
        listed = root.job.conclusion is not None  # a list of jobs holds the root; a page may not
        fits = (score == 2 or (listed and not default)) and not _reordered(root, cascade, default)
    elif root.matrices and victim.matrices:  # as in `py312 (linux)` and `py311 (mac)`
        differing = set(words(min(root.matrices))) - set(theirs)
        fits = bool(differing) and all(_in_key(word, cascade) for word in differing)
    elif victim.matrices:
        fits = score == 2 and not default
    else:
        unrelated = root.matrices or set(words(job_id)) & set(theirs) - set(ours)
        fits = score == 2 or (likeness > 1 and score > 0)
        fits = fits or (not unrelated and (likeness > 1 or bool(timely) or only))
    return (score, likeness) if fits and timely is not False else None


def _in_key(word: str, cascade: _Cascade) -> bool:
    return f"_{word.replace('.', '_')}_" in f"_{'_'.join(words(cascade.parts[-1]))}_"


def _reordered(root: Facts, cascade: _Cascade, default: bool) -> bool:
    """Whether the name has the key's words in another order, as `(0, 1)` has of `_1_0`."""
    key = words(cascade.parts[-1])
    values = [words(values.replace(".", " ")) for _, values, _ in suffixes(root.name)]
    return all(word.isdigit() for word in key) and any(
        own != key and (default or sorted(own) == sorted(key)) for own in values
    )
