"""Runs the tuned model on one scene."""

import math
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gofer.events import Json
from gofer.models.llama import Llama
from gofer.models.pocket.language import Scene, grammar, parse
from gofer.models.pocket.weights import ADAPTER, merged_model

# The least confidence that pocket acts on. `python -m training.evaluate` shows what other values would do.
THRESHOLD = 0.8
THRESHOLD_FOR_SUMS = 0.9
LONGEST_LINE = 600
"""In bytes. A token is at least a byte, so with the earlier turns and the reply this fits the context."""
_CONTEXT_TOKENS = 1536
_REPLY_TOKENS = 256
# Where such a step's words begin and end hardly matters, so doubt about that is no reason to decline.
_FREELY_WORDED = ("search", "recall", "no")
_lock = threading.Lock()


@dataclass(frozen=True)
class Choice:
    reply: str
    confidence: float
    """The probability of the reply before the grammar was applied, so a forced word counts against it."""
    input_tokens: int
    output_tokens: int

    @property
    def is_sure(self) -> bool:
        has_a_sum = any(step.verb in ("calc", "money") for step in parse(self.reply))
        return self.confidence >= (THRESHOLD_FOR_SUMS if has_a_sum else THRESHOLD)


def choose(scene: Scene, adapter: Path = ADAPTER) -> Choice:
    """Blocks. The first call in a process loads the model, and the first on a computer downloads it."""
    request = {
        "prompt": scene.prompt,
        "grammar": grammar(scene),
        "max_tokens": _REPLY_TOKENS,
        "temperature": 0,
        "samplers": ["temperature"],
        "n_probs": 1,
    }
    with _lock:
        completion = _loaded(adapter).complete(request)
    best, usage = completion["choices"][0], completion["usage"]
    is_whole = best["finish_reason"] == "stop"
    sureness = _confidence(best["logprobs"]["content"]) if is_whole else 0
    return Choice(best["text"].strip(), sureness, usage["prompt_tokens"], usage["completion_tokens"])


def _confidence(tokens: list[Json]) -> float:
    step, total = "", 0.0
    for token in tokens:
        if token["token"] == " ;" or step.strip().partition(" ")[0] not in _FREELY_WORDED:
            total += token["logprob"]
        step = "" if token["token"] == " ;" else step + token["token"]
    return math.exp(total)


@cache
def _loaded(adapter: Path) -> Llama:
    return Llama(merged_model(adapter), context_tokens=_CONTEXT_TOKENS)
