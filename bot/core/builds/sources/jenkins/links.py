"""From the many URLs of a Jenkins build to its one page."""

import re
from urllib.parse import quote, unquote

from bot.core.builds.hosts import path_below
from bot.core.builds.model import BuildLink

_NAME, _NUMBER = r"[^/]+", r"(?P<number>\d{1,12})"
_FORMS = [
    rf"(?:view/{_NAME}/)*(?P<jobs>(?:job/{_NAME}/)+)(?P<cell>[^/=]+(?:=|%3D){_NAME}/)?{_NUMBER}",
    rf"blue/organizations/{_NAME}/(?P<full>{_NAME})/detail/(?P<last>{_NAME})/{_NUMBER}",
    rf"blue/rest/organizations/{_NAME}/(?P<jobs>(?:pipelines/{_NAME}/)+)runs/{_NUMBER}",
]
_PATHS = [re.compile(rf"{form}(?:/.*)?") for form in _FORMS]
_START = re.compile(r"(https?://[^?#]+?)/(?:view|job|blue)/")


def root_of(url: str) -> str | None:
    found = _START.match(url)
    return found[1] if found and link_of(url, found[1]) else None


def link_of(url: str, root: str) -> BuildLink | None:
    """Recognise a link to a build under `root`.

    The URL is built afresh from the job's names, so nothing else in it reaches the server.
    """
    path = path_below(url, root) or ""
    found = next(filter(None, (form.fullmatch(path) for form in _PATHS)), None)
    # A server resolves `..` and `..;`, and would so leave the job that was checked.
    if not found or re.search(r"(?:^|[/\\])\.\.?(?:$|[/\\;])", unquote(path)):
        return None
    parts = found.groupdict()
    if parts.get("full"):
        names, last = unquote(parts["full"]).split("/"), unquote(parts["last"])
        names += [quote(last, safe="%")] if last != names[-1] else []  # a multibranch job's branch
    else:
        names = [unquote(name) for name in parts["jobs"].split("/")[1::2]]
    if any(not name or "/" in name for name in names):
        return None
    jobs = "".join(f"job/{quote(name, safe='')}/" for name in names)
    cell = quote(unquote(parts.get("cell") or ""), safe="=,/")
    page = f"{root.rstrip('/')}/{jobs}{cell}{found['number']}/"
    return BuildLink(page, "/".join(names), page)


def blue_ocean_run(link: BuildLink) -> str:
    root, number = link.url.partition("/job/")[0], link.url.split("/")[-2]
    names = "".join(f"pipelines/{quote(name, safe='')}/" for name in link.pipeline.split("/"))
    return f"{root}/blue/rest/organizations/jenkins/{names}runs/{number}/"
