"""The key under which a repository's history, builds and tokens are stored.

A name won't do: when a project is published, its private repository often gives its name up to a
public one. So a key follows GitHub's id. Commands that don't ask GitHub know only a name, and get
the repository that last had it. If none had, their key goes to the first that is seen with it.
"""

from secrets import token_hex

import sqlalchemy as sa

from bot.edges.store.schema import history_jobs, repositories

_of = repositories.c


def find(connection: sa.Connection, name: str, github_id: int | None = None) -> str | None:
    named = sa.select(_of.key).where(_of.name == name.lower())
    if github_id is None:
        return connection.scalar(named)
    known = connection.scalar(sa.select(_of.key).where(_of.github_id == github_id))
    return known or connection.scalar(named.where(_of.github_id.is_(None)))


def identify(connection: sa.Connection, name: str, github_id: int | None = None) -> str:
    """Return the repository's key, and note that the name is now its own."""
    name = name.lower()
    if not (key := find(connection, name, github_id)):
        is_taken = connection.scalar(sa.select(_of.key).where(_of.key == name))
        key = f"{name}#{token_hex(8)}" if is_taken else name
        connection.execute(repositories.insert().values(key=key))
    connection.execute(repositories.update().filter_by(name=name).values(name=None))
    facts = {"name": name} | ({} if github_id is None else {"github_id": github_id})
    connection.execute(repositories.update().filter_by(key=key).values(facts))
    return key


def name_of(connection: sa.Connection, key: str) -> str | None:
    """Return the repository's name.

    None if another repository has taken its name, and its new one isn't known yet.
    """
    return connection.scalar(sa.select(_of.name).where(_of.key == key))


def of_owner(connection: sa.Connection, owner: str) -> dict[str, str]:
    """Return the keys of an account's repositories, by name."""
    is_owned = _of.name.startswith(f"{owner.lower()}/", autoescape=True)
    return {row.name: row.key for row in connection.execute(repositories.select().where(is_owned))}


def with_history(connection: sa.Connection) -> list[str]:
    """Return their names."""
    query = sa.select(_of.name).where(_of.key.in_(sa.select(history_jobs.c.repo)))
    return sorted(filter(None, connection.scalars(query)))
