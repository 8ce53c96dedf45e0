"""Irons out the many ways of typing one thing, before a sum is cut into pieces."""

import re
import unicodedata

from gofer.tools.calculator.number_words import ORDINALS, words_to_digits
from gofer.tools.calculator.units import CURRENCY_SIGNS

_SIGNS = str.maketrans(
    dict.fromkeys("×✕✖⋅·∙∗", "*")
    | dict.fromkeys("÷∕", "/")
    | dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("’‘′´", "'")
    | dict.fromkeys("”“″", '"')
    | dict.fromkeys("º˚", "°")
    | dict.fromkeys("→➞➔", "->")
    | dict.fromkeys("\ufeff\u200b", "")
)
_NTH = {"second": 2} | ORDINALS
_NTH_POWER = re.compile(rf"\b(?:raised )?to the (?:(\d+)(?:st|nd|rd|th)|({'|'.join(_NTH)}))(?: power)?\b", re.I | re.A)
_RECURRING = re.compile(r"(?<![\d.])(\d+)\.\((\d+)\)")
_BARE_LIST = re.compile(r"((?:average|avg|mean|median|sum|product|min|max|gcd|lcm)(?: of)?):? ([-\d., ]+)", re.I)
_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        (r"^(?:convert |= ?)|(?<![ =?])[ =?]+$", ""),
        (r"''", '"'),
        (r"(?:(?<![a-z])deg(?:rees?|s)? |° ?)(?=cel[sc]ius|centigrade|fah?renheit|kelvin|rankine)", " "),
        (r"(?:(?<![a-z])deg(?:rees?|s)? |° ?)([cfkr])\b", r"°\1"),
        (r"(?:(?:is |are )?equals?(?: to)? |is |are |= ?|in )(?:how many|\?) ?(?=[a-z°])|= ?(?=[a-z°])", " to "),
        (r"\blog_?(\d+)(?= ?\()(?<!log2)(?<!log10)", r"log base \1"),
        (r"\) ?(?=\d)", ") * "),
        (r"\b(fl|sq|cu|oz|ft|lbs?)\.(?!\d)", r"\1 "),
        (r"(?<![a-z])(?:l|lit(?:er|re)s) ?(?:/|per) ?100 ?km\b", " l_per_100_km"),
        (r"(?<![a-z])(\w*watt|amp|ampere|light|foot|ft|newton)-(?=[a-z])", r"\1 "),
        (r"(?<=\d)(?-i:C)(?=\d+\b(?! ?[a-z°]))", " choose "),
        (r"(?<=\d)x(?=[\d.(])(?<!\b0x)", " x "),
        (r"\bhalf an? (?=[a-z])", "1⁄2 "),
        (r"(?<=\d) of an? (?=[a-z])", " "),
        (rf"([{CURRENCY_SIGNS}][\d,.]+) (?:usd|eur|gbp|dollars?|euros?|pounds?)\b", r"\1"),
    ]
]


def normalised(text: str) -> str:
    # Both come before NFKC, which would make 23 of 2³ and 11⁄2 of 1½.
    text = re.sub("[⁺⁻]?[⁰¹²³⁴-⁹]+", r"^\g<0> ", text.translate(_SIGNS))
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0> ", text)
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_SIGNS).split())
    text = _NTH_POWER.sub(lambda found: f"^ {found[1] or _NTH[found[2].casefold()]}", text)
    text = words_to_digits(text, bar="⁄")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _RECURRING.sub(lambda found: f"({found[1]} + {found[2]} / {'9' * len(found[2])})", text)
    if (found := _BARE_LIST.fullmatch(text)) and not re.search("[,-] ", text):
        # "mean 100 200 300" is three numbers, though 100 200 300 alone is one.
        text = f"{found[1]} {', '.join(found[2].split(' ' if ' ' in found[2] else ','))}"
    return text
