"""Add the history of every job's attempts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_INDEXES = {
    "job": ["job_id", "is_result", "time"],
    "job_branch": ["job_id", "is_result", "branch", "started"],
    "branch": ["repo", "branch", "started"],
    "trouble": ["repo", "is_trouble", "time"],
    "run": ["repo", "run"],
    "written_at": ["written_at"],
}


def upgrade() -> None:
    op.create_table(
        "firstfail_history_jobs",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("repo", sa.Text, nullable=False, index=True),
        *_columns(sa.Text, "job", "workflow path"),
    )
    op.create_table(
        "firstfail_attempts",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("job_id", _ID, sa.ForeignKey("firstfail_history_jobs.id"), nullable=False),
        *_columns(sa.Text, "repo conclusion", "branch base fork commit cause because runner step"),
        *_columns(sa.Text, "", "url parent title actor"),
        *_columns(sa.Double, "written_at started time", "queued seconds"),
        *_columns(sa.Boolean, "is_result is_trouble allowed private", ""),
        *_columns(sa.Integer, "detail more_faults", "attempt"),
        *_columns(sa.BigInteger, "", "pull run"),
    )
    for name, columns in _INDEXES.items():
        op.create_index(f"ix_firstfail_attempts_{name}", "firstfail_attempts", columns)
    attempt = sa.ForeignKey("firstfail_attempts.id", ondelete="CASCADE")
    op.create_table(
        "firstfail_faults",
        sa.Column("attempt_id", _ID, attempt, primary_key=True),
        sa.Column("place", sa.Integer, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("is_retried", sa.Boolean, nullable=False),
        sa.Column("size", sa.LargeBinary),
        *_columns(sa.Text, "test_key", "test message identity"),
    )
    op.create_index("ix_firstfail_faults_test", "firstfail_faults", ["test_key", "time"])


def _columns(kind: Any, required: str, optional: str) -> list[sa.Column[Any]]:
    needed = required.split()
    return [sa.Column(n, kind, nullable=n not in needed) for n in (*needed, *optional.split())]
