"""Reads what a fact says about what, and decides whether one fact corrects another.

Where a sentence fits no pattern here, it is simply kept beside the others: a stale fact is better than a lost one.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from gofer.settings import Units
from gofer.storage.memory.vocabulary import OTHERS, PERSONAL, keywords, term, terms, tidy, with_kinds, words

HOME = terms("live")
TIME = re.compile(
    r"\d|\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?|(mon|tues|wednes|thurs|fri|satur|sun|to|week|yester)days?|tomorrow|tonight|noon|midnight|morning"
    r"|afternoon|evening|night|week(end)?|month|year|spring|summer|autumn|fall|winter|christmas|easter|o'clock)s?\b",
    re.IGNORECASE,
)

_ADVERBS = r"(?:(?:now|just|recently|currently|actually|also|have|has|am|is|are) )*"
_WHO = r"(?:i|we|(?P<who>(?:my |our )?[\w']+(?: [\w']+)??))"
# Each pattern, the words that name what it is about, and the words that a question about it may use.
_PATTERNS = [
    (re.compile(pattern, re.IGNORECASE), topic, terms(also))
    for pattern, topic, also in (
        (rf"{_WHO} {_ADVERBS}(?:lives?|living|resides?|based) (?:now )?in (?P<value>.+)", "live", "city place"),
        (rf"{_WHO} {_ADVERBS}(?:moved|relocated) (?:from .+ |back )?to (?P<value>.+)", "live", "city place"),
        (r"my (?:home|home city|city|location) is (?:now )?(?:in )?(?P<value>.+)", "live", "city place"),
        (rf"{_WHO} {_ADVERBS}(?:lives?|living) at (?P<value>.+)", "address", "live"),
        (rf"{_WHO} {_ADVERBS}(?:works?|working) (?:now )?as (?P<value>.+)", "work", "title"),
        (rf"{_WHO} {_ADVERBS}(?:works?|working) (?:now )?(?:at|for) (?P<value>.+)", "work company", ""),
        (r"(?:you can |please )?call me (?P<value>.+)", "name", ""),
        (rf"{_WHO} {_ADVERBS}(?:am|is|turned) (?:now )?(?P<value>\d{{1,3}})(?: years old)?", "age", ""),
        (rf"i {_ADVERBS}drives? (?P<value>an? .+)", "car", ""),
        (rf"i {_ADVERBS}parked (?:the car |my car )?(?P<value>(?:on|in|at) .+)", "parked", "car"),
        (r"i (?:have )?changed (?P<who>(?:my|the) .+?) to (?P<value>.+)", "", ""),
        (r"(?P<who>(?!i\b).+?) (?:is|are) (?:now |actually )?(?:called|named) (?P<value>.+)", "name", ""),
        (r"(?P<who>(?!i\b).+?) (?:is|are|(?:has |was )?(?:moved|changed) to) (?:now |actually )?(?P<value>.+)", "", ""),
    )
]
_OPENING = re.compile(r"^(?:(?:actually|no|sorry|correction|oh|well|update|remember|note|that)\b[,:]? )+", re.I)
_CLOSING = re.compile(r"(?:,? (?:now|instead|these days|last (?:week|month|year)|recently)|, not .+)*[.!]*$", re.I)
_CORRECTION = re.compile(r"\b(actually|correction|now|instead|changed)\b|, not ", re.I)
_ADDITION = re.compile(r"\b(also|too|as well|other|another|second)\b", re.I)
_MORE_CLAUSES = re.compile(r";| (?:and|but|with|because|since|when|while|during|near|for) |, (?:i|my|we) ", re.I)
_NEGATION = re.compile(r"\b(not|no longer|never)\b", re.I)
_TITLE = re.compile(r"(dr|doctor|mr|mrs|ms|miss|prof)\b", re.I)
_NOT_A_PLACE = re.compile(r"(an?|my|our|another|the (?![A-Z]))\b|.*\d")
_UNITS: dict[Units, frozenset[str]] = {
    "metric": terms("metric celsius centigrade"),
    "imperial": terms("imperial fahrenheit"),
}
_UNIT_TALK = terms("like use want show give units system temperature weather measurements degrees over rather")

# Whatever follows one of these is its value, even a plain word: "my favourite colour is green".
_HOLDS_ONE_VALUE = (PERSONAL - terms("allergy hate")) | terms("password code pin number size type username company")
# People often have several, so a second is no correction of the first unless it says so.
_OFTEN_SEVERAL = (
    OTHERS - terms("wife husband partner spouse girlfriend boyfriend mother father boss landlord doctor dentist vet")
) | terms("hobby allergy goal client student project task idea")


@dataclass(frozen=True)
class Statement:
    wording: tuple[str, ...]
    """Equal for two ways of typing the same sentence."""
    terms: frozenset[str]
    answers: frozenset[str]
    """Its terms, and others that a question about it may use."""
    subject: frozenset[str]
    """What it is about: the terms of "my sister's birthday". Empty where no pattern fits."""
    value: str
    """What it says of the subject, as written."""
    owner: frozenset[str]
    """Whose matter it is. Empty for the user's own."""
    units: Units | None
    negated: bool
    has_one_clause: bool
    is_correction: bool
    is_addition: bool

    @property
    def home(self) -> str | None:
        return self.value if self.subject == HOME and not self.negated else None

    def corrects(self, old: Statement) -> bool:
        if self.is_addition or old.is_addition or not old.has_one_clause:
            return False
        if self.units and old.units:
            return True
        if self.negated or old.negated:
            return self.negated != old.negated and self.terms == old.terms
        if not self.subject or self.subject != old.subject:
            return False
        if self.subject & _OFTEN_SEVERAL and not self.is_correction and not self.subject & terms("best age"):
            return False
        kinds = {_kind_of_value(self.value), _kind_of_value(old.value)}
        if self.subject & _HOLDS_ONE_VALUE:
            return "remark" not in kinds
        # "My car is red" and "my car is a Volvo" are both true.
        return len(kinds) == 1 and (self.is_correction or kinds <= {"name", "time"})


