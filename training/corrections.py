"""Builds a line that corrects the sum before it, so that pocket learns to edit a sum of any shape."""

import re
from random import Random

from training.phrasing import Example, as_history, fill

_NUMBER = re.compile(r"\d+(?:\.\d+)?k?")


def correction(before: Example, random: Random) -> Example | None:
    """Changes one number of that example's sum, if one can be told from the others."""
    written = before.target.removeprefix("calc ").split()
    typed = [word.text for word in before.scene.line]
    numbers = [word for word in written if _NUMBER.fullmatch(word)]
    changeable = [number for number in numbers if number in typed and numbers.count(number) == 1]
    if not changeable or ":" in before.target:
        return None
    old = random.choice(changeable)
    is_rate = f" {old} %" in before.target
    new = fill("{pct}", random, {}) if is_rate else _like(old, random)
    if new in written:
        return None
    if is_rate:
        is_clear = written.count("%") == 1
    else:
        is_clear = all(not 0.25 < _size(other) / _size(new) < 4 for other in numbers if other != old)
    line = fill("{changing_to}" if is_clear and random.random() < 0.55 else "{changing_from}", random, {})
    sign = fill("[%|%| percent]", random, {}) * is_rate
    line = line.replace("OLD", old + sign * random.randint(0, 1)).replace("NEW", new + sign)
    reply = " ".join(new if word == old else word for word in written)
    return Example(line, f"calc {reply}", (as_history(before),))


def edited_list(random: Random) -> Example:
    """Drops a number from a sum or an average of any length, or adds one to an average."""
    slot = random.choice(("n", "int", "price"))
    numbers = list(dict.fromkeys(fill(f"{{{slot}}}", random, {}) for _ in range(random.randint(4, 7))))
    function = random.choice(("", "average", "average", "median"))
    at = random.randrange(len(numbers))
    if function and random.random() < 0.3:
        before, after, line = numbers[:-1], numbers, fill("{including}", random, {}).replace("NEW", numbers[-1])
    else:
        names = [f"[the |the |]{numbers[at]}"] * 3 + ["the first [one|number]"] * (at == 0)
        names += ["the last [one|number]", "that last one"] * (at == len(numbers) - 1)
        before, after = numbers, numbers[:at] + numbers[at + 1 :]
        line = fill("{dropping}", random, {}).replace("OLD", fill(random.choice(names), random, {}))
    old, new = (f"{function} ( {' , '.join(each)} )" if function else " + ".join(each) for each in (before, after))
    return Example(line, f"calc {new}", (f"calc {old}",))


def _size(number: str) -> float:
    return max(float(number.replace("k", "e3")), 1e-3)


def _like(number: str, random: Random) -> str:
    """What a slip of the finger or a second thought would make of it."""
    digits = list(number)
    at = random.choice([index for index, digit in enumerate(digits) if digit.isdigit()])
    if at and number[at - 1].isdigit() and random.random() < 0.3:
        digits[at - 1 : at + 1] = digits[at], digits[at - 1]
    else:
        digits[at] = str(min(9, max(int(not at), int(digits[at]) + random.choice((-3, -2, -1, 1, 2, 3)))))
    return number if digits[0] == "0" != number[0] else "".join(digits)
