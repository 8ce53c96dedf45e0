"""The server's bearer tokens. Only their hashes are stored."""

from __future__ import annotations

import builtins
import hashlib
import secrets
import time
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, func, insert, select

from gofer.errors import NotFoundError
from gofer.storage.database import Database
from gofer.storage.schema import tokens
from gofer.storage.threads import checked_name
from gofer.text import clean

_ID = func.substr(tokens.c.digest, 1, 12)
_OWNER = select(tokens.c.user).where(tokens.c.digest == bindparam("digest"))


@dataclass(frozen=True)
class Token:
    id: str
    """Names the token without giving it away."""
    user: str
    created_at: float


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, user: str) -> str:
        """Returns the token, which cannot be read again."""
        token = f"gofer_{secrets.token_urlsafe(32)}"
        row = {"digest": _digest(token), "user": checked_name(user, "user"), "created_at": time.time()}
        with self._database.write() as connection:
            connection.execute(insert(tokens), row)
        return token

    def owner(self, token: str) -> str | None:
        with self._database.read() as connection:
            user: str | None = connection.scalar(_OWNER, {"digest": _digest(token)})
        return user

    def list(self) -> builtins.list[Token]:
        found = select(_ID, tokens.c.user, tokens.c.created_at).order_by(tokens.c.created_at)
        with self._database.read() as connection:
            return [Token(*row) for row in connection.execute(found)]

    def revoke(self, id: str) -> None:
        with self._database.write() as connection:
            if not connection.execute(delete(tokens).where(_ID.in_([clean(id)]))).rowcount:
                raise NotFoundError("No token has that id. `gofer tokens list` shows them.")


def _digest(token: str) -> str:
    # A token is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
