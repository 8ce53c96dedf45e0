"""`lookup_word`: the system's WordNet, then Wiktionary, then the Free Dictionary API."""

import asyncio
import html
import re
from dataclasses import asdict, dataclass, field, replace
from urllib.parse import quote

from gofer.errors import NoMatchError, ToolError
from gofer.tools import wordnet
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.web import DAY, check_length, could_not, unless_unknown
from gofer.tools.wordnet import Entry, Sense

_MOST_ENTRIES = 5
_MOST_SENSES = 4
_MOST_SYNONYMS = 5
_LONGEST_SENSE = 500
_KEEP = 30 * DAY
_INFLECTION = re.compile(r"(?:plural|comparative|superlative|[\w -]*(?:participle|past|indicative))[\w ]* of ([\w'-]+)")


@builtin(read_only=True)
async def lookup_word(context: ToolContext, word: str) -> ToolResult:
    """Define an English word or phrase."""
    word = " ".join(word.replace("’", "'").strip('"“”‘?!.,').split())
    check_length("word", word, 100)
    if entries := await asyncio.to_thread(_from_wordnet, word):
        return _result(word, entries, "WordNet, Princeton University")
    return await _from_the_web(context, word)


def _from_wordnet(word: str) -> list[Entry]:
    folder = wordnet.find_folder()
    return wordnet.look_up(folder, word, _MOST_SENSES) if folder else []


async def _from_the_web(context: ToolContext, word: str) -> ToolResult:
    faults = []
    try:
        if entries := await _from_wiktionary(context, word):
            page = f"https://en.wiktionary.org/wiki/{_title(entries[0].word)}"
            return _result(word, entries, f"Wiktionary (CC BY-SA), {page}", untrusted=True)
    except ToolError as error:
        faults.append(error)
    try:
        if entries := await _from_free_dictionary(context, word):
            return _result(word, entries, "Free Dictionary API, from Wiktionary (CC BY-SA)", untrusted=True)
    except ToolError as error:
        # It is a partial copy of Wiktionary, so only Wiktionary's own "no" counts.
        if faults:
            faults.append(error)
    if faults:
        raise could_not(f'look up "{word}"', *faults)
    raise NoMatchError(f'I found no English word "{word}". Check the spelling.')


@dataclass
class _Definition:
    definition: str = ""
    examples: list[str] = field(default_factory=list)
    example: str | None = None
    synonyms: list[str] = field(default_factory=list)


@dataclass
class _Meaning:
    """Both services use these names."""

    partOfSpeech: str
    definitions: list[_Definition]
    language: str = "English"


@dataclass
class _Homograph:
    word: str
    meanings: list[_Meaning]


async def _from_wiktionary(context: ToolContext, word: str) -> list[Entry]:
    entries = await _wiktionary_page(context, word)
    if not entries and word != word.lower():
        entries = await _wiktionary_page(context, word.lower())
    # "Plural of emoji" alone defines nothing.
    if entries and (inflection := _INFLECTION.match(entries[0].senses[0].definition)):
        entries += await _wiktionary_page(context, inflection[1])
    return entries


async def _wiktionary_page(context: ToolContext, word: str) -> list[Entry]:
    url = f"{context.settings.services.wiktionary}/page/definition/{_title(word)}"
    languages = {}
    with unless_unknown(404):
        languages = (await context.web.ask("Wiktionary", url, dict[str, list[_Meaning]], keep=_KEEP)).value
    return _entries(word, languages.get("en", []))


async def _from_free_dictionary(context: ToolContext, word: str) -> list[Entry]:
    url = f"{context.settings.services.free_dictionary}/entries/en/{quote(word.lower(), safe='')}"
    homographs = []
    with unless_unknown(404):
        homographs = (await context.web.ask("The Free Dictionary API", url, list[_Homograph], keep=_KEEP)).value
    return [entry for each in homographs for entry in _entries(each.word, each.meanings)]


def _title(word: str) -> str:
    return quote(word.replace(" ", "_"), safe="")


def _entries(word: str, meanings: list[_Meaning]) -> list[Entry]:
    entries = []
    for meaning in meanings:
        senses = (
            Sense(_plain(each.definition), _plain(next(iter(each.examples), each.example or "")) or None, each.synonyms)
            for each in meaning.definitions
        )
        if meaning.language == "English" and (written := [sense for sense in senses if sense.definition]):
            entries.append(Entry(word, meaning.partOfSpeech.lower(), written[:_MOST_SENSES]))
    return entries


def _plain(markup: str) -> str:
    # A sub-sense is nested in its parent as a list, and then comes again by itself.
    own = markup[: 20 * _LONGEST_SENSE].partition("<ol")[0]
    text = html.unescape(re.sub(r"<style.*?(?:</style>|$)|<[^<>]*>", "", own, flags=re.DOTALL))
    return " ".join(text.split())[:_LONGEST_SENSE]


def _result(word: str, entries: list[Entry], source: str, *, untrusted: bool = False) -> ToolResult:
    entries = [
        replace(entry, senses=[replace(sense, synonyms=sense.synonyms[:_MOST_SYNONYMS]) for sense in entry.senses])
        for entry in entries[:_MOST_ENTRIES]
    ]
    lines = []
    for entry in entries:
        heading = entry.word if entry.word.lower() == word.lower() else f"{word}, a form of {entry.word}"
        lines.append(f"{heading} ({entry.part_of_speech})")
        for number, sense in enumerate(entry.senses, 1):
            example = f' "{sense.example}"' if sense.example else ""
            synonyms = f" Also: {', '.join(sense.synonyms)}." if sense.synonyms else ""
            lines.append(f"{number}. {sense.definition.rstrip('.')}.{example}{synonyms}")
        lines.append("")
    data = {"word": word, "entries": [asdict(entry) for entry in entries], "source": source}
    return ToolResult("\n".join([*lines, f"Source: {source}"]), data, untrusted)
