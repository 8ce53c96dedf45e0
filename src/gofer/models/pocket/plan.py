"""Checks the model's reply against the conversation, and turns what passes into tool calls and fixed text."""

import re
from dataclasses import dataclass, field

from gofer.errors import ToolError
from gofer.events import Json
from gofer.models.pocket import grounding, replies, sums
from gofer.models.pocket.history import History, Quantity
from gofer.models.pocket.language import VERBS, Scene, Step, parse
from gofer.models.pocket.words import as_typed
from gofer.tools.calculator import evaluate
from gofer.tools.currencies import currency_code, currency_of
from gofer.tools.days import is_day

_WHERE_THE_USER_IS = re.compile(
    r"(?:.* )?here|(?:near|around|close to) me|(?:at |back )?home(?: ?town)?|outside|outdoors|local(?:ly)?|nearby"
    r"|close by|(?:my|our|this|the current|current) (?:area|city|(?:home ?)?town|location|place|position|region|spot)",
    re.IGNORECASE,
)
_SOMEWHERE_UNNAMED = re.compile(r"(?:.* )?there|(?:that|the) (?:city|town|country|place|state)", re.IGNORECASE)
_DAY = re.compile(
    r"\b(?:tonight|this (?:morning|afternoon|evening)|(?:day after )?tomorrow|(?:this|next) week(?:end)?"
    r"|(?:next |last )?(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Plan:
    calls: list[tuple[str, Json]] = field(default_factory=list)
    text: str = ""
    declined: bool = False
    goes_on: bool = False
    """Further calls need these calls' results."""


class _Refusal(Exception):
    """The message is what the user is told."""


def plan(reply: str, history: History) -> Plan:
    """The next calls of the turn in progress: those not yet made, up to one that needs an earlier one's result."""
    scene, steps = history.scene, list(dict.fromkeys(parse(reply)))
    if steps[0].verb == "say":
        return Plan(text=replies.SMALL_TALK[steps[0].parts[0]])
    wanted = [step for step in steps if step.verb in VERBS]
    notes = [_note(step, scene, is_partial=bool(wanted)) for step in steps if step.verb not in VERBS]
    has_a_sum = any(step.verb in ("calc", "money") for step in wanted)
    if has_a_sum and (number := grounding.unused_number(scene.line, reply, scene.earlier)):
        return Plan(text=replies.unused_number(number), declined=True)

    calls: list[tuple[str, Json]] = []
    refusals: list[str] = []
    for step in wanted[history.calls_made :]:
        if _needs_a_result(step) and refusals:
            break
        if _needs_a_result(step) and calls:
            return Plan(calls, goes_on=True)
        try:
            calls.append((VERBS[step.verb].tool, _arguments(step, history, is_alone=len(steps) == 1)))
        except _Refusal as refusal:
            refusals.append(str(refusal))
    notes = [*(() if calls else history.results), *refusals, *notes]
    return Plan(calls, "\n".join(dict.fromkeys(notes)), declined=bool(notes))


def _note(step: Step, scene: Scene, is_partial: bool) -> str:
    if step.verb == "ask":
        return replies.QUESTIONS[step.parts[0]]
    return replies.left_out(scene.typed(step.parts[0]) or "the rest") if is_partial else replies.CANNOT


def _needs_a_result(step: Step) -> bool:
    return step.verb in ("calc", "money") and any(sums.LAST_RESULT in part.split() for part in step.parts)


def _arguments(step: Step, history: History, is_alone: bool) -> Json:
    scene, last = history.scene, history.last_result
    if _needs_a_result(step) and last is None:
        raise _Refusal(replies.NO_NUMBER)
    if step.verb == "calc":
        expression = sums.expression(step.parts[0], scene.words)
        if last and last.tool == VERBS["weather"].tool:  # To the calculator, a temperature is a bare number.
            expression = expression.replace(f"{sums.LAST_RESULT} to ", f"{last.value} {last.unit} to ")
        return {"expression": expression}
    if step.verb == "money":
        return _conversion(step, scene, last)
    typed = [scene.typed(part) or "" for part in step.parts]
    if step.verb in ("remember", "read") and not history.user_typed(typed[0]):
        raise _Refusal(replies.QUESTIONS["fact" if step.verb == "remember" else "url"])
    if step.verb == "remember":
        return {"fact": _as_a_statement(typed[0], as_typed(scene.line))}
    if step.verb == "search":
        return {"query": " ".join(typed)}
    arguments = {name: value for name, value in zip(VERBS[step.verb].arguments, typed, strict=False) if value}
    if step.verb == "weather" and is_alone and len(days := _DAY.findall(as_typed(scene.line))) == 1:
        arguments.setdefault("day", days[0])  # The network is not taught "tonight", and may overlook another day.
    return _with_a_real_place(arguments) if "place" in arguments else arguments


def _as_a_statement(fact: str, line: str) -> str:
    """The network can only copy "my name to Tom" from "change my name to Tom"."""
    is_an_order = re.search(rf"\b(?:change|set|update|correct|switch|revise) {re.escape(fact)}", line, re.IGNORECASE)
    return re.sub(r" (?:from .+ )?(?:to|as) ", " is ", fact, count=1) if is_an_order else fact


def _with_a_real_place(arguments: Json) -> Json:
    """The geocoder would find a town for almost any word."""
    place = arguments.pop("place")
    if _SOMEWHERE_UNNAMED.fullmatch(place):
        raise _Refusal(replies.QUESTIONS["place"])
    if (_DAY.search(place) or re.search(r"\d", place)) and is_day(place):
        return {"day": place}
    return arguments if _WHERE_THE_USER_IS.fullmatch(place) else {"place": place} | arguments


def _conversion(step: Step, scene: Scene, last: Quantity | None) -> Json:
    amount, source, target = step.parts
    if last and amount == sums.LAST_RESULT:
        amount = last.value
    if last and source == sums.LAST_RESULT:
        source = last.unit
    codes = []
    for name in (scene.typed(span) or span for span in (source, target)):
        # The network may copy "pesos" alone where it does not know the word before it.
        owners = re.findall(rf"(\w+) {re.escape(name)}\b", as_typed(scene.line))
        if not (code := (currency_of(owners[0], name) if len(owners) == 1 else None) or currency_code(name)):
            raise _Refusal(replies.unknown_currency(name) if name else replies.QUESTIONS["currency"])
        codes.append(code)
    if codes[0] == codes[1]:
        raise _Refusal(replies.QUESTIONS["currency"])
    try:
        number = float(evaluate(amount).data["value"])
    except ToolError:
        raise _Refusal(replies.unused_number(amount)) from None
    return {"amount": int(number) if number.is_integer() else number, "source": codes[0], "target": codes[1]}
