import pytest

from gofer.agent.shortcut import match


@pytest.mark.parametrize(
    ("line", "expression"),
    [
        ("247 * 38", "247 * 38"),
        ("1/4", "1/4"),
        ("10-3", "10-3"),
        ("100-20%", "100-20%"),
        ("1/0", "1/0"),
        ("ans / 8", "ans / 8"),
        ("ans to km", "ans to km"),
        ("\ufeff  12 + 30\r\n", "12 + 30"),
        ("What’s 15% of 80?", "15% of 80"),
        ("Could you please calculate 6!", "6!"),
        ("Multiply six by seven.", "Multiply six by seven"),
        ("5 ft 7 in cm", "5 ft 7 in cm"),
        ("how far is 26.2 miles in km, please?", "26.2 miles in km"),
        ("how many pints are in a gallon", "how many pints are in a gallon"),
        ("12 pounds in kg", "12 pounds in kg"),
        ("3 pounds to drams", "3 pounds to drams"),
    ],
)
def test_takes_sums(line, expression):
    assert match(line) == ("calculate", {"expression": expression})


@pytest.mark.parametrize(
    ("line", "amount", "source", "target"),
    [
        ("250 usd to eur", 250, "USD", "EUR"),
        ("convert £1,200.50 into Japanese yen", 1200.5, "GBP", "JPY"),
        ("How much is forty pounds in Swiss francs?", 40, "GBP", "CHF"),
        ("how many baht are in a euro", 1, "EUR", "THB"),
        ("what's the exchange rate between NZD and CAD", 1, "NZD", "CAD"),
        ("aud to sgd", 1, "AUD", "SGD"),
    ],
)
def test_takes_named_currencies(line, amount, source, target):
    assert match(line) == ("convert_currency", {"amount": amount, "source": source, "target": target})


@pytest.mark.parametrize(
    ("line", "tool", "args"),
    [
        ("Define gusto!", "lookup_word", {"word": "gusto"}),
        ("define ephemeral", "lookup_word", {"word": "ephemeral"}),
        ('What does the word "naïve" mean?', "lookup_word", {"word": "naïve"}),
        ("what's the meaning of well-heeled", "lookup_word", {"word": "well-heeled"}),
        ("What is the weather in Dhaka right now?", "get_weather", {"place": "Dhaka"}),
        ("weather in Paris, Texas on friday", "get_weather", {"place": "Paris, Texas", "day": "on friday"}),
        ("how's the weather tomorrow in São Paulo", "get_weather", {"place": "São Paulo", "day": "tomorrow"}),
        ("forecast in St. John's in 3 days", "get_weather", {"place": "St. John's", "day": "in 3 days"}),
        ("weather in Swift Current", "get_weather", {"place": "Swift Current"}),
        ("time in Ho Chi Minh City", "get_time", {"place": "Ho Chi Minh City"}),
        ("what time is it now?", "get_time", {}),
    ],
)
def test_takes_words_weather_and_time(line, tool, args):
    assert match(line) == (tool, args)


NOT_SUMS = "2024-01-15; 15/1/2024; 12/25/24; 03-04; 555-1234; (212) 555-0199; 1-800-555-1234; call 555-1234; 2019-2021"
NOT_SUMS += "; 24/7 meaning; what is 9/11; 10-15%; 20-30 dollars; 10.0.0.1/8; 3 times a day; round 2; 8 out of 10"
NOT_SUMS += "; 5 pm + 3 h; 2 cups in grams; 1 cup in pounds; 2 tickets to Rome; 1+1 and write a poem; 1 + 1\n2 + 2"
NOT_SUMS += "; 2x + 3; 2a + 3a; what is pi day; 20% of 50 pounds; 1010 in decimal"
REPLIES = "42; -5; 15%; 10 minutes; $20; two; + 5 * 2; times 3; double it; what is that in km; celsius to fahrenheit"
NOT_WORDS = "define a function that sorts; define it; what does that mean; what is the meaning of life; define f(x)"
NOT_PLACES = "weather in there; weather in that city; weather in my town; weather in Rome and Oslo; time in hours"
NOT_PLACES += (
    "; temperature in celsius; weather in Rome in june; weather in december; what's the weather; time in a bottle"
)
NOT_PLACES += "; time in Tokyo at 5pm; weather in Oslo then define fjord"
NOT_CURRENCIES = "convert that to euros; 5 euros to france; $5 cad to yen; 10 dinars to euros; 5 usd to eur and gbp"


@pytest.mark.parametrize(
    "line", "; ".join([NOT_SUMS, REPLIES, NOT_WORDS, NOT_PLACES, NOT_CURRENCIES, "", "?"]).split("; ")
)
def test_leaves_a_line_with_another_reading(line):
    assert match(line) is None


@pytest.mark.parametrize("piece", ["1+", "(", "please ", " ", "weather in a "])
def test_leaves_a_huge_line(piece):
    assert match(piece * 1_000_000 + "1") is None
