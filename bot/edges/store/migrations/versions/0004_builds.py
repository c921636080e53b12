"""Add the builds of other CI services, and the tokens with which jobs submit their results."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "firstfail_tokens",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("repo", sa.Text, nullable=False),
        sa.Column("trusted", sa.Boolean, nullable=False),
        sa.Column("quote_logs", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "firstfail_builds",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("repo", sa.Text, nullable=False),
        sa.Column("sha", sa.Text, nullable=False, index=True),
        sa.Column("record", sa.LargeBinary, nullable=False),
        sa.Column("written_at", sa.Double, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    build = sa.ForeignKey("firstfail_builds.id", ondelete="CASCADE")
    op.create_table(
        "firstfail_build_jobs",
        sa.Column("build", _ID, build, primary_key=True),
        sa.Column("place", sa.Integer, primary_key=True),
        sa.Column("record", sa.LargeBinary, nullable=False),
        sa.Column("reports", sa.LargeBinary),
    )
