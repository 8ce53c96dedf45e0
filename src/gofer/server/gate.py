"""What every request passes first: the token, then the limit on its body. It is logged on its way out."""

import hmac
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gofer.assistant import Assistant
from gofer.server.logs import log
from gofer.server.problems import EXPECTED, Problem, as_problem
from gofer.settings import DEFAULT_USER
from gofer.storage.tokens import Tokens

_PUBLIC = ("/health", "/ready", "/docs", "/openapi.json")


class Gate:
    """Middleware, so that a new route is closed by default and a stranger's body is never read."""

    def __init__(self, app: ASGIApp, assistant: Assistant, token: str | None) -> None:
        self._app = app
        self._database = assistant.database
        self._largest_body = assistant.settings.server.body_bytes
        self._token = (token or "").strip().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, size, headers = time.perf_counter(), None, 0, Headers(scope=scope)

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            self._check_size(size)
            return message

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if scope["path"] not in _PUBLIC:
                scope["user"] = await self._user(headers.get("authorization", ""))
            self._check_size(int(headers.get("content-length", 0)))
            await self._app(scope, receive_within_limit, send_noting_status)
        except Exception as error:
            if not isinstance(error, EXPECTED):
                log("fault", error)
            if status is None:
                await as_problem(error).response()(scope, receive, send_noting_status)
        finally:
            route = getattr(scope.get("route"), "path", None)  # The pattern: the path itself may name a thread.
            seconds = round(time.perf_counter() - began, 4)
            log("request", method=scope["method"], route=route, status=status, user=scope.get("user"), seconds=seconds)

    async def _user(self, authorization: str) -> str:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer" and (token := token.strip()):
            if hmac.compare_digest(token.encode("latin-1"), self._token):
                return DEFAULT_USER
            if user := await self._database.call(Tokens(self._database).owner, token):
                return user
        message = "The bearer token is missing or wrong. Send GOFER_TOKEN, or one from `gofer tokens create`."
        raise Problem("UsageError", message, 401, code="invalid_api_key")

    def _check_size(self, size: int) -> None:
        if size > self._largest_body:
            message = f"The request is over the limit of {self._largest_body:,} bytes (server.body_bytes)."
            raise Problem("UsageError", message, 413)
