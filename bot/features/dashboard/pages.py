"""Render the pages from their templates. They run no script and load nothing."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from urllib.parse import quote

import jinja2

from bot.core.accuracy.words import describe
from bot.core.base.plain import count, one_line
from bot.core.base.secrets import redact
from bot.core.history.model import Attempt
from bot.core.history.words import is_hash
from bot.features.dashboard import plot, words
from bot.features.dashboard.grid import CellState
from bot.features.dashboard.overview import Overview, Rows, Skips, overview_of, withheld

_STYLE = (files(__package__) / "templates" / "page.css").read_text("utf-8")
POLICY = (
    "default-src 'none'; base-uri 'none'; img-src data:; "
    f"style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
)

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(style=_STYLE, policy=POLICY, states=CellState, plot=plot, words=words)
_TEMPLATES.filters.update(
    count=count,
    describe=describe,
    moment=words.moment,
    text=lambda text: one_line(redact(text or ""), 500),
)
_TEMPLATES.tests.update(
    hash=is_hash, web_url=lambda url: (url or "").startswith(("https://", "http://"))
)


@dataclass(frozen=True, slots=True)
class Site:
    """Whose page it is, and who may be reading it."""

    repo: str
    web_url: str
    is_public: bool

    @property
    def repo_url(self) -> str:
        return f"{self.web_url}/{self.repo}"


def status_page(site: Site, rows: Rows, skips: Skips) -> str:
    """Render the page. Links are relative, so that the server may stand under any path."""
    overview = overview_of(rows, is_public=site.is_public)
    folder = quote(site.repo.partition("/")[2])
    links = {test: f"{folder}/test?name={quote(test, safe='')}" for test in tests_in(overview)}
    return _render("status", site=site, overview=overview, skips=skips, links=links, views=())


def single_file(
    site: Site, overview: Overview, skips: Skips, tests: Mapping[str, Sequence[Attempt]]
) -> str:
    """The status page, with each test's own view further down."""
    views = [_view(site, test, attempts) for test, attempts in tests.items()]
    links = {view.test: f"#test-{number}" for number, view in enumerate(views, 1)}
    return _render("status", site=site, overview=overview, skips=skips, links=links, views=views)


def test_page(site: Site, test: str, attempts: Sequence[Attempt]) -> str:
    return _render("test", site=site, view=_view(site, test, attempts))


def not_found_page(can_sign_in: bool) -> str:
    """Render the 404 page, which is the same for a private repository as for none."""
    return _render("not_found", can_sign_in=can_sign_in)


def tests_in(overview: Overview) -> list[str]:
    """The tests that the page names."""
    broken = (test for each in overview.breakages for test in each.tests[: words.TESTS_NAMED])
    return list(dict.fromkeys([*broken, *(each.test for each in overview.flakes if each.test)]))


def _view(site: Site, test: str, attempts: Sequence[Attempt]) -> plot.TestView:
    return plot.view_of(test, [*map(withheld, attempts)] if site.is_public else attempts)


def _render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(now=datetime.now(UTC), **values)
