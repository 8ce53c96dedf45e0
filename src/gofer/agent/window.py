"""What a model sees of earlier turns: a summary, then the latest turns whole.

The window grows until it passes a limit and is then cut to well under it. Between cuts each request begins with the
one before, which is what a prompt cache needs.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from gofer.agent import prompts, records
from gofer.agent.turn import Turn
from gofer.errors import ModelError
from gofer.events import Notice, Reasoning, Text, TextWithdrawn
from gofer.models import Model
from gofer.progress import muting, report
from gofer.storage.transcript import Message, Summary
from gofer.text import shorten, signature

MOST_TURNS = 32
TURNS_AFTER_A_CUT = 8
_CHARACTERS_A_TOKEN = 4
_TOKENS_AN_ATTACHMENT = 2000
_LONGEST_SUMMARY = 4000

Rows = Sequence[Message]


def turns_to_load(model: Model) -> int:
    """Turns that no general model saw have no summary yet, so more are read than the window holds."""
    return 2 * MOST_TURNS if model.general else TURNS_AFTER_A_CUT


class Window:
    def __init__(self, summary: Summary = Summary(), rows: Rows = ()) -> None:  # noqa: B008
        self.summary = summary
        self.rows = rows
        """All that were read, also those cut since."""
        self._turns = [list(turn) for _, turn in groupby(rows, lambda row: row.turn)]
        self._unsummarised: list[Message] = []
        self._messages: list[AnyMessage] | None = None

    @property
    def untrusted(self) -> bool:
        return self.summary.untrusted or any("untrusted" in row.details for row in self.rows)

    async def messages(self, turn: Turn, model: Model) -> list[AnyMessage]:
        if self._messages is None:
            # The latest turn does not count, so that a long document is still there for the question after it.
            too_long = len(self._turns) > MOST_TURNS or sum(map(_tokens, self._turns[:-1])) > model.window_tokens
            if too_long and turn.transcript:  # A caller that brings its own history has chosen how much.
                await self._cut(turn, model, keep=self._turns_that_fit(model.window_tokens // 2))
            self._messages = [
                *self._introduction(),
                *(each for rows in self._turns for each in records.whole_turn(rows)),
            ]
        return self._messages

    def for_pocket(self) -> list[AnyMessage]:
        """With no outside text, which therefore cannot steer pocket's calls."""
        return [each for rows in self._turns for each in records.whole_turn([_for_pocket(row) for row in rows])]

    async def shrink(self, turn: Turn, model: Model) -> bool:
        """After a context overflow. False if there is nothing left to drop."""
        if self._turns:
            await self._cut(turn, model, keep=len(self._turns) // 2)
        elif self.summary.text:
            self.summary = replace(self.summary, text="")
        else:
            return False
        self._messages = None
        return True

    def drop_attachments(self) -> bool:
        """Else one file that the model cannot read would fail every later turn. False if there are none."""
        if not any("attachments" in rows[0].details for rows in self._turns):
            return False
        self._turns = [[_without_attachments(question), *rest] for question, *rest in self._turns]
        self._messages = None
        return True

    def _introduction(self) -> list[AnyMessage]:
        if not self.summary.text:
            return []
        return [HumanMessage("Summarise our conversation so far."), AIMessage(self.summary.text)]

    def _turns_that_fit(self, tokens: int) -> int:
        kept = 0
        for rows in reversed(self._turns[-TURNS_AFTER_A_CUT:]):
            tokens -= _tokens(rows)
            if tokens < 0:
                break
            kept += 1
        return max(kept, 1)

    async def _cut(self, turn: Turn, model: Model, keep: int) -> None:
        split = len(self._turns) - keep
        leaving = self._unsummarised = [*self._unsummarised, *(row for rows in self._turns[:split] for row in rows)]
        self._turns = self._turns[split:]
        request = [SystemMessage(prompts.SUMMARY), HumanMessage(_script(self.summary, leaving, model.window_tokens))]
        try:
            with muting(Text, TextWithdrawn, Reasoning):
                reply = await turn.ask(model, request)
            if not reply.text.strip() or reply.response_metadata.get("declined"):
                raise ModelError("The model wrote no summary.")
        except ModelError as error:
            report(Notice(f"This answer is without the older turns, which are still stored. {error}"))
            return
        self.summary = Summary(leaving[-1].turn, shorten(reply.text, _LONGEST_SUMMARY), self.untrusted)
        self._unsummarised = []
        if turn.transcript:
            self.summary = await turn.transcript.database.call(turn.transcript.add_summary, turn.stored, self.summary)


def _tokens(rows: Rows) -> int:
    """An estimate: every provider counts in its own way."""
    characters = sum(
        len(row.text) + len(row.details.get("context", "")) + len(str(row.details.get("calls", "")))
        for row in rows
        if "specialist" not in row.details
    )
    return characters // _CHARACTERS_A_TOKEN + _TOKENS_AN_ATTACHMENT * len(rows[0].details.get("attachments", ()))


def _script(summary: Summary, rows: Rows, tokens: int) -> str:
    """Every message that leaves gets an equal share of a request about the window's size."""
    spoken = [row for row in rows if row.text and "specialist" not in row.details]
    lines = [f"{_speaker(row)}: {row.text}\n{row.details.get('context', '')}".strip() for row in spoken]
    room = 2 * tokens * _CHARACTERS_A_TOKEN
    if sum(map(len, lines)) > room:
        lines = [shorten(line, room // len(lines)) for line in lines]
    return "\n".join([f"Earlier summary: {summary.text}", *lines] if summary.text else lines)


def _speaker(row: Message) -> str:
    return signature(row.details["tool"], row.details["args"]) if row.role == "tool" else row.role


def _without_attachments(question: Message) -> Message:
    details = dict(question.details)
    notes = [f"({each['name']} was attached, and cannot be shown.)" for each in details.pop("attachments", ())]
    return replace(question, text="\n".join([question.text, *notes]), details=details)


def _for_pocket(row: Message) -> Message:
    details = {key: value for key, value in row.details.items() if key not in ("context", "attachments", "edited")}
    if "calls" in details:
        details["calls"] = [call | {"args": records.unmarked(call["args"])} for call in details["calls"]]
    return replace(row, text="…" if "untrusted" in details else row.text, details=details)
