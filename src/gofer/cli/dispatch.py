"""Decides whether a line is a subcommand or a question, and loads only the command that runs."""

import re
from importlib import import_module

import click

from gofer import __version__
from gofer.errors import UsageError

_MODULES = {
    "ask": "asking",
    "chat": "asking",
    "approve": "asking",
    "deny": "asking",
    "batch": "batch",
    "threads": "threads",
    "memory": "memory",
    "tools": "tools",
    "models": "models",
    "graph": "about",
    "doctor": "doctor",
    "completion": "about",
    "serve": "serving",
    "worker": "serving",
    "tokens": "serving",
    "data": "serving",
    "mcp": "tools",
    "engine": "engine",
}
_GROUPS = ("threads", "memory", "tools", "models", "tokens", "data", "engine")
_OPTION = re.compile(r"--?|--[A-Za-z][\w-]*(=.*)?|-[A-Za-z]+|-[mt][\w:./@-]+", re.DOTALL)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _MODULES else None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [*_load("ask").params, *self.get_params(ctx)]
        with formatter.section("Options"):
            formatter.write_dl([record for option in options if (record := option.get_help_record(ctx))])
        self.format_commands(ctx, formatter)


@click.group(
    cls=_Commands,
    subcommand_metavar="[QUESTION... | COMMAND]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="gofer %(version)s")
def gofer() -> None:
    """Ask in plain words and get a checked answer. With no question, chat.

    \b
      gofer what is 15% of 80
      gofer -c "and in euros?"
      git diff | gofer -m local "write a commit message"
    """


def route(arguments: list[str]) -> list[str]:
    """The arguments, with the name of their command first."""
    if arguments[:1] in (["-h"], ["--help"], ["--version"]):
        return arguments
    # A leading space keeps click from reading `-5` or `-sqrt(2)` as options.
    guarded = [f" {each}" if each[:1] == "-" and not _OPTION.fullmatch(each) else each for each in arguments]
    start = _first_word(guarded)
    options, words = guarded[:start], guarded[start:]
    if words and words[0] in _MODULES and _fits(_load(words[0]), words):
        return [words[0], *options, *words[1:]]
    if len(words) >= 2 and words[0] not in _MODULES:
        _hint_at_group(words)
    return ["ask", *guarded]


def _load(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"gofer.cli.{_MODULES[name]}"), name)
    return command


def _first_word(arguments: list[str]) -> int:
    with_values = {
        name
        for each in _load("ask").params
        if isinstance(each, click.Option) and not each.is_flag
        for name in each.opts
    }
    index = 0
    while index < len(arguments) and arguments[index].startswith("-") and arguments[index] != "--":
        index += 2 if arguments[index] in with_values else 1
    return index


def _fits(command: click.Command, words: list[str]) -> bool:
    """False if words are left over, as in `doctor who`. A wrong or missing option is for click to report."""
    name, *rest = words
    if isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
        if rest[0] in command.commands:
            return _fits(command.commands[rest[0]], rest)
        if len(rest) <= 3 and (meant := _closest(rest[0], list(command.commands))):
            raise _near_miss(f"{name} {meant}")
        return False
    lenient = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    _, left_over, _ = command.make_parser(lenient).parse_args(rest)
    return not left_over or left_over[0].startswith("-")


def _hint_at_group(words: list[str]) -> None:
    if len(words) <= 3 and (name := _closest(words[0], list(_GROUPS))):
        group = _load(name)
        if isinstance(group, click.Group) and words[1] in group.commands and _fits(group, [name, *words[1:]]):
            raise _near_miss(f"{name} {words[1]}")


def _closest(word: str, names: list[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, names, n=1, cutoff=0.75)), None)


def _near_miss(command: str) -> UsageError:
    return UsageError(f"Did you mean `gofer {command}`? To ask that as a question, put it in quotes.")
