"""The server's tokens, its queued runs, and the keys of decisions."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "decision_keys",
        sa.Column("thread_id", _ROW_ID, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.ForeignKeyConstraint(["thread_id", "turn"], ["turns.thread_id", "turns.number"], ondelete="CASCADE"),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("user", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("id", _ROW_ID, primary_key=True),
        sa.Column("user", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("thread_id", _ROW_ID),
        sa.Column("turn", sa.Integer),
        sa.Column("job", sa.BigInteger),
        sa.Column("request", sa.Text),
        sa.Column("writer", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("events", sa.Integer, nullable=False),
        sa.Column("ending", sa.Text),
        sa.Column("ended_at", sa.Double),
        sa.ForeignKeyConstraint(["thread_id", "turn"], ["turns.thread_id", "turns.number"], ondelete="CASCADE"),
        sa.UniqueConstraint("user", "thread", "key", name="runs_by_key"),
        sa.Index("runs_by_end", "ended_at", "user"),
        sa.Index("runs_by_turn", "thread_id", "turn"),
    )
    op.create_table(
        "run_events",
        sa.Column("run_id", _ROW_ID, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("event", sa.Text, nullable=False),
    )
