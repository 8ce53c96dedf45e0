"""Gathers a question from the shell: its words, piped input and attached files."""

import os
import re
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from gofer.cli.output import note
from gofer.errors import UsageError
from gofer.events import Attachment
from gofer.text import LARGEST_ATTACHMENTS, LONGEST_INPUT

_SECONDS_BEFORE_A_HINT = 2
_MEDIA_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".webp": "image/webp",
}


def from_words(words: Sequence[str]) -> str:
    """The words as they were typed: where the shell made an unquoted `*` into this folder's names, it is put back."""
    words = list(words)
    names = _names_here(at_most=len(words)) if len(words) > 1 else set()
    start = 0
    while names and start + len(names) <= len(words):
        end = start + len(names)
        if words[start] in names and set(words[start:end]) == names:
            in_a_sum = start > 0 and end < len(words) and re.search(r"\d", words[start - 1] + words[end])
            if len(names) == 1 and not in_a_sum:
                raise UsageError(f"{words[start]} may be the shell's reading of a *. Put the question in quotes.")
            words[start:end] = ["*"]
            note("The shell turned * into this folder's file names; gofer put it back. Quotes prevent that.")
        start += 1
    return " ".join(words)


def piped_text() -> str:
    if sys.stdin.isatty():
        return ""
    hint = threading.Timer(
        _SECONDS_BEFORE_A_HINT, note, ["Waiting for piped input to end. --no-stdin leaves it alone."]
    )
    hint.daemon = True
    hint.start()
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stdin:
            return _read_text(stdin, "The piped input")
    finally:
        hint.cancel()


def read_attachments(paths: Sequence[Path]) -> tuple[list[str], list[Attachment]]:
    """The text files as context, and the images and PDFs."""
    texts, attachments = [], []
    for path in paths:
        try:
            if media_type := _MEDIA_TYPES.get(path.suffix.lower()):
                attachments.append(Attachment(path.name, media_type, _read_base64(path)))
            else:
                with path.open(encoding="utf-8-sig") as file:
                    texts.append(f"File {path.name}:\n{_read_text(file, str(path))}")
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    return texts, attachments


def _names_here(at_most: int) -> set[str]:
    names: set[str] = set()
    try:
        with os.scandir() as entries:
            for entry in entries:
                if not entry.name.startswith("."):
                    names.add(entry.name)
                if len(names) > at_most:
                    return set()
    except OSError:  # Then the shell could not list them either.
        return set()
    return names


def _read_text(source: TextIO, name: str) -> str:
    try:
        text = source.read(LONGEST_INPUT + 1)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{name} is not UTF-8 text. --attach takes UTF-8 text, PDF, PNG, JPEG, GIF and WebP files.")
    if len(text) > LONGEST_INPUT:
        raise UsageError(f"{name} is over the limit of {LONGEST_INPUT:,} characters.")
    return text


def _read_base64(path: Path) -> str:
    import base64

    with path.open("rb") as file:
        content = file.read(LARGEST_ATTACHMENTS + 1)
    if not 0 < len(content) <= LARGEST_ATTACHMENTS:
        raise UsageError(f"{path} is empty or over the limit of {LARGEST_ATTACHMENTS // 1_000_000} MB.")
    return base64.b64encode(content).decode()
