"""The tables as they are today. `migrations/` holds how a database gets here."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()
# SQLite numbers rows by itself only in a column declared INTEGER.
RowId = BigInteger().with_variant(Integer, "sqlite")

threads = Table(
    "threads",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("user", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    UniqueConstraint("user", "name", name="threads_by_name"),
    Index("threads_by_date", "user", "updated_at"),
    sqlite_autoincrement=True,
)

turns = Table(
    "turns",
    metadata,
    Column("thread_id", RowId, ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    # Chosen by a caller that may retry, so that it finds the turn it began.
    Column("key", Text),
    # Who may add to the turn: a process that lost the thread finds another name here. It also names the checkpoints.
    Column("writer", Text, nullable=False),
    # An Answer's status, "running" or "cancelled".
    Column("status", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    # What the messages do not tell: who answered, the usage, the pending calls.
    Column("outcome", JSON, nullable=False),
    Index("turns_by_key", "thread_id", "key", unique=True),
)

# The transcript. Rows are never changed, and go only when the user deletes them.
messages = Table(
    "messages",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("thread_id", RowId, ForeignKey("threads.id", ondelete="CASCADE"), nullable=False),
    Column("turn", Integer, nullable=False),
    # "user", "assistant" or "tool".
    Column("role", Text, nullable=False),
    Column("text", Text, nullable=False),
    # Of any role: untrusted, specialist. Of a user: context, attachments. Of an assistant: calls [{id, name, args}].
    # Of a tool: call_id, tool, args, ok, data.
    Column("details", JSON, nullable=False),
    Index("messages_by_turn", "thread_id", "turn"),
)

summaries = Table(
    "summaries",
    metadata,
    Column("thread_id", RowId, ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
    # The last turn that the summary covers.
    Column("through", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("untrusted", Boolean, nullable=False),
)

allowed_tools = Table(
    "allowed_tools",
    metadata,
    Column("user", Text, primary_key=True),
    Column("tool", Text, primary_key=True),
)

# One row a user. Writers lock it, and readers learn from it whether their copy of the facts is stale.
memories = Table(
    "memories",
    metadata,
    Column("user", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    # The latest revision that deleted facts.
    Column("deleted_at_revision", BigInteger, nullable=False),
)

facts = Table(
    "facts",
    metadata,
    Column("user", Text, primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    # Shared by a fact and its corrections: the id of the first of them.
    Column("lineage", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    Column("embedding", LargeBinary),
    Column("created_at", Double, nullable=False),
    Column("superseded_at", Double),
    Column("revision", BigInteger, nullable=False),
    Index("facts_by_revision", "user", "revision"),
)

# Enough of a forgotten fact to keep `recall` from quoting it out of a transcript, and too little to read it.
forgotten_facts = Table(
    "forgotten_facts",
    metadata,
    Column("user", Text, primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("fingerprints", JSON, nullable=False),
    Column("forgotten_at", Double, nullable=False),
)

# A turn's own key is its question's. Each decision that took it further may have one too.
decision_keys = Table(
    "decision_keys",
    metadata,
    Column("thread_id", RowId, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("turn", Integer, nullable=False),
    ForeignKeyConstraint(["thread_id", "turn"], ["turns.thread_id", "turns.number"], ondelete="CASCADE"),
)

tokens = Table(
    "tokens",
    metadata,
    # SHA-256 of the token, which is itself kept nowhere.
    Column("digest", Text, primary_key=True),
    Column("user", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

# Requests that go through the queue, which only Postgres has. A row expires soon after its run ends.
runs = Table(
    "runs",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("user", Text, nullable=False),
    Column("thread", Text, nullable=False),
    Column("key", Text, nullable=False),
    # Set by the worker once the turn is stored, so that the run's text is deleted with it.
    Column("thread_id", RowId),
    Column("turn", Integer),
    Column("job", BigInteger),
    Column("request", Text),
    # Who may add events: a worker that lost the run finds another name here.
    Column("writer", Text),
    Column("attempts", Integer, nullable=False),
    Column("events", Integer, nullable=False),
    # The last event.
    Column("ending", Text),
    Column("ended_at", Double),
    ForeignKeyConstraint(["thread_id", "turn"], ["turns.thread_id", "turns.number"], ondelete="CASCADE"),
    UniqueConstraint("user", "thread", "key", name="runs_by_key"),
    Index("runs_by_end", "ended_at", "user"),
    Index("runs_by_turn", "thread_id", "turn"),
)

run_events = Table(
    "run_events",
    metadata,
    Column("run_id", RowId, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("event", Text, nullable=False),
)
