"""A user's facts in the database: add, correct, search, forget and restore."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Pool, bindparam, delete, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from gofer.errors import NotFoundError, UsageError
from gofer.settings import Units
from gofer.storage.database import Database
from gofer.storage.embeddings import SHARED_EMBEDDER, Embedder
from gofer.storage.memory.earlier import Exchange, Trace, find_exchanges, fingerprints
from gofer.storage.memory.index import Entry, Fact, Index, named_by
from gofer.storage.memory.meaning import is_place
from gofer.storage.memory.questions import read_question
from gofer.storage.memory.statements import read
from gofer.storage.memory.vocabulary import OTHERS, PERSONAL
from gofer.storage.schema import facts, forgotten_facts, memories
from gofer.text import clean

LONGEST_FACT = 2_000
_MOST_RELEVANT = 8
_MOST_EMBEDDED_AT_ONCE = 200
_MOST_USERS_HELD = 256

_STATE = select(memories).where(memories.c.user == bindparam("user"))
_OF_USER = facts.c.user == bindparam("user")
_VERSIONS = select(*facts.c["id", "created_at", "superseded_at"]).where(_OF_USER)
_CHANGED = select(*facts.c["id", "text", "created_at", "superseded_at", "lineage", "embedding"]).where(
    _OF_USER, facts.c.revision > bindparam("since")
)
# Each user's index, and the pool that it was read through. A database has a new pool each time that it is opened.
_indexes: WeakKeyDictionary[Database, dict[str, tuple[Index, Pool]]] = WeakKeyDictionary()
_indexes_lock = threading.Lock()


@dataclass(frozen=True)
class Remembered:
    fact: Fact
    replaced: tuple[Fact, ...] = ()
    is_new: bool = True


class Memory:
    """Cheap to make. Every method blocks; from async code, call it through `asyncio.to_thread`."""

    def __init__(self, database: Database, user: str, embedder: Embedder = SHARED_EMBEDDER) -> None:
        self._database = database
        self._user = user
        self._embed = embedder.embed

    def add(self, text: str, *, replaces: int | str | None = None) -> Remembered:
        """Supersedes the facts that it plainly corrects, and the one that `replaces` names by id or in words."""
        text = " ".join(clean(text).split())
        if not any(map(str.isalnum, text)):
            raise UsageError("There is nothing to remember in that.")
        statement = read(_within_limit(text), partial(is_place, self._embed))
        embedding = self._embed(statement.text)
        with self._writing() as (connection, index, revision):
            same = next((entry for entry in index.current if entry.statement.wording == statement.wording), None)
            named = None if replaces is None else _only(index, replaces)
            replaced = [
                entry
                for entry in index.current
                if entry is not same and (entry is named or statement.replaces(entry.statement))
            ]
            # A revision is used once, so it serves as an id that no later fact takes over.
            fact = same.fact if same else Fact(revision, text, time.time())
            lineage = same.lineage if same else revision
            if not same:
                row = {"user": self._user, "lineage": lineage, "embedding": embedding, "revision": revision}
                connection.execute(insert(facts), row | vars(fact))
            for entry in replaced:
                self._update(connection, revision, {"lineage": entry.lineage}, lineage=lineage)
            return Remembered(fact, self._supersede(connection, revision, replaced), is_new=not same)

    def facts(self, include_superseded: bool = False) -> list[Fact]:
        """Oldest first."""
        found = (entry.fact for entry in self._index().entries.values())
        return [fact for fact in found if include_superseded or fact.superseded_at is None]

    def search(self, query: str) -> list[Fact]:
        """Only facts that answer it, newest first. It would rather find nothing than something that is merely close."""
        question, index = read_question(_within_limit(clean(query))), self._index()
        if question.wants_everything or not index.current:
            return [entry.fact for entry in index.current]
        index = self._with_embeddings(index)
        found = index.naming(question, self._embed) or index.answering(question, self._embed)
        # A fact that says two things stays when one of them is corrected, and no longer answers for that one.
        standing = (entry for entry in found[1:] if not found[0].statement.contradicts(entry.statement))
        return [entry.fact for entry in (*found[:1], *standing)]

    def relevant(self, question: str) -> list[str]:
        """What a general model might want to know beside that question."""
        index = self._index()
        if not index.current:
            return []
        asked = read_question(clean(question[:LONGEST_FACT]))
        if asked.asks_all_about_me:
            return [entry.text for entry in index.current[:_MOST_RELEVANT]]
        found = self._with_embeddings(index).bearing_on(asked, self._embed)
        return [entry.text for entry in found[:_MOST_RELEVANT]]

    def forget(self, which: int | str) -> Fact:
        """Deletes the one fact with that id or those words, and its earlier versions. It never guesses."""
        with self._writing() as (connection, index, revision):
            entry = _only(index, which, include_superseded=True)
            gone = [entry]
            if entry.superseded_at is None:
                gone = [other for other in index.entries.values() if other.lineage == entry.lineage]
            for each in gone:
                connection.execute(delete(facts).filter_by(user=self._user, id=each.id))
                trace = {"fingerprints": sorted(fingerprints(each.statement)), "forgotten_at": time.time()}
                connection.execute(insert(forgotten_facts), {"user": self._user, "id": each.id} | trace)
            connection.execute(update(memories).filter_by(user=self._user).values(deleted_at_revision=revision))
        self._database.scrub()
        return entry.fact

    def restore(self, id: int) -> Remembered:
        """Makes a superseded fact current again, in place of its correction."""
        with self._writing() as (connection, index, revision):
            entry = _only(index, id, include_superseded=True)
            rivals = [other for other in index.current if other.lineage == entry.lineage and other is not entry]
            self._update(connection, revision, {"id": id}, superseded_at=None)
            fact = replace(entry.fact, superseded_at=None)
            return Remembered(fact, self._supersede(connection, revision, rivals), is_new=False)

    def home_place(self) -> str | None:
        return self._index().home

    def units(self) -> Units | None:
        return self._index().units

    def said_earlier(self, thread_id: int, query: str) -> list[Exchange]:
        """Finished turns of that thread, newest first, without any that would bring a retired fact back."""
        question, index = read_question(_within_limit(clean(query))), self._index()
        retired = {entry: entry.superseded_at for entry in index.entries.values() if entry.superseded_at is not None}
        lineages = {entry.lineage for entry in retired}
        corrections = {entry.lineage: entry.statement for entry in index.current if entry.lineage in lineages}
        traces = [Trace(fingerprints(old.statement, corrections.get(old.lineage)), at) for old, at in retired.items()]
        with self._database.read() as connection:
            forgotten = connection.execute(select(forgotten_facts).filter_by(user=self._user))
            traces += [Trace(frozenset(row.fingerprints), row.forgotten_at) for row in forgotten]
        return find_exchanges(self._database, self._user, thread_id, question, traces)

    def _index(self) -> Index:
        with self._database.read() as connection:
            state = connection.execute(_STATE, {"user": self._user}).first()
            return self._index_at(connection, state.revision, state.deleted_at_revision) if state else Index()

    def _index_at(self, connection: Connection, revision: int, deleted_at_revision: int) -> Index:
        """This process's copy, brought up to date with the rows that anyone has changed since."""
        pool, user = connection.engine.pool, {"user": self._user}
        with _indexes_lock:
            held = _indexes.setdefault(self._database, {})
            index, read_through = held.get(self._user, (Index(), pool))
        if read_through is not pool:  # While it was closed, another file may have been put in its place.
            versions = {(entry.id, entry.created_at, entry.superseded_at) for entry in index.entries.values()}
            if versions != set(map(tuple, connection.execute(_VERSIONS, user).all())):
                index = Index()
        if index.revision != revision:
            if not deleted_at_revision <= index.revision < revision:
                index = Index()
            changed = connection.execute(_CHANGED, user | {"since": index.revision}).all()
            entries = index.entries | {row[0]: Entry(row, self._embed) for row in changed}
            index = Index(revision, dict(sorted(entries.items())))
        with _indexes_lock:
            held.pop(self._user, None)
            held[self._user] = index, pool
            if len(held) > _MOST_USERS_HELD:
                del held[next(iter(held))]
        return index

    @contextmanager
    def _writing(self) -> Iterator[tuple[Connection, Index, int]]:
        """The facts as they stand and the next revision. The user's other writers wait, in any process."""
        advance = (
            (sqlite if self._database.is_sqlite else postgresql)
            .insert(memories)
            .values(user=self._user, revision=1, deleted_at_revision=0)
            .on_conflict_do_update(index_elements=["user"], set_={"revision": memories.c.revision + 1})
            .returning(memories.c.revision, memories.c.deleted_at_revision)
        )
        with self._database.write() as connection:
            revision, deleted_at_revision = connection.execute(advance).one()
            yield connection, self._index_at(connection, revision - 1, deleted_at_revision), revision

    def _update(self, connection: Connection, revision: int, where: dict[str, int], **values: object) -> None:
        connection.execute(update(facts).filter_by(user=self._user, **where).values(revision=revision, **values))

    def _supersede(self, connection: Connection, revision: int, entries: Sequence[Entry]) -> tuple[Fact, ...]:
        now = time.time()
        for entry in entries:
            self._update(connection, revision, {"id": entry.id}, superseded_at=now)
        return tuple(replace(entry.fact, superseded_at=now) for entry in entries)

    def _with_embeddings(self, index: Index) -> Index:
        """Catches up on facts that were added while the model could not be had."""
        lacking = [entry for entry in index.current if entry.embedding is None][:_MOST_EMBEDDED_AT_ONCE]
        made = {entry.id: embedding for entry in lacking if (embedding := self._embed(entry.statement.text))}
        if not made:
            return index
        with self._writing() as (connection, _, revision):
            for id, embedding in made.items():
                self._update(connection, revision, {"id": id}, embedding=embedding)
        return self._index()


