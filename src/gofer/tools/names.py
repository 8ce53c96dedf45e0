"""One spelling for the names that people type in many ways."""

import re
import unicodedata


def fold(name: str) -> str:
    """Lower case, without accents or punctuation: "St. John's" is "st johns" and "São-Paulo" is "sao paulo"."""
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return " ".join(re.sub(r"[-_,/]", " ", re.sub(r"[.'’]", "", letters.casefold())).split())
