"""Builds the native API around an Assistant."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request

from gofer import __version__
from gofer.assistant import Assistant
from gofer.errors import StorageError
from gofer.server import problems
from gofer.server.gate import Gate
from gofer.server.local import LocalRuns
from gofer.server.routes import about, memory, threads
from gofer.server.routes import runs as run_routes
from gofer.server.runs import Runs
from gofer.storage.database import Database


class Api(FastAPI):
    """`state.local.active` counts the runs that are going in this process."""

    def openapi(self) -> dict[str, Any]:
        spec = super().openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"] = [{"token": []}]
        return spec

    async def stop_runs(self) -> None:
        """Call it before the server waits for its connections, which stay open as long as their runs do."""
        stopping = {self.state.local, self.state.runs}
        await asyncio.gather(*(runs.stop() for runs in stopping))


def create_app(assistant: Assistant, *, token: str | None = None, runs: Runs | None = None) -> Api:
    """`token` is the default user's. Runs are tasks of this process, on either database, unless `runs` is given."""
    app = Api(
        title="gofer",
        version=__version__,
        lifespan=_lifespan,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(problems.EXPECTED, problems.respond),
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.assistant = assistant
    app.state.local = LocalRuns(assistant)
    app.state.runs = runs or app.state.local
    app.add_middleware(Gate, assistant=assistant, token=token)
    for routes in (run_routes, threads, memory, about):
        app.include_router(routes.router)
    for probe in (health, ready):
        app.get(f"/{probe.__name__}", tags=["probes"], openapi_extra={"security": []})(probe)
    return app


async def health(request: Request) -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


async def ready(request: Request) -> dict[str, str]:
    """The database answers too, and the process is not stopping. Otherwise 503."""
    if request.app.state.local.stopping:
        raise problems.stopping()
    database = request.app.state.assistant.database
    try:
        await database.call(_ping, database)
    except StorageError:  # Its message names the database, and anyone may ask here.
        raise StorageError("The database does not answer.") from None
    return {"status": "ok"}


def _ping(database: Database) -> None:
    with database.read() as connection:
        connection.exec_driver_sql("SELECT 1")


@asynccontextmanager
async def _lifespan(app: Api) -> AsyncIterator[None]:
    await app.state.runs.open()
    yield
    await app.stop_runs()
    await app.state.assistant.aclose()
