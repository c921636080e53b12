"""The tokens with which jobs submit their results. Only a digest of each is stored."""

import secrets
import time
from dataclasses import dataclass
from hashlib import sha256

import sqlalchemy as sa

from bot.edges.store import repositories
from bot.edges.store.schema import tokens

_PREFIX = "fft_"


@dataclass(frozen=True, slots=True)
class SubmitToken:
    id: int
    repo: str
    """Its name when the token was made."""
    trusted: bool
    """Its results may count for the main branch and the release branches."""
    quote_logs: bool
    created_at: float
    repo_key: str


_of = tokens.c
_KEY = sa.func.coalesce(_of.repo_key, sa.func.lower(_of.repo))
_SELECT = sa.select(_of.id, _of.repo, _of.trusted, _of.quote_logs, _of.created_at, _KEY)


def create(connection: sa.Connection, repo: str, *, trusted: bool, quote_logs: bool) -> str:
    secret = _PREFIX + secrets.token_hex(24)
    row = {"repo": repo, "trusted": trusted, "quote_logs": quote_logs, "created_at": time.time()}
    row["repo_key"] = repositories.identify(connection, repo)
    connection.execute(tokens.insert(), {"digest": _digest(secret), **row})
    return secret


def find(connection: sa.Connection, secret: str) -> SubmitToken | None:
    row = connection.execute(_SELECT.where(tokens.c.digest == _digest(secret))).first()
    return SubmitToken(*row) if row else None


def listed(connection: sa.Connection) -> list[SubmitToken]:
    return [SubmitToken(*row) for row in connection.execute(_SELECT.order_by(_of.id))]


def revoke(connection: sa.Connection, id: int) -> None:
    connection.execute(tokens.delete().where(tokens.c.id == id))


def _digest(secret: str) -> str:
    """Hash a token. A token is 192 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).hexdigest()
