"""The command line: reads arguments and keys, and draws events."""

import gc
import os
import sys

import click

from gofer.cli.dispatch import PIPE_CLOSED, gofer, route
from gofer.cli.output import note
from gofer.errors import GoferError, UsageError
from gofer.text import clean

_INTERRUPTED = 130


def main() -> None:
    # At the default of 700, a fifth of the start goes on looking for garbage among modules that are being imported.
    gc.set_threshold(50_000)
    _prepare_streams()
    try:
        code = gofer.main(route(sys.argv[1:]), "gofer", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = error.exit_code
    except click.ClickException as error:
        note(clean(f"gofer: {_on_one_line(error)}"))
        code = error.exit_code
    except GoferError as error:
        note(clean(f"gofer: {error}"))
        code = 2 if isinstance(error, UsageError) else 1
    except (KeyboardInterrupt, click.Abort):
        # Nothing is left to save, and a model's or a tool's thread must not hold up the exit.
        os._exit(_INTERRUPTED)
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)
    except OSError as error:  # Such as a full disk under stdout, which a normal exit would try to flush again.
        note(clean(f"gofer: {error}"))
        os._exit(1)
    gc.freeze()  # And as much again on the way out.
    sys.exit(code)


def _prepare_streams() -> None:
    for name, mode in {"stdin": "r", "stdout": "w", "stderr": "w"}.items():
        if getattr(sys, name) is None:  # Closed, as by `<&-`.
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]


def _on_one_line(error: click.ClickException) -> str:
    message = " ".join(error.format_message().split())
    message += "" if message.endswith((".", "?", ")")) else "."
    if not isinstance(error, click.UsageError) or error.ctx is None:
        return message
    if error.ctx.info_name == "ask" and isinstance(error, click.NoSuchOption):
        return f"{message} If it is part of the question, put the question in quotes."
    return f"{message} See `{error.ctx.command_path} --help`."
