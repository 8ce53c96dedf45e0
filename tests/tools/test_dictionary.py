import os

import pytest

from gofer.errors import NoMatchError
from gofer.tools.dictionary import lookup_word
from gofer.tools.wordnet import find_folder

needs_wordnet = pytest.mark.skipif(not (find_folder() or os.environ.get("CI")), reason="WordNet is not installed")


@pytest.fixture
def no_wordnet(monkeypatch, tmp_path):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))


@needs_wordnet
def test_wordnet_answers_offline(bench):
    bench.configure(offline=True)
    result = bench.run(lookup_word, word='"Ephemeral"?')
    assert result.text.startswith('ephemeral (adjective)\n1. lasting a very short time. "the ephemeral joys')
    assert result.text.endswith("Source: WordNet, Princeton University")
    assert not result.untrusted


@needs_wordnet
@pytest.mark.parametrize(
    ("word", "bases"),
    {
        "geese": {"goose"}, "was": {"be"}, "happier": {"happy"}, "cities": {"city"}, "hoped": {"hope"},
        "running": {"running", "run"}, "owner": {"owner"}, "boss": {"boss"}, "ice  cream": {"ice cream"},
        "axes": {"ax", "axis"}, "naïve": {"naive"},
        "’hood": {"'hood"}, "zyrian": {"zyrian"},  # The first and last lines of the index.
    }.items(),
)  # fmt: skip
def test_inflected_forms(bench, word, bases):
    assert {entry["word"] for entry in bench.run(lookup_word, word=word).data["entries"]} == bases


def test_a_grammar_word_is_not_taken_for_an_abbreviation(bench):
    assert bench.run(lookup_word, word="it").text.startswith("it (pronoun)")


def test_wiktionarys_markup_becomes_plain_english_senses(bench, no_wordnet):
    result = bench.run(lookup_word, word="Podcast")
    assert result.text == (
        'podcast (noun)\n1. A show of talk & music. "Try this podcast."\n2. One episode.\n\n'
        "Source: Wiktionary (CC BY-SA), https://en.wiktionary.org/wiki/podcast"
    )
    assert result.untrusted


@pytest.mark.parametrize("word", ["podcasts", "pod cast"])
def test_wiktionarys_inflections_and_redirects_are_followed(bench, no_wordnet, word):
    assert "A show of talk" in bench.run(lookup_word, word=word).text


def test_the_free_dictionary_stands_in(bench, no_wordnet):
    bench.fake.faults["wiktionary"] = "down"
    result = bench.run(lookup_word, word="podcast")
    assert '1. A show to download. "Try this podcast." Also: netcast.' in result.text
    assert result.untrusted


@pytest.mark.parametrize("word", ["zzxqy", "fromage", "a/b?c#d"])
def test_no_such_word(bench, word):
    bench.fake.faults["free_dictionary"] = "down"
    assert word in bench.failure(lookup_word, NoMatchError, word=word)
    assert bench.fake.requests[0].path == f"/page/definition/{word}"


def test_wiktionary_being_down_is_not_no_such_word(bench):
    bench.fake.faults["wiktionary"] = "down"
    assert "Wiktionary is not working" in bench.failure(lookup_word, word="zzxqy")
