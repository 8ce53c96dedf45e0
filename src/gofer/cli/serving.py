"""`gofer serve`, `gofer worker`, and the commands that look after a server's tokens and data."""

import os
from pathlib import Path

import click

from gofer.cli.backend import in_this_process, open_database
from gofer.cli.options import Options, agent_options
from gofer.cli.output import local_time, note, say, say_columns


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@click.option("--no-worker", is_flag=True, help="On Postgres, leave the turns to `gofer worker`.")
@agent_options
def serve(options: Options, host: str, port: int, no_worker: bool) -> None:
    """Serve gofer's own API and OpenAI's over HTTP."""
    from gofer.server import process

    token = os.environ.get("GOFER_TOKEN", "").strip()
    process.serve(in_this_process(options), host, port, token, with_worker=not no_worker)


@click.command()
@agent_options
def worker(options: Options) -> None:
    """Run the turns that servers queue in Postgres."""
    from gofer.server import process

    process.work(in_this_process(options))


@click.group()
def tokens() -> None:
    """Make and revoke the server's bearer tokens."""


@tokens.command()
@click.argument("user", required=False)
def create(user: str | None) -> None:
    """Print a new token for USER, or for you. It cannot be shown again."""
    from gofer.settings import DEFAULT_USER
    from gofer.storage.tokens import Tokens

    say(Tokens(open_database()).create(DEFAULT_USER if user is None else user))


@tokens.command("list")
def list_tokens() -> None:
    """Show each token's id, date and user."""
    from gofer.storage.tokens import Tokens

    if not (found := Tokens(open_database()).list()):
        note("There are no tokens. `gofer tokens create` makes one.")
    say_columns((each.id, local_time(each.created_at), each.user) for each in found)


@tokens.command()
@click.argument("id")
def revoke(id: str) -> None:
    """Refuse the token with that ID from now on."""
    from gofer.storage.tokens import Tokens

    Tokens(open_database()).revoke(id)


@click.group()
def data() -> None:
    """Move threads, memory and tokens between databases."""


@data.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--user", help="Only this user's data.")
def export_data(file: Path, user: str | None) -> None:
    """Write everything in the database to a new FILE."""
    from gofer.storage import transfer

    say(f"Exported {transfer.export_to(open_database(), file, user)}.")


@data.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--user", help="Only this user's data.")
def import_data(file: Path, user: str | None) -> None:
    """Add an export to the database: all of it, or on a clash nothing."""
    from gofer.storage import transfer

    say(f"Imported {transfer.import_from(open_database(), file, user)}.")
