"""Reads what a fact says about what, and decides whether one fact corrects another.

Where a sentence fits no pattern here, it is simply kept beside the others: a stale fact is better than a lost one.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from gofer.settings import Units
from gofer.storage.memory.vocabulary import OTHERS, PERSONAL, keywords, term, terms, tidy, with_kinds, words

HOME, NAME, PARKED = terms("live"), terms("name"), terms("parked")
TIME = re.compile(
    r"\d|\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?|(mon|tues|wednes|thurs|fri|satur|sun|to|week|yester)days?|tomorrow|tonight|noon|midnight|morning"
    r"|afternoon|evening|night|week(end)?|month|year|spring|summer|autumn|fall|winter|christmas|easter|o'clock)s?\b",
    re.IGNORECASE,
)
_ADVERBS = r"(?:(?:now|just|recently|currently|actually|also|have|has|am|is|are) )*"
_WHO = r"(?:i|we|(?P<who>(?:my |our )?[\w']+(?: [\w']+)??))"
_IN = r"(?:now )?(?:in an? .+ )?in(?: central| downtown)?"
_TO = r"(?:from .+ |back )?to"
# Each pattern, the words that name what it is about, and the words that a question about it may use.
_PATTERNS = [
    (re.compile(pattern, re.IGNORECASE), topic, terms(also))
    for pattern, topic, also in (
        (rf"{_WHO} {_ADVERBS}(?:lives?|living|resides?|based|located) {_IN} (?P<value>.+)", "live", "city place"),
        (rf"{_WHO} {_ADVERBS}(?:moved|relocated) {_TO} (?P<value>.+?)(?: from .+| in \D+)?", "live", "city place"),
        (r"my (?:home|home city|city|location)(?: is|:) (?:now )?(?:in )?(?P<value>.+)", "live", "city place"),
        (rf"{_WHO} {_ADVERBS}(?:lives?|living) at (?P<value>.+)", "address", "live"),
        (rf"{_WHO} {_ADVERBS}(?:works?|working) (?:now )?as (?P<value>.+)", "work", "title"),
        (rf"{_WHO} {_ADVERBS}(?:works?|working) (?:now )?(?:at|for) (?P<value>.+)", "work company", ""),
        (r"my (?:home )?address is (?:now )?(?P<value>.+)", "address", "live"),
        (r"(?:you can |please )?call me (?P<value>.+)", "name", ""),
        (rf"{_WHO} {_ADVERBS}(?:am|is|turned) (?:now )?(?P<value>(?:1[01]|\d)?\d)(?: years old)?", "age", ""),
        (rf"i {_ADVERBS}weighs? (?P<value>\d.+)", "weight", ""),
        (rf"i {_ADVERBS}drives? (?P<value>an? .+)", "car", ""),
        (rf"i {_ADVERBS}parked (?:the car |my car )?(?P<value>(?:on|in|at) .+)", "parked", "car"),
        (r"(?:i|we) have (?:got )?an? (?P<who>.+?),? (?:called|named) (?P<value>.+)", "name", ""),
        (r"i (?:have )?changed (?P<who>(?:my|the) .+?) to (?P<value>.+)", "", ""),
        (r"(?P<value>(?!my |our |the ).+?) (?:is|are) (?:now )?(?P<who>(?:my|our) .+)", "", ""),
        (r"(?P<who>(?!i\b).+?) (?:is|are) (?:now |actually )?(?:called|named) (?P<value>.+)", "name", ""),
        (r"(?P<who>(?!i\b).+?) (?:is|are|(?:has |was )?(?:moved|changed) to) (?:now |actually )?(?P<value>.+)", "", ""),
    )
]
_OPENING = re.compile(r"^(?:(?:actually|no|sorry|correction|oh|well|update|remember|note|that)\b[,:]? )+", re.I)
_CLOSING = re.compile(r"(?:,? (?:now|instead|these days|last (?:week|month|year)|recently)|, not .+)*[.!]*$", re.I)
_CORRECTION = re.compile(r"\b(actually|correction|now|instead|changed|moved)\b|, not ", re.I)
_ADDITION = re.compile(r"\b(also|too|as well|other|another|(?<!the )second|have an?)\b", re.I)
_NEXT_CLAUSE = re.compile(
    r"; |(?<=\w{4})\. |,? (?:and|but|with|because|since|when|while|during|near) |, (?=(?:i|my|we|which) )"
    r"|(?<!work)(?<!works)(?<!working) for ",
    re.I,
)
_LONGEST_CLAUSE = 200
_NAMED_IN_PASSING = re.compile(r"(?i:my|our) \w+,? [A-Z][a-z]")  # "My cat Miso is 7".
_NEGATION = re.compile(r"\b(not|no longer|never)\b", re.I)
_TITLE = re.compile(r"(dr|doctor|mr|mrs|ms|miss|prof)\b", re.I)
_WHERE = re.compile(r"(in|on|at|under|behind)\b")
_REMARK = re.compile(r"(very|too|so|really|quite|hard|[a-z]{3,}(ing|ed|ive|ful|less))\b")
_NATIONALITY = re.compile(r"\w+(ish|ese|ian|can|man|nch|tch|ist)|Greek|Thai|Swiss|Welsh|Czech|Catholic|Muslim|Hindu")
_SCHEDULED = terms("meeting appointment flight class lesson party deadline exam interview")
_NOT_A_PLACE = re.compile(r"(an?|my|our|another|the (?![A-Z]))\b|.*\d")
_UNITS: dict[str, Units] = dict.fromkeys(("metric", "celsius", "centigrade"), "metric")
_UNITS |= dict.fromkeys(("imperial", "fahrenheit"), "imperial")
_UNIT_TALK = terms(" ".join(_UNITS)) | terms(
    "like use want show give report think units system temperature weather measurements degrees over rather"
)
# A fact with none of these in it need not be read to find the user's home or units.
MAY_GIVE_HOME = ("liv", "resid", "based", "moved", "locat", "home", "city")
MAY_GIVE_UNITS = (*_UNITS, "°")
_OF_UNITS = terms("units temperature like use")

# These have one value at a time, even where it is a plain word: "my favourite colour is green".
_HOLDS_ONE_VALUE = (PERSONAL - terms("allergy hate")) | terms("password code pin number size type username")
_VALUE_OF_ANY_KIND = terms("like password username address")
# People often have several, so a second is no correction of the first unless it says so.
_OFTEN_SEVERAL = (
    OTHERS - terms("wife husband partner spouse girlfriend boyfriend mother father boss landlord doctor dentist vet")
) | terms("hobby allergy goal client student project task idea")


@dataclass(frozen=True)
class Statement:
    text: str
    """Tidied."""
    wording: tuple[str, ...]
    """Equal for two ways of typing the same sentence."""
    terms: frozenset[str]
    opening: frozenset[str]
    """The first of them, which tells "Tom likes Anna" from "Anna likes Tom"."""
    answers: frozenset[str]
    """Its terms, and others that a question about it may use."""
    topics: frozenset[str]
    """What each clause starts from. "I cycle to work" holds the term "work", and is not about a job."""
    subject: frozenset[str]
    """What its first clause is about: the terms of "my sister's birthday". Empty where no pattern fits."""
    value: str
    """What it says of the subject, as written."""
    owner: frozenset[str]
    """Whose matter it is. Empty for the user's own."""
    home: str | None
    units: Units | None
    negated: bool
    has_one_clause: bool
    is_correction: bool
    is_addition: bool

    def replaces(self, old: Statement) -> bool:
        """Whether nothing is lost if this takes the old one's place."""
        return old.has_one_clause and self.contradicts(old)

    def contradicts(self, old: Statement) -> bool:
        if self.is_addition or old.is_addition:
            return False
        if (self.units and old.units) or (self.home and old.home):
            return True
        if self.negated or old.negated:
            return self.negated != old.negated and self.terms == old.terms and self.opening == old.opening
        if not self.subject or self.subject != old.subject:
            return self.is_correction and _differ_in_one_value(self.text, old.text)
        is_one_of_several = self.subject <= _SCHEDULED or (self.subject & _OFTEN_SEVERAL and "best" not in self.subject)
        if is_one_of_several and not self.is_correction:
            return False
        kind, old_kind = _kind_of_value(self.value), _kind_of_value(old.value)
        if self.subject == PARKED or (self.subject & _VALUE_OF_ANY_KIND and not {kind, old_kind} & {"remark", "where"}):
            return True
        if kind != old_kind:  # "My car is red" and "my car is a Volvo" are both true.
            return (kind, old_kind) == ("name", "word") and bool(self.subject & NAME)
        if kind == "number":  # "180 cm" is no correction of "80 kg", nor "at 3" of "on Friday".
            return _shape(self.value) == _shape(old.value)
        if kind == "remark":
            return False
        return kind == "name" or self.is_correction or (kind != "where" and bool(self.subject & _HOLDS_ONE_VALUE))


