"""`gofer engine`."""

import json
import os
import time
from contextlib import suppress

import click

from gofer.cli.options import Options, json_option
from gofer.cli.output import counted, say, say_columns, say_json
from gofer.cli.remote import Remote
from gofer.cli.resident import OPTIONS_VARIABLE, Socket, engines_folder
from gofer.errors import GoferError
from gofer.events import Json

_STOP_SECONDS = 10


@click.group()
def engine() -> None:
    """See or stop the background process that keeps gofer quick."""


@engine.command()
@json_option
def status(as_json: bool) -> None:
    """The engines that are running."""
    found = _ask_engines("GET")
    if as_json:
        say_json(found)
    elif found:
        say_columns(
            (f"process {each['pid']}", each["model"], f"{counted(each['runs'], 'turn')} running") for each in found
        )
    else:
        say("No engine is running.")


@engine.command()
def stop() -> None:
    """Stop them all. The next question starts one again."""
    stopping = _ask_engines("DELETE")
    deadline = time.monotonic() + _STOP_SECONDS
    while any(_is_alive(each["pid"]) for each in stopping) and time.monotonic() < deadline:
        time.sleep(0.01)
    say(f"Stopped {counted(len(stopping), 'engine')}.")


@engine.command(hidden=True)
def run() -> None:
    """Be the engine, on the socket that is stdin."""
    settings = Options(**json.loads(os.environ.pop(OPTIONS_VARIABLE, "{}"))).settings()
    from gofer.server.engine import serve  # After the settings, so that a fault in them ends it at once.

    serve(settings)


def _ask_engines(method: str) -> list[Json]:
    found = []
    for path in engines_folder().glob("[!.]*"):
        with suppress(GoferError):  # It may be just leaving.
            if (transport := Socket(path)).answers():
                found.append(Remote(transport).call(method, "/engine"))
    return found


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
