"""A database for each test: SQLite always, and Postgres too when TEST_DATABASE_URL names one."""

import os
from contextlib import contextmanager
from secrets import token_hex

import pytest
import sqlalchemy as sa

from bot.edges.store.connect import parse_url
from tests.support.tools import needs

ADMIN_URL = os.environ.get("TEST_DATABASE_URL")

needs_postgres = needs(ADMIN_URL, "Postgres: run under .ci/postgres")
KINDS = ["sqlite", pytest.param("postgres", marks=needs_postgres)]


def connect(url):
    options = {"isolation_level": "AUTOCOMMIT", "poolclass": sa.NullPool}
    return sa.create_engine(parse_url(url), **options).connect()


def execute(url, statement, **parameters):
    """Run one statement on either kind of database, and return its rows."""
    with connect(url) as connection:
        result = connection.execute(sa.text(statement), parameters)
        return [tuple(row) for row in result] if result.returns_rows else None


@contextmanager
def new_database(kind, folder):
    """Yield a value for DATABASE_URL."""
    if kind == "sqlite":
        yield f"sqlite:///{folder}/firstfail.sqlite"
        return
    name = f"firstfail_test_{token_hex(6)}"
    execute(ADMIN_URL, f"CREATE DATABASE {name}")
    try:
        url = sa.make_url(ADMIN_URL).set(drivername="postgres", database=name)  # as Heroku has it
        yield url.render_as_string(hide_password=False)
    finally:
        execute(ADMIN_URL, f"DROP DATABASE {name} WITH (FORCE)")
