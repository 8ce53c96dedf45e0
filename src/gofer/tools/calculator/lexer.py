"""Cuts a sum into the grammar's terminals, settling from its neighbours what a word or sign means."""

import math
import re
from dataclasses import dataclass

from gofer.tools.calculator import numerals
from gofer.tools.calculator.errors import UnreadableError
from gofer.tools.calculator.functions import FUNCTIONS
from gofer.tools.calculator.units import CURRENCY_SIGNS
from gofer.tools.calculator.vocabulary import WORDS
from gofer.tools.calculator.wording import normalised

_WORD = re.compile(r"l_per_100_km|(?i:log_?10|log_?2|atan2)(?![\d.])|(?:°|Δ°)?[^\W\d]+|\*\*|//|<<|>>|[-=]>|!!|\S")
_SCALE_LETTERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "bn": 9}
_MONEY_LETTERS = _SCALE_LETTERS | {"m": 6, "b": 9, "B": 9}
_LONGEST_PHRASE = max(map(len, WORDS))
_OPERAND_ENDS = {"NUMBER", "CONSTANT", "ANS", "UNIT", "_CLOSE", "_BANG", "_BANGS", "_PERCENT", "_SQUARED", "_CUBED"}
_OPERAND_STARTS = {"NUMBER", "CONSTANT", "ANS", "FUNCTION", "_OPEN"}
_QUALIFIERS = {
    *("us", "uk", "imperial", "metric", "short", "long", "troy", "dry", "liquid", "fluid", "fl", "nautical"),
    *("light", "astronomical", "electron", "arc", "british", "thermal", "survey", "sidereal", "leap", "julian"),
}
_UNIT_STARTS = {"UNIT", "_SQUARE", "_CUBIC"}
_OPERATORS = {"_PLUS", "_MINUS", "_TIMES", "_OVER"}
# People type m2 for m².
_TYPED_FLAT = {"m", "cm", "mm", "km", "dm", "ft", "in", "yd", "mi", "s"}
_AS_CALLS = {"_MOD": "mod", "_CHOOSE": "choose", "_PERMUTE": "permute", "_XOR": "xor", "_POWER": "pow"}


@dataclass
class Piece:
    kind: str
    value: str = ""
    text: str = ""
    """As it was typed."""
    spaced: bool = True
    """A space comes before it."""


_EDGE = Piece("EDGE")


def pieces(text: str) -> list[Piece]:
    """Each pass changes pieces in place, and drops one by emptying its kind."""
    found = _phrases(_scan(normalised(text)))
    for settle in (_settle_words, _join_names, _settle_signs, _join_numbers):
        for index, piece in enumerate(found):
            settle(piece, _Around(found, index))
        found = [piece for piece in found if piece.kind]
    return found


def _scan(text: str) -> list[Piece]:
    found: list[Piece] = []
    # With no ", " in the text, the commas of max(1,250) can only be between its arguments.
    tight_commas = not re.search(", |;", text)
    in_list = [False]
    at = 0
    while word := _WORD.search(text, at):
        numeral = (numerals.NUMERAL_IN_LIST if in_list[-1] else numerals.NUMERAL).match(text, word.start())
        token = numeral or word
        if in_list[-1] and found[-1].text == "," and re.match(r"0\d", token[0]):
            raise UnreadableError("Those commas may group digits or separate numbers. Put a space between numbers.")
        if token[0] == "(":
            in_list.append(tight_commas and bool(found) and _takes_several(found[-1].text))
        elif token[0] == ")" and len(in_list) > 1:
            in_list.pop()
        found.append(Piece("NUMBER" if numeral else "UNIT", token[0], token[0], word.start() > at or not at))
        at = token.end()
    numbers = [piece for piece in found if piece.kind == "NUMBER"]
    decimal_comma = any(numerals.has_decimal_comma(piece.text) for piece in numbers)
    for piece in numbers:
        piece.value = numerals.standard(piece.text, decimal_comma=decimal_comma)
    return found


def _takes_several(word: str) -> bool:
    kind, name = WORDS.get((word.lower(),), ("", ""))
    return kind in _AS_CALLS or (kind == "FUNCTION" and FUNCTIONS[name].most > 1)


