"""One spelling for the names that people type in many ways."""

import re
import unicodedata


def fold(name: str) -> str:
    """Lower case, without accents or punctuation: "St. John's" is "st johns" and "São-Paulo" is "sao paulo"."""
    return " ".join(re.sub(r"[-_,/]", " ", re.sub(r"[.'’]", "", without_accents(name).casefold())).split())


def without_accents(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
