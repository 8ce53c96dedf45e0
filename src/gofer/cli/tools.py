"""`gofer tools`, and `gofer mcp`, which offers them to other agents."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import click

from gofer.cli.approvals import read_arguments
from gofer.cli.backend import in_this_process, named_server
from gofer.cli.options import Options, agent_options, json_option
from gofer.cli.output import Display, note, say, say_columns, say_json
from gofer.cli.question import from_words
from gofer.errors import NotFoundError, UsageError
from gofer.events import Json
from gofer.progress import reporting_to

if TYPE_CHECKING:
    from gofer.assistant import Assistant


@click.group()
@click.pass_context
def tools(context: click.Context) -> None:
    """List the tools, or run one with no model."""
    context.with_resource(reporting_to(Display()))


@tools.command("list")
@agent_options
@json_option
def list_tools(options: Options, as_json: bool) -> None:
    """Each tool, and whether it runs unasked."""
    described = (named_server(options) or _open(options)).describe_tools()
    if as_json:
        say_json(described)
    else:
        show_tools(described)


@tools.command()
@click.argument("name")
@click.argument("arguments", nargs=-1)
@agent_options
@json_option
def run(name: str, arguments: tuple[str, ...], options: Options, as_json: bool) -> int:
    """Run a tool. ARGUMENTS are NAME=VALUE pairs, one JSON object, or the text of its first argument."""
    assistant = _open(options)
    known = [
        key for tool in assistant.describe_tools() if tool["name"] == name for key in tool["parameters"]["properties"]
    ]
    call = assistant.run_tool(name, _named(arguments, known))
    if as_json:
        say_json(vars(call))
    else:
        (say if call.ok else note)(call.text)
    return 0 if call.ok else 1


@tools.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Take back "always allow" for a tool."""
    if remote := named_server(Options()):
        remote.call("DELETE", "/v1/permissions", tool=name)
    elif not _open(Options()).permissions.revoke(name):
        raise NotFoundError(f"{name} was not allowed at an approval. The `allow` setting may list it.")
    note(f"Took back the standing approval for {name}.")


@click.command()
@click.option("--memory", is_flag=True, help="Also offer remember, recall and forget.")
@click.option("--offline", is_flag=True, help="Tools contact no outside service.")
def mcp(memory: bool, offline: bool) -> None:
    """Offer the built-in tools to other agents, over MCP on stdio."""
    from gofer.tools.mcp import require_mcp

    require_mcp()
    from gofer.server.mcp import serve

    serve(Options(offline=offline).settings(), memory=memory)


def show_tools(described: list[Json]) -> None:
    say_columns((tool["name"], tool["access"], _first_clause(tool["description"])) for tool in described)


def _first_clause(description: str) -> str:
    return re.split(r"[.:](?:\s|$)|\n\n", description.strip(), maxsplit=1)[0]


def _open(options: Options) -> Assistant:
    return click.get_current_context().with_resource(closing(in_this_process(options)))


def _named(words: Sequence[str], known: list[str]) -> Json:
    if len(words) == 1 and words[0].startswith("{"):
        return read_arguments(words[0])
    pairs = [word.partition("=") for word in words]
    if all(equals and name in known for name, equals, _ in pairs) or not known:
        return {name: value for name, _, value in pairs}
    if any(equals and name in known for name, equals, _ in pairs):
        raise UsageError(f"Give every argument as NAME=VALUE, quoting spaces. The names are: {', '.join(known)}.")
    return {known[0]: from_words(words)}
