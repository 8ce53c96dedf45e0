"""`gofer memory`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from gofer.cli.backend import open_memory
from gofer.cli.options import json_option
from gofer.cli.output import Display, note, say, say_columns, say_json
from gofer.cli.question import from_words
from gofer.progress import reporting_to

if TYPE_CHECKING:
    from gofer.storage.memory import Fact, Remembered


@click.group()
@click.pass_context
def memory(context: click.Context) -> None:
    """See and change what gofer remembers about you."""
    context.with_resource(reporting_to(Display()))


@memory.command("list")
@click.option("--all", "include_superseded", is_flag=True, help="Also the facts that were corrected.")
@json_option
def list_facts(include_superseded: bool, as_json: bool) -> None:
    """The facts, oldest first."""
    facts = open_memory().facts(include_superseded)
    if as_json:
        say_json([vars(fact) for fact in facts])
    else:
        show_facts(facts)


@memory.command()
@click.argument("fact", nargs=-1, required=True)
@click.option("--replaces", type=int, metavar="ID", help="The fact that this one corrects.")
def add(fact: tuple[str, ...], replaces: int | None) -> None:
    """Remember a fact."""
    _confirm(open_memory(may_download=True).add(from_words(fact), replaces=replaces))


@memory.command()
@click.argument("fact", nargs=-1, required=True, metavar="ID|WORDS...")
def forget(fact: tuple[str, ...]) -> None:
    """Delete a fact and its earlier versions for good."""
    which = " ".join(fact)
    say(f"Forgot: {open_memory().forget(int(which) if which.isdecimal() and len(which) < 19 else which).text}")


@memory.command()
@click.argument("fact", type=click.IntRange(1, 10**18), metavar="ID")
def restore(fact: int) -> None:
    """Make a corrected fact current again."""
    _confirm(open_memory().restore(fact))


def show_facts(facts: Sequence[Fact]) -> None:
    if not facts:
        note("Nothing is remembered yet.")
    say_columns((fact.id, fact.text + (" (superseded)" if fact.superseded_at else "")) for fact in facts)


def _confirm(remembered: Remembered) -> None:
    say(f"Remembered: {remembered.fact.text}")
    for old in remembered.replaced:
        say(f"It replaces: {old.text} (`gofer memory restore {old.id}` brings that back)")