def _phrases(found: list[Piece]) -> list[Piece]:
    """Replaces known words, the longest phrase first. Any other word may be a unit."""
    words, at, known = [piece.text.lower() for piece in found], 0, []
    while at < len(found):
        piece, length = found[at], 1
        for size in range(min(_LONGEST_PHRASE, len(words) - at), 0, -1):
            if meaning := WORDS.get(tuple(words[at : at + size])):
                text = " ".join(each.text for each in found[at : at + size])
                piece, length = Piece(*meaning, text, piece.spaced), size
                break
        if piece.kind == "UNIT" and not (piece.text[-1].isalpha() or piece.text in f"°'\"{CURRENCY_SIGNS}"):
            raise UnreadableError(f"Cannot read {piece.text!r} in a sum.")
        if piece.text.lower() != "the":
            known.append(piece)
        at += length
    return known


class _Around:
    """A piece's neighbours: [-1] is the one before it, and [1] the one after."""

    def __init__(self, found: list[Piece], index: int) -> None:
        self.found, self.index = found, index

    def __getitem__(self, offset: int) -> Piece:
        at = self.index + offset
        return self.found[at] if 0 <= at < len(self.found) else _EDGE


def _settle_words(piece: Piece, around: _Around) -> None:
    word, before, after = piece.text.lower(), around[-1], around[1]
    follows_operand = before.kind in _OPERAND_ENDS
    if word == "in":
        piece.kind = _meaning_of_in(around)
    elif _is_article(piece, around):
        piece.kind = "_PER" if before.kind == "UNIT" else ""
    elif word in ("min", "sec") and after.kind not in ("_OPEN", "_OF") and (follows_operand or after.kind != "NUMBER"):
        piece.kind, piece.value = "UNIT", word
    elif word == "x" and (after.kind == "_PLUS" or (after.kind == "_MINUS" and (around[2].spaced or not piece.spaced))):
        raise UnreadableError("The calculator has no variables: x can only mean times.")
    elif word == "factorial" and follows_operand:
        piece.kind = "_BANG"
    elif piece.kind == "FUNCTION" and after.kind == "_OF":
        after.kind = ""
    elif piece.kind in _AS_CALLS and after.kind == "_OPEN" and not follows_operand:
        piece.kind, piece.value = "FUNCTION", _AS_CALLS[piece.kind]
    elif piece.kind == "NUMBER" and after.text in ("st", "nd", "rd", "th") and around[2].kind == "_ROOT":
        piece.kind, after.kind = "ORDINAL", ""
    elif piece.kind == "NUMBER" and not after.spaced and re.fullmatch(r"[\d.]+", piece.value):
        _scale(piece, around)
    elif piece.kind == "_AND" and [each.kind for each in (before, after, around[2])] == ["UNIT", "NUMBER", "UNIT"]:
        # "1 hour and 30 minutes" is one amount, unless a verb or a function asked for a list.
        piece.kind = "_PART_AND" if around.found[0].kind in ("NUMBER", "_HOW_MANY") else "_AND"


def _meaning_of_in(around: _Around) -> str:
    """It counts in "feet in a mile", converts in "5 km in miles", and is otherwise the inch."""
    before, after = around[-1], around[1]
    counts = after.text.lower() in ("a", "an") or (after.kind == "NUMBER" and around[-2].kind != "NUMBER")
    if before.kind == "UNIT" and counts and around[2] is not _EDGE:
        return "_ARE_IN"
    starts_target = after.kind in (*_UNIT_STARTS, "FORMAT", "_PERCENT") or after.text in ("min", "sec")
    # A later word converts in "5 in in cm" and in "5 in lbf to Nm".
    left_to_next = after.text.lower() == "in" and around[2].kind in ("UNIT", "FUNCTION")
    left_to_later = before.kind == "NUMBER" and after.kind == "UNIT" and around[2].kind == "_TO"
    converts = before.kind in _OPERAND_ENDS and starts_target and not (left_to_next or left_to_later)
    return "_TO" if converts else "UNIT"


def _is_article(piece: Piece, around: _Around) -> bool:
    """Not the A of "2 A h" or "mA to A"."""
    before_unit = around[1].kind in _UNIT_STARTS and around[1].text.lower() != "in"
    written = piece.text.lower() == "an" or piece.text == "a" or (piece.text == "A" and len(around[1].text) > 2)
    return written and before_unit and around[-1].kind != "NUMBER"


def _scale(number: Piece, around: _Around) -> None:
    """2.5k and $3m. Before a conversion, as in "300K to C", the letter is a unit."""
    power = (_MONEY_LETTERS if _is_sign(around[-1]) else _SCALE_LETTERS).get(around[1].text)
    converts = (around[2].kind == "_TO" or around[2].text == "in") and around[3].kind == "UNIT"
    if power and (_is_sign(around[-1]) or not converts):
        whole, _, part = number.value.partition(".")
        number.value = f"{int(whole + part[:power].ljust(power, '0'))}.{part[power:]}".removesuffix(".")
        around[1].kind = ""


