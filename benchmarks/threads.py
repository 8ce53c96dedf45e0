"""Times listing, searching and deleting among 10,000 threads of 5 turns, on SQLite: `python benchmarks/threads.py`."""

import random
import tempfile
from contextlib import closing
from itertools import accumulate, count
from pathlib import Path

from bench import show
from sqlalchemy import insert

from gofer.settings import DEFAULT_USER, Settings
from gofer.storage import schema
from gofer.storage.database import Database
from gofer.storage.threads import Threads

THREADS, TURNS, WORDS_A_MESSAGE = 10_000, 5, 30
WORDS = [f"word{rank}" for rank in range(1, 20_001)]
"""Drawn as in real text: the word of rank N is N times rarer than the first."""


def fill(database):
    choose, weights = random.Random(0), list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
    ids, numbers = range(1, THREADS + 1), range(1, TURNS + 1)
    thread = {"user": DEFAULT_USER, "title": "A title of the usual length", "turns": TURNS, "created_at": 0}
    turn = {"writer": "", "status": "answered", "started_at": 0, "outcome": {}}

    def message(id, number, role):
        text = " ".join(choose.choices(WORDS, cum_weights=weights, k=WORDS_A_MESSAGE))
        return {"thread_id": id, "turn": number, "role": role, "text": text, "details": {}}

    rows = {
        schema.threads: [thread | {"id": id, "name": f"t{id}", "updated_at": id} for id in ids],
        schema.turns: [turn | {"thread_id": id, "number": number} for id in ids for number in numbers],
        schema.messages: [message(id, n, role) for id in ids for n in numbers for role in ("user", "assistant")],
    }
    with database.write() as connection:
        for table, values in rows.items():
            connection.execute(insert(table), values)


def measure(database):
    threads, ids = Threads(database, DEFAULT_USER), count(1)
    for label, work, times in (
        ("list all", threads.list, 15),
        ("list the latest 20", lambda: threads.list(20), 15),
        ("search, the commonest word", lambda: threads.search("word1"), 15),
        ("search, a rare word", lambda: threads.search("word20000"), 15),
        ("search, three common words", lambda: threads.search("word5 word20 word80"), 15),
        ("delete", lambda: threads.delete(f"t{next(ids)}"), 3),
    ):
        show(label, work, times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, closing(Database(Settings(home=Path(home)))) as scratch:
        fill(scratch)
        measure(scratch)
        print(f"The file has {scratch.path.stat().st_size / 1e6:.0f} MB.")
