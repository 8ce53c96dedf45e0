"""Reduces English to terms: stems without the small words, and one term for the words that mean the same of a person.

An embedding puts "sister" next to "brother" and "tea" next to "coffee". Terms are what tells them apart.
"""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

_WORD = re.compile(r"[^\W_]+")


def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # A stemmer cannot be shared between threads.


_SMALL_WORDS = frozenset(
    _WORD.findall("""
    a an the i me my mine myself we us our you your he him his she her it its they them their this that these those
    there here am is are was were be been being do does did have has had having got get will would shall should can
    could may might must of to in on at by for with about from as into and or but if so than then not no s any
    anything some something what which who whom whose when where why how whats please again ever also too very really
    just still now currently actually anymore instead usually normally always often current kind sort thing things
    tell told say said mention mentioned remind remember recall know knew forget earlier before ago previously
    user fact facts info information detail details regarding one ok okay hey hi gofer thanks exactly go goes went
    ask asked put keep kept leave left need own wear much many last next see seeing get
    """)
)

# The first word of a line stands for the rest.
_SYNONYMS = """
    work job occupation profession career employer employed
    live home reside residence
    like love enjoy prefer preference favourite favorite fav fave adore fond
    hate dislike detest
    name called named
    birthday born birth birthdate bday dob
    age old
    allergy allergic
    car drive vehicle
    colour color
    phone telephone mobile cellphone
    password passcode passphrase pw
    doctor gp physician
    boss manager supervisor
    mother mum mom mummy mommy
    father dad daddy
    grandmother grandma granny
    grandfather grandpa grandad
    child children kid
    dog puppy
    cat kitten
    bike bicycle
    film movie
    holiday vacation
    neighbour neighbor
    colleague coworker
    flatmate roommate housemate
    flat apartment
    city town
    food dish meal
    hobby pastime
    university uni college
    afraid scared fear phobia frightened
    code combination
    flight fly
    weigh weight
    medicine medication meds pill
"""
_STANDS_FOR: dict[str, str] = {
    stem: _stem(line.split()[0]) for line in _SYNONYMS.strip().splitlines() for stem in map(_stem, line.split())
}

_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b(the )?user's\b", "my"),
        (r"^(the )?user is\b", "I am"),
        (r"^(the )?user\b", "I"),
        (r"° ?C\b", " Celsius"),
        (r"° ?F\b", " Fahrenheit"),
        (r"\bi'?m\b", "I am"),
        (r"\b(i'?|we')ve\b", "I have"),
        (r"\byou'?ve\b", "you have"),
        (r"\bcan'?t\b", "can not"),
        (r"\b(do|does|did|is|are|was|have|has)n'?t\b", r"\1 not"),
        (r"\b(what|where|when|who|how|that|it)'?s\b", r"\1 is"),
        (r"\b(name|birthday)'s\b", r"\1 is"),
        (r"^(what|which) (time|day|date|month|year) (?=is|are|was|do|does|did|am)", "when "),
        (r"\bwi-fi\b", "wifi"),
        (r"\be-mail\b", "email"),
    )
]
_IDIOMS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(do )?for (a living|work)\b|\bline of work\b|^what do i do\W*$", "work"),
        (r"\bwho (am i|i am)\W*$", "my name"),
        (r"\b(am|is|are|comes?) (originally )?from\b|\bgr[eo]w up\b|\bhome ?town\b", "hometown"),
        (r"\b(where .*) from\W*$", r"\1 hometown"),
        (r"\bbased( in\b|\W*$)", "live"),
        (r"\b(last|family) name\b", "surname"),
        (r"\bwork(s|ing)? out\b", "exercise"),
        (r"\bdate of birth\b", "birthday"),
        (r"\bcall me\b", "my name"),
        (r"\b(how do i) (like|take)\b", r"\1"),
        (r"^(when .*) (day|date|time)\W*$", r"\1"),
        (r"\bwedding anniversary\b", "anniversary"),
        (r"\bcan not stand\b", "hate"),
        (r"\b(what|which) (type|make|brand) of\b", "what"),
        (r"\b(email|phone|pin) (address|number|code)\b", r"\1"),
        (r"\b(these days|right now|at the moment|by the way|no longer|any ?more|best(?=\W*$)|most(?=\W*$))", ""),
    )
]


def tidy(text: str) -> str:
    """The same sentence in the first person and without contractions, its capitals kept."""
    text = " ".join(text.replace("’", "'").split())
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def words(text: str) -> list[str]:
    """In lower case and without accents."""
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return _WORD.findall(text.casefold())


def keywords(text: str) -> list[str]:
    """The words of a tidied text that carry its meaning."""
    text = text.lower()
    for pattern, replacement in _IDIOMS:
        text = pattern.sub(replacement, text)
    return [word for word in words(text) if word not in _SMALL_WORDS]


@lru_cache(maxsize=50_000)
def term(word: str) -> str:
    stem = _stem(word)
    return _STANDS_FOR.get(stem, stem)


def terms(text: str) -> frozenset[str]:
    return frozenset(map(term, keywords(text)))


_KINDS = {
    term(kind): terms(members)
    for kind, members in {
        "partner": "wife husband spouse girlfriend boyfriend fiance fiancee",
        "spouse": "wife husband",
        "child": "son daughter baby",
        "parent": "mother father",
        "sibling": "sister brother",
        "grandparent": "grandmother grandfather",
        "pet": "dog cat rabbit hamster parrot horse tortoise goldfish",
    }.items()
}
OTHERS = frozenset(_KINDS).union(*_KINDS.values()) | terms(
    "aunt uncle cousin niece nephew grandson granddaughter friend boss colleague neighbour flatmate landlord teacher"
    " doctor dentist vet"
)
"""People and animals in the user's life. A fact about one of them is about no other, nor about the user."""

PERSONAL = terms("name age birthday live work allergy hometown like hate address phone email anniversary")
"""What everyone has one of, so that it matters whose it is."""

_OPPOSITES = [
    (terms(one), terms(other))
    for one, other in (
        ("open", "close shut"),
        ("start begin", "end finish expire"),
        ("wake", "bed bedtime sleep"),
        ("arrive land", "depart"),
        ("like", "hate"),
        ("buy bought", "sell sold"),
    )
]


def opposites(found: frozenset[str]) -> frozenset[str]:
    """To an embedding, nothing is nearer to a word than its opposite."""
    return frozenset().union(*(b for pair in _OPPOSITES for a, b in (pair, pair[::-1]) if a & found))


def with_kinds(found: frozenset[str]) -> frozenset[str]:
    """A dog is also a pet."""
    return found | {kind for kind, members in _KINDS.items() if found & members}
