"""Scores memory's search on a file of cases. `python tests/support/recall_cases.py FILE` prints the figures."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from gofer.settings import Settings
from gofer.storage.database import Database
from gofer.storage.memory import Memory


def outcomes(database, path):
    """Each answerable question is asked twice: with its fact, and with only the person's other facts."""
    for number, person in enumerate(path.read_text("utf-8").strip().split("\n\n")):
        lines = [[part.strip() for part in line.split("|")] for line in person.splitlines() if line[0] != "#"]
        facts = [fact for fact, *_ in lines if fact]
        everything = _memory(database, f"{number}", facts)
        for fact, *questions in lines:
            rest = (
                _memory(database, f"{number} {fact}", [each for each in facts if each != fact]) if fact else everything
            )
            for question in questions:
                if fact:
                    found = [each.text for each in everything.search(question)]
                    yield "right" if found == [fact] else "wrong" if found else "missed", question, found
                    yield "offered" if fact in everything.relevant(question) else "not offered", question, []
                found = [each.text for each in rest.search(question)]
                yield "false match" if found else "silent", question, found


def score(database, path):
    return Counter(verdict for verdict, _, _ in outcomes(database, path))


def _memory(database, user, facts):
    memory = Memory(database, user)
    for fact in facts:
        memory.add(fact)
    return memory


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        database = Database(Settings(home=Path(home)))
        results = list(outcomes(database, Path(sys.argv[1])))
        database.close()
    if "--show" in sys.argv:
        for result in results:
            if result[0] not in ("right", "silent", "offered"):
                print(*result)
    print(dict(Counter(verdict for verdict, _, _ in results)))
