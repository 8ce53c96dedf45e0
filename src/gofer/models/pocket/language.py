"""The short language that pocket replies in: `weather oslo @ friday ; calc 15 % of 80`.

A reply is a list of steps. Each has a verb, and arguments that are copied from the conversation.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gofer.models.pocket import grounding, replies, sums
from gofer.models.pocket.words import LINK, Word, Words, as_typed, is_number, plain


class Verb(NamedTuple):
    tool: str
    arguments: tuple[str, ...]
    mark: str = "|"
    """Stands between the arguments."""


VERBS = {
    "calc": Verb("calculate", ("expression",)),
    "define": Verb("lookup_word", ("word",)),
    "weather": Verb("get_weather", ("place", "day"), "@"),
    "time": Verb("get_time", ("place", "day"), "@"),
    "money": Verb("convert_currency", ("amount", "source", "target")),
    "stock": Verb("get_stock_price", ("company",)),
    "search": Verb("search_web", ("query",)),
    "read": Verb("read_page", ("url",)),
    "remember": Verb("remember", ("fact",)),
    "recall": Verb("recall", ("query",)),
    "forget": Verb("forget", ("fact",)),
}
# An adapter records this, and a test compares the two.
SIGNATURE = json.dumps([VERBS, list(replies.SMALL_TALK), list(replies.QUESTIONS)])
END_OF_PROMPT = "<|im_start|>"
MOST_STEPS = 5


class Step(NamedTuple):
    verb: str
    parts: tuple[str, ...]


def parse(reply: str) -> list[Step]:
    steps = []
    for written in reply.split(";"):
        verb, _, rest = written.strip().partition(" ")
        steps.append(Step(verb, tuple(part.strip() for part in rest.replace("@", "|").split("|"))))
    return steps


@dataclass(frozen=True)
class Scene:
    """All that pocket sees: the user's line, and a few words on each of the turns before it."""

    line: Words
    earlier: tuple[Words, ...] = ()

    @property
    def prompt(self) -> str:
        return "".join(f" {plain(turn)}\n" for turn in self.earlier) + f"> {plain(self.line)}{END_OF_PROMPT}"

    @property
    def sources(self) -> list[Words]:
        """What a reply may copy from, newest first."""
        return [self.line, *reversed(self.earlier)]

    @property
    def words(self) -> list[Word]:
        return [word for source in self.sources for word in source]

    def typed(self, span: str) -> str | None:
        """Those words as the user typed them, if they stand together somewhere."""
        wanted = span.split()
        for source in self.sources:
            texts = [word.text for word in source]
            for start in range(len(texts)):
                if texts[start : start + len(wanted)] == wanted:
                    return as_typed(source[start : start + len(wanted)])
        return None


def grammar(scene: Scene) -> str:
    """GBNF that admits only well-formed replies, made of this scene's own words."""
    words = scene.words
    copyable = [word.text for word in words if word.text not in (";", "|", "@")]
    links = [word.text for word in words if word.text.startswith(LINK)]
    # Rule N is word N, and then perhaps rule N + 1: a run of neighbouring words.
    runs, last = {}, -1
    for source in scene.sources:
        last += len(source)
        for index in range(last, last - len(source), -1):
            if words[index].text in copyable:
                goes_on = index < last and index + 1 in runs
                runs[index] = _one_of([words[index].text]) + (f" w{index + 1}?" if goes_on else "")
    steps = [
        '" calc" term+',
        '(" weather" | " time") span? (" @" span)?',
        f'" money" amount " |" (span | " {sums.LAST_RESULT}") " |" span',
        '(" define" | " stock" | " remember" | " recall" | " forget") span',
        '" search" span (" |" span)?',
        '" no" span?',
        f'" ask" {_one_of(replies.QUESTIONS)}',
        *([f'" read" {_one_of(links)}'] if links else []),
    ]
    rules = {
        "root": f'step (" ;" step){{0,{MOST_STEPS - 1}}} | " say" {_one_of(replies.SMALL_TALK)}',
        "step": " | ".join(steps),
        "span": " | ".join(f"w{index}" for index in runs),
        "term": _one_of(grounding.vocabulary(copyable)),
        "amount": _one_of(["1", sums.LAST_RESULT, *filter(is_number, copyable)]),
        **{f"w{index}": rule for index, rule in runs.items()},
    }
    return "\n".join(f"{name} ::= {rule}" for name, rule in rules.items())


def _one_of(words: Iterable[str]) -> str:
    return f"({' | '.join(json.dumps(f' {word}', ensure_ascii=False) for word in sorted(set(words)))})"
