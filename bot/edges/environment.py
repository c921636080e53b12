"""Settings, from the environment."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path

from bot.core.base.errors import RefusedError
from bot.core.base.settings import GITHUB_API, Jira, Settings

_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


def load_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    """Read the settings. An empty variable counts as one that isn't set."""
    env = {name: value.strip() for name, value in environ.items() if value.strip()}
    data = Path(env.get("FIRSTFAIL_DATA") or user_data_path("firstfail")).expanduser().absolute()
    key = env.get("GH_PRIVATE_KEY")
    return Settings(
        data=data,
        database_url=env.get("DATABASE_URL", f"sqlite:///{quote(str(data))}/firstfail.sqlite"),
        host=env.get("HOST", "127.0.0.1"),
        port=_port(env.get("PORT", "8080")),
        api_url=_api_url(env),
        app_id=env.get("GH_APP_ID"),
        private_key=key and key.replace("\\n", "\n"),  # as one-line settings hold a PEM file
        secret=environ.get("GH_SECRET") or None,
        token=env.get("GH_TOKEN") or env.get("GITHUB_TOKEN"),
        dry_run=_flag("FIRSTFAIL_DRY_RUN", env),
        jira=_jira(env),
        public_url=_url("FIRSTFAIL_URL", env["FIRSTFAIL_URL"]) if "FIRSTFAIL_URL" in env else None,
        client_id=env.get("GH_CLIENT_ID"),
        client_secret=env.get("GH_CLIENT_SECRET"),
        ci_file=Path(env["FIRSTFAIL_CI"]).expanduser() if "FIRSTFAIL_CI" in env else None,
    )


def _api_url(env: Mapping[str, str]) -> str:
    """An Actions job names its own GitHub, which is the only one that may see its token."""
    name = "GH_API_URL" if "GH_API_URL" in env else "GITHUB_API_URL"
    return _url(name, env.get(name, GITHUB_API))


def _jira(env: Mapping[str, str]) -> Jira | None:
    if "JIRA_URL" not in env:
        return None
    fixed = env.get("JIRA_FIXED", "Fixed, Done").lower().split(",")
    return Jira(
        url=_url("JIRA_URL", env["JIRA_URL"]),
        token=env.get("JIRA_TOKEN"),
        email=env.get("JIRA_EMAIL"),
        fixed=frozenset(name.strip() for name in fixed),
    )


def _port(value: str) -> int:
    if not value.isdecimal() or int(value) > 65535:
        raise RefusedError(f"PORT must be a number from 0 to 65535, not {value!r}")
    return int(value)


def _url(name: str, value: str) -> str:
    if not value.startswith(("https://", "http://")):
        raise RefusedError(f"{name} must start with https:// or http://, not {value!r}")
    return value.rstrip("/")


def _flag(name: str, env: Mapping[str, str]) -> bool:
    value = env.get(name, "0").lower()
    if value not in _YES + _NO:
        raise RefusedError(f"{name} must be 1 or 0, not {value!r}")
    return value in _YES
