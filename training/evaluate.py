"""Runs an adapter in llama.cpp on the held-out phrasings, and shows what each confidence threshold would give."""

import argparse
import re
import statistics
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gofer.errors import ToolError
from gofer.events import Json
from gofer.models.pocket.history import History, Quantity
from gofer.models.pocket.network import Choice, choose
from gofer.models.pocket.plan import plan
from gofer.models.pocket.weights import ADAPTER
from gofer.tools.calculator import evaluate
from training.generate import Generator
from training.order import EARLIER_CALLS, MADE_UP_VALUE
from training.phrasing import Example, read_all

_LAST_RESULT = Quantity(MADE_UP_VALUE, "SEK", "get_stock_price")
_THRESHOLDS = (0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98)


class Trial(NamedTuple):
    kind: str
    example: Example
    choice: Choice

    def verdict(self, threshold: float | None = None) -> str:
        """As for a user: a miss costs a second try, a wrong call misleads. A look in memory does no harm."""
        acts = self.choice.is_sure if threshold is None else self.choice.confidence >= threshold
        wanted = effects(self.example, self.example.target)
        made = effects(self.example, self.choice.reply) if acts else set()
        if any(effect not in wanted and effect[0] not in ("recall", "unreadable") for effect in made):
            return "wrong"
        return "needs no tool" if not wanted else "right" if wanted <= made else "missed"


def held_out(count: int) -> list[tuple[str, Example]]:
    """Without the built sums, whose wordings are all in the training data."""
    generator = Generator([phrasing for phrasing in read_all() if phrasing.is_held_out], "validation")
    return list(islice((each for each in generator if not each[0].startswith("built")), count))


@cache
def effects(example: Example, reply: str) -> set[tuple[str, ...]]:
    """The calls that the reply leads to, in a form that is equal where the user would get the same answer."""
    history = History(example.scene, [*example.earlier, example.line], _LAST_RESULT)
    calls: list[tuple[str, Json]] = []
    while True:
        step = plan(reply, replace(history, calls_made=len(calls)))
        calls += step.calls
        if not step.goes_on:
            return {_effect(tool, arguments) for tool, arguments in calls}


def _effect(tool: str, arguments: Json) -> tuple[str, ...]:
    if tool == "calculate":
        try:
            return tool, f"{float(evaluate(arguments['expression'], EARLIER_CALLS).data['value']):.8g}"
        except ToolError:
            return ("unreadable",)
    if tool in ("search_web", "recall", "remember", "forget"):
        return (tool,)
    return tool, *(re.sub(r"\b(?:the|on|in|at|over|a)\b|\W", "", str(value).lower()) for value in arguments.values())


def summary(trials: list[Trial], threshold: float | None = None) -> str:
    counts = Counter(trial.verdict(threshold) for trial in trials)
    need_a_tool = sum(bool(effects(trial.example, trial.example.target)) for trial in trials)
    right, wrong = counts["right"] / max(need_a_tool, 1), counts["wrong"] / len(trials)
    return f"right {right:6.1%} of {need_a_tool:4}   wrong {wrong:5.1%} of {len(trials):4}"


def report(trials: list[Trial]) -> None:
    for kind in sorted({trial.kind for trial in trials}):
        print(f"{kind:15} {summary([trial for trial in trials if trial.kind == kind])}")
    for threshold in _THRESHOLDS:
        print(f"threshold {threshold:<5} {summary(trials, threshold)}")
    print(f"{'as shipped':15} {summary(trials)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapter", type=Path, nargs="?", default=ADAPTER)
    parser.add_argument("--examples", type=int, default=1500)
    parser.add_argument("--show", action="store_true", help="print each example that is wrong or missed")
    options = parser.parse_args()
    trials, seconds = [], []
    for kind, example in held_out(options.examples):
        started = time.perf_counter()
        choice = choose(example.scene, options.adapter)
        seconds.append(time.perf_counter() - started)
        trials.append(Trial(kind, example, choice))
        if options.show and (verdict := trials[-1].verdict()) in ("wrong", "missed"):
            print(f"{verdict} {choice.confidence:.2f} {example.scene.prompt!r} {choice.reply} ≠ {example.target}")
    report(trials)
    print(f"a choice takes {statistics.median(seconds) * 1000:.0f} ms (median)")


if __name__ == "__main__":
    main()
