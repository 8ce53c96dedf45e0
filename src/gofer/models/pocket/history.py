"""What pocket keeps of a conversation: the user's words and the calls that were made, never a result's text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from gofer.models.pocket import replies
from gofer.models.pocket.language import VERBS, Scene
from gofer.models.pocket.words import Word, Words, as_typed, is_number, mark, plain, read
from gofer.tools.currencies import currency_code

TURNS_SEEN = 2
_BYTES_A_TURN = 160
LONGEST_TEXT = 2000
_VERB_OF = {verb.tool: name for name, verb in VERBS.items()}
# After one of these, "that" means its number, and if it has none an older one must not stand in.
_MAY_GIVE_A_NUMBER = {VERBS[verb].tool for verb in ("calc", "weather", "money", "stock", "search", "read")}


class Quantity(NamedTuple):
    value: str
    unit: str
    tool: str


@dataclass
class _Turn:
    question: str
    calls: list[ToolCall] = field(default_factory=list)
    results: list[ToolMessage] = field(default_factory=list)
    answer: str = ""


@dataclass(frozen=True)
class History:
    scene: Scene
    questions: Sequence[str]
    """All that the user typed, ending with the line in hand."""
    last_result: Quantity | None = None
    """What "that" means, if it is a number."""
    calls_made: int = 0
    """In the turn in progress, as are the results."""
    results: Sequence[str] = ()

    @staticmethod
    def of(messages: Sequence[BaseMessage]) -> "History":
        turns = _turns(messages)
        *before, now = turns
        seen = [turn for turn in before if turn.answer not in replies.SMALL_TALK.values()][-TURNS_SEEN:]
        return History(
            Scene(_read(now.question), tuple(map(_summary, seen))),
            [turn.question for turn in turns],
            _last_result(turns),
            len(now.calls),
            [result.text for result in now.results],
        )

    def user_typed(self, text: str) -> bool:
        """Another model's earlier calls are in the scene too, and a web page may have steered those."""
        return any(text in as_typed(_read(question)) for question in reversed(self.questions))


def abridged(words: Words) -> Words:
    kept = words[:_BYTES_A_TURN]
    while len(plain(kept).encode()) > _BYTES_A_TURN:
        kept = kept[:-1]
    return kept


def _read(text: str) -> list[Word]:
    return read(text[:LONGEST_TEXT])


def _turns(messages: Sequence[BaseMessage]) -> list[_Turn]:
    turns = [_Turn("")]
    for message in messages:
        if isinstance(message, HumanMessage):
            turns.append(_Turn(message.text))
        elif isinstance(message, AIMessage):
            turns[-1].calls += message.tool_calls
            turns[-1].answer = message.text
        elif isinstance(message, ToolMessage):
            turns[-1].results.append(message)
    return turns[1:] or turns


def _last_result(turns: list[_Turn]) -> Quantity | None:
    for turn in reversed(turns):
        for result in reversed(turn.results):
            if result.name in _MAY_GIVE_A_NUMBER:
                data = (result.artifact or {}).get("data", {})
                unit = data.get("unit") or _currency_in(turn.question)
                return Quantity(data["value"], unit, result.name) if "value" in data else None
        if turn is not turns[-1] and not turn.calls and any(is_number(word.text) for word in _read(turn.question)):
            return None  # Perhaps a sum that was declined.
    return None


def _currency_in(question: str) -> str:
    """A sum is worked out on bare numbers, so only its question says what money they were."""
    words = [word.text for word in _read(question)]
    names = {before for before, after in pairwise(words) if is_number(after) and not before.isalpha()}
    names |= {after for before, after in pairwise(words) if is_number(before)}
    codes = {code for name in names if (code := currency_code(name, countries=False))}
    return codes.pop() if len(codes) == 1 else ""


def _summary(turn: _Turn) -> Words:
    said = [mark("said"), *_read(turn.question)]
    calls = [_step(call) for call in turn.calls if call["name"] in _VERB_OF]
    steps = calls or [said]
    steps += [[mark("ask"), mark(what)] for what, text in replies.QUESTIONS.items() if turn.answer.endswith(text)]
    summary = abridged([word for step in steps for word in (mark(";"), *step)][1:])
    # A sum is on bare numbers: only its question says which are the people and which the price.
    if summary[0].text == "calc" and {word.text for word in said[1:]} - {word.text for word in summary}:
        return [*abridged(said), mark(";"), *summary]
    return summary


def _step(call: ToolCall) -> list[Word]:
    verb = _VERB_OF[call["name"]]
    words = [mark(verb)]
    for index, name in enumerate(VERBS[verb].arguments):
        if value := call["args"].get(name):
            words += [mark(VERBS[verb].mark)] * bool(index) + _read(f"{value} ")
    return words
