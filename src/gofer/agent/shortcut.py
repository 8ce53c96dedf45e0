"""Answers a line with no model, when the whole line has one reading whatever was said before."""

import re
from collections.abc import Iterable

from gofer.events import Json
from gofer.tools import calculator
from gofer.tools.currencies import currency_code
from gofer.tools.days import is_day

Match = tuple[str, Json]

_LONGEST_SENTENCE = 200


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.I) for pattern in patterns]


def _first(patterns: Iterable[re.Pattern[str]], text: str) -> dict[str, str] | None:
    return next((found.groupdict("") for pattern in patterns if (found := pattern.fullmatch(text))), None)


_POLITE = re.compile(
    r"^(?:(?:hey|hi|ok|okay|gofer|please),? )*(?:(?:can|could|would) you )?(?:please )?"
    r"(?:(?:tell|give|show) me |do you know |i(?: need| want| would like|'d like) to know )?"
    r"|(?:,? please)?(?:(?<=[a-z])!+|(?<![ ?.])[ ?.]+)?$",
    re.I,
)
_WHAT_IS = r"(?:what(?:'?s| is| are) )"


def match(line: str) -> Match | None:
    """The tool to call and its arguments, or None to leave the line to the model."""
    if len(line) > calculator.LONGEST_EXPRESSION or "\n" in line.strip():
        return None
    text = _POLITE.sub("", " ".join(line.replace("’", "'").replace("\ufeff", "").split()))
    if len(text) > _LONGEST_SENTENCE:
        return _sum(text)
    return _definition(text) or _weather_or_time(text) or _currency(text) or _sum(text)


_WORD = r"""(?:the (?:word|term) )?["'“‘]?(?P<word>[^\W\d_]{2,}(?:-[^\W\d_]+)*)["'”]?"""
_DEFINITIONS = _patterns(
    rf"define:? {_WORD}",
    rf"{_WHAT_IS}?(?:the )?(?:definition (?:of|for)|meaning of(?! life$)) {_WORD}",
    rf"what does {_WORD} mean",
    rf"what {_WORD} means",
)
_POINTERS = {"it", "that", "this", "these", "those", "them", "they", "he", "she", "one", "each", "both", "all", "there"}


def _definition(text: str) -> Match | None:
    found = _first(_DEFINITIONS, text)
    return ("lookup_word", found) if found and found["word"].lower() not in _POINTERS else None


_WEATHER = r"(?:the )?(?:current )?(?:weather(?: forecast| report)?|forecast|temperature)"
_WEATHERS = _patterns(
    rf"(?:{_WHAT_IS}|how(?:'?s| is) )?{_WEATHER}(?: going to be)?(?: like)?(?P<day> .+?)?? in (?P<place>.+)",
    rf"(?:what|how) will {_WEATHER} be(?: like)?(?P<day> .+?)?? in (?P<place>.+)",
    rf"{_WHAT_IS}?(?:the )?weather(?: forecast| report)? for (?P<place>.+)",
)
_TIMES = _patterns(
    rf"{_WHAT_IS}?(?:the )?(?:current |local )?time(?: is it)?(?P<day> now| right now)? in (?P<place>.+)",
    r"what time (?:is it|it is)(?P<day> now| right now)? in (?P<place>.+)",
)
_TIME_HERE = re.compile(
    rf"(?:what time (?:is it|it is)|{_WHAT_IS}?(?:the (?:current )?|current )time)(?: now| right now)?"
    rf"|what (?:day|date) is (?:it )?today|{_WHAT_IS}?(?:today's date|the date today)",
    re.I,
)
_PLACE = re.compile(r"[^\W\d_][^\W\d_.'-]*(?:(?:[.'-]|[.,]? |,)[^\W\d_]+){0,4}")
# The reader of days also takes "sun" and "current", which end the names of towns.
_DAY_WORD = re.compile(r"day|night|tomorrow|week|morning|noon|evening|\bnow\b|currently|the moment|\d", re.I)
# With one of these, the words point at something said before, ask for more, or name no place.
_NOT_IN_PLACES = _POINTERS | set(
    re.findall(
        r"\w+",
        """a an the my our your his her their its here home town general same other another next last
        and or then also plus but if when while with without vs versus than to for from at on in by near is be like
        please now what how i me we you celsius fahrenheit kelvin degrees metric imperial c f
        seconds minutes hours days ms utc gmt words detail english spanish french german
        python java javascript rust excel sql bash kitchen bedroom room house office oven fridge car
        spring summer autumn fall winter january february march april may june july august september october
        november december""",
    )
)


def _weather_or_time(text: str) -> Match | None:
    if _TIME_HERE.fullmatch(text):
        return "get_time", {}
    for tool, patterns in (("get_weather", _WEATHERS), ("get_time", _TIMES)):
        if (found := _first(patterns, text)) and (args := _place_and_day(found["place"], found.get("day", "").strip())):
            return tool, args
    return None


