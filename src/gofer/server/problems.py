"""How an error looks over HTTP: OpenAI's shape, with the name of gofer's error class added."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from gofer.errors import GoferError
from gofer.text import clean

_STATUS_OF = {"UsageError": 400, "NotFoundError": 404, "BusyError": 409, "ModelError": 502, "StorageError": 503}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    502: {"X-Should-Retry": "false"},  # OpenAI's clients obey this. gofer has already retried the model.
    503: {"Retry-After": "1"},
}


@dataclass(frozen=True)
class Fault:
    message: str
    name: str
    """Of the class in `gofer.errors`."""
    type: str
    code: str | None
    param: str | None


@dataclass(frozen=True)
class ErrorBody:
    error: Fault


class Problem(Exception):
    def __init__(
        self, name: str, message: str, status: int | None = None, *, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.status = status or _STATUS_OF.get(name, 500)
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        self.body = json.dumps(asdict(ErrorBody(Fault(clean(message), name, kind, code, param))))

    def response(self) -> Response:
        return Response(self.body, self.status, _HEADERS.get(self.status), "application/json")


EXPECTED = (Problem, GoferError, RequestValidationError, HTTPException)


def too_many_runs(limit: int) -> Problem:
    message = f"You have {limit} runs going, which is the limit (server.runs_per_user). Try again when one has ended."
    return Problem("BusyError", message, 429, code="rate_limit_exceeded")


def stopping() -> Problem:
    return Problem("BusyError", "The server is stopping. Try again.", 503)


def as_problem(error: BaseException) -> Problem:
    match error:
        case Problem():
            return error
        case GoferError():
            return Problem(type(error).__name__, str(error))
        case RequestValidationError():
            fault = error.errors()[0]
            if fault["type"] == "json_invalid":
                return Problem("UsageError", f"The body is not JSON: {fault['ctx']['error']}.")
            param = clean(".".join(map(str, fault["loc"][1:])))[:200] or None
            return Problem(
                "UsageError", f"{param or 'The body'}: {fault['msg'].removeprefix('Value error, ')}.", param=param
            )
        case HTTPException() if isinstance(error.__cause__, Problem):  # FastAPI wraps what reading a body raises.
            return error.__cause__
        case HTTPException():
            return Problem("UsageError", f"{error.detail}.", error.status_code)
    return Problem("GoferError", f"Unexpected {type(error).__name__}. The server's log says where.")


async def respond(request: Request, error: Exception) -> Response:
    response = as_problem(error).response()
    if response.status_code == 405:  # Starlette would name only the methods of the path's first route.
        pattern = getattr(request.scope.get("route"), "path", None)
        methods = request.app.openapi()["paths"].get(pattern, ["get"])
        response.headers["Allow"] = ", ".join(methods).upper()
    return response