def read(text: str) -> Statement:
    sentence = tidy(text)
    core = _CLOSING.sub("", _OPENING.sub("", sentence))
    first_clause, *more_clauses = _MORE_CLAUSES.split(core, maxsplit=1)
    found = terms(core)
    who, topic, value, also = _match(first_clause)
    subject = terms(f"{who} {topic}") - (terms("new") if who.lower().startswith("my new ") else frozenset())
    is_name = _kind_of_value(value) == "name" if value else False
    if is_name and subject and subject <= OTHERS | terms("best"):
        subject |= terms("name")  # "My dentist is Dr Lee" and "my dentist's name is Dr Lee" say the same.
    units = _units(found, core)
    return Statement(
        wording=tuple(part for part in re.findall(r"\w+|[^\w\s,']", _OPENING.sub("", sentence).rstrip(".!").lower())),
        terms=found,
        answers=with_kinds(found | subject | also | _implied(core, units)),
        subject=subject,
        value=value,
        owner=_owner(core, who, subject),
        units=units,
        negated=bool(_NEGATION.search(core)),
        has_one_clause=not more_clauses and not re.search(r"\w{4}\. ", core),
        is_correction=bool(_CORRECTION.search(sentence)),
        is_addition=bool(_ADDITION.search(sentence)),
    )


def _match(clause: str) -> tuple[str, str, str, frozenset[str]]:
    for pattern, topic, also in _PATTERNS:
        if match := pattern.fullmatch(clause):
            who, value = match.groupdict().get("who") or "", match["value"]
            if words(who)[:1] in (["i"], ["we"]):  # "I never lived in", "I might live in".
                continue
            if topic == "live" and (_NOT_A_PLACE.match(value) or terms(who) & _SCHEDULED):
                continue
            if topic == "age" and who and not terms(who) & OTHERS and "years old" not in clause:
                continue
            return who, topic, value, also
    return "", "", "", frozenset()


_SCHEDULED = terms("meeting appointment flight class lesson party deadline exam interview")


def _kind_of_value(value: str) -> str:
    if TIME.search(value):
        return "time"  # Or any other number.
    if re.match(r"(in|on|at|under|behind|very|too|so|really|quite|hard|\w+ing)\b", value):
        return "remark"
    if re.match(r"an? ", value):
        return "thing"
    return "name" if value[0].isupper() or _TITLE.match(value) else "word"


def _owner(core: str, who: str, subject: frozenset[str]) -> frozenset[str]:
    if who:
        return subject - PERSONAL - terms("company home full first last")
    if words(core)[:1] in (["my"], ["our"]):
        return frozenset(map(term, keywords(core)[:2])) & OTHERS
    return frozenset() if re.search(r"\b(i|we|me|my)\b", core, re.I) else frozenset(map(term, keywords(core)[:1]))


def _implied(core: str, units: Units | None) -> frozenset[str]:
    implied = [
        "units temperature like use" if units else "",
        "name" if re.search(r"^(?i:my|our) \w+,? [A-Z]", core) else "",
    ]
    return terms(" ".join(implied))


def _units(found: frozenset[str], core: str) -> Units | None:
    """Only a sentence that does nothing but state a preference: not "my oven is in Fahrenheit"."""
    named = [system for word in words(core) for system, its_terms in _UNITS.items() if term(word) in its_terms]
    if named and found <= _UNIT_TALK.union(*_UNITS.values()) and not _NEGATION.search(core):
        return named[0]
    return None
