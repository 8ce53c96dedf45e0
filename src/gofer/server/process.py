"""`gofer serve` and `gofer worker` as processes: start, log, and stop in good order."""

import asyncio
import gc
import signal
import socket
from contextlib import suppress

import uvicorn

from gofer.assistant import Assistant
from gofer.errors import GoferError, UsageError
from gofer.server.app import Api, create_app
from gofer.server.logs import log, log_to_stderr
from gofer.storage.tokens import Tokens

_LAST_WRITES_SECONDS = 5


class Server(uvicorn.Server):
    """Finishes or parks the runs while their clients are still connected to hear of it."""

    def __init__(self, app: Api) -> None:
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,  # Longer than clients' and balancers', so they never reuse a closing connection.
            timeout_graceful_shutdown=_LAST_WRITES_SECONDS,
        )
        super().__init__(config)
        self._api = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log("stopping")
        await self._api.stop_runs()
        await super().shutdown(sockets)


def full_app(assistant: Assistant, token: str | None, *, with_worker: bool = True) -> Api:
    """The native API and OpenAI's. On Postgres its runs go through the queue."""
    from gofer.server.routes import openai

    if assistant.database.is_sqlite:
        if not with_worker:
            raise _needs_postgres("--no-worker")
        app = create_app(assistant, token=token)
    else:
        from gofer.server.queue.runs import QueuedRuns

        app = create_app(assistant, token=token, runs=QueuedRuns(assistant, with_worker=with_worker))
    app.include_router(openai.router)
    return app


def serve(assistant: Assistant, host: str, port: int, token: str | None, *, with_worker: bool = True) -> None:
    if not Tokens(assistant.database).list() and not token:
        raise UsageError("The server needs a token. Set GOFER_TOKEN, or run `gofer tokens create`.")
    assistant.describe_model()  # A wrong spec should stop the start, not each turn.
    app = full_app(assistant, token, with_worker=with_worker)
    with _listening(host, port) as listener:
        log_to_stderr()
        log("serving", url=f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        # uvicorn raises the signal again once it has stopped, and a stop that was asked for is a success.
        signal.signal(signal.SIGTERM, lambda *_: None)
        collect_garbage_steadily()
        Server(app).run([listener])


def work(assistant: Assistant) -> None:
    if assistant.database.is_sqlite:
        raise _needs_postgres("A worker")
    assistant.threads.list(limit=0)  # Names a missing driver or server before anything else can trip over it.
    assistant.describe_model()
    from gofer.server.queue.worker import Worker

    async def until_stopped() -> None:
        async with assistant:
            task = asyncio.create_task(Worker(assistant).run())
            loop = asyncio.get_running_loop()
            signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
            with suppress(asyncio.CancelledError):
                await task

    log_to_stderr()
    collect_garbage_steadily()
    asyncio.run(until_stopped())


def collect_garbage_steadily() -> None:
    """A turn leaves its messages in reference cycles that only a full collection frees, and the command line puts
    those off for a quick start. Here they are frequent, and cheap because they skip what start-up loaded."""
    gc.freeze()
    gc.set_threshold(10_000, 2, 2)


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise GoferError(f"Cannot listen on {host} port {port}: {error.strerror}. Try another --port.") from None
    # Accepted connections inherit this. Without it each small event waits 40 ms for the one before it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _needs_postgres(what: str) -> UsageError:
    return UsageError(f"{what} needs Postgres. Set GOFER_DATABASE_URL, or use `gofer serve` alone.")
