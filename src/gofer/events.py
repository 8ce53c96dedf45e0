"""What a turn reports as it runs, and the Answer that ends it. Every surface consumes these and nothing else."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

Json = dict[str, Any]
Status = Literal["answered", "declined", "needs_approval", "failed"]


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0
    """None where the model's price is not known."""

    def __add__(self, other: Usage) -> Usage:
        cost = None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens, cost)


@dataclass(frozen=True)
class Call:
    """A finished tool call."""

    tool: str
    args: Json
    ok: bool
    text: str
    data: Json = field(default_factory=dict)
    id: str = ""
    specialist: str | None = None


@dataclass(frozen=True)
class PendingCall:
    """A call that waits for the user's decision."""

    id: str
    tool: str
    args: Json
    why: str
    can_always_allow: bool = True
    """False where the question is about this call, so allowing the tool would not spare the next one."""
    specialist: str | None = None


@dataclass(frozen=True)
class Decision:
    """The user's word on one pending call."""

    action: Literal["approve", "always", "deny"] = "approve"
    args: Json | None = None
    """Arguments to run in place of the model's."""
    reason: str = ""
    """Why it was denied; the model reads this."""


@dataclass(frozen=True)
class Attachment:
    """An image or a PDF for the model to read."""

    name: str
    media_type: str
    base64: str = field(repr=False)


@dataclass(frozen=True)
class Answer:
    status: Status
    text: str
    thread: str
    answered_by: str
    calls: list[Call] = field(default_factory=list)
    pending: list[PendingCall] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    model_calls: int = 0
    usage: Usage = Usage()
    seconds: float = 0

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> Json:
        return asdict(self)

    @staticmethod
    def from_json(fields: Json) -> Answer:
        nested: Json = {
            "calls": [Call(**call) for call in fields["calls"]],
            "pending": [PendingCall(**call) for call in fields["pending"]],
            "usage": Usage(**fields["usage"]),
        }
        return Answer(**fields | nested)


@dataclass(frozen=True)
class Event:
    type: ClassVar[str]

    def to_json(self) -> Json:
        return {"type": self.type, **asdict(self)}

    @staticmethod
    def from_json(fields: Json) -> Event:
        match fields["type"]:
            case CallFinished.type:
                return CallFinished(Call(**fields["call"]))
            case Finished.type:
                return Finished(Answer.from_json(fields["answer"]))
        return _BY_TYPE[fields["type"]](**{name: value for name, value in fields.items() if name != "type"})


@dataclass(frozen=True)
class Started(Event):
    """The question is stored."""

    type = "started"
    thread: str
    model: str


@dataclass(frozen=True)
class Step(Event):
    """The graph enters a node."""

    type = "step"
    node: str


@dataclass(frozen=True)
class Text(Event):
    """The next piece of the assistant's text."""

    type = "text"
    text: str
    verbatim: bool = False
    """It is a tool's own text, not Markdown."""


@dataclass(frozen=True)
class TextWithdrawn(Event):
    """The text since the last call was cut off or replaced, and is no part of the answer."""

    type = "text_withdrawn"


@dataclass(frozen=True)
class Reasoning(Event):
    """The next piece of the model's reasoning, where the provider shares it."""

    type = "reasoning"
    text: str


@dataclass(frozen=True)
class CallStarted(Event):
    type = "call_started"
    id: str
    tool: str
    args: Json
    specialist: str | None = None


@dataclass(frozen=True)
class CallFinished(Event):
    type = "call_finished"
    call: Call


@dataclass(frozen=True)
class Notice(Event):
    """Something the user should know that is not the answer: a retry, a fallback, a wait."""

    type = "notice"
    text: str


@dataclass(frozen=True)
class Download(Event):
    """Progress of a model's download, in bytes."""

    type = "download"
    name: str
    done: int
    total: int


@dataclass(frozen=True)
class Finished(Event):
    """The last event of every turn."""

    type = "finished"
    answer: Answer


_BY_TYPE = {kind.type: kind for kind in Event.__subclasses__()}
