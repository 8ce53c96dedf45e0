"""The command line: reads arguments and keys, and draws events."""

import gc
import os
import sys

import click

from gofer.cli.dispatch import gofer, route
from gofer.cli.output import note
from gofer.errors import GoferError, UsageError
from gofer.text import clean

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main() -> None:
    # At the default of 700, a fifth of the start goes on looking for garbage among modules that are being imported.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        code = gofer.main(route(sys.argv[1:]), "gofer", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.ClickException as error:
        note(clean(_explained(error)))
        code = error.exit_code
    except GoferError as error:
        note(clean(f"gofer: {error}"))
        code = 2 if isinstance(error, UsageError) else 1
    except (KeyboardInterrupt, click.Abort):
        # Nothing is left to save, and a model's or a tool's thread must not hold up the exit.
        os._exit(_INTERRUPTED)
    except BrokenPipeError:
        os._exit(_PIPE_CLOSED)
    gc.freeze()  # And as much again on the way out.
    sys.exit(code)


def _explained(error: click.ClickException) -> str:
    """On one line, like gofer's own errors."""
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        return error.format_message()
    message = " ".join(error.format_message().split())
    message += "" if message.endswith((".", "?", ")")) else "."
    if not isinstance(error, click.UsageError) or error.ctx is None:
        return f"gofer: {message}"
    if error.ctx.info_name == "ask" and isinstance(error, click.NoSuchOption):
        return f"gofer: {message} If it is part of the question, put the question in quotes."
    return f"gofer: {message} See `{error.ctx.command_path} --help`."
