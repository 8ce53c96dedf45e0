"""Markdown drawn as it streams.

Finished blocks are printed once, into the scrollback. Only the block still being written is redrawn, and never more
of it than fits on the screen, since lines that have scrolled away cannot be erased.
"""

from itertools import dropwhile

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown
from rich.segment import Segment, Segments

# With HTML on, Rich would drop a model's `<name>` or `List<int>` from the answer.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_LINES_LEFT_FREE = 4


def lines_of(text: str, console: Console, *, gap: bool) -> Segments:
    """Blocks ready to print, after an empty line if they follow others."""
    lines = [[], *_render(text, console)] if gap else _render(text, console)
    return Segments([segment for line in lines for segment in (*line, Segment.line())])


def _render(text: str, console: Console) -> list[list[Segment]]:
    # Without hyperlinks a link shows its address, so its label cannot hide where it leads.
    drawn = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    drawn.parsed = _PARSER.parse(text)
    lines = console.render_lines(drawn, pad=False)
    return list(dropwhile(lambda line: not "".join(segment.text for segment in line).strip(), lines))


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that more text cannot change, and the rest."""
    lines = text.split("\n")
    whole_lines = _PARSER.parse("\n".join(lines[:-1]))
    last = max((token.map[0] for token in whole_lines if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:])


class Tail:
    """The end of an unfinished block."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        height = max(console.height - _LINES_LEFT_FREE, 1)
        lines = self._text.split("\n")
        # The first two lines say what kind of block it is: a fence, a table's head.
        source = [*lines[:2], *lines[2:][-height:]]
        visible = "\n".join(line[-height * console.width :] for line in source)
        for line in _render(visible, console)[-height:]:
            yield from (*line, Segment.line())
