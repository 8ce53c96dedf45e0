"""The one way out to the network for tools: offline mode, time and size limits, a cache, and faults as sentences."""

from __future__ import annotations

import asyncio
import json
import re
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from cachetools import TLRUCache
from pydantic import TypeAdapter, ValidationError

import gofer
from gofer.errors import NoMatchError, ToolError
from gofer.settings import Settings

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")
Resolver = Callable[[str], Awaitable[list[str]]]

MINUTE = 60
DAY = 24 * 60 * MINUTE
LARGEST_BODY = 5_000_000
MOST_REDIRECTS = 5
_CACHE_BYTES = 20_000_000
# Open-Meteo, the strictest, refuses a client's sixth request in flight.
_REQUESTS_AT_ONCE = 4
# 432 and 433 are Tavily's "quota spent".
_RATE_LIMITS = (429, 432, 433)


@dataclass(frozen=True)
class Download:
    url: httpx2.URL
    response: httpx2.Response
    """Its status and headers. The body has been read into `body`."""
    body: bytes
    fetched_at: datetime


@dataclass(frozen=True)
class Reply(Generic[T]):
    value: T
    cached_at: datetime | None
    """When it was fetched, if that was before this call."""


class StatusError(ToolError):
    """The service itself, and not something in front of it, answered with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class Web:
    """Shared by all turns on one event loop."""

    def __init__(
        self,
        settings: Settings,
        *,
        seconds: float = 10,
        resolve: Resolver = _resolve,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.resolve = resolve
        self._settings = settings
        self._seconds = seconds
        # The wall clock, because a monotonic one stops while a laptop sleeps.
        self._clock = clock
        self._client: httpx2.AsyncClient | None = None
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._blocked_until: dict[str, float] = {}
        self._cache: TLRUCache[str, tuple[Download, float]] = TLRUCache(
            _CACHE_BYTES,
            ttu=lambda _key, entry, now: now + entry[1],
            timer=clock,
            getsizeof=lambda entry: len(entry[0].body) + 4000,  # A generous figure for the headers and the key.
        )

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def ask(
        self,
        service: str,
        url: str,
        shape: type[T],
        *,
        keep: float,
        params: Mapping[str, str | float] | None = None,
        headers: Mapping[str, str] | None = None,
        post: Mapping[str, object] | None = None,
    ) -> Reply[T]:
        """A service's JSON reply as `shape`, cached for `keep` seconds. `service` is its name in messages."""
        key = json.dumps([url, params, post])
        async with self.reaching(service), self._slots.setdefault(service, asyncio.Semaphore(_REQUESTS_AT_ONCE)):
            if earlier := self.recall(key):
                return Reply(_parse(service, shape, earlier.body), earlier.fetched_at)
            if self._clock() < self._blocked_until.get(service, 0):
                raise self._blocked(service)
            download = await self.fetch(url, params=params, headers=headers, post=post)
            for _ in range(MOST_REDIRECTS):
                moved = download.response.next_request
                # The headers may hold a key, which is for this service alone.
                if not moved or moved.url.origin != download.url.origin:
                    break
                download = await self.fetch(moved.url, headers=headers, post=post)
            self._check(service, download)
            value = _parse(service, shape, download.body)
            self.keep(key, download, keep)
            return Reply(value, None)

    def recall(self, key: str) -> Download | None:
        entry = self._cache.get(key)
        return entry[0] if entry else None

    def keep(self, key: str, download: Download, seconds: float) -> None:
        self._cache[key] = (download, seconds)

    @asynccontextmanager
    async def reaching(self, service: str) -> AsyncIterator[None]:
        """Holds all network work. Its errors never quote the other side, whose words could be aimed at the model."""
        if self._settings.offline:
            raise ToolError("gofer is offline.")
        import httpx2

        try:
            async with asyncio.timeout(self._seconds):
                yield
        except TimeoutError:
            raise ToolError(f"{service} did not answer within {self._seconds:g} seconds. Try again later.") from None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, UnicodeError):
            raise ToolError(f"The address or key for {service} is not valid.") from None
        except (httpx2.DecodingError, httpx2.RemoteProtocolError):
            raise ToolError(f"{service} sent a broken reply. Try again later.") from None
        except (httpx2.HTTPError, OSError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ToolError(f"The certificate of {service} could not be verified.") from None
            raise ToolError(f"{service} could not be reached. Check the network connection.") from None

    async def fetch(
        self,
        url: httpx2.URL | str,
        *,
        params: Mapping[str, str | float] | None = None,
        headers: Mapping[str, str] | None = None,
        post: Mapping[str, object] | None = None,
        tls_name: str | None = None,
    ) -> Download:
        """One request, with no redirect followed. Call it inside `reaching`."""
        self._client = self._client or self._connect()
        extensions = {"sni_hostname": tls_name} if tls_name else None
        method = "POST" if post else "GET"
        body = bytearray()
        async with (
            self._client.stream(method, url, params=params, headers=headers, json=post, extensions=extensions) as reply,
            aclosing(reply.aiter_bytes()) as chunks,
        ):
            async for chunk in chunks:
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise ToolError(f"The reply is larger than {LARGEST_BODY // 1_000_000} MB, the most that I read.")
        return Download(reply.url, reply, bytes(body), datetime.fromtimestamp(self._clock(), UTC))

    def _connect(self) -> httpx2.AsyncClient:
        from http.cookiejar import CookieJar, DefaultCookiePolicy

        import httpx2

        contact = " ".join((self._settings.contact or "a personal assistant").split())
        return httpx2.AsyncClient(
            headers={b"User-Agent": f"gofer/{gofer.__version__} ({contact})".encode()},
            # Users share this client, so it takes no cookies.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=None,
        )

    def _check(self, service: str, download: Download) -> None:
        status = download.response.status_code
        is_json = "json" in download.response.headers.get("Content-Type", "")
        # Tavily's keyless cap is known by its shape, whatever the status.
        cap = re.match(rb'\s*\{\s*"error".*?"retry_after_seconds":\s*(\d{1,9})', download.body[:4000], re.DOTALL)
        if cap or status in _RATE_LIMITS or (status in (202, 403) and not is_json):  # The last is a captcha page.
            asked = cap[1].decode() if cap else download.response.headers.get("Retry-After", "")
            seconds = int(asked) if re.fullmatch("[0-9]{1,9}", asked) else MINUTE
            self._blocked_until[service] = self._clock() + min(seconds, 60 * MINUTE)
            raise self._blocked(service)
        if status == 200:
            return
        if status >= 500 or not is_json:
            raise ToolError(f"{service} is not working (HTTP {status}). Try again later.")
        problem = "did not accept the API key" if status == 401 else "refused the request"
        raise StatusError(f"{service} {problem} (HTTP {status}).", status)

    def _blocked(self, service: str) -> ToolError:
        seconds = max(1, round(self._blocked_until[service] - self._clock()))
        wait = f"{seconds} s" if seconds < 2 * MINUTE else f"{round(seconds / MINUTE)} min"
        return ToolError(f"{service} is rate-limiting or blocking requests. Do not retry for {wait}.")


def could_not(what: str, *faults: ToolError) -> ToolError:
    """A failure that names the place or word it was about: "Could not get the weather in Dhaka: ..."."""
    return ToolError(f"Could not {what}: {' '.join(dict.fromkeys(map(str, faults)))}")


@contextmanager
def attempt(what: str) -> Iterator[None]:
    """Rewords a failure in the block with `could_not`."""
    try:
        yield
    except NoMatchError:
        raise
    except ToolError as error:
        raise could_not(what, error) from None


@contextmanager
def unless_unknown(*statuses: int) -> Iterator[None]:
    """Leaves the block quietly if the service answers with a status that means "no such thing"."""
    try:
        yield
    except StatusError as error:
        if error.status not in statuses:
            raise


def check_length(what: str, text: str, longest: int) -> None:
    if not text:
        raise ToolError(f"The {what} is missing.")
    if len(text) > longest:
        raise ToolError(
            f'The {what} "{text[:40]}…" is too long: {len(text):,} characters, and the limit is {longest:,}.'
        )


def cache_note(cached_at: datetime | None) -> str:
    return f" (fetched at {cached_at:%H:%M} UTC)" if cached_at else ""


def _parse(service: str, shape: type[T], body: bytes) -> T:
    try:
        value: T = _adapter(shape).validate_json(body)  # type: ignore[arg-type]
    except ValidationError:
        raise ToolError(f"{service} sent something other than its data. It may be down, or blocking us.") from None
    return value


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
