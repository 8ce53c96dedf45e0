"""`gofer serve`, `gofer worker`, and the commands that look after a server's tokens and data."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gofer.cli.options import Options, agent_options
from gofer.settings import DEFAULT_USER, Settings

if TYPE_CHECKING:
    from gofer.storage.database import Database


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@click.option("--no-worker", is_flag=True, help="On Postgres, leave the turns to `gofer worker`.")
@agent_options
def serve(options: Options, host: str, port: int, no_worker: bool) -> None:
    """Serve gofer's own API and OpenAI's over HTTP."""
    from gofer.assistant import Assistant
    from gofer.server import process

    token = os.environ.get("GOFER_TOKEN", "").strip()
    process.serve(Assistant(settings=options.settings()), host, port, token, with_worker=not no_worker)


@click.command()
@agent_options
def worker(options: Options) -> None:
    """Run the turns that servers queue in Postgres."""
    from gofer.assistant import Assistant
    from gofer.server import process

    process.work(Assistant(settings=options.settings()))


@click.group()
def tokens() -> None:
    """Make and revoke the server's bearer tokens."""


@tokens.command()
@click.argument("user", default=DEFAULT_USER)
def create(user: str) -> None:
    """Print a new token for USER, or for you. It cannot be shown again."""
    from gofer.storage.tokens import Tokens

    with _database() as database:
        click.echo(Tokens(database).create(user))


@tokens.command("list")
def list_tokens() -> None:
    """Show each token's id, date and user."""
    from datetime import datetime

    from gofer.storage.tokens import Tokens

    with _database() as database:
        for token in Tokens(database).list():
            click.echo(f"{token.id}  {datetime.fromtimestamp(token.created_at):%Y-%m-%d %H:%M}  {token.user}")


@tokens.command()
@click.argument("id")
def revoke(id: str) -> None:
    """Refuse the token with that ID from now on."""
    from gofer.storage.tokens import Tokens

    with _database() as database:
        Tokens(database).revoke(id)


@click.group()
def data() -> None:
    """Move threads, memory and tokens between databases."""


@data.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--user", help="Only this user's data.")
def export_data(file: Path, user: str | None) -> None:
    """Write everything in the database to a new FILE."""
    from gofer.storage import transfer

    with _database() as database:
        click.echo(f"Exported {transfer.export_to(database, file, user)}.")


@data.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--user", help="Only this user's data.")
def import_data(file: Path, user: str | None) -> None:
    """Add an export to the database: all of it, or on a clash nothing."""
    from gofer.storage import transfer

    with _database() as database:
        click.echo(f"Imported {transfer.import_from(database, file, user)}.")


@contextmanager
def _database() -> Iterator[Database]:
    from gofer.storage.database import Database

    with closing(Database(Settings.load())) as database:
        yield database
