"""Every error that gofer raises on purpose. A message is one line: what failed, and what to do next."""


class GoferError(Exception):
    """The root of the tree."""


class UsageError(GoferError):
    """The request, a setting or a tool file is wrong."""


class NotFoundError(UsageError):
    """There is no such thread, fact or pending approval."""


class BusyError(GoferError):
    """The thread has a turn that is running or waiting for approval."""


class StorageError(GoferError):
    """The database cannot be read or written."""


class DownloadError(GoferError):
    """A model's files could not be fetched."""


class ModelError(GoferError):
    """A model gave no usable reply, retries included."""


class ContextOverflowError(ModelError):
    """The request was longer than the model's context."""


class AttachmentError(ModelError):
    """The model cannot read an image or a PDF in the request."""


class LimitError(GoferError):
    """A turn reached one of its limits."""


class ToolError(GoferError):
    """A tool could not do its job. The message becomes the call's text."""

    def __init__(self, message: str, *, untrusted: bool = False) -> None:
        super().__init__(message)
        self.untrusted = untrusted
        """The message holds words that a stranger could have written."""


class NoMatchError(ToolError):
    """The service answered, and knows no such word, place, currency or company."""
