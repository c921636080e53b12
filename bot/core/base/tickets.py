"""A ticket tracks a fault: a GitHub issue, a key in an outside tracker, or a web page."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from typing import Self

from bot.core.base.errors import RefusedError

_REPO = r"[A-Za-z0-9][\w-]{0,38}/[\w.-]{1,100}"
_NUMBER = r"[1-9]\d{0,9}"
_ISSUE = re.compile(rf"({_REPO})?#({_NUMBER})", re.ASCII)
_ISSUE_URL = re.compile(
    rf"https?://(?:www\.)?github\.com/({_REPO})/issues/({_NUMBER})/?(?:[?#]\S*)?", re.ASCII
)
_KEY = re.compile(r"[A-Z][A-Z0-9_]{1,39}-\d{1,12}", re.ASCII)
_URL = re.compile(r"https?://[A-Za-z0-9][!#-;=?-\[\]_a-z~]{0,500}")
_MENTION = re.compile(
    r"(?P<url>https?://[^\s<>\"'`)\]}]{1,500})"
    rf"|(?<![\w/.-])(?P<issue>{_REPO}#{_NUMBER})\b"
    rf"|(?:(?<![\w&])#|\b(?i:(?:gh|issue)[ -]?#?|(?:pr|bug)#))(?P<number>{_NUMBER})\b"
    rf"|(?<![\w/.&-])(?P<project>[A-Za-z][\w.-]{{0,99}})(?<!issue)#(?P<its>{_NUMBER})\b"
    rf"|(?<![\w-])(?P<key>{_KEY.pattern})(?![\w-]|\.\d)",
    re.ASCII,
)
_TRACKER = re.compile(r"issue|/pull/|bug|/browse/|ticket|merge_requests", re.IGNORECASE)
_NOT_A_PROJECT = re.compile(
    r"(UTF|UCS|ISO|IEEE|RFC|PEP|SHA|AES|CRC|AVX|SSE|B?FP?|INT|GPT|CUDA|ROCM|GCC|MI|SM|CP|X86)-"
)
_PROJECT_BEFORE = re.compile(
    r"(?:\b(?P<place>on|with|under|without) |(?P<word>\w) )?\b(?P<name>[a-z]\w*)(?:'s)?"
    r"(?<!issue)(?<!\bbug)(?<!\bpr)(?<!\bgh)(?<!github)(?: github)?"
    r"(?: (?P<noun>issue|bug|pr|gh))?[ -]?#?$",
    re.IGNORECASE,
)
_OF_PROJECT = re.compile(r" (?:in|of|at) (\w+)")
_PROJECTS = frozenset(
    {"upstream", "cpython", "python", "cython", "pytest", "llvm", "clang", "gcc"}
    | {"numpy", "scipy", "pandas", "matplotlib", "numba", "cupy", "cutlass", "eigen", "openblas"}
    | {"pytorch", "torch", "jax", "xla", "tensorflow", "triton", "onnx", "transformers"}
)
"""Before `issue`, any word that is spelt as a name counts too."""
_NOT_NAMES = frozenset({"TODO", "FIXME", "XXX", "NOTE", "CI", "NaN", "OOM", "See"})


class TicketState(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    DROPPED = "dropped"
    """Closed without a fix: not planned, or a duplicate."""
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True, eq=False)
class Ticket:
    """Exactly one of `number`, `key` and `url` is set."""

    repo: str | None = None
    """`owner/name`, or None for an issue of the repository at hand."""
    number: int | None = None
    key: str | None = None
    url: str | None = None
    """Any address but that of an issue on github.com, which is kept as `repo` and `number`."""

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        if issue := _ISSUE.fullmatch(text) or _ISSUE_URL.fullmatch(text):
            return cls(repo=issue[1], number=int(issue[2]))
        if _KEY.fullmatch(text):
            return cls(key=text)
        if _URL.fullmatch(text):
            return cls(url=text)
        raise RefusedError(
            f"{text[:80]!r} is not a ticket. "
            "Write '#123', 'owner/repo#123', a URL or a key such as SWDEV-541024."
        )

    def __str__(self) -> str:
        return self.key or self.url or f"{self.repo or ''}#{self.number}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ticket) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> str:
        """GitHub ignores the case of a repository's name."""
        return str(self).lower() if self.repo else str(self)

    @property
    def slug(self) -> str:
        """A spelling that is safe in a file's name and in a git ref."""
        if self.key:
            return self.key
        if self.url:
            words = "-".join(re.findall(r"[A-Za-z0-9]+", self.url)[1:])
            return f"{words[-48:].lstrip('-')}-{sha256(self.url.encode()).hexdigest()[:8]}"
        repo = (self.repo or "issue").lower().replace("/", "--").replace(".", "_")
        return f"{repo}-{self.number}"


