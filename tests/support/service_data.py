"""What the stand-in services know. The values are invented."""

TAVILY_KEY = "tvly-a-key-for-tests"
FINNHUB_KEY = "finnhub-key-for-tests"
RATE_DATE = "2026-12-31"
QUOTE_TIME = 1_798_750_800  # 2026-12-31 21:00 UTC


def _place(name, region, country, code, zone, latitude, population, celsius=10, also=(), postcodes=()):
    return {
        "name": name, "admin1": region, "country": country, "country_code": code, "timezone": zone,
        "latitude": latitude, "longitude": latitude * 2, "population": population, "celsius": celsius,
        "also": also, "postcodes": postcodes,
    }  # fmt: skip


PLACES = [
    _place("Dhaka", "Dhaka Division", "Bangladesh", "BD", "Asia/Dhaka", 23.7, 10_000_000, 31.5),
    _place("Tokyo", "Tokyo", "Japan", "JP", "Asia/Tokyo", 35.7, 9_700_000, 6.5),
    _place("London", "England", "United Kingdom", "GB", "Europe/London", 51.5, 8_900_000, 9),
    _place("Mumbai", "Maharashtra", "India", "IN", "Asia/Kolkata", 19.1, 12_000_000, also=["Bombay"]),
    _place("São Paulo", "São Paulo", "Brazil", "BR", "America/Sao_Paulo", -23.5, 11_000_000),
    _place("Paris", "Île-de-France", "France", "FR", "Europe/Paris", 48.9, 2_100_000, 8),
    _place("Frankfurt am Main", "Hesse", "Germany", "DE", "Europe/Berlin", 50.1, 650_000),
    _place("General Santos", "Soccsksargen", "Philippines", "PH", "Asia/Manila", 6.1, 680_000),
    _place("London", "Ontario", "Canada", "CA", "America/Toronto", 43.0, 420_000),
    _place("Paris", "Texas", "United States", "US", "America/Chicago", 33.7, 25_000, 14, postcodes=["75460"]),
    _place("Bombay", "New York", "United States", "US", "America/New_York", 44.9, 1_200),
    _place("My Heart Lake", "Ontario", "Canada", "CA", "America/Toronto", 46.1, 0),
    _place("Equator", "", "Kenya", "KE", "Africa/Nairobi", 0, 0),
]

# Temperatures are differences from the place's own.
WEATHER = {
    "current": {
        "weather_code": 2, "temperature_2m": 0, "apparent_temperature": 1, "relative_humidity_2m": 70,
        "wind_speed_10m": 12.0,
    },
    "hourly": {"weather_code": 3, "temperature_2m": 0, "wind_speed_10m": 9.0, "precipitation_probability": 20},
    "daily": {
        "weather_code": 61, "temperature_2m_max": 2, "temperature_2m_min": -5, "precipitation_probability_max": 60,
        "precipitation_sum": 2.5, "wind_speed_10m_max": 20.0, "sunrise": "06:40", "sunset": "17:25",
    },
}  # fmt: skip


def _meaning(part, *definitions, language="English"):
    listed = [each if isinstance(each, dict) else {"definition": each} for each in definitions]
    return {"partOfSpeech": part, "language": language, "definitions": listed}


WORDS = {
    "ephemeral": {"en": [_meaning("Adjective", "Lasting for a short time.")]},
    "podcast": {
        "en": [
            _meaning("Symbol", "Not English.", language="Translingual"),
            _meaning(
                "Noun",
                "",
                {
                    "definition": '<style>.a{}</style>A <a href="/wiki/show">show</a> of talk &amp; music.'
                    "<ol><li>One episode.</li></ol>",
                    "examples": ["Try this <b>podcast</b>."],
                },
                "One episode.",
            ),
        ],
        "fr": [_meaning("Noun", "Not English either.", language="French")],
    },
    "podcasts": {"en": [_meaning("Noun", '<span>plural of <a href="/wiki/podcast">podcast</a></span>')]},
    "it": {"en": [_meaning("Pronoun", "The thing that was just named.")]},
    "fromage": {"fr": [_meaning("Noun", "cheese", language="French")]},
}

# To one US dollar. None is a real currency with no data.
RATES = {"USD": 1, "EUR": 0.9, "GBP": 0.8, "JPY": 150, "CAD": 1.4, "BDT": 120, "PYG": 7300, "KPW": None}


def _listing(name, currency, price, previous, offset):
    return {
        "longName": name, "currency": currency, "regularMarketPrice": price, "chartPreviousClose": previous,
        "gmtoffset": offset * 3600,
    }  # fmt: skip


LISTINGS = {
    "AAPL": _listing("Apple Inc.", "USD", 204.0, 200.0, -5),
    "AMZN": _listing("Amazon.com, Inc.", "USD", 180.0, 200.0, -5),
    "GOOGL": _listing("Alphabet Inc.", "USD", 150.0, None, -5),
    "TSCO.L": _listing("Tesco PLC", "GBp", 250.5, 248.0, 0),
    "^GSPC": _listing("S&P 500", "USD", 6000.25, 6000.25, -5),
}

SEARCH_RESULTS = [
    {"title": "Visit Tokyo", "url": "https://example.org/visit", "content": "Book a room early. Trains run on time."},
    {
        "title": "Tokyo",
        "url": "https://example.org/tokyo",
        "content": "Tokyo is the capital of Japan. Its population is 14,000,000.",
    },
]

# In no order, as the service gives them.
ARTICLES = [
    {"index": 3, "title": "Tokyo Tower", "extract": "A tower.", "fullurl": "https://en.wikipedia.org/wiki/Tokyo_Tower"},
    {
        "index": 1,
        "title": "Tokyo (disambiguation)",
        "extract": "Tokyo may refer to several things.",
        "pageprops": {"disambiguation": ""},
        "fullurl": "https://en.wikipedia.org/wiki/Tokyo_(disambiguation)",
    },
    {
        "index": 2,
        "title": "Tokyo",
        "extract": "Tokyo is a city in Japan. It has a population of 14,000,000.",
        "fullurl": "https://en.wikipedia.org/wiki/Tokyo",
    },
]
