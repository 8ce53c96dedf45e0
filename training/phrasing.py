"""Reads the phrasing files, whose format is in phrasings/README.md, and turns a phrasing into an example."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from random import Random

from gofer.models.pocket import sums
from gofer.models.pocket.history import abridged
from gofer.models.pocket.language import VERBS, Scene, parse
from gofer.models.pocket.replies import QUESTIONS, SMALL_TALK
from gofer.models.pocket.words import Word, mark, plain, read
from training import slots

FOLDER = Path(__file__).with_name("phrasings")
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SLOT = re.compile(r"\{([a-z_]+)(\d?)(?::([^{}]*))?\}")
_MARKED = re.compile("<(.+)>")


@dataclass(frozen=True)
class Example:
    line: str
    reply: str
    earlier: tuple[str, ...] = ()

    @cached_property
    def scene(self) -> Scene:
        return Scene(read(self.line), tuple(abridged(_read_calls(turn)) for turn in self.earlier))

    @cached_property
    def target(self) -> str:
        target = plain(_read_calls(self.reply))
        return target if "(" in self.line else re.sub(r"(?<=calc )[^;]*", lambda found: _in_order(found[0]), target)

    def fault(self) -> str | None:
        """Why pocket could not give this reply, or would not act on it."""
        scene, steps = self.scene, parse(self.target)
        for verb, parts in steps:
            if verb in ("say", "ask"):
                if parts[0] not in (SMALL_TALK if verb == "say" else QUESTIONS):
                    return f"there is no `{verb} {parts[0]}`"
            elif verb != "no" and verb not in VERBS:
                return f"there is no verb `{verb}`"
            elif verb not in ("no", "weather", "time") and (not all(parts) or (verb == "money" and len(parts) != 3)):
                return f"`{verb}` lacks an argument"
            elif verb == "calc":
                if strange := set(parts[0].split()) - sums.vocabulary(word.text for word in scene.words):
                    return f"nothing says or implies {min(strange)!r}"
            else:
                for part in set(parts) - ({"1", sums.LAST_RESULT} if verb == "money" else {""}):
                    if scene.typed(part) is None:
                        return f"{part!r} is not in the conversation"
        if {"calc", "money"} & {step.verb for step in steps} and (
            number := sums.unused_number(scene.line, self.target)
        ):
            return f"the reply ignores {number}"
        return None


@dataclass(frozen=True)
class Phrasing:
    file: str
    number: int
    line: str
    reply: str
    """With any earlier turns before it."""

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.line.encode()) % 10 == 0

    def example(self, random: Random) -> Example:
        values: dict[str, str] = {}
        *context, reply = self.reply.split(">>")
        line = fill(self.line, random, values).strip()
        earlier = tuple(fill(turn, random, values).strip() for turn in context)
        marked = _MARKED.search(line)
        values["it"] = (marked[1] if marked else line).strip(" ?.!,")
        reply = _SLOT.sub(lambda slot: values.get(slot[1] + slot[2], ""), reply)
        return Example(_MARKED.sub(r"\1", line), re.sub(r"@\s*(?=;|$)", "", reply).strip(), earlier)


def fill(template: str, random: Random, values: dict[str, str]) -> str:
    """Makes each choice and fills each slot, noting in `values` what the slots became."""

    def value(slot: re.Match[str]) -> str:
        name = slot[1] + slot[2]
        if slot[3] is not None:
            values[name] = slot[3]
        while name not in values:
            drawn = fill(slots.draw(slot[1], random), random, {})
            if drawn not in values.values() or random.random() < 0.05:
                values[name] = drawn
        return values[name]

    while _CHOICE.search(template):
        template = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), template)
    while _SLOT.search(template):
        template = _SLOT.sub(value, template)
    return re.sub(" +", " ", template)


def read_file(path: Path) -> list[Phrasing]:
    phrasings, reply = [], ""
    for number, line in enumerate(map(str.strip, path.read_text("utf-8").splitlines()), 1):
        if line.startswith("= "):
            reply = line[2:]
        elif line and not line.startswith("#"):
            words, _, own_reply = line.partition(" => ")
            phrasings.append(Phrasing(path.stem, number, words, own_reply or reply))
    return phrasings


def read_all() -> list[Phrasing]:
    return [phrasing for path in sorted(FOLDER.glob("*.txt")) for phrasing in read_file(path)]


def _in_order(expression: str) -> str:
    """Makes `1 + 2 then * 3` of `( 1 + 2 ) * 3`."""
    if not expression.startswith("("):
        return expression
    depths = accumulate((character == "(") - (character == ")") for character in expression)
    close = list(depths).index(0)
    return f"{_in_order(expression[2 : close - 1])} {sums.THEN}{expression[close + 1 :]}"


def _read_calls(text: str) -> list[Word]:
    """As `read`, but the call language's marks stay what they are."""
    pieces = re.split(r"(?<= )([;|@])(?= )", text)
    return [word for piece in pieces for word in ([mark(piece)] if piece in (";", "|", "@") else read(piece))]
