"""How pocket writes a sum, and how that is handed to the calculator."""

import re

from gofer.models.pocket.words import Words, is_number

LAST_RESULT = "ans"
THEN = "then"
"""Brackets all that came before it. An opening bracket would have to be foreseen, which a tiny network does badly."""
_FUNCTIONS = "sqrt cbrt abs ln log log2 exp sin cos tan floor ceil round average median min max gcd lcm"
_NAMES = {name: name for name in _FUNCTIONS.split()} | {"payment": "loan_payment", "savings": "savings_total"}
"""The calculator's name for each function."""
_SIGNS = "+ - * / ^ ( ) ! % , 1 mod of to pi celsius fahrenheit"
TERMS = {*_SIGNS.split(), *_NAMES, LAST_RESULT, THEN}
"""What any sum may hold, besides the words of the conversation."""
_CLOCK = re.compile(r"(?<!\S)(?P<time>\d\d?(?:(?::[0-5]\d){1,2}|(?= [ap]m\b)))(?: (?P<half>[ap]m))?(?!\S)")


def expression(written: str, said: Words) -> str:
    """The sum as a person would write it. Units get their capitals back: MB is not Mb."""
    typed = {word.text: word.typed.strip() for word in reversed(said) if word.text.isalpha()}
    terms: list[str] = []
    for term in _CLOCK.sub(_in_its_larger_unit, written).split():
        terms = ["(", *terms, ")"] if term == THEN else [*terms, term]
    for index, term in enumerate(terms):
        is_raised = term.startswith("-") and terms[index + 1 : index + 2] == ["^"]
        if is_number(term) and len(terms) > 1 and ("/" in term or is_raised):
            terms[index] = f"({term.replace('+', ' + ')})"
        elif term not in TERMS:
            terms[index] = typed.get(term, term)
    text = re.sub(r"""(?<=[(°$€£¥]) | (?=[)%!,'"²³])""", "", " ".join(terms))
    return re.sub(rf"\b({'|'.join(_NAMES)}) \(", lambda call: f"{_NAMES[call[1]]}(", text)


def _in_its_larger_unit(clock: re.Match[str]) -> str:
    """8:30 is 8.5, whether of hours or of minutes."""
    whole, *sixtieths = map(int, clock["time"].split(":"))
    if clock["half"]:
        whole = whole % 12 + 12 * (clock["half"] == "pm")
    parts = [str(whole), *(f"{part} / {60**place}" for place, part in enumerate(sixtieths, 1) if part)]
    return f"( {' + '.join(parts)} )" if parts[1:] else parts[0]
