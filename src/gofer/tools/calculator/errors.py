"""Why a text is no sum. One that is a sum but has no value (1/0) raises a plain ToolError."""

from gofer.errors import ToolError


class UnreadableError(ToolError):
    """The grammar does not read the whole text."""


class MismatchError(UnreadableError):
    """The units do not fit together, at least not in the meanings tried."""