def _is_sign(piece: Piece) -> bool:
    return piece.kind == "UNIT" and piece.text in CURRENCY_SIGNS


def _join_names(piece: Piece, around: _Around) -> None:
    """Makes one name of "nautical miles" and of "US fl oz", and moves the $ of $5 to where units stand."""
    if _is_sign(piece) and around[1].kind == "NUMBER" and around[-1].kind != "NUMBER":
        around.found[around.index : around.index + 2] = around[1], piece
    elif piece.kind == "UNIT" and around[1].kind == "UNIT" and piece.text.lower() in _QUALIFIERS:
        around[1].value = f"{piece.value}_{around[1].value}"
        piece.kind = ""
    elif piece.kind == "UNIT" and around[1].text.lower() == "force":
        piece.value, around[1].kind = f"{piece.value}_force", ""


def _settle_signs(piece: Piece, around: _Around) -> None:
    before, after = around[-1], around[1]
    starts_unit = after.kind in _UNIT_STARTS
    if piece.kind == "FUNCTION":
        if after.kind == "_OPEN":
            piece.kind = "CALL"
        elif FUNCTIONS[piece.value].most == math.inf:
            piece.kind = "LISTING"
        elif piece.value == "round" and before is _EDGE:
            piece.kind = "_ROUND"
    elif piece.kind == "_PERCENT" and before.kind == "_TO":
        piece.kind, piece.value = "FORMAT", "percent"
    elif piece.text == "%":
        negative = after.kind == "_MINUS" and piece.spaced and after.spaced and not around[2].spaced
        if after.kind in _OPERAND_STARTS or negative:
            piece.kind = "_MOD"
    elif piece.kind == "_BITOR":
        kinds = [each.kind for each in around.found]
        if before.kind not in _OPERAND_ENDS | {"_BAR_CLOSE"}:
            piece.kind = "_BAR_OPEN"
        elif kinds.count("_BAR_OPEN") > kinds.count("_BAR_CLOSE"):
            piece.kind = "_BAR_CLOSE"
    elif piece.kind in ("_OVER", "_PER", "_TIMES") and starts_unit and _ends_unit(around):
        piece.kind = "_UNIT_TIMES" if piece.kind == "_TIMES" else "_UNIT_OVER"
    elif piece.kind == "_COMMA" and after.kind in ("_THEN", "_AND"):
        piece.kind = ""
    elif piece.kind == "_COMMA" and after.kind in _OPERATORS and after.text[0].isalpha() and after.text != "negative":
        # The pause in "100 plus 20, divided by 4" does what brackets would.
        piece.kind = "_THEN"
    elif piece.text.lower() in _TYPED_FLAT and not after.spaced and after.text in ("2", "3"):
        is_height = piece.text == "ft" and not piece.spaced and before.text in ("4", "5", "6", "7")
        if piece.kind == "UNIT" and around[2].kind != "UNIT" and not is_height:
            after.kind = "_SQUARED" if after.text == "2" else "_CUBED"


def _ends_unit(around: _Around) -> bool:
    """Whether a unit, perhaps with a power, comes just before."""
    back = -1
    if around[back].kind in ("_SQUARED", "_CUBED"):
        back -= 1
    elif around[back].kind == "NUMBER":
        back -= 2 if around[-2].kind == "_MINUS" else 1
        if around[back].kind != "_POWER":
            return False
        back -= 1
    return around[back].kind == "UNIT"


def _join_numbers(piece: Piece, around: _Around) -> None:
    """Makes one number of "1 1/2", and of the fraction in "1/2 cup"."""

    def is_whole(offset: int) -> bool:
        return around[offset].kind == "NUMBER" and around[offset].value.isdigit()

    def is_fraction(offset: int) -> bool:
        tight = around[offset + 1].text == "/" and not (around[offset + 1].spaced or around[offset + 2].spaced)
        return is_whole(offset) and tight and is_whole(offset + 2)

    if not is_whole(0):
        return
    if around[1].kind == "NUMBER" and "/" in around[1].value:
        piece.value += f" {around[1].value}"
        around[1].kind = ""
    elif is_fraction(1):
        piece.value += f" {around[1].value}/{around[3].value}"
        around[1].kind = around[2].kind = around[3].kind = ""
    elif is_fraction(0) and around[3].kind in ("UNIT", "_OF") and around[-1].kind != "_POWER":
        piece.value += f"/{around[2].value}"
        around[1].kind = around[2].kind = ""
