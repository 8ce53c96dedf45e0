"""Reads the phrasing files, whose format is in phrasings/README.md, and turns a phrasing into an example."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from gofer.models.pocket import grounding, sums
from gofer.models.pocket.history import abridged
from gofer.models.pocket.language import VERBS, Scene, parse
from gofer.models.pocket.replies import QUESTIONS, SMALL_TALK
from gofer.models.pocket.words import Word, mark, plain, read
from gofer.tools.currencies import currency_code
from training import slots
from training.order import in_one_order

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
        return Scene(read(self.line), tuple(map(_read_turn, self.earlier)))

    @cached_property
    def target(self) -> str:
        earlier = " ".join(plain(turn) for turn in self.scene.earlier[-1:])
        reply, line = plain(_read_calls(self.reply)), plain(self.scene.line)
        return re.sub(r"(?<=calc )[^;]*[^; ]", lambda found: in_one_order(found[0], line, earlier), reply)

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
                if strange := set(parts[0].split()) - grounding.vocabulary(word.text for word in scene.words):
                    return f"nothing says or implies {min(strange)!r}"
            else:
                for part in set(parts) - ({"1", sums.LAST_RESULT} if verb == "money" else {""}):
                    if scene.typed(part) is None:
                        return f"{part!r} is not in the conversation"
        if {"calc", "money"} & {step.verb for step in steps} and (
            number := grounding.unused_number(scene.line, self.target, scene.earlier)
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
    def kind(self) -> str:
        return self.file.partition("-")[0]

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.line.encode()) % 10 == 0

    def example(self, random: Random) -> Example:
        values: dict[str, str] = {}
        *context, reply = self.reply.split(">>")
        line, *earlier = map(str.strip, fill("\n".join([self.line, *context]), random, values).split("\n"))
        line = _in_any_order(line, random)
        marked = _MARKED.search(line)
        values["it"] = (marked[1] if marked else line).strip(" ?.!,")
        reply = _SLOT.sub(lambda slot: values.get(slot[1] + slot[2], ""), reply)
        return Example(_MARKED.sub(r"\1", line), re.sub(r"@\s*(?=;|$)", "", reply).strip(), tuple(earlier))


def as_history(example: Example) -> str:
    """That request as pocket sees it one turn later."""
    verb, parts = parse(example.reply)[0]
    if verb == "money":  # The call that was made holds codes.
        return " | ".join([f"money {parts[0]}", *(currency_code(name) or name for name in parts[1:])])
    if verb == "calc":
        made = sums.expression(parse(example.target)[0].parts[0], ())
        return f"said {plain(example.scene.line)} ; calc {made}"
    return example.reply if verb in VERBS else f"said {example.line}"


def fill(template: str, random: Random, values: dict[str, str]) -> str:
    """Makes each choice and fills each slot, noting in `values` what the slots became."""

    def value(slot: re.Match[str]) -> str:
        name = slot[1] + slot[2]
        if slot[3] is not None:
            values[name] = slot[3]
        elif name not in values and _is_given(name, template):
            return slot[0]  # Its value is given elsewhere, and the next pass will have it.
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


def _is_given(name: str, template: str) -> bool:
    """As in `{name:value}`, but not in `{name:the {name}}`, which wants a value drawn first."""
    return bool(re.search(rf"\{{{name}:(?![^}}]*\{{{name}\}})", template))


def read_file(path: Path) -> list[Phrasing]:
    phrasings, reply = [], ""
    for number, line in enumerate(map(str.strip, path.read_text("utf-8").splitlines()), 1):
        if line.startswith("= "):
            reply = line[2:]
        elif line and not line.startswith("#"):
            words, _, own_reply = line.partition(" => ")
            context = reply if reply.endswith(">>") else ""
            phrasings.append(Phrasing(path.stem, number, words, context + own_reply if own_reply else reply))
    return phrasings


def read_all() -> list[Phrasing]:
    return [phrasing for path in sorted(FOLDER.glob("*.txt")) for phrasing in read_file(path)]


def _in_any_order(line: str, random: Random) -> str:
    """Shuffles the facts of `fact ~ fact ~ question`. Now and then the question comes first."""
    *facts, question = line.split(" ~ ")
    if not facts:
        return line
    random.shuffle(facts)
    told = facts[0] + "".join(random.choice((", ", ", ", ", ", " and ", ". ")) + fact for fact in facts[1:])
    if random.random() < 0.2:
        return question + random.choice(("? ", "? ", ", ", ": ", " - ")) + told
    return told + random.choice((", ", ", ", ". ", ". ", " ", ", so ", " - ")) + question


def _read_turn(turn: str) -> list[Word]:
    """The words and the calls are each cut to length, as `History` cuts them."""
    said, joint, calls = turn.partition(" ; calc ") if turn.startswith("said ") else (turn, "", "")
    return [*abridged(_read_calls(said)), *([mark(";"), *abridged(_read_calls(f"calc {calls}"))] if joint else [])]


def _read_calls(text: str) -> list[Word]:
    """As `read`, but the call language's marks stay what they are."""
    pieces = re.split(r"(?<= )([;|@])(?= )", text)
    return [word for piece in pieces for word in ([mark(piece)] if piece in (";", "|", "@") else read(piece))]
