"""Roughens an example the way real typing and speech do, without changing what it asks."""

import re
from dataclasses import replace
from random import Random

from gofer.models.pocket import sums
from training.phrasing import Example, fill

_SPELLINGS = [
    ("what's", "what is", "whats"), ("how's", "how is", "hows"), ("it's", "it is"), ("i'm", "i am", "im"),
    ("who's", "who is"), ("where's", "where is"), ("when's", "when is"), ("don't", "do not", "dont"),
    ("i'd like", "i would like", "i want"), ("i've", "i have"), ("going to", "gonna"), ("want to", "wanna"),
    ("can you", "could you", "would you", "will you", "can u", "can you please"), ("please", "pls", "plz"),
    ("right now", "now", "at the moment", "at this moment"), ("tell me", "let me know", "show me"),
    ("need to know", "want to know", "have to know"), ("today's", "todays"), ("favorite", "favourite"),
]  # fmt: skip
_IN_WORDS = {
    r"(?<= )to(?= )": "[in|in|to|into]",
    r"\*": "[*|x|times|multiplied by]",
    r"\+": "[+|plus]",
    r"(?<= )-(?= )": "[-|minus]",
    r" / ": "[ / |/| divided by ]",
    r"average \( (.*) , (\S+) \)": r"[average|mean|the average] of \1 [and|,] \2",
    r"sqrt \( (\S+) \)": r"[the square root of|sqrt] \1",
}
_DISPENSABLE = {"the", "a", "an", "is", "are", "does", "do", "me", "be", "please"}
_ORDER = re.compile(
    r"(?:tell|give|show|check|find|get|look|search|define|explain|convert|calculate|work|add|set|play|book|turn|send"
    r"|read|write|make|put|order|remind|remember|forget|cancel|change|open|call) "
)
_NEIGHBOURS = "qwertyuiop asdfghjkl zxcvbnm"


def roughen(example: Example, random: Random) -> Example:
    for spellings in _SPELLINGS:
        if random.random() < 0.3:
            pattern, chosen = rf"\b(?:{'|'.join(spellings)})\b", random.choice(spellings)
            if not re.search(pattern, " ".join(example.earlier)):
                line, reply = (re.sub(pattern, chosen, text) for text in (example.line, example.reply))
                example = replace(example, line=line, reply=reply)
    example = replace(example, earlier=tuple(_as_the_shortcut_has_it(turn, random) for turn in example.earlier))
    words = (example.line if example.reply.startswith("say") else _indirect(example, random)).split()
    # What the reply copies stays as it is.
    free = [index for index, word in enumerate(words) if word.isalpha() and word not in example.reply]
    if len(words) > 2 and free:
        index = random.choice(free)
        if words[index] in _DISPENSABLE and random.random() < 0.3:
            words[index] = ""
        elif len(words[index]) > 3 and random.random() < 0.1:
            words[index] = _mistyped(words[index], random)
    line = " ".join(filter(None, words))
    if random.random() < 0.25 and "," not in example.reply and "calc" not in example.reply:
        line = re.sub(r",(?= )", "", line)
    if random.random() < 0.16:
        line = f"{fill('{opening}', random, {})} {line}"
    line = line.rstrip("?.")
    if random.random() < 0.08:
        line += fill("{closing}", random, {})
    endings = ("", "", "", "", "?", "?", ".", "" if line[-1:].isdigit() else random.choice(("!", "??", "...")))
    return replace(example, line=line + random.choice(endings))


def _as_the_shortcut_has_it(turn: str, random: Random) -> str:
    """A sum that the shortcut took is in the user's words, not in pocket's, and a question may stand before it."""
    if not turn.startswith("calc") or ";" in turn:
        return turn
    typed = turn.removeprefix("calc ")
    for pattern, wording in _IN_WORDS.items():
        typed = re.sub(pattern, fill(wording, random, {}), typed)
    asked = "said " + fill("[what's|what is|whats|how much is|work out|can you do]", random, {}) + " " + typed
    forms = (turn, turn, f"calc {typed}", f"{asked} ; calc {typed}", f"{asked} ; {turn}")
    return random.choice(forms[:2] if sums.LAST_RESULT in turn.split() else forms)


def _indirect(example: Example, random: Random) -> str:
    """Now and then "what is X" becomes "do you know what X is", and an order becomes a request."""
    line = example.line
    if random.random() > 0.2:
        return line
    if _ORDER.match(line):
        return f"{fill('{order_frame}', random, {})} {line}"
    if not re.match(r"(?:what|who|where|when|which|how)\b(?! about)", line):
        return line
    simple = re.fullmatch(r"(what|who|where|how much)(?: is|'s) ([^,?]+)\??", line)
    if simple and simple[1] not in example.reply and random.random() < 0.5:
        line = f"{simple[1]} {simple[2]} is"
    return f"{fill('{asking_frame}', random, {})} {line}"


def _mistyped(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    beside = _NEIGHBOURS[_NEIGHBOURS.find(word[at]) + random.choice((-1, 1)) * (word[at] not in "qm")].strip()
    middle = random.choice(("", word[at] * 2, beside))
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return swapped if random.random() < 0.3 else word[:at] + middle + word[at + 1 :]
