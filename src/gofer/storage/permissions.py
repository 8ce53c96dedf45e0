"""The tools that a user chose to always allow."""

from sqlalchemy import delete, insert, select

from gofer.storage.database import Database
from gofer.storage.schema import allowed_tools


class Permissions:
    def __init__(self, database: Database, user: str) -> None:
        self._database = database
        self._user = user

    def allowed(self) -> set[str]:
        with self._database.read() as connection:
            return set(connection.scalars(select(allowed_tools.c.tool).filter_by(user=self._user)))

    def allow(self, tool: str) -> None:
        with self._database.write() as connection:
            connection.execute(delete(allowed_tools).filter_by(user=self._user, tool=tool))
            connection.execute(insert(allowed_tools).values(user=self._user, tool=tool))

    def revoke(self, tool: str) -> bool:
        """False if the tool was not allowed."""
        with self._database.write() as connection:
            return bool(connection.execute(delete(allowed_tools).filter_by(user=self._user, tool=tool)).rowcount)
