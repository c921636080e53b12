"""The list of CI services that are read directly, and the operator's servers of each."""

import re
from collections.abc import Sequence

import msgspec

from bot.core.base.documents import convert, refusal
from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.yamlfile import load_yaml
from bot.core.builds.hosts import Host
from bot.core.builds.source import CiSource
from bot.core.builds.sources.buildkite import Buildkite
from bot.core.builds.sources.jenkins.source import Jenkins

SOURCES: dict[str, CiSource] = {source.name: source for source in (Jenkins(), Buildkite())}


def read_hosts(text: str, name: str) -> list[Host]:
    """Read the operator's file. `name` is what errors call it."""
    hosts = []
    for place, host in enumerate(convert(load_yaml(text, name) or [], list[Host], text, name)):
        if host.source not in SOURCES:
            advice = did_you_mean(host.source, SOURCES) or f" It can be {' or '.join(SOURCES)}."
            raise refusal(text, name, [place], f"unknown source {host.source!r}.{advice}")
        hosts.append(_with_defaults(host))
        if not hosts[-1].url:
            raise refusal(text, name, [place], "it needs the server's `url`")
    return hosts


def looks_like_build(url: str) -> bool:
    return any(source.guess_root(url) for source in SOURCES.values())


def page_of(url: str) -> str:
    """Return one spelling for all the links to a build. Any other URL is returned as it is."""
    for source in SOURCES.values():
        root = source.guess_root(url)
        if root and (link := source.link(url, _with_defaults(Host(source.name, root)))):
            return link.url
    return url


def host_of(url: str, hosts: Sequence[Host]) -> Host | None:
    """Find the server of a typed link: the operator's, or else one without credentials.

    A hosted service's default token is sent only to that service's own address.
    """
    if re.match(r"\w+://[^/?#]*@", url):  # the answer's links would repeat the password
        raise RefusedError("leave the credentials out of the URL, and name them in FIRSTFAIL_CI")
    if known := next((host for host in hosts if SOURCES[host.source].link(url, host)), None):
        return known
    for source in SOURCES.values():
        root = source.guess_root(url)
        if root and source.defaults.get("url", root) == root:
            return _with_defaults(Host(source.name, root))
    return None


def _with_defaults(host: Host) -> Host:
    defaults = SOURCES[host.source].defaults.items()
    return msgspec.structs.replace(host, **{k: v for k, v in defaults if not getattr(host, k)})
