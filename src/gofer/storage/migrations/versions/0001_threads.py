"""Threads, their transcript and its search index."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_SQLITE_SEARCH = (
    "CREATE VIRTUAL TABLE messages_search USING fts5"
    " (text, content=messages, content_rowid=id, tokenize='porter unicode61 remove_diacritics 2')",
    "CREATE TRIGGER messages_added AFTER INSERT ON messages BEGIN"
    " INSERT INTO messages_search (rowid, text) VALUES (new.id, new.text); END",
    "CREATE TRIGGER messages_deleted AFTER DELETE ON messages BEGIN"
    " INSERT INTO messages_search (messages_search, rowid, text) VALUES ('delete', old.id, old.text); END",
)
_POSTGRES_SEARCH = ("CREATE INDEX messages_search ON messages USING gin (to_tsvector('english', left(text, 100000)))",)


def _thread_id(*, primary_key: bool) -> sa.Column[int]:
    parent = sa.ForeignKey("threads.id", ondelete="CASCADE")
    return sa.Column("thread_id", _ROW_ID, parent, primary_key=primary_key, nullable=False)


def upgrade() -> None:
    op.create_table(
        "threads",
        sa.Column("id", _ROW_ID, primary_key=True),
        sa.Column("user", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
        sa.UniqueConstraint("user", "name", name="threads_by_name"),
        sa.Index("threads_by_date", "user", "updated_at"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "turns",
        _thread_id(primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text),
        sa.Column("writer", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("outcome", sa.JSON, nullable=False),
        sa.Index("turns_by_key", "thread_id", "key", unique=True),
    )
    op.create_table(
        "messages",
        sa.Column("id", _ROW_ID, primary_key=True),
        _thread_id(primary_key=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Index("messages_by_turn", "thread_id", "turn"),
    )
    op.create_table(
        "summaries",
        _thread_id(primary_key=True),
        sa.Column("through", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("untrusted", sa.Boolean, nullable=False),
    )
    op.create_table(
        "allowed_tools",
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("tool", sa.Text, primary_key=True),
    )
    for statement in _SQLITE_SEARCH if op.get_bind().dialect.name == "sqlite" else _POSTGRES_SEARCH:
        op.execute(statement)
