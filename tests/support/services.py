"""One loopback server that stands in for every outside service. Its values are invented.

    with FakeServices() as fake:
        settings = Settings(services=fake.services)    # or env=os.environ | fake.environment
        fake.faults["forecast"] = "down"               # a service's name in Services, and a key of FAULTS or "slow"
        url = fake.add_page("/article", "<html>...")   # read_page needs allowed_hosts=(fake.host,)

It is 31.5 °C in Dhaka, 8.0 in Paris, 14.0 in Paris, Texas, 6.5 in Tokyo and 9.0 in London.
"""

import json
import sys
import threading
from dataclasses import dataclass, field, fields
from datetime import date, datetime, timedelta
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo

from support.service_data import (
    ARTICLES,
    FINNHUB_KEY,
    LISTINGS,
    PLACES,
    QUOTE_TIME,
    RATE_DATE,
    RATES,
    SEARCH_RESULTS,
    TAVILY_KEY,
    WEATHER,
    WORDS,
)

from gofer.settings import Services
from gofer.tools.names import fold


@dataclass(frozen=True)
class Request:
    service: str
    path: str
    query: dict
    headers: Message
    body: dict | None


@dataclass(frozen=True)
class Response:
    body: object
    """Text is sent as HTML, bytes as they are, and anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


FAULTS = {
    "down": Response("<html><h1>Bad gateway</h1></html>", 502),
    "html": Response("<html>Will be right back</html>"),
    "captcha": Response("<html>Select all the ducks</html>", 202),
    "gone": Response("<html>Not found</html>", 404),
    "limited": Response(b"Too Many Requests", 429, {"Content-Type": "text/plain", "Retry-After": "30"}),
    "broken": Response(b'{"daily":Unexpected error while streaming data', 200, {"Content-Type": "application/json"}),
    "other_json": Response({"error": {"code": "internal", "info": "Something else"}}),
    "keyless_cap": Response(
        {"error": {"code": "daily_cap_reached", "message": "Pay to go on.", "retry_after_seconds": 300}}, 429
    ),
}


class FakeServices:
    host = "127.0.0.1"

    def __init__(self, tls=None):
        """`tls` is a server's SSLContext, for tests of pages."""
        self.requests = []
        self.faults = {}
        """A service's name, to a fault's name or the Response to send."""
        self.weather = {}
        """Open-Meteo variables, to a value that replaces the usual one."""
        self.search_results = list(SEARCH_RESULTS)
        self.delay = 0
        self.most_at_once = 0
        self._pages = {}
        self._in_flight = []
        self._closing = threading.Event()
        self._server = _Server((self.host, 0), _Handler)
        self._server.fake = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://{self.host}:{self.port}"
        urls = {each.name: f"{self.url}/{each.name}" for each in fields(Services)}
        self.services = Services(**urls)
        self.environment = {f"GOFER_{name.upper()}_URL": url for name, url in urls.items()}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add_page(self, path, body, status=200, headers=None):
        """Serves a page and returns its URL. Its requests and faults go by the service name "pages"."""
        self._pages[path] = Response(body, status, headers or {})
        return f"{self.url}/pages{path}"

    def asked(self, service):
        return [request for request in self.requests if request.service == service]

    def respond(self, request):
        self.requests.append(request)
        fault = self.faults.get(request.service)
        self._in_flight.append(request)
        self.most_at_once = max(self.most_at_once, len(self._in_flight))
        self._closing.wait(60 if fault == "slow" else self.delay)
        self._in_flight.pop()
        if fault and fault != "slow":
            return FAULTS[fault] if isinstance(fault, str) else fault
        is_default_agent = request.headers["User-Agent"].startswith("python-")
        if is_default_agent and request.service in ("wikipedia", "wiktionary", "yahoo"):
            return Response(b"Please set a user-agent", 403, {"Content-Type": "text/plain"})
        return getattr(self, f"_answer_{request.service}", self._answer_pages)(request)

    def _answer_pages(self, request):
        return self._pages.get(request.path, FAULTS["gone"])

    def _answer_geocoding(self, request):
        count = int(request.query.get("count", 10))
        if not 1 <= count <= 100:
            return Response({"error": True, "reason": "Parameter count must be between 1 and 100."}, 400)
        name, region, *_ = [*map(fold, request.query["name"].split(",")), ""]
        found = [
            {key: value for key, value in place.items() if value and key not in ("also", "celsius")}
            for place in PLACES
            if any(
                fold(each).startswith(name) if len(name) > 2 else fold(each) == name
                for each in (place["name"], *place["also"], *place["postcodes"])
            )
        ][:count]
        found = [each for each in found if region in ("", fold(each.get("admin1", "")), fold(each["country"]))]
        return Response({"generationtime_ms": 0.3} | ({"results": found} if found else {}))

    def _answer_forecast(self, request):
        query = request.query
        place = next(each for each in PLACES if each["latitude"] == float(query["latitude"]))
        now = datetime.now(ZoneInfo(query.get("timezone", "GMT")))
        first, last = date.fromisoformat(query["start_date"]), date.fromisoformat(query["end_date"])
        if not now.date() - timedelta(92) <= first <= last <= now.date() + timedelta(15):
            return Response({"error": True, "reason": "Parameter 'start_date' is out of allowed range"}, 400)
        days = [first + timedelta(number) for number in range((last - first).days + 1)]
        times = {
            "current": [f"{now:%Y-%m-%dT%H}:{now.minute // 15 * 15:02}"],
            "hourly": [f"{day}T{hour:02}:00" for day in days for hour in range(24)],
            "daily": [str(day) for day in days],
        }
        reply = {"generationtime_ms": 0.1, "utc_offset_seconds": int(now.utcoffset().total_seconds())}
        for block in times.keys() & query.keys():
            names = query[block].split(",")
            if not set(names) <= WEATHER[block].keys():
                return Response({"error": True, "reason": "Cannot initialize from invalid String value"}, 400)
            columns = {name: [self._value(block, name, place, time, query) for time in times[block]] for name in names}
            reply[block] = {"time": times[block], **columns}
        if "current" in reply:
            reply["current"] = {name: values[0] for name, values in reply["current"].items()} | {"interval": 900}
        return Response(reply)

    def _value(self, block, name, place, time, query):
        value = WEATHER[block][name]
        if name in self.weather:
            return self.weather[name]
        if name in ("sunrise", "sunset"):
            return f"{time}T{value}"
        if "temperature" in name:
            # Each hour is a tenth of a degree warmer than the one before, until midnight.
            value += place["celsius"] + (int(time[11:13]) / 10 if block == "hourly" else 0)
            return round(value * 1.8 + 32 if query.get("temperature_unit") == "fahrenheit" else value, 1)
        if "wind" in name and query.get("wind_speed_unit") == "mph":
            return round(value / 1.609, 1)
        if name == "precipitation_sum" and query.get("precipitation_unit") == "inch":
            return round(value / 25.4, 3)
        return value

    def _answer_wiktionary(self, request):
        word = request.path.removeprefix("/page/definition/")
        if word == "pod_cast":
            return Response(b"", 301, {"Location": "podcast"})
        if word not in WORDS:
            return Response({"type": "not_found", "title": "Not found.", "detail": "No definitions"}, 404)
        return Response(WORDS[word])

    def _answer_free_dictionary(self, request):
        if request.path != "/entries/en/podcast":
            return Response({"title": "No Definitions Found", "message": "", "resolution": ""}, 404)
        sense = {"definition": "A show to download.", "example": "Try this podcast.", "synonyms": ["netcast"]}
        meaning = {"partOfSpeech": "noun", "definitions": [sense], "synonyms": [], "antonyms": []}
        return Response([{"word": "podcast", "phonetics": [], "meanings": [meaning]}])

    def _answer_frankfurter(self, request):
        base, quote = request.path.removeprefix("/rate/").split("/")
        if unknown := request.query.keys() - {"date", "providers"}:
            return Response({"status": 422, "message": f"unknown parameter: {min(unknown)}"}, 422)
        if unknown := {base, quote} - RATES.keys():
            return Response({"status": 422, "message": f"invalid currency: {min(unknown)}"}, 422)
        if base == quote or not (RATES[base] and RATES[quote]):
            return Response({"status": 404, "message": "not found"}, 404)
        return Response({"date": RATE_DATE, "base": base, "quote": quote, "rate": round(RATES[quote] / RATES[base], 5)})

    def _answer_finnhub(self, request):
        if FINNHUB_KEY not in (request.query.get("token"), request.headers["X-Finnhub-Token"]):
            return Response({"error": "Invalid API key"}, 401)
        american = {symbol: each for symbol, each in LISTINGS.items() if each["currency"] == "USD"}
        if request.path == "/search":
            found = [
                {"symbol": symbol, "description": LISTINGS[symbol]["longName"].upper(), "type": "Common Stock"}
                for symbol in _similar_listings(request.query["q"])
                if symbol in american
            ]
            return Response({"count": len(found), "result": found})
        if "." in request.query["symbol"]:
            return Response({"error": "You don't have access to this resource."}, 403)
        if not (listing := american.get(request.query["symbol"])):
            return Response({"c": 0, "d": None, "dp": None, "h": 0, "l": 0, "o": 0, "pc": 0, "t": 0})
        return Response({"c": listing["regularMarketPrice"], "pc": listing["chartPreviousClose"], "t": QUOTE_TIME})

    def _answer_yahoo(self, request):
        if request.path == "/v1/finance/search":
            found = [{"symbol": s, "longname": LISTINGS[s]["longName"]} for s in _similar_listings(request.query["q"])]
            return Response({"quotes": [{"name": "A private company", "isYahooFinance": False}, *found], "news": []})
        symbol = request.path.removeprefix("/v8/finance/chart/")
        if symbol not in LISTINGS:
            return Response({"chart": {"result": None, "error": {"code": "Not Found"}}}, 404)
        meta = {"symbol": symbol, "regularMarketTime": QUOTE_TIME, **LISTINGS[symbol]}
        return Response({"chart": {"result": [{"meta": meta, "timestamp": [QUOTE_TIME]}], "error": None}})

    def _answer_tavily(self, request):
        key, mode = request.headers["Authorization"], request.headers["X-Tavily-Access-Mode"]
        if key != f"Bearer {TAVILY_KEY}" and (key or mode != "keyless"):
            return Response({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
        query = request.body["query"]
        if len(query) > 400:
            return Response({"detail": {"error": "Query is too long."}}, 400)
        found = [each | {"score": 0.8} for each in self.search_results if _mentions(each["title"], query)]
        return Response({"query": query, "answer": None, "results": found[: request.body.get("max_results", 5)]})

    def _answer_wikipedia(self, request):
        pages = [each for each in ARTICLES if _mentions(each["title"], request.query["gsrsearch"])]
        return Response({"batchcomplete": True} | ({"query": {"pages": pages}} if pages else {}))


def _similar_listings(name):
    return [symbol for symbol, each in LISTINGS.items() if name.lower()[:4] in f"{symbol} {each['longName']}".lower()]


def _mentions(title, query):
    return any(len(word) > 3 and word in query.lower() for word in title.lower().split())


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients hang up on purpose.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        service, _, path = url.path[1:].partition("/")
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            service, unquote(f"/{path}"), dict(parse_qsl(url.query)), self.headers, json.loads(sent or "null")
        )
        response = self.server.fake.respond(request)
        match response.body:
            case bytes():
                kind, body = "text/html", response.body
            case str():
                kind, body = "text/html; charset=utf-8", response.body.encode()
            case _:
                kind, body = "application/json", json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