@dataclass(frozen=True, slots=True)
class HomeRepo:
    """The repository at hand, whose issues have several spellings."""

    name: str = ""
    """`owner/name`, or empty if it isn't known."""
    host: str = "github.com"

    def short(self, ticket: Ticket) -> Ticket:
        """Return `#12` for a link to this repository's issue 12, and any other ticket as it is."""
        page = re.escape(f"{self.host}/{self.name}/issues/")
        if link := re.fullmatch(rf"(?i)https?://{page}({_NUMBER})/?(?:[?#].*)?", ticket.url or ""):
            return Ticket(number=int(link[1]))
        is_own = ticket.repo and ticket.repo.lower() == self.name.lower()
        return Ticket(number=ticket.number) if is_own else ticket

    def issue(self, ticket: Ticket) -> int | None:
        """Return the ticket's number if it is an issue of this repository."""
        own = self.short(ticket)
        return None if own.repo else own.number

    def spellings(self, ticket: Ticket, written: Iterable[Ticket]) -> list[Ticket]:
        """Return those of `written` that are this ticket, or else the ticket itself."""
        same = (each for each in written if self.short(each) == self.short(ticket))
        return list(dict.fromkeys(same)) or [ticket]


UNKNOWN_HOME = HomeRepo()


def cites_other_project(text: str) -> bool:
    """Whether prose has a ticket with no address, such as `NumPy issue #4321` or `numpy#4321`."""
    return any(each["project"] or _is_other_projects(each) for each in _MENTION.finditer(text))


def _is_other_projects(mention: re.Match[str]) -> bool:
    if not mention["number"]:
        return False
    before = mention.string[max(0, mention.start() - 80) : mention.start("number")]
    after = _OF_PROJECT.match(mention.string, mention.end())
    if after and after[1].lower() in _PROJECTS:
        return True
    if not (named := _PROJECT_BEFORE.search(before)) or named["place"]:
        return False
    name, starts_sentence = named["name"], not named["word"]
    is_name = name[1:] != name[1:].lower() or (name[0].isupper() and not starts_sentence)
    return name.lower() in _PROJECTS or bool(named["noun"] and is_name and name not in _NOT_NAMES)


def tickets_in(text: str, home: HomeRepo = UNKNOWN_HOME) -> tuple[Ticket, ...]:
    """Find the tickets that prose mentions. `UTF-8` and a link to a manual are none."""
    found = []
    for mention in _MENTION.finditer(text):
        if url := mention["url"]:
            url = url.rstrip(".,;:!?")
            found += [url] if _TRACKER.search(url) and _URL.fullmatch(url) else []
        elif mention["number"]:
            found += [] if _is_other_projects(mention) else [f"#{mention['number']}"]
        elif project := mention["project"]:
            is_own = project.lower() == home.name.lower().partition("/")[2]
            found += [f"#{mention['its']}"] if is_own else []
        elif mention["issue"] or not _NOT_A_PROJECT.match(mention["key"]):
            found.append(mention[0])
    return tuple(dict.fromkeys(home.short(Ticket.parse(each)) for each in found))
