"""Reads the system's WordNet database in place."""

import mmap
import os
import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from gofer.tools.names import without_accents

_FOLDERS = ("/usr/share/wordnet", "/usr/local/share/wordnet", "/usr/local/WordNet-3.0/dict")
_PARTS = {"noun": "noun", "verb": "verb", "adj": "adjective", "adv": "adverb"}
_ENDINGS = {
    "noun": [("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("ies", "y"),
             ("men", "man")],
    "verb": [("s", ""), ("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    "adj": [("er", "e"), ("er", ""), ("est", "e"), ("est", "")],
    "adv": [],
}  # fmt: skip
# WordNet has no grammar words, only their lookalikes: "it" is information technology and "who" an organisation.
_GRAMMAR_WORDS = "a am an are as at can he his i in it its may me might must or us who why will"


@dataclass(frozen=True)
class Sense:
    definition: str
    example: str | None = None
    synonyms: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """One word as one part of speech. `word` is the base form where an inflected one was asked for."""

    word: str
    part_of_speech: str
    senses: list[Sense]


def find_folder() -> Path | None:
    if chosen := os.environ.get("WNSEARCHDIR"):
        folders = [Path(chosen)]
    elif home := os.environ.get("WNHOME"):
        folders = [Path(home, "dict"), Path(home)]
    else:
        folders = [Path(each) for each in _FOLDERS]
    return next((folder for folder in folders if (folder / "index.noun").is_file()), None)


def look_up(folder: Path, word: str, most_senses: int) -> list[Entry]:
    """The word's own entries and then those of its base forms, each with its commonest use first."""
    if word in _GRAMMAR_WORDS.split():
        return []
    typed = "_".join(without_accents(word).lower().split())
    own = {part: row for part in _PARTS if (row := _find_row(folder / f"index.{part}", typed))}
    irregular = {part: row[1:] for part in _PARTS if (row := _find_row(folder / f"{part}.exc", typed))}
    bases = []
    for part in _PARTS:
        guesses = irregular.get(part, [])
        # An ending proves little in a word that is known as it is: "owner" is not more "own".
        if not irregular and part not in own and not (own and part == "adj"):
            guesses = _without_ending(typed, part)
        rows = (_find_row(folder / f"index.{part}", guess) for guess in guesses if guess != typed)
        # "Axes" is listed under both "ax" and "axis". Of guesses, only the first counts.
        bases += [(part, row) for row in islice(filter(None, rows), None if irregular else 1)]
    return [
        _entry(folder, part, row, most_senses)
        for found in (list(own.items()), bases)
        for part, row in sorted(found, key=lambda item: -_senses_seen_in_use(item[1]))
    ]


def _without_ending(word: str, part: str) -> list[str]:
    if word.endswith("ss"):
        return []
    guesses = [word.removesuffix(ending) + base for ending, base in _ENDINGS[part] if word.endswith(ending)]
    return [guess for guess in guesses if len(guess) > 2 or part == "verb"]


def _senses_seen_in_use(row: list[str]) -> int:
    return int(row[-int(row[2]) - 1])


def _entry(folder: Path, part: str, row: list[str], most_senses: int) -> Entry:
    word = row[0].replace("_", " ")
    senses = []
    with (folder / f"data.{part}").open("rb") as data:
        for offset in row[-int(row[2]) :][:most_senses]:
            data.seek(int(offset))
            senses.append(_sense(word, data.readline().decode()))
    return Entry(word, _PARTS[part], senses)


def _sense(word: str, line: str) -> Sense:
    head, _, gloss = line.partition(" | ")
    fields = head.split()
    # An adjective may carry a mark for its position: "galore(ip)".
    words = [each.partition("(")[0].replace("_", " ") for each in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
    definition = re.split(r'[;:] *"', gloss)[0]
    examples = re.findall(r'"([^"]+)"', gloss[len(definition) :])
    example = next((each for each in examples if word in each.lower()), examples[0] if examples else None)
    return Sense(definition.strip("; \r\n"), example, [each for each in words if each.lower() != word])


def _find_row(path: Path, key: str) -> list[str] | None:
    """The fields of the line that starts with `key`, by bisecting the sorted file."""
    wanted = key.encode()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        low, high = 0, len(text)
        while low < high:
            start = text.rfind(b"\n", 0, (low + high) // 2) + 1
            text.seek(start)
            line = text.readline()
            found = line.partition(b" ")[0]
            if found == wanted:
                return line.decode().split()
            low, high = (text.tell(), high) if found < wanted else (low, start)
    return None
