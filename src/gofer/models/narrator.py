"""Reports a reply's text as it arrives, once, however many attempts the reply takes."""

from gofer.events import Reasoning, Text, TextWithdrawn
from gofer.progress import report
from gofer.text import clean, keys


class Narrator:
    def __init__(self) -> None:
        self._shown: list[str] = []
        self.begin()

    def begin(self) -> None:
        """Starts an attempt. As long as it repeats what is already shown, nothing is reported."""
        self._text = _Cleaner()
        self._reasoning = _Cleaner()
        self._earlier = "".join(self._shown)
        self._repeated = 0

    def add(self, text: str, reasoning: str = "") -> None:
        if reasoning and (ready := self._reasoning.add(reasoning)):
            report(Reasoning(ready))
        if text:
            self._show(self._text.add(text))

    def end(self) -> str:
        """The attempt is whole. Returns its text, which is now exactly what stands shown."""
        if rest := self._reasoning.rest():
            report(Reasoning(rest))
        self._show(self._text.rest())
        if self._repeated < len(self._earlier):
            self._show(self._take_back())
        return "".join(self._shown)

    def withdraw(self) -> None:
        self._take_back()
        self.begin()

    def _show(self, piece: str) -> None:
        expected = self._earlier[self._repeated : self._repeated + len(piece)]
        if piece.startswith(expected):
            self._repeated += len(expected)
            piece = piece[len(expected) :]
        else:
            piece = self._take_back() + piece
        if piece:
            self._shown.append(piece)
            report(Text(piece))

    def _take_back(self) -> str:
        """Returns the part that this attempt had repeated."""
        if self._shown:
            report(TextWithdrawn())
        repeated = self._earlier[: self._repeated]
        self._shown, self._earlier, self._repeated = [], "", 0
        return repeated


class _Cleaner:
    """Cleans a stream. It holds back what may be the start of a key, and white space that may be all there is."""

    def __init__(self) -> None:
        self._keys = keys()
        self._held = ""
        self._blank = True

    def add(self, piece: str) -> str:
        if self._blank and piece.isspace():
            self._held += piece
            return ""
        self._blank = False
        text = clean(self._held + piece)
        cut = min((_start_of_open_key(text, key) for key in self._keys), default=len(text))
        self._held = text[cut:]
        return text[:cut]

    def rest(self) -> str:
        return "" if self._blank else self._held


def _start_of_open_key(text: str, key: str) -> int:
    at = max(len(text) - len(key), 0)
    while (at := text.find(key[0], at)) >= 0:
        if key.startswith(text[at:]):
            return at
        at += 1
    return len(text)
