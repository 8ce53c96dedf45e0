"""Keeps forgotten facts out of summaries, each of which would otherwise pass them on to the next."""

import re

from sqlalchemy import Connection, bindparam, select

from gofer.storage.schema import forgotten_facts, turns

_BEGAN = select(turns.c.started_at).filter_by(thread_id=bindparam("thread"), number=1).scalar_subquery()
_FORGOTTEN_SINCE = select(forgotten_facts.c.fingerprints, forgotten_facts.c.forgotten_at).where(
    forgotten_facts.c.user == bindparam("user"), forgotten_facts.c.forgotten_at >= _BEGAN
)


def without_forgotten_facts(connection: Connection, user: str, thread_id: int, summary: str) -> str:
    """Drops each sentence that gives away a fact forgotten since the thread began, by the test that `recall` uses."""
    forgotten = connection.execute(_FORGOTTEN_SINCE, {"user": user, "thread": thread_id}).all()
    if not forgotten:
        return summary
    from gofer.storage.memory.earlier import Trace, fingerprints_of
    from gofer.storage.memory.vocabulary import terms, tidy

    traces = [Trace(frozenset(fingerprints), when) for fingerprints, when in forgotten]

    def gives_one_away(sentence: str) -> bool:
        found = fingerprints_of(terms(tidy(sentence)))
        return any(trace.shows_in(found, started_at=0) for trace in traces)

    return "".join(each for each in re.split(r"(?<=[.!?]\s)|(?<=\n)", summary) if not gives_one_away(each)).strip()
