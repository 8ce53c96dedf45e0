"""The values that fill a phrasing's slots: lines of the files in slots/, and generated numbers.

Most real places and companies are in no list of ours, so many values are `invented`: pocket must learn to copy
what it has never seen.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random

FOLDER = Path(__file__).with_name("slots")


def draw(name: str, random: Random) -> str:
    return _GENERATED[name](random) if name in _GENERATED else random.choice(_lines(name))


@cache
def _lines(name: str) -> list[str]:
    return [line for line in (FOLDER / f"{name}.txt").read_text("utf-8").splitlines() if line.strip()]


def _whole(random: Random, most_digits: int) -> int:
    return max(2, int(10 ** random.uniform(0.3, most_digits)))


def _any_number(random: Random) -> str:
    forms = {
        str(random.randint(1, 20)): 22,
        f"{_whole(random, 3)} ": 36,
        f"{_whole(random, 2) * random.choice((5, 10, 100))}  ": 16,
        f" {_whole(random, 7):,}": 12,
        f"{random.uniform(0, random.choice((1, 10, 10, 100, 1000))):.{random.choice((1, 1, 2, 2, 3))}f}": 12,
        f"  {_whole(random, 11)}": 2,
    }
    return random.choices(list(forms), list(forms.values()))[0].strip()


def _price(random: Random) -> str:
    whole = _whole(random, 3.3)
    return random.choice((f"{whole}", f"{whole * 5}", f"{whole}.{random.choice((50, 99, random.randint(10, 99)))}"))


_GENERATED: dict[str, Callable[[Random], str]] = {
    "n": _any_number,
    "int": lambda random: str(_whole(random, 3)),
    "small": lambda random: str(random.randint(2, 12)),
    "big": lambda random: random.choice(("{}", "{:,}")).format(_whole(random, 2.5) * random.choice((500, 1000, 10000))),
    "price": _price,
    "pct": lambda random: str(
        random.choice((5 * random.randint(1, 16), random.randint(2, 99), random.randint(1, 24) + 0.5))
    ),
    "year": lambda random: str(random.randint(1900, 2030)),
    "date_number": lambda random: str(random.randint(1, 28)),
    "ticker": lambda random: "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=random.randint(3, 4))),
}
