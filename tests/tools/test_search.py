import pytest
from support.service_data import TAVILY_KEY
from support.services import Response

from gofer.errors import NoMatchError
from gofer.tools.search import search_web


def test_the_best_passage_leads_with_its_source(bench):
    result = bench.run(search_web, query="What is the population of Tokyo?")
    assert result.text.startswith(
        "Tokyo is the capital of Japan. Its population is 14,000,000.\nSource: Tokyo, https://example.org/tokyo\n"
    )
    assert [each["url"] for each in result.data["results"]] == [
        "https://example.org/tokyo",
        "https://example.org/visit",
    ]
    assert result.data["results"][0].keys() == {"title", "url", "text"}
    assert result.untrusted


def test_the_passage_is_found_deep_in_a_long_result(bench):
    content = "Everest draws crowds. " * 100 + "Its height is 8,849 m. " + "Snow falls there. " * 1000
    bench.fake.search_results = [{"title": "Everest", "url": "https://example.org/e", "content": content}]
    result = bench.run(search_web, query="height of everest")
    assert result.text.startswith("Its height is 8,849 m.")
    assert len(result.text) < 700


def test_a_key_replaces_keyless_mode(bench, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", f"{TAVILY_KEY}\n")
    assert bench.run(search_web, query="Tokyo").text.endswith("Searched with Tavily.")
    assert "X-Tavily-Access-Mode" not in bench.fake.requests[0].headers


def test_wikipedia_stands_in_by_rank_without_disambiguation_pages(bench):
    bench.fake.faults["tavily"] = "keyless_cap"
    result = bench.run(search_web, query="Tokyo")
    assert [each["title"] for each in result.data["results"]] == ["Tokyo", "Tokyo Tower"]
    assert "Do not retry for 5 min" in result.text
    assert "Pay" not in result.text


def test_nothing_found(bench):
    assert '"zzxqy" found nothing' in bench.failure(search_web, NoMatchError, query="zzxqy")


@pytest.mark.parametrize("fault", ["captcha", "limited", "keyless_cap", Response({"detail": {"error": "Spent"}}, 432)])
def test_being_blocked_is_said_and_not_retried(bench, fault):
    bench.fake.faults["tavily"] = fault
    for query in ("zzxqy", "qyxzz", "xxzqy"):
        assert "Tavily is rate-limiting or blocking requests. Do not retry" in bench.failure(search_web, query=query)
    assert len(bench.fake.asked("tavily")) == 1
    bench.fake.faults.clear()
    bench.now += 301
    assert bench.run(search_web, query="Tokyo").text.endswith("Searched with Tavily.")


def test_a_long_query_is_not_sent(bench):
    assert "the limit is 400" in bench.failure(search_web, query="word " * 100)
    assert not bench.fake.requests
