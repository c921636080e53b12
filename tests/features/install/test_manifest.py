import re
from pathlib import Path

import pytest

from bot.core.base.errors import RefusedError
from bot.features.install.manifest import Answers, plan
from bot.features.install.model import EVENTS, IDLE_ACTIONS, PERMISSIONS
from bot.features.registry import DISPATCHER


def test_the_app_subscribes_to_what_is_routed_and_nothing_else():
    sent_to_every_app = {"installation", "installation_repositories"}
    assert set(EVENTS) == {route.event for route in DISPATCHER.routes} - sent_to_every_app


def test_no_route_takes_what_the_redelivery_sweep_passes_over():
    idle = [(event, action) for event, actions in IDLE_ACTIONS.items() for action in actions]
    assert [pair for pair in idle if DISPATCHER.routes_for(*pair)] == []


def test_the_docs_list_the_permissions():
    page = (Path(__file__).parents[3] / "docs/install.md").read_text("utf-8")
    rows = re.findall(r"^\| (.*?) \| (read|write) \| (.*?) \|(.*)\|$", page, re.MULTILINE)
    listed = [(*row[:3], tuple(re.findall(r"\w+", row[3]))) for row in rows]
    assert listed == [(each.label, each.level, each.purpose, each.events) for each in PERMISSIONS]


@pytest.mark.parametrize(
    ("address", "url"),
    [
        (" ci.example.com ", "https://ci.example.com/webhook"),
        ("HTTPS://ci.example.com:8443/", "https://ci.example.com:8443/webhook"),
        ("https://ci.example.com/webhook/", "https://ci.example.com/webhook"),
        ("bücher.example.com", "https://xn--bcher-kva.example.com/webhook"),
        ("httpbin.example.com", "https://httpbin.example.com/webhook"),
        ("http://[2606:4700::1]:81", "http://[2606:4700::1]:81/webhook"),
        ("https://relay.example.com/Ab3#top", "https://relay.example.com/Ab3"),
    ],
)
def test_an_address_becomes_a_webhook_url(address, url):
    assert plan(Answers(address), on_premises=False).webhook_url == url


@pytest.mark.parametrize(
    ("address", "mistake"),
    [
        ("", "as a URL"),
        ("a." * 1_001, "as a URL"),
        ("two words", "a space"),
        ("ftp://example.com", "not ftp://"),
        ("htps://example.com", "not htps://"),
        ("https:/example.com", "starts with https:/ where"),
        ("http:example.com", "starts with http: where"),
        ("https;//example.com", "starts with https;// where"),
        ("https://https://example.com", "Write it once"),
        ("https:///example.com", "no host name"),
        ("http://[", "doesn't start with a host name"),
        ("example.com:port", "a port"),
        ("example.com:70000", "a port"),
        (".example.com", "a dot too many"),
        ("example.com,", 'has ","'),
        ("<example.com>", 'has "<"'),
        ("example.com\\hook", 'has "\\"'),
        ("ci-.example.com", "a hyphen"),
        ("a" * 64 + ".example.com", "too long"),
        *[
            (host, "not a whole IP")
            for host in ("2130706433", "0x7f.0x1", "8.8.8.256", "010.0.0.1")
        ],
        *[(host, "can't reach") for host in ("localhost:8080", "app.localhost", "127.0.0.1")],
        *[(host, "can't reach") for host in ("http://[::1]", "0.0.0.0", "[::ffff:127.0.0.1]")],
        ("https://me:secret@example.com", "user and password"),
    ],
    ids=lambda value: value[:30],
)
def test_the_mistake_in_an_address_is_named(address, mistake):
    with pytest.raises(RefusedError, match=re.escape(mistake)):
        plan(Answers(address), on_premises=True)


@pytest.mark.parametrize("host", ["10.0.0.7", "buildbox", "buildbox.local"])
def test_only_an_enterprise_server_reaches_a_private_network(host):
    assert plan(Answers(host), on_premises=True).webhook_url == f"https://{host}/webhook"
    with pytest.raises(RefusedError, match="can't reach"):
        plan(Answers(host), on_premises=False)


@pytest.mark.parametrize("written", ["acme-labs", "@acme-labs", "https://github.com/acme-labs/"])
def test_an_organisation_is_read_as_people_write_it(written):
    made = plan(Answers("example.com", written), on_premises=False)
    assert made.form_url("", "s") == "/organizations/acme-labs/settings/apps/new?state=s"
    assert made.manifest("")["default_permissions"]["workflows"] == "write"


def test_an_organisation_stays_a_name_that_github_takes():
    assert len(plan(Answers("example.com", "a" * 39), on_premises=False).manifest("")["name"]) == 34
    with pytest.raises(RefusedError, match="organisation"):
        plan(Answers("example.com", "../settings"), on_premises=False)