@dataclass(frozen=True)
class _Clause:
    who: str = ""
    subject: frozenset[str] = frozenset()
    value: str = ""
    implied: frozenset[str] = frozenset()


def read(text: str, is_place: Callable[[str], bool] = bool) -> Statement:
    sentence = tidy(text)
    core = _core(sentence)
    parts = _NEXT_CLAUSE.split(core)
    clauses = [_read_clause(part, is_place) for part in parts]
    leading = frozenset(term(word) for part in parts for word in keywords(part)[:1]) - terms("name age")
    first, found, negated = clauses[0], terms(core), bool(_NEGATION.search(core))
    units = None if negated else _units(found, core)
    implied = found.union(*(clause.subject | clause.implied for clause in clauses), _OF_UNITS if units else ())
    return Statement(
        text=sentence,
        wording=tuple(re.findall(r"\w+|[^\w\s,']", _OPENING.sub("", sentence).rstrip(".!").lower())),
        terms=found,
        opening=frozenset(map(term, keywords(core)[:1])),
        answers=with_kinds(implied | NAME if _NAMED_IN_PASSING.match(core) else implied),
        topics=leading.union(*(clause.subject for clause in clauses)),
        subject=first.subject,
        value=first.value,
        owner=_owner(core, first),
        home=next((clause.value for clause in clauses if clause.subject == HOME and not negated), None),
        units=units,
        negated=negated,
        has_one_clause=len(clauses) == 1,
        is_correction=bool(_CORRECTION.search(sentence)),
        is_addition=bool(_ADDITION.search(sentence)),
    )


