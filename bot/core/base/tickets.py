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
    r"(?:\b(?P<place>on|with|under|without) |\b(?P<word>\w+) )?"
    r"\b(?P<name>[a-z]\w*(?:-\w+)*)(?:'s)?"
    r"(?<!issue)(?<!\bbug)(?<!\bpr)(?<!\bgh)(?<!github)(?: github)?"
    r"(?: (?P<noun>issue|bug|pr|gh))?[ -]?#?$",
    re.IGNORECASE,
)
_OF_PROJECT = re.compile(r" (?:in|of|at) ([\w-]+)")
_PROJECTS = frozenset(
    {"upstream", "cpython", "python", "cython", "pytest", "llvm", "clang", "gcc"}
    | {"numpy", "scipy", "pandas", "matplotlib", "numba", "cupy", "cutlass", "eigen", "openblas"}
    | {"pytorch", "torch", "jax", "xla", "tensorflow", "triton", "onnx", "transformers"}
)
_NOT_A_NAME = re.compile(
    r"(?i)see|also|cf|refs?|an?|the|this|our|and|or|for|from|in|on|of|to|by|at|per|with|via|after"
    r"|until|when|once|since|because|todo|fixme|xxx|note|ci|nan|oom|known|open|flaky|broken|wrong"
    r"|issues|bugs|prs|pull|tickets?|discussion|comments?"
    r"|(?:fix|fail|track|clos|resolv|address|relat|check|skipp?|xfail)(?:e?s|ed?|ing)?"
)
"""Any other word before `issue` may be a project's name."""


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

    def is_called(self, project: str) -> bool:
        return project.lower() == self.name.lower().partition("/")[2]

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


def cites_other_project(text: str, home: HomeRepo = UNKNOWN_HOME) -> bool:
    """Whether prose has a ticket with no address, such as `NumPy issue #4321` or `numpy#4321`."""
    return any(each["project"] or _is_unclear(each, home) for each in _MENTION.finditer(text))


def unclear_tickets_in(text: str, home: HomeRepo) -> tuple[Ticket, ...]:
    """Find the numbers that may be another project's, as in `dask issue #35` or `ROCm bug #4`."""
    unclear = (each for each in _MENTION.finditer(text) if _is_unclear(each, home))
    return tuple(Ticket(number=int(each["number"])) for each in unclear)


def _is_unclear(mention: re.Match[str], home: HomeRepo) -> bool:
    if not mention["number"]:
        return False
    before = mention.string[max(0, mention.start() - 80) : mention.start("number")]
    after = _OF_PROJECT.match(mention.string, mention.end())
    if after and after[1].lower() in _PROJECTS and not home.is_called(after[1]):
        return True
    if not (named := _PROJECT_BEFORE.search(before)):
        return False
    name, noun, word = named["name"], (named["noun"] or "").lower(), (named["word"] or "").lower()
    if home.is_called(name) or _NOT_A_NAME.fullmatch(name):
        return False
    if noun in ("issue", "bug", "pr") or word == "see":
        return True
    is_name = noun and not (name if word else name[1:]).islower()
    return not named["place"] and bool(is_name or name.lower().rpartition("-")[2] in _PROJECTS)


def tickets_in(text: str, home: HomeRepo = UNKNOWN_HOME) -> tuple[Ticket, ...]:
    """Find the tickets that prose mentions. `UTF-8` and a link to a manual are none."""
    found = []
    for mention in _MENTION.finditer(text):
        if url := mention["url"]:
            url = url.rstrip(".,;:!?")
            found += [url] if _TRACKER.search(url) and _URL.fullmatch(url) else []
        elif mention["number"]:
            found += [] if _is_unclear(mention, home) else [f"#{mention['number']}"]
        elif project := mention["project"]:
            found += [f"#{mention['its']}"] if home.is_called(project) else []
        elif mention["issue"] or not _NOT_A_PROJECT.match(mention["key"]):
            found.append(mention[0])
    return tuple(dict.fromkeys(home.short(Ticket.parse(each)) for each in found))
