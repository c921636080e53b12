"""A database as release 0.1 left it. Never change its formats: such databases are in use."""

import json
from hashlib import sha256
from pathlib import Path

import sqlalchemy as sa

_TABLES = """
CREATE TABLE firstfail_version (version INTEGER NOT NULL);
INSERT INTO firstfail_version VALUES (1);
CREATE TABLE firstfail_notes (
    key TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL, written_at {real} NOT NULL);
CREATE TABLE firstfail_deliveries (id TEXT NOT NULL PRIMARY KEY, received_at {real} NOT NULL);
CREATE INDEX ix_firstfail_deliveries_received_at ON firstfail_deliveries (received_at);
CREATE TABLE firstfail_tasks (
    id {serial}, task TEXT NOT NULL, digest TEXT NOT NULL, installation TEXT NOT NULL,
    lane TEXT NOT NULL, delivery TEXT, received_at {real} NOT NULL, state TEXT NOT NULL,
    due_at {real} NOT NULL, queue TEXT, workflow TEXT, replica TEXT, tries INTEGER NOT NULL,
    error TEXT, UNIQUE (workflow));
CREATE INDEX ix_firstfail_tasks_digest ON firstfail_tasks (digest);
CREATE INDEX ix_firstfail_tasks_installation ON firstfail_tasks (installation);
CREATE TABLE firstfail_replicas (id TEXT NOT NULL PRIMARY KEY, seen_at {real} NOT NULL);
CREATE TABLE firstfail_timers (name TEXT NOT NULL PRIMARY KEY, fired_at {real} NOT NULL)
"""
_SQLITE = {"real": "DOUBLE", "serial": "INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT"}
_POSTGRES = {"real": "DOUBLE PRECISION", "serial": "BIGSERIAL PRIMARY KEY"}

ROWS = json.loads(Path(__file__).with_name("queue-0.1.json").read_text())


def create_tables(site):
    """Put that release's tables in the place of ours. DBOS's stay."""
    with site.connect() as connection:
        for table, _ in reversed(sa.inspect(connection).get_sorted_table_and_fkc_names()):
            if table and table.startswith("firstfail"):
                site.sql(f"DROP TABLE {table}")
    for statement in _TABLES.format(**_SQLITE if site.is_sqlite else _POSTGRES).split(";"):
        site.sql(statement)


def add_queued_work(site):
    """One scripted task in each state."""
    for table, rows in ROWS.items():
        for row in rows:
            _insert(site, table, row)


def add_task(site, number, task):
    """Store a waiting task, in a copy of the rows of the one in `ROWS`."""
    text, workflow = _compact(task), f"{number:020}-000000000000"
    lane = _digest(_compact([task["repo"], task["lane"]]))[:32]
    own = {"id": number, "task": text, "digest": _digest(text)[:32], "lane": lane}
    own |= {"installation": str(task["installation"]), "workflow": workflow}
    _insert(site, "firstfail_tasks", ROWS["firstfail_tasks"][2] | own)
    status = {"workflow_uuid": workflow, "queue_partition_key": lane}
    _insert(site, "workflow_status", ROWS["workflow_status"][1] | status)
    inputs = _compact({"namedArgs": {}, "positionalArgs": [workflow, "firstfail.0"]})
    arguments = {"workflow_uuid": workflow, "inputs": inputs}
    _insert(site, "workflow_input", ROWS["workflow_input"][1] | arguments)


def add_note(site, key, value, written_at):
    row = {"key": _digest(key), "value": json.dumps(value), "written_at": written_at}
    _insert(site, "firstfail_notes", row)


def _insert(site, table, row):
    target = table if table.startswith("firstfail") or site.is_sqlite else f"dbos.{table}"
    names, values = ", ".join(row), ", ".join(f":{name}" for name in row)
    site.sql(f"INSERT INTO {target} ({names}) VALUES ({values})", **row)


def _compact(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _digest(text):
    return sha256(text.encode()).hexdigest()
