"""Tie what is stored about a repository to its id. The names so far become the keys."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    op.create_table(
        "firstfail_repositories",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, unique=True),
        sa.Column("github_id", sa.BigInteger, unique=True),
    )
    op.add_column("firstfail_tokens", sa.Column("repo_key", sa.Text))
    op.execute(
        "INSERT INTO firstfail_repositories (key, name)"
        " SELECT repo, repo FROM firstfail_history_jobs"
        " UNION SELECT repo, repo FROM firstfail_builds"
        " UNION SELECT lower(repo), lower(repo) FROM firstfail_tokens"
    )
    # The ids now do what this task did.
    tasks = sa.table("firstfail_tasks", sa.column("task", sa.Text))
    op.execute(tasks.delete().where(tasks.c.task.contains('"history.forget_namesake","priority"')))