def _within_limit(text: str) -> str:
    if len(text) > LONGEST_FACT:
        raise UsageError(f"Memory takes at most {LONGEST_FACT:,} characters at a time, and that has {len(text):,}.")
    return text


def _only(index: Index, which: int | str, *, include_superseded: bool = False) -> Entry:
    """The one fact meant. Likeness of meaning plays no part: "I like tea" must never name "I like coffee"."""
    pools = [index.current, list(index.entries.values())] if include_superseded else [index.current]
    for pool in pools:
        if isinstance(which, int):
            found = [entry for entry in pool if entry.id == which]
        else:
            found = _described(pool, _within_limit(clean(which)))
        if len(found) == 1:
            return found[0]
        if found:
            listed = "; ".join(f"“{entry.text}”" for entry in found[:5])
            raise UsageError(f"{len(found)} facts match “{which}”. Say which one: {listed}.")
    if isinstance(which, int):
        raise NotFoundError(f"There is no fact {which}.")
    if read_question(which).wants_everything:
        raise NotFoundError("Nothing was changed: name one fact at a time. `gofer memory list` shows them all.")
    raise NotFoundError(f"No fact matches “{clean(which)}”.")


def _described(pool: list[Entry], text: str) -> list[Entry]:
    statement, question = read(text), read_question(text)
    if exact := [entry for entry in pool if entry.statement.wording == statement.wording]:
        return exact
    found = named_by(question, (entry for entry in pool if question.terms <= entry.statement.answers))
    if question.terms <= OTHERS:  # "My dentist" does not name "my dentist appointment".
        found = [entry for entry in found if entry.statement.subject <= OTHERS | PERSONAL | {"best"}]
    if statement.negated or "i" in question.said:  # Nor "I like tea" its opposite.
        found = [entry for entry in found if entry.statement.negated == statement.negated]
    return found
