"""Writes the training examples, and puts the base model beside them. The same seed gives the same examples."""

import argparse
import gzip
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from random import Random

from gofer.models.pocket import weights
from gofer.models.pocket.history import TURNS_SEEN
from gofer.models.pocket.language import SIGNATURE, parse
from training import arithmetic, corrections
from training.noise import roughen
from training.order import value_of
from training.phrasing import Example, Phrasing, as_history, fill, read_all

# Each kind's share of the examples, then the shares of those that are put together here.
SHARES = {
    "weather": 5, "time": 4, "currency": 4, "stocks": 1.5, "words": 3, "search": 4.5, "pages": 0.2,
    "decline": 5, "traps": 6.5, "stories": 1.2, "talk": 1.2, "missing": 1.2, "memory": 7.5,
    "everyday": 31, "units": 3, "arithmetic": 4, "followups": 16, "continued": 6, "several": 3.5,
    "built sums": 2, "built follow-ups": 0.7, "built corrections": 1.3, "joined": 2,
}  # fmt: skip
_JOINED = (
    "weather", "time", "currency", "stocks", "words", "search", "pages", "memory", "units", "arithmetic", "decline",
)  # fmt: skip
_AND = (
    "[ and | and | and |, and |, and also | and also |? also, |. also | also |? and |; |, |? |. | and then |, then "
    "|. oh and | & |, plus |, and btw ]"
)
_EXAMPLES_A_JOB = 10_000
_HERE = re.compile(r"\b(?:here|outside|my|me|i|we|our|local\w*|home|out|area)\b")


class Generator:
    def __init__(self, phrasings: list[Phrasing], seed: str) -> None:
        self._random = Random(seed)
        self._by_kind: dict[str, list[Phrasing]] = defaultdict(list)
        for phrasing in phrasings:
            self._by_kind[phrasing.kind].append(phrasing)
        self._unseen: dict[str, list[Phrasing]] = defaultdict(list)
        self._built = {
            "built sums": self._sum,
            "built follow-ups": self._follow_up,
            "built corrections": self._correction,
            "joined": self._joined,
        }
        self._shares = {kind: share for kind, share in SHARES.items() if kind in self._by_kind | self._built}

    def __iter__(self) -> Iterator[tuple[str, Example]]:
        while True:
            (kind,) = self._random.choices(list(self._shares), list(self._shares.values()))
            example = self._after_other_turns(roughen(self._draw(kind), self._random))
            if example.scene.line and not example.fault():
                yield kind, example

    def _draw(self, kind: str) -> Example:
        if kind in self._built:
            return self._built[kind]()
        if not self._unseen[kind]:  # In turn and not by chance, so that a short run still sees every phrasing.
            self._unseen[kind] = self._random.sample(self._by_kind[kind], len(self._by_kind[kind]))
        phrasing = self._unseen[kind].pop()
        for _ in range(5):  # Nobody spends 90 of 40, and which number is larger is a clue worth keeping.
            example = phrasing.example(self._random)
            if kind != "everyday" or not _is_in_debt(example):
                break
        return example

    def _single(self, *kinds: str) -> Example:
        """One request that stands by itself."""
        while True:
            example = self._draw(self._random.choice([kind for kind in kinds if kind in self._shares]))
            if not example.earlier and ";" not in example.reply and not example.reply.startswith(("say", "ask")):
                return example

    def _sum(self) -> Example:
        return arithmetic.question(self._random)

    def _follow_up(self) -> Example:
        before = self._single("built sums", "built sums", "everyday", "everyday", "units", "currency", "stocks")
        if self._random.random() < 0.25:
            before = arithmetic.follow_up(self._random)
        return replace(arithmetic.follow_up(self._random), earlier=(as_history(before),))

    def _correction(self) -> Example:
        if self._random.random() < 0.25:
            return corrections.edited_list(self._random)
        while True:
            before = self._single("built sums", "everyday", "everyday", "everyday", "units")
            if before.reply.startswith("calc") and (example := corrections.correction(before, self._random)):
                return example

    def _joined(self) -> Example:
        while True:
            parts = [self._single(*_JOINED, "built sums") for _ in range(self._random.choice((2, 2, 2, 2, 3)))]
            steps = [parse(part.target)[0] for part in parts]
            places = {bool(step.parts[0]) for step in steps if step.verb in ("weather", "time")}
            is_brief = all(len(part.line.split()) <= 11 for part in parts)
            # Beside a request that names a place, one that names none may or may not mean the same place.
            if is_brief and len(places) < 2 and sum(step.verb == "no" for step in steps) < 2:
                break
        lines = [part.line.rstrip("?.!") for part in parts]
        replies = [f"no {line}" if part.reply == "no" else part.reply for part, line in zip(parts, lines, strict=True)]
        line = lines[0] + "".join(fill(_AND, self._random, {}) + each for each in lines[1:])
        return Example(line, " ; ".join(replies))

    def _after_other_turns(self, example: Example) -> Example:
        """Most lines have nothing to do with the turns before them, and pocket must see that too."""
        wanted = min(self._random.choice((0,) * 13 + (1, 1, 2)), TURNS_SEEN - len(example.earlier))
        leans_on_context = not example.earlier and example.reply.startswith("ask")
        kinds = ("decline",) if leans_on_context else (*_JOINED, "everyday")
        others = tuple(as_history(self._single(*kinds)) for _ in range(wanted))
        if others and not example.earlier:
            before, (step, *more) = parse(others[-1])[0], parse(example.reply)
            if before.verb == step.verb == "weather" and not (step.parts[0] or more or _HERE.search(example.line)):
                example = replace(example, reply=example.reply.replace("weather", f"weather {before.parts[0]}", 1))
        return replace(example, earlier=others + example.earlier)


def _is_in_debt(example: Example) -> bool:
    return " - " in example.reply and "* 100" not in example.reply and value_of(example.target[len("calc ") :]) < 0


def _lines(seed: str, count: int) -> list[str]:
    generator = Generator([phrasing for phrasing in read_all() if not phrasing.is_held_out], seed)
    examples = (example for _, example in islice(generator, count))
    return [json.dumps([example.scene.prompt, f" {example.target}"]) + "\n" for example in examples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("training/out"))
    parser.add_argument("--examples", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    (options.folder / "base").mkdir(parents=True, exist_ok=True)
    for name in weights.CHECKSUMS:
        shutil.copyfile(weights.base_file(name), options.folder / "base" / name)
    (options.folder / "language.json").write_text(SIGNATURE, "utf-8")
    starts = range(0, options.examples, _EXAMPLES_A_JOB)
    jobs = {f"{options.seed}-{start}": min(_EXAMPLES_A_JOB, options.examples - start) for start in starts}
    with ProcessPoolExecutor() as pool, gzip.open(options.folder / "train.jsonl.gz", "wt", 1, "utf-8") as file:
        file.writelines(chain.from_iterable(pool.map(_lines, jobs, jobs.values())))


if __name__ == "__main__":
    main()