def _read_clause(clause: str, is_place: Callable[[str], bool]) -> _Clause:
    if len(clause) > _LONGEST_CLAUSE:
        return _Clause()
    for pattern, topic, implied in _PATTERNS:
        if (match := pattern.fullmatch(clause)) is None:
            continue
        who, value = match.groupdict().get("who") or "", match["value"]
        if _is_misread(clause, who, topic, value):
            continue
        if topic == "live" and "moved" in clause and not is_place(value):
            continue
        # Elsewhere "a" and "I" are small words; in "room A" and "room I" they are the whole difference.
        labels = {word for word in words(who)[1:] if word in ("a", "i")}
        subject = terms(f"{re.sub('(?i)^my new ', '', who)} {topic}") | labels
        if subject and subject <= OTHERS | {"best"}:
            match _kind_of_value(value):
                case "name":  # "My dentist is Dr Lee" and "my dentist's name is Dr Lee" say the same.
                    subject |= NAME
                case "word":  # Perhaps a name without its capital.
                    implied |= NAME
        elif _TITLE.match(value):
            implied |= NAME
        return _Clause(who, subject, value, implied)
    return _Clause()


def _is_misread(clause: str, who: str, topic: str, value: str) -> bool:
    if words(who)[:1] in (["i"], ["we"]):  # "I never lived in", "I might live in".
        return True
    if topic == "live":
        return bool(_NOT_A_PLACE.match(value) or terms(who) & _SCHEDULED or TIME.search(value.partition(" ")[2]))
    return topic == "age" and bool(who) and not terms(who) & OTHERS and "years old" not in clause


def _kind_of_value(value: str) -> Literal["email", "number", "where", "remark", "thing", "name", "word"]:
    """A number may be a date or a time too."""
    if "@" in value:
        return "email"
    if TIME.search(value):
        return "number"
    if _WHERE.match(value):
        return "where"
    if _REMARK.match(value) or "'s " in value:
        return "remark"
    if re.match(r"an? ", value):
        return "thing"
    return "name" if (value[0].isupper() and not _NATIONALITY.fullmatch(value)) or _TITLE.match(value) else "word"


def _differ_in_one_value(new: str, old: str) -> bool:
    """As "I get up at 6 now" and "I use Emacs instead" do. "I speak German now" may be one language more."""
    pairs = zip_longest(*(_core(text).lower().split() for text in (new, old)), fillvalue="")
    match [(position, one, other) for position, (one, other) in enumerate(pairs) if one != other]:
        case [(position, one, other)] if one and other and position > 1:
            said = set(words(new))
            return "instead" in said or bool((one[0] + other[0]).isdigit() and said & {"now", "actually"})
    return False


def _core(sentence: str) -> str:
    return _CLOSING.sub("", _OPENING.sub("", sentence))


def _shape(value: str) -> tuple[frozenset[bool], frozenset[str]]:
    """Whether it has digits, words of time or both, and what else."""
    rest = terms(TIME.sub(" ", value)) - terms("pm st nd rd th next")
    return frozenset(part[0].isdigit() for part in TIME.finditer(value)), rest


def _owner(core: str, clause: _Clause) -> frozenset[str]:
    if clause.subject >= terms("like"):  # "My favourite band" is the user's own matter.
        return clause.subject & OTHERS or terms(" ".join(re.findall(r"(\w+)'s", clause.who)))
    if clause.who:
        return clause.subject - PERSONAL - terms("company full first last")
    opening = [term(word) for word in keywords(core)[:2]]
    if words(core)[:1] in (["my"], ["our"]):
        return OTHERS.intersection(opening)
    return frozenset() if {"i", "we", "me", "my"} & set(words(core)) else frozenset(opening[:1])


def _units(found: frozenset[str], core: str) -> Units | None:
    """Only a sentence that does nothing but state a preference: not "my oven is in Fahrenheit"."""
    if not found <= _UNIT_TALK:
        return None
    return next((_UNITS[word] for word in words(core) if word in _UNITS), None)
