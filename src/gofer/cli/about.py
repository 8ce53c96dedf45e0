"""Commands that describe gofer itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gofer.cli.output import say

if TYPE_CHECKING:
    from langchain_core.runnables.graph import Graph


@click.command()
@click.option("--mermaid", is_flag=True, help="Print Mermaid source.")
def graph(mermaid: bool) -> None:
    """Draw the agent's compiled graph."""
    from gofer.assistant import Assistant

    drawing = Assistant().graph
    legend = ["", "──▶ always   ╌╌▶ on a condition   ↑ drawn above"]
    tree = "\n".join(["START", *_branches(drawing, "__start__", set()), *legend])
    say(drawing.draw_mermaid() if mermaid else tree, wrap=False)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes gofer's commands in a shell."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "gofer", "_GOFER_COMPLETE", f"{shell}_source")


def _branches(drawing: Graph, node: str, drawn: set[str]) -> Iterator[str]:
    """The edges from a node as a tree, with each node opened once."""
    edges = sorted((edge for edge in drawing.edges if edge.source == node), key=lambda edge: edge.target == "__end__")
    for edge in edges:
        last, again = edge is edges[-1], edge.target in drawn
        name = "END" if edge.target == "__end__" else f"{edge.target} ↑" if again else edge.target
        yield f"{'└' if last else '├'}{'╌╌' if edge.conditional else '──'}▶ {name}"
        if not again:
            drawn.add(edge.target)
            yield from (f"{' ' if last else '│'}    {line}" for line in _branches(drawing, edge.target, drawn))
