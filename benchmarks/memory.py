"""Times memory at 10,000 facts and in a 10,000-turn thread, on SQLite: `python benchmarks/memory.py`."""

import tempfile
from itertools import count, cycle
from pathlib import Path

from bench import show
from sqlalchemy import insert, update

from gofer.settings import Settings
from gofer.storage.database import Database
from gofer.storage.embeddings import SHARED_EMBEDDER
from gofer.storage.memory import Memory
from gofer.storage.schema import facts, memories, messages, threads, turns
from gofer.storage.transcript import Message, Transcript

SIZE = 10_000
THINGS = ("lamp", "kettle", "atlas", "rug", "violin", "ladder", "tent", "clock", "mirror", "drill")


def fill(database, user):
    """In bulk, and with one vector for each kind of thing. Returns the thread's id."""
    vectors = {thing: SHARED_EMBEDDER.embed(f"I put the {thing} in a box") for thing in THINGS}
    first = Transcript(database, user, "long").begin(Message("user", "The tracking code is QX-7"), None)
    fact = {"user": user, "created_at": 0, "revision": SIZE}
    turn = {"thread_id": first.thread_id, "writer": "", "status": "answered", "started_at": 0, "outcome": {}}
    message = {"thread_id": first.thread_id, "details": {}}
    later = range(2, SIZE + 1)
    rows = {
        memories: [{"user": user, "revision": SIZE, "deleted_at_revision": 0}],
        facts: [
            fact | {"id": n, "lineage": n, "text": f"I put the {thing} in box {n}", "embedding": vectors[thing]}
            for n, thing in zip(range(SIZE), cycle(THINGS))
        ],
        turns: [turn | {"number": n} for n in later],
        messages: [
            message | {"turn": n, "role": role, "text": f"The code for {n} and 1 is {n + 1}"}
            for n in later
            for role in ("user", "assistant")
        ],
    }
    with database.write() as connection:
        for table, values in rows.items():
            connection.execute(insert(table), values)
        connection.execute(update(threads).values(turns=SIZE))
    return first.thread_id


def main(home):
    database = Database(Settings(home=home))
    thread_id, memory, numbers = fill(database, "ann"), Memory(database, "ann"), count()
    memory.add("I work as a paramedic")
    memory.add("I play the cello")
    assert memory.search("what instrument do I play") and memory.said_earlier(thread_id, "tracking code")

    show("add", lambda: memory.add(f"I lent out book {next(numbers)}"))
    show("search by keywords", lambda: memory.search("what do I do for a living"))
    show("search by meaning", lambda: memory.search("what instrument do I play"))
    show("search that finds nothing", lambda: memory.search("what is my shoe size"))
    show("facts for a general model", lambda: memory.relevant("Suggest some music to practise"))
    show("the first turn of the thread, by its words", lambda: memory.said_earlier(thread_id, "tracking code"))
    show("first search in a process", lambda: Memory(Database(Settings(home=home)), "ann").search("cello"), 3)
    show("facts for a user who has none", lambda: Memory(database, "bob").relevant("Suggest some music"))
    database.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
