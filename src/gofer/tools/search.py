"""`search_web`: Tavily, with a key or without, then Wikipedia."""

import os
import re
from dataclasses import asdict, dataclass, field

from gofer.errors import NoMatchError, ToolError
from gofer.tools.base import ToolContext, ToolResult, builtin
from gofer.tools.names import fold
from gofer.tools.web import MINUTE, Reply, cache_note, check_length, could_not

_MOST_RESULTS = 5
_LONGEST_TEXT = 1200
_LEAD_LENGTH = 500
_OTHER_LENGTH = 280
_KEEP = 5 * MINUTE
_COMMON_WORDS = (
    "a an and are at by did do does for from how in is it of on or the to was were what when where which who"
)


@dataclass(frozen=True)
class _Result:
    title: str
    url: str
    text: str


@builtin(read_only=True)
async def search_web(context: ToolContext, query: str) -> ToolResult:
    """Search the web for facts or news."""
    query = " ".join(query.split())
    check_length("query", query, 400)
    faults = []
    for source, search in (("Tavily", _tavily), ("Wikipedia (CC BY-SA)", _wikipedia)):
        try:
            found = await search(context, query)
        except ToolError as error:
            faults.append(error)
            continue
        if results := [_tidy(each) for each in found.value if each.text.strip()][:_MOST_RESULTS]:
            footer = " ".join([f"Searched with {source}{cache_note(found.cached_at)}.", *map(str, faults)])
            return _answer(query, results, footer)
    if faults:
        raise could_not(f'search for "{query}"', *faults)
    raise NoMatchError(f'The search for "{query}" found nothing. Try other words.')


@dataclass
class _TavilyResult:
    url: str
    title: str | None = None
    content: str | None = None


@dataclass
class _TavilyReply:
    results: list[_TavilyResult]


async def _tavily(context: ToolContext, query: str) -> Reply[list[_Result]]:
    key = os.environ.get("TAVILY_API_KEY", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {"X-Tavily-Access-Mode": "keyless"}
    url, post = f"{context.settings.services.tavily}/search", {"query": query, "max_results": _MOST_RESULTS}
    reply = await context.web.ask("Tavily", url, _TavilyReply, post=post, headers=headers, keep=_KEEP)
    results = [_Result(each.title or each.url, each.url, each.content or "") for each in reply.value.results]
    return Reply(results, reply.cached_at)


@dataclass
class _Article:
    index: int
    title: str
    fullurl: str
    extract: str = ""
    pageprops: dict[str, str] = field(default_factory=dict)


@dataclass
class _Articles:
    pages: list[_Article] = field(default_factory=list)


@dataclass
class _WikipediaReply:
    query: _Articles = field(default_factory=_Articles)
    error: None = None
    """An error comes with status 200, and must not be read as finding nothing."""


async def _wikipedia(context: ToolContext, query: str) -> Reply[list[_Result]]:
    params: dict[str, str | float] = {
        "action": "query", "format": "json", "formatversion": 2, "redirects": 1,
        "generator": "search", "gsrsearch": query, "gsrlimit": _MOST_RESULTS,
        "prop": "extracts|pageprops|info", "exintro": 1, "explaintext": 1, "ppprop": "disambiguation", "inprop": "url",
    }  # fmt: skip
    url = f"{context.settings.services.wikipedia}/api.php"
    reply = await context.web.ask("Wikipedia", url, _WikipediaReply, params=params, keep=_KEEP)
    articles = sorted(reply.value.query.pages, key=lambda each: each.index)
    results = [_Result(a.title, a.fullurl, a.extract) for a in articles if "disambiguation" not in a.pageprops]
    return Reply(results, reply.cached_at)


def _tidy(result: _Result) -> _Result:
    return _Result(_clip(result.title, 150), "".join(result.url.split())[:2000], _clip(result.text, 5 * _LONGEST_TEXT))


def _answer(query: str, results: list[_Result], footer: str) -> ToolResult:
    terms = _terms(query)
    # Of the results that cover most of the query, the one that the service ranked highest.
    best = max(results, key=lambda each: len(terms & _terms(f"{each.title} {_passage(each, terms, _LEAD_LENGTH)}")))
    others = [each for each in results if each is not best]
    paragraphs = [f"{_passage(best, terms, _LEAD_LENGTH)}\nSource: {best.title}, {best.url}"]
    if others:
        lines = (f"- {each.title}, {each.url}: {_passage(each, terms, _OTHER_LENGTH)}" for each in others)
        paragraphs.append("\n".join(["Also:", *lines]))
    listed = [asdict(each) | {"text": _clip(each.text, _LONGEST_TEXT)} for each in (best, *others)]
    return ToolResult("\n\n".join([*paragraphs, footer]), {"results": listed}, untrusted=True)


def _passage(result: _Result, terms: set[str], length: int) -> str:
    """The sentence that best fits the query, with what follows it."""
    sentences = re.split(r"(?<=[\w)\"”]{3}[.!?]) (?=[A-Z\"“])", result.text)
    # Every sentence is about the title's subject, so the query's other words say more.
    others = terms - _terms(result.title)
    fits = [(len(others & _terms(each)), len(terms & _terms(each))) for each in sentences]
    start = fits.index(max(fits))
    if len(" ".join(sentences[: start + 1])) <= length // 2:
        start = 0
    passage = sentences[start]
    for sentence in sentences[start + 1 :]:
        if len(passage) + len(sentence) >= length:
            break
        passage += f" {sentence}"
    return _clip(passage, length)


def _terms(text: str) -> set[str]:
    """Words cut to a rough stem."""
    return {word.removesuffix("s")[:6] for word in set(re.findall(r"\w+", fold(text))) - set(_COMMON_WORDS.split())}


def _clip(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + "…"
