"""Alembic migrations. A file in `versions/` is named for its revision: `0001_threads.py` is `0001`."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from gofer.errors import StorageError

_FOLDER = Path(__file__).parent


def is_current(connection: Connection, name: str) -> bool:
    """Answers without importing Alembic, which would cost every start a tenth of a second."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    known = sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))
    if revision not in known:
        raise StorageError(f"{name} was written by a newer gofer (format {revision}). Upgrade gofer to open it.")
    return bool(revision == known[-1])


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
