"""`read_page`: the main text of a page on the public web."""

from __future__ import annotations

import asyncio
import re
import warnings
from dataclasses import replace
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING

from gofer.errors import ToolError
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.web import MINUTE, MOST_REDIRECTS, Download, attempt, cache_note, check_length

if TYPE_CHECKING:
    import httpx2

_PART_LENGTH = 10_000
_MOST_TAGS = 60_000
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


@builtin(read_only=True)
async def read_page(context: ToolContext, url: str, part: int = 1) -> ToolResult:
    """Read a web page's main text."""
    check_length("URL", url, 2000)
    with attempt(f"read {url}"):
        key = f"page {url}"
        earlier = context.web.recall(key)
        page = earlier or await _download(context, url)
        title, text = await asyncio.to_thread(_main_text, page)
        parts = -(-len(text) // _PART_LENGTH)
        if not 1 <= part <= parts:
            raise ToolError(f"There is no part {part}: the last is {parts}.")
    if not earlier:
        context.web.keep(key, page, 5 * MINUTE)
    lines = [title, text[(part - 1) * _PART_LENGTH : part * _PART_LENGTH]]
    if parts > 1:
        lines.append(f"[Part {part} of {parts}.]")
    lines.append(f"Source: {page.url}{cache_note(earlier.fetched_at if earlier else None)}")
    data = {"url": str(page.url), "title": title, "part": part, "parts": parts}
    return ToolResult("\n\n".join(filter(None, lines)), data, untrusted=True)


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # An IPv6 address can carry an IPv4 one, which is where the connection ends up.
        carried = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if not carried:
            return ip.is_global and ip in _GLOBAL_UNICAST
        ip = carried
    return ip.is_global and not ip.is_multicast


async def _download(context: ToolContext, typed: str) -> Download:
    async with context.web.reaching("The site"):
        import httpx2

        url = httpx2.URL(typed if re.match(r"[\w+.-]+:(?!\d)", typed) else f"https://{typed}")
        for _ in range(MOST_REDIRECTS + 1):
            page = await _fetch(context, url, await _checked_addresses(context, url))
            if page.response.is_success:
                return replace(page, url=url)
            if not page.response.has_redirect_location:
                raise ToolError(_explain(page.response.status_code))
            url = url.join(page.response.headers["Location"])
    raise ToolError(f"It redirects more than {MOST_REDIRECTS} times.")


async def _checked_addresses(context: ToolContext, url: httpx2.URL) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or not 0 < (url.port or 1) < 2**16:
        raise ToolError("I read only http and https addresses, with no user name or password in them.")
    try:
        addresses = await context.web.resolve(url.raw_host.decode())
    except OSError:
        raise ToolError("The site's name was not found. Check the address and the network connection.") from None
    allowed = {host.lower() for host in context.settings.allowed_hosts}
    if allowed.isdisjoint({url.host, url.netloc.decode()}) and not all(map(is_public, addresses)):
        raise ToolError(
            "It leads to a private or local address. To read it, add its host to allowed_hosts in settings."
        )
    return addresses


async def _fetch(context: ToolContext, url: httpx2.URL, addresses: list[str]) -> Download:
    """Connects to an address that was checked, because a second look-up of the name could give another."""
    import httpx2

    # The pool knows connections by address. Kept open, one verified for this name would serve other names.
    headers = {"Host": url.netloc.decode(), "Connection": "close", "Accept": "text/html, text/*;q=0.9, */*;q=0.1"}
    first, *others = addresses
    try:
        return await context.web.fetch(url.copy_with(host=first), headers=headers, tls_name=url.raw_host.decode())
    except httpx2.ConnectError:
        if not others:
            raise
    return await _fetch(context, url, others)


def _explain(status: int) -> str:
    if status in (404, 410):
        return f"There is no such page (HTTP {status})."
    if status >= 500:
        return f"The site is not working (HTTP {status}). Try again later."
    return f"The site refused the request (HTTP {status}). Try another source."


def _main_text(page: Download) -> tuple[str, str]:
    """The title, which may be empty, and the text."""
    kind = page.response.headers.get("Content-Type", "text/html").partition(";")[0].strip().lower()
    decoded = page.body.decode(page.response.encoding or "utf-8", "replace").removeprefix("\ufeff")
    if "html" in kind:
        if page.body.count(b"<") > 2 * _MOST_TAGS:
            raise ToolError(f"The page has more than {_MOST_TAGS:,} elements, the most that I read.")
        # Where the header names no character set, trafilatura works it out from the bytes.
        title, text = _extract(decoded if page.response.charset_encoding else page.body)
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        title, text = "", decoded.strip()
    else:
        raise ToolError("It is not a web page or plain text. I cannot read PDFs, images or other files.")
    if not text:
        raise ToolError("The page has no text of its own. It may need JavaScript.")
    return title, text


def _extract(markup: str | bytes) -> tuple[str, str]:
    # Importing trafilatura prints this about a downloader that gofer does not use.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

    tree = trafilatura.load_html(markup)
    if tree is None:
        return "", ""
    title = " ".join((tree.findtext(".//title") or "").split())[:200]
    return title, trafilatura.extract(tree, fast=True, include_comments=False) or ""
