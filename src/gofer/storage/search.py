"""Full-text search of the transcript: the one query that SQLite and Postgres spell differently."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, column, false, func, literal_column, select, table

from gofer.storage.database import Database
from gofer.storage.schema import messages

_index = table("messages_search", column("rowid"), column("messages_search"))


def matching(database: Database, words: Sequence[str], *, every_word: bool = True) -> Select[*tuple[Any, ...]]:
    """Messages with those words, newest first. The words are never read as operators."""
    found = select(messages)
    if not words:
        return found.where(false())
    if database.is_sqlite:
        query = (" AND " if every_word else " OR ").join('"' + word.replace('"', '""') + '"' for word in words)
        indexed = found.select_from(_index).join(messages, messages.c.id == _index.c.rowid)
        return indexed.where(_index.c.messages_search.match(query)).order_by(_index.c.rowid.desc())
    quoted = ("'" + word.replace("\\", "\\\\").replace("'", "''") + "'" for word in words)
    terms = func.to_tsquery(literal_column("'english'"), (" & " if every_word else " | ").join(quoted))
    document: Any = literal_column("to_tsvector('english', left(messages.text, 100000))")
    return found.where(document.bool_op("@@")(terms)).order_by(messages.c.id.desc())
