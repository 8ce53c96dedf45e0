"""`gofer doctor`: what is set up, what is wrong, and how to mend it."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from gofer import __version__
from gofer.cli.backend import in_this_process, named_server, open_database
from gofer.cli.options import Options, agent_options
from gofer.cli.output import counted, say, say_columns
from gofer.cli.remote import Remote
from gofer.cli.resident import Engine
from gofer.errors import GoferError, StorageError
from gofer.text import KEY_VARIABLES, clean

if TYPE_CHECKING:
    from gofer.events import Event

_LONGEST_SOCKET_PATH = 103


@click.command()
@agent_options
def doctor(options: Options) -> int:
    """Check the set-up, and say how to mend each fault."""
    checks: list[Callable[[Options], str]] = [_settings, _model, _keys, _storage, _engine, _dictionary, _tools]
    if os.environ.get("GOFER_SERVER"):
        checks = [_server]
    say(f"gofer {__version__}")
    rows, faults = [], set[str]()
    for check in checks:
        try:
            mark, finding = "ok", check(options)
        except GoferError as error:
            mark, finding = "FAULT", "not checked, for the reason above" if str(error) in faults else str(error)
            faults.add(str(error))
        rows.append((mark, check.__name__.lstrip("_"), clean(finding)))
    say_columns(rows)
    return 1 if faults else 0


def _server(options: Options) -> str:
    remote = named_server(options)
    assert remote is not None
    return "it answers with {spec}, because {why}".format_map(remote.describe_model())


def _settings(options: Options) -> str:
    file = options.settings().file
    return str(file) if file.exists() else f"the defaults; {file} would change them"


def _model(options: Options) -> str:
    from gofer.models import Model, choose_spec, local
    from gofer.models.spec import KEY_VARIABLES, Spec

    settings = options.settings()
    spec, why = choose_spec(settings)
    model, finding = Model(spec, settings), f"{spec}, because {why}"
    if (parsed := Spec.parse(model.spec)).provider in KEY_VARIABLES:
        parsed.key()
    if model.spec in ("pocket", "local") and all(each.spec != model.spec for each in local.downloaded()):
        return f"{finding}; it is downloaded at first use, or by `gofer models pull {spec}`"
    return finding


def _keys(options: Options) -> str:
    return ", ".join(name for name in KEY_VARIABLES if os.environ.get(name, "").strip()) or "none; pocket needs none"


def _storage(options: Options) -> str:
    database = open_database()
    with database.write() as connection:
        # A write that changes nothing, since SQLite begins a transaction on a read-only file without complaint.
        connection.exec_driver_sql("UPDATE threads SET turns = turns WHERE id = 0")
        count = connection.exec_driver_sql("SELECT count(*) FROM threads").scalar()
        if database.is_sqlite and connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
            raise StorageError(f"{database} is damaged. Restore a backup, or move it away to start afresh.")
    return f"{database}, with {counted(count or 0, 'thread')}"


def _engine(options: Options) -> str:
    if not Engine.suits(options):
        return "not used: it is off, or your own Python tools are loaded, or this is not a Unix system"
    options.settings()
    engine = Engine(options)
    if len(bytes(engine.path)) > _LONGEST_SOCKET_PATH:
        raise GoferError("Its socket's path is too long, so each command starts slowly. Set a shorter GOFER_HOME.")
    if not engine.answers():
        fix = f"Check that {engine.path.parent} can hold a socket, or set GOFER_ENGINE=off."
        raise GoferError(f"It does not start or answer, so each command starts slowly. {fix}")
    return f"running as process {Remote(engine).call('GET', '/engine')['pid']}"


def _dictionary(options: Options) -> str:
    from gofer.tools.wordnet import find_folder

    if folder := find_folder():
        return f"WordNet in {folder}, then Wiktionary"
    return "online only; for offline use install WordNet (Debian: wordnet-base) or set WNSEARCHDIR"


def _tools(options: Options) -> str:
    from contextlib import closing

    from gofer.events import Notice
    from gofer.progress import reporting_to

    events: list[Event] = []
    with closing(in_this_process(options)) as assistant, reporting_to(events.append):
        count = len(assistant.describe_tools())
    if left_out := [event.text for event in events if isinstance(event, Notice)]:
        raise GoferError(" ".join(left_out))
    return f"{count} loaded"
