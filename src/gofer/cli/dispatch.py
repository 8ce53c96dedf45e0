"""Decides whether a line is a subcommand or a question, and loads only the command that runs."""

import re
from importlib import import_module

import click

from gofer import __version__
from gofer.errors import UsageError

PIPE_CLOSED = 141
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
_DEFAULT_SUBCOMMANDS = ("list", "status")
_HELP = ["-h", "--help"]
# Not `-5` or `-sqrt(2)`.
_OPTION = re.compile(r"--[A-Za-z][\w-]*(=.*)?|-[A-Za-z]+|-[mtj]=?[\w:./@-]+", re.DOTALL)


class _Commands(click.Group):
    """Its help and its completions have the options of `ask`, since that word can be left out."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _MODULES else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would make it exit code 1, which means `failed`.
            return PIPE_CLOSED

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*(_options(_load("ask")) if ctx.resilient_parsing else ()), *super().get_params(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [*_options(_load("ask")), *self.get_params(ctx)]
        with formatter.section("Options"):
            formatter.write_dl([record for option in options if (record := option.get_help_record(ctx))])
        self.format_commands(ctx, formatter)


@click.group(cls=_Commands, subcommand_metavar="[QUESTION... | COMMAND]", context_settings={"help_option_names": _HELP})
@click.version_option(__version__, message="gofer %(version)s")
def gofer() -> None:
    """Ask in plain words and get a checked answer. With no question, chat.

    \b
      gofer what is 15% of 80
      gofer -c "and in euros?"
      git diff | gofer -m local "write a commit message"
    """


def route(arguments: list[str]) -> list[str]:
    """The line as click needs it: the command, its options, `--`, and its words."""
    if arguments[:1] in (["-h"], ["--help"], ["--version"]):
        return arguments
    ask = _load("ask")
    leading, rest = _leading_options(ask, arguments)
    if rest == ["help"]:
        return ["--help"]
    if rest and rest[0] == "help" and (line := _as_command(["--help"], rest[1:])):
        return line
    if rest[:1] == ["ask"]:
        leading, rest = _leading_options(ask, leading + rest[1:])
    elif line := _as_command(leading, rest):
        return line
    else:
        _hint_at_group(rest)
    words, trailing = _question(ask, rest)
    return ["ask", *leading, *trailing, "--", *words]


def _load(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"gofer.cli.{_MODULES[name]}"), name)
    return command


def _options(command: click.Command) -> list[click.Option]:
    return [each for each in command.params if isinstance(each, click.Option)]


def _option_length(command: click.Command, arguments: list[str], index: int) -> int:
    """How many arguments the option there takes up, with its value. 0 for a word."""
    if not _OPTION.fullmatch(argument := arguments[index]):
        return 0
    flags = "".join(name[1] for each in _options(command) if each.is_flag for name in each.opts if len(name) == 2)
    name = argument if argument.startswith("--") else f"-{argument[1:].lstrip(flags)}"  # As in `-vt NAME`.
    if not any(name in each.opts and not each.is_flag for each in _options(command)):
        return 1
    if index + 1 == len(arguments):
        raise UsageError(f"{name} needs a value after it. If it is part of a question, put the question in quotes.")
    return 2


def _leading_options(command: click.Command, arguments: list[str]) -> tuple[list[str], list[str]]:
    end = 0
    while end < len(arguments) and (length := _option_length(command, arguments, end)):
        end += length
    return arguments[:end], arguments[end:]


def _as_command(options: list[str], arguments: list[str]) -> list[str] | None:
    """None if words are left over, as in `doctor who`. What is wrong or missing is for click to report."""
    if not arguments or arguments[0] not in _MODULES:
        return None
    path, rest, command = arguments[:1], arguments[1:], _load(arguments[0])
    if isinstance(command, click.Group):
        if rest and not rest[0].startswith("-"):
            name = rest.pop(0)
        else:
            name = next((each for each in _DEFAULT_SUBCOMMANDS if each in command.commands), "")
            if not name or not {*options, *rest}.isdisjoint(_HELP):
                return [*path, *options, *rest]
        if name not in command.commands:
            if len(rest) <= 2 and (meant := _closest(name, list(command.commands))):
                raise _near_miss(f"{path[0]} {meant}")
            return None
        path, command = [*path, name], command.commands[name]
    words, own = _arguments(command, rest)
    counts = [each.nargs for each in command.params if isinstance(each, click.Argument)]
    return [*path, *options, *own, "--", *words] if -1 in counts or len(words) <= sum(counts) else None


def _arguments(command: click.Command, arguments: list[str]) -> tuple[list[str], list[str]]:
    """A subcommand's words, and its options from wherever they stand."""
    words: list[str] = []
    options: list[str] = []
    index = 0
    while index < len(arguments) and arguments[index] != "--":
        length = _option_length(command, arguments, index)
        (options if length else words).extend(arguments[index : index + (length or 1)])
        index += length or 1
    return words + arguments[index + 1 :], options


def _question(ask: click.Command, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The words, and the options after them. In `what does wc -c do` or `explain ls -la` there are only words."""
    if arguments and (arguments[0] == "--" or " " in arguments[0]):  # The user has marked where the question is.
        return _arguments(ask, arguments)
    ours = {*_HELP, *(name for each in _options(ask) for name in each.opts)}
    for index, argument in enumerate(arguments):
        name = argument.partition("=")[0]
        if name in ours or (name.startswith("--") and _OPTION.fullmatch(name)):
            trailing, rest = _leading_options(ask, arguments[index:])
            if not rest:
                return arguments[:index], trailing
            if name in ours and name.startswith("--"):  # Either guess at a --yes or an --offline could do harm.
                raise UsageError(f"{name} is among the question's words. Put it first, or the question in quotes.")
    return arguments, []


def _hint_at_group(words: list[str]) -> None:
    if 2 <= len(words) <= 3 and words[0] not in _MODULES and (name := _closest(words[0], list(_GROUPS))):
        group = _load(name)
        if isinstance(group, click.Group) and words[1] in group.commands and _as_command([], [name, *words[1:]]):
            raise _near_miss(f"{name} {words[1]}")


def _closest(word: str, names: list[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, names, n=1, cutoff=0.75)), None)


def _near_miss(command: str) -> UsageError:
    return UsageError(f"Did you mean `gofer {command}`? To ask that as a question, put it in quotes.")
