"""The options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gofer.errors import GoferError

if TYPE_CHECKING:
    from gofer.settings import Settings

Command = Callable[..., Any]

MODEL_FORMS = ("pocket", "local", "anthropic:", "openai:", "google:", "ollama:", "compatible:")
_FILE = click.Path(dir_okay=False, path_type=Path)
_SETTINGS = ("model", "base_url", "tool_files", "approve_all", "offline", "no_shortcut", "system")


class Options:
    """What the command line changes of the settings."""

    def __init__(self, **given: Any) -> None:
        self.given = {name: value for name, value in given.items() if value}

    def settings(self) -> Settings:
        from gofer.settings import Settings

        given = dict(self.given)
        files = tuple(path.absolute() for path in given.pop("tool_files", ()))
        settings = Settings.load(shortcut=False if given.pop("no_shortcut", False) else None, **given)
        return settings.changed(tool_files=settings.tool_files + files) if files else settings


def complete_model(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    return [form for form in MODEL_FORMS if form.startswith(typed)]


def complete_thread(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from gofer.cli.backend import open_threads

    try:
        with context:
            return [thread.name for thread in open_threads().list(200) if thread.name.startswith(typed)]
    except GoferError:  # The command itself will report it.
        return []


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def _gathered(command: Command) -> Command:
    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        options = Options(**{name: arguments.pop(name) for name in _SETTINGS})
        return command(options=options, **arguments)

    return run


agent_options = _together(
    click.option(
        "-m",
        "--model",
        metavar="SPEC",
        shell_complete=complete_model,
        help="pocket, local[:REPO/FILE or PATH], or openai, anthropic, google, ollama or compatible with :NAME.",
    ),
    click.option("--base-url", metavar="URL", help="Where the model's API is."),
    click.option("--system", metavar="TEXT", help="Instructions for the model, in place of gofer's own."),
    click.option("--tools", "tool_files", type=_FILE, multiple=True, help="Add this Python file's tools."),
    click.option("--yes", "approve_all", is_flag=True, help="Approve every call of this run."),
    click.option("--offline", is_flag=True, help="Tools contact no outside service."),
    click.option("--no-shortcut", is_flag=True, help="Send everything to the model."),
    _gathered,
)
thread_options = _together(
    click.option(
        "-t", "--thread", metavar="NAME", shell_complete=complete_thread, help="Continue or create this thread."
    ),
    click.option("-c", "--continue", "latest", is_flag=True, help="Continue the latest thread."),
)
verbose_option = click.option("-v", "--verbose", is_flag=True, help="Show each step, and the model's reasoning.")
output_options = _together(
    click.option("--json", "as_json", is_flag=True, help="Print the Answer as JSON."),
    click.option("--events", "as_events", is_flag=True, help="Print JSON Lines as things happen."),
    verbose_option,
)
attach_option = click.option(
    "-a", "--attach", "files", type=_FILE, multiple=True, help="Add a text file, an image or a PDF."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
