"""`firstfail doctor`'s checks of the App: compare what GitHub says with what firstfail needs."""

from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import urlsplit

from bot.features.install.address import is_reachable
from bot.features.install.model import (
    EVENTS,
    PERMISSIONS,
    DeliveryAttempt,
    Diagnostic,
    Health,
    Hook,
    Installation,
    Permission,
    Registration,
    install_url,
)

_LEVELS = {"read": 1, "write": 2, "admin": 3}


def permissions(app: Registration) -> Diagnostic:
    missing = _missing(app.permissions)
    if not missing:
        return Diagnostic("permissions", Health.OK, "the App asks for all that firstfail uses")
    fix = f"Add them at {app.settings_url}/permissions. Each installation must then accept them."
    needed = [each for each in missing if not each.optional]
    if needed:
        return Diagnostic("permissions", Health.PROBLEM, f"the App lacks {_named(needed)}", fix)
    without = f"without {_named(missing)}, it can't {', or '.join(e.purpose for e in missing)}"
    return Diagnostic("permissions", Health.WARNING, without, f"If you want that: {fix}")


def events(app: Registration) -> Diagnostic:
    if missing := [event for event in EVENTS if event not in app.events]:
        detail = f"the App doesn't subscribe to {', '.join(missing)}"
        return Diagnostic(
            "events", Health.PROBLEM, detail, f"Tick them at {app.settings_url}/permissions."
        )
    return Diagnostic("events", Health.OK, "the App subscribes to all that firstfail uses")


def installations(app: Registration, found: Sequence[Installation]) -> Iterator[Diagnostic]:
    if not found:
        fix = f"Install it at {install_url(app.url)}."
        yield Diagnostic("installation", Health.PROBLEM, "the App isn't installed anywhere", fix)
    for each in found:
        yield _installation(app, each)


def webhook(
    app: Registration, hook: Hook | None, recent: Sequence[DeliveryAttempt], *, on_premises: bool
) -> Diagnostic:
    """Check that the webhook is set up and gets through. `recent` is newest first."""

    def found(status: Health, detail: str, fix: str | None = None) -> Diagnostic:
        return Diagnostic("webhook", status, detail, fix)

    set_url = f"Set the webhook URL at {app.settings_url} to this server's public /webhook."
    if hook is None:
        return found(Health.PROBLEM, "the App's webhook is off", f"{set_url} Tick Active.")
    url = urlsplit(hook.url)
    shown = url._replace(netloc=url.netloc.rpartition("@")[2], query="").geturl()
    if not is_reachable(url.hostname or "", on_premises=on_premises):
        return found(Health.PROBLEM, f"GitHub can't reach {shown}", set_url)
    if recent and not recent[0].accepted and recent[0].status not in (400, 401, 413):
        detail = f"the last delivery to {shown} failed: {recent[0].outcome}"
        fix = f"Start `firstfail serve` and its proxy or tunnel. If the address is wrong: {set_url}"
        return found(Health.PROBLEM, detail, fix)
    if url.scheme != "https" or not hook.verifies_tls:
        fix = f"Use https:// and enable SSL verification at {app.settings_url}."
        return found(Health.WARNING, f"deliveries to {shown} could be read on the way", fix)
    if not recent:
        return found(Health.UNKNOWN, f"GitHub has sent nothing to {shown} lately")
    return found(Health.OK, f"the last delivery reached {shown}")


def secret(app: Registration, hook: Hook | None, recent: Sequence[DeliveryAttempt]) -> Diagnostic:
    """Check the webhook secret.

    GitHub never shows the secret. Only the server's answers tell whether the two agree.
    """
    fix = f"Give GH_SECRET and the webhook secret at {app.settings_url} the same value."
    if hook and not hook.has_secret:
        return Diagnostic("secret", Health.PROBLEM, "the App has no webhook secret", fix)
    signed = next((each for each in recent if each.status in (202, 401)), None)
    if signed is None:
        return Diagnostic("secret", Health.UNKNOWN, "no recent delivery shows if it is the App's")
    if signed.status == 401:
        return Diagnostic("secret", Health.PROBLEM, "the server refused the last signature", fix)
    return Diagnostic("secret", Health.OK, "the server accepted the last signature")


def _installation(app: Registration, it: Installation) -> Diagnostic:
    def problem(detail: str, fix: str) -> Diagnostic:
        return Diagnostic("installation", Health.PROBLEM, f"{it.account} {detail}", fix)

    if it.suspended:
        return problem("has suspended the App", f"An owner can lift that at {it.url}.")
    not_asked = _missing(app.permissions)
    missing = [e for e in _missing(it.permissions) if not (e.optional and e in not_asked)]
    missing_events = [event for event in EVENTS if event in app.events and event not in it.events]
    if not (missing or missing_events):
        return Diagnostic("installation", Health.OK, f"{it.account} has granted what is needed")
    detail = f"hasn't granted {', '.join(filter(None, [_named(missing), *missing_events]))}"
    fix = f"An owner must accept the App's request at {it.url}."
    if any(each in not_asked for each in missing):
        fix = f"Fix the App's permissions first. {fix}"
    if missing_events or not all(each.optional for each in missing):
        return problem(detail, fix)
    return Diagnostic("installation", Health.WARNING, f"{it.account} {detail}", fix)


def _missing(granted: Mapping[str, str]) -> list[Permission]:
    return [e for e in PERMISSIONS if _LEVELS.get(granted.get(e.name, ""), 0) < _LEVELS[e.level]]


def _named(missing: Sequence[Permission]) -> str:
    return ", ".join(f"{each.label} ({each.level})" for each in missing)