def _place_and_day(rest: str, day: str) -> Json | None:
    """Splits "Paris, Texas on friday"."""
    words = rest.split()
    endings = {at: " ".join(words[at:]) for at in range(len(words))}
    cut = next((at for at, ending in endings.items() if _DAY_WORD.search(ending) and is_day(ending)), len(words))
    place, later_day = " ".join(words[:cut]).removesuffix(","), " ".join(words[cut:])
    if not _PLACE.fullmatch(place) or _NOT_IN_PLACES & set(re.findall(r"\w+", place.lower())):
        return None
    if (day and (later_day or not is_day(day))) or re.search(r"\d ?[ap]\.?m|:", later_day, re.I):
        return None
    day = day or later_day
    return {"place": place} | ({"day": day} if day and not re.fullmatch("(?:right )?now", day, re.I) else {})


_AMOUNT = r"(?P<amount>[1-9]\d{0,2}(?:,\d{3}){1,4}(?:\.\d{1,9})?|\d{1,15}(?:\.\d{1,9})?|an?\b)"
_MONEY = rf"(?:(?P<sign>[^\w\s.-])?{_AMOUNT} ?)?(?P<source>[^\d]*?)"
_TARGET = r"(?P<target>[^\d]+?)"
_EXCHANGES = _patterns(
    rf"(?:convert |exchange |change |how much (?:is|are) |{_WHAT_IS})?{_MONEY}(?: worth)? (?:to|in|into) {_TARGET}",
    rf"how (?:many|much) {_TARGET} (?:(?:is |are |are there )?in|is|are|(?:can|do|would|will) i get for) {_MONEY}",
    rf"{_WHAT_IS}?(?:the )?(?:current )?exchange rate (?:between|from|of|for) {_MONEY} (?:and|to) {_TARGET}",
)
# Currencies' names that are also weights and measures, or everyday words.
_DOUBLE_MEANINGS = {"pound", "pounds", "cup", "dram", "drams", "kip", "kips", "all", "top", "pen", "mad", "gel", "real"}


def _currency(text: str) -> Match | None:
    text = calculator.words_to_digits(text)
    for pattern in _EXCHANGES:
        if found := _first([pattern], text):
            names = {name for name in (found["sign"], found["source"]) if name}
            sources = {currency_code(name, countries=False) for name in names}
            target = currency_code(found["target"], countries=False)
            unclear = {name.lower() for name in (*names, found["target"])} <= _DOUBLE_MEANINGS
            if len(sources) == 1 and (source := sources.pop()) and target and source != target and not unclear:
                amount = float(found["amount"].replace(",", "")) if found["amount"][:1].isdigit() else 1
                return "convert_currency", {"amount": amount, "source": source, "target": target}
    return None


_ASKS_FOR_SUM = re.compile(
    rf"^(?:{_WHAT_IS}|how (?:much|long|far|fast|heavy|big|hot) (?:is|are) "
    r"|(?:calculate|compute|evaluate|work out|solve):? )",
    re.I,
)
_MAY_BE_SUM = re.compile(r"[\d½¼¾πτφ→➞]|->|\b(?:pi|tau|e|ans|how many|^convert|an? \w+ (?:in|to)|in an?)\b", re.I)
# The grammar reads these, but people seldom mean them as sums.
_NOT_SUMS = _patterns(
    r"\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2(?:19|20)\d\d",  # dates
    r"(?:[0-2]?\d|3[01])/(?:[0-2]?\d|3[01])/\d\d",
    r"(?:\d+[-/])*0\d+(?:[-/]\d+)*",
    r"(?:1[-. ]?)?(?:\(\d{3}\) ?|\d{3}-)?\d{3}-\d{4}|\d{3}-\d\d-\d{4}|\d{5}-\d{4}",  # phone, identity and ZIP numbers
    r"(?:19|20)\d\d[-/]20\d\d|24/7(?:/365)?|9/11|7-11|20/20|50[/-]50|\d+ out of \d+",
    r"[01]+ (?:in|to|as) decimal",  # binary, with nothing to say so
    r"(?:\+|- |plus |minus |less ).*",  # goes on from the last answer
    r"(?:round|floor|ceiling|sign|fact|total|sum|product|mean|average|min|max|minimum|maximum) \d+",
)
_RANGE = re.compile(r"\W?(\d+)-\W?(\d+) ?[^\d\s()*/+^!.,-]+")


def _sum(text: str) -> Match | None:
    expression = _ASKS_FOR_SUM.sub("", text)
    if not _MAY_BE_SUM.search(calculator.words_to_digits(expression)) or _first(_NOT_SUMS, expression) is not None:
        return None
    if (span := _RANGE.fullmatch(expression)) and int(span[1]) < int(span[2]):
        return None
    return ("calculate", {"expression": expression}) if calculator.is_calculation(expression) else None
