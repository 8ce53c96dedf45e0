import subprocess
import sys
from pathlib import Path

import pytest
from support.recall_cases import score

from gofer import downloads
from gofer.errors import DownloadError, NotFoundError, UsageError
from gofer.progress import reporting_to
from gofer.settings import Settings
from gofer.storage.database import Database
from gofer.storage.embeddings import Embedder
from gofer.storage.memory import Memory


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    """For the tests of wording, which no database affects."""
    database = Database(Settings(home=tmp_path_factory.mktemp("memory")))
    yield database
    database.close()


@pytest.fixture
def knowing(sqlite, request):
    def make(*facts):
        memory = Memory(sqlite, request.node.name)
        for fact in facts:
            memory.add(fact)
        return memory

    return make


def texts(facts):
    return [fact.text for fact in facts]


def test_facts_outlast_a_restart_and_stay_with_their_user(database):
    added = Memory(database, "ann@example.org").add("I work as a paramedic").fact
    reopened = Database(Settings.load())
    assert Memory(reopened, "ann@example.org").search("what do I do for a living") == [added]
    other = Memory(reopened, "bob")
    assert (other.facts(), other.search("paramedic"), other.relevant("my job")) == ([], [], [])
    for change in (other.forget, other.restore):
        with pytest.raises(NotFoundError):
            change(added.id)
    reopened.close()


def test_a_superseded_fact_can_be_seen_and_restored(database):
    memory = Memory(database, "ann")
    oslo = memory.add("I live in Oslo").fact
    assert texts(memory.add("I moved to Bergen").replaced) == ["I live in Oslo"]
    assert texts(memory.search("where do I live")) == ["I moved to Bergen"]
    assert [fact.superseded_at is None for fact in memory.facts(include_superseded=True)] == [False, True]
    assert texts(memory.restore(oslo.id).replaced) == ["I moved to Bergen"]
    assert (memory.facts(), memory.home_place()) == ([oslo], "Oslo")


def test_forgetting_takes_the_earlier_versions_and_their_ids_are_not_used_again(database):
    memory = Memory(database, "ann")
    ids = {memory.add(fact).fact.id for fact in ("I like tea", "I live in Oslo", "I moved to Bergen")}
    assert memory.forget("where I live").text == "I moved to Bergen"
    assert texts(memory.facts(include_superseded=True)) == ["I like tea"]
    assert memory.home_place() is None
    assert memory.add("I like jam").fact.id not in ids


def test_a_forgotten_fact_is_gone_from_the_files(home):
    database = Database(Settings.load())
    memory = Memory(database, "ann")
    memory.add("my safe word is xylophonequartz")
    assert any(b"xylophonequartz" in file.read_bytes() for file in home.glob("gofer.db*"))
    memory.forget("my safe word")
    assert not any(b"xylophonequartz" in file.read_bytes() for file in home.glob("gofer.db*"))
    database.close()


def test_a_process_sees_what_another_adds_corrects_and_forgets(database):
    elsewhere = Database(Settings.load())
    here, there = Memory(database, "ann"), Memory(elsewhere, "ann")
    here.add("I live in Oslo")
    assert here.home_place() == "Oslo"
    there.add("I moved to Bergen")
    assert texts(here.facts()) == ["I moved to Bergen"]
    there.forget("Bergen")
    there.add("I like tea")
    assert texts(here.facts(include_superseded=True)) == ["I like tea"]
    elsewhere.close()


@pytest.mark.parametrize("later", [["I like jam"], ["I like jam", "I like figs"]])
def test_a_file_that_is_replaced_while_the_database_rests_is_read_afresh(home, tmp_path, later):
    resting, other = Database(Settings.load()), Database(Settings(home=tmp_path / "other"))
    Memory(resting, "ann").add("I like tea")
    assert texts(Memory(resting, "ann").facts()) == ["I like tea"]
    for fact in later:
        Memory(other, "ann").add(fact)
    resting.rest()
    other.close()
    other.path.replace(resting.path)
    assert texts(Memory(resting, "ann").facts()) == later
    resting.close()


def test_among_many_facts_the_old_ones_are_still_found(knowing):
    knowing("I moved to Bergen", "I prefer °F", "my son plays the cello")
    memory = knowing(*(f"I put a lamp in box {number}" for number in range(4000, 4150)))
    assert (memory.home_place(), memory.units()) == ("Bergen", "imperial")
    assert texts(memory.search("where do I live")) == ["I moved to Bergen"]
    assert texts(memory.search("what instrument does my child play")) == ["my son plays the cello"]
    assert texts(memory.search("what is in box 4007")) == ["I put a lamp in box 4007"]
    assert len(memory.search("lamp")) == 150


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("my passport expires in March 2029", "where is my passport"),
        ("my pension is paid on the 28th", "how much is my pension"),
        ("I pay 35 euro for my phone plan", "what is my phone number"),
        ("my phone number is 555 0142", "what is my address"),
        ("the gym opens at 5am", "when does the gym close"),
        ("my wife is a vet", "who is my employer"),
        ("I am a vegetarian", "what is my job"),
    ],
)
def test_a_fact_on_the_same_matter_that_does_not_answer_is_not_shown(knowing, fact, question):
    assert knowing(fact).search(question) == []


def test_processes_that_correct_one_fact_at_once_leave_one_current_and_lose_none(database):
    program = (
        "import sys; from gofer.settings import Settings; from gofer.storage.database import Database\n"
        "from gofer.storage.memory import Memory; memory = Memory(Database(Settings.load()), 'ann')\n"
        "for n in range(25): memory.add(f'my locker number is {sys.argv[1]}{n}')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", program, digit]) for digit in "12"]
    assert [writer.wait() for writer in writers] == [0, 0]
    memory = Memory(database, "ann")
    assert (len(memory.facts()), len(memory.facts(include_superseded=True))) == (1, 50)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Oslo", "I've just moved to Bergen."),
        ("i live in oslo", "actually i live in bergen now"),
        ("The user lives in Oslo", "User moved from Oslo to Bergen"),
        ("my dentist is Dr Lee", "my dentist is Dr Shah"),
        ("my dentist is dr lee", "my new dentist is dr shah"),
        ("My dentist's name is Dr Lee", "Dr Shah is my dentist"),
        ("my favourite colour is green", "My favorite color is blue"),
        ("my locker number is 12", "I changed my locker number to 40"),
        ("my name is Thomas", "call me Tom"),
        ("I work as a nurse", "I now work as a pilot"),
        ("I work for Acme", "I work for Initech now"),
        ("my rent is 900 a month", "my rent is 950 a month"),
        ("my wifi password is maple", "my wifi password is Birch77"),
        ("I'm 34", "I am 35 years old"),
        ("I parked on level 3", "I parked in bay 9"),
        ("my flight is on Monday", "my flight has moved to Friday"),
        ("my sister lives in Rome", "my sister moved to Turin"),
        ("my dog is called Rex", "actually my dog is called Max"),
        ("I like tea", "I don't like tea any more"),
        ("I prefer Celsius", "I use Fahrenheit"),
        ("i live in leeds", "we've moved to lagos"),
        ("I live in Leeds", "I moved to York in March"),
        ("my email is ann@example.org", "my email is ann@example.com"),
        ("I weigh 80 kg", "I weigh 76 kg"),
        ("I wake up at 7", "I wake up at 6 now"),
        ("I use Vim", "I use Emacs instead"),
        ("my desk is on the fourth floor", "my desk is on the second floor now"),
    ],
)
def test_a_correction_supersedes(knowing, old, new):
    assert texts(knowing(old, new).facts()) == [new]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I like tea", "I like coffee"),
        ("I like tea", "I don't like coffee"),
        ("I'm allergic to nuts", "I'm allergic to cats"),
        ("I live in Oslo", "my sister lives in Rome"),
        ("I live in Oslo", "I live in a flat"),
        ("I live in Oslo", "I used to live in Rome"),
        ("I live in Oslo", "I want to live in Rome"),
        ("I live in Oslo", "I moved to Rome in 2010"),
        ("I live in Oslo", "I moved to night shifts"),
        ("I live in Oslo and work as a nurse", "I moved to Bergen"),
        ("my sister is Anna", "my sister is Beth"),
        ("my dog is called Rex", "my dog is called Max"),
        ("my dentist is Dr Lee", "my doctor is Dr Shah"),
        ("my dentist is Dr Lee", "my dentist is on holiday"),
        ("my car is red", "my car is a Volvo"),
        ("my car is red", "my car is electric"),
        ("my wife is Anna", "my wife is Swedish"),
        ("my wifi password is maple", "my wifi password is on the fridge"),
        ("my birthday is May 4", "Anna's birthday is June 2"),
        ("my gym code is 1234", "my door code is 9876"),
        ("I work as a nurse", "I work at City Hospital"),
        ("I work as a nurse", "I also work as a tutor"),
        ("my job is stressful", "I work as a nurse"),
        ("my meeting is at 3", "my meeting is on Friday"),
        ("my pin is 1234", "my pin is secret"),
        ("I use C", "I use C++"),
        ("it is 5 km to work", "it is 9 km to the gym"),
        ("room A is 20 square metres", "room I is 30 square metres"),
        ("Tom is 180 cm tall", "Tom is 80 kg"),
        ("I live in Leeds", "I moved to Linux"),
        ("I live in Leeds", "I live in Spain in the winter"),
        ("I live in Leeds", "I'm living in Rome this month"),
        ("I work at Google", "I work at home on Fridays"),
        ("I work at Google", "I work for fun"),
        ("my name is Ann", "call me at 5"),
        ("my name is Ann", "my name is pronounced ahn"),
        ("I'm 34", "I'm 180"),
        ("my meeting is on Monday", "my meeting is on Thursday"),
        ("my doctor is Dr Lee", "my doctor is Greek"),
        ("my favourite food is ramen", "my favourite food is expensive"),
        ("my birthday is May 4", "my birthday is next week"),
        ("my email is ann@example.org", "my email is full"),
        ("Tom is Anna's brother", "Tom is Ben's father"),
        ("Tom likes Anna", "Anna does not like Tom"),
        ("I changed tyre 1", "I changed tyre 2"),
        ("I speak French", "I speak German now"),
    ],
)
def test_different_facts_are_both_kept(knowing, one, other):
    assert texts(knowing(one, other).facts()) == [one, other]


def test_a_fact_said_twice_is_kept_once(knowing):
    memory = knowing("I like tea")
    assert not memory.add("  i like tea. ").is_new
    assert texts(memory.facts()) == ["I like tea"]


def test_the_caller_may_name_what_a_fact_replaces(knowing):
    memory = knowing("I like tea", "I play chess")
    memory.add("I drink only coffee", replaces="I like tea")
    assert texts(memory.facts()) == ["I play chess", "I drink only coffee"]


@pytest.mark.parametrize(
    ("fact", "request_"),
    [
        ("I like tea", "I like coffee"),
        ("I like tea", "I don't like tea"),
        ("I don't like tea", "I like tea"),
        ("my sister lives in Rome", "I live in Rome"),
        ("my sister's name is Anna", "my name"),
        ("my sister's dog is called Rex", "my dog's name"),
        ("my dentist appointment is on Friday", "my dentist"),
        ("my locker number is 12", "my locker number is 13"),
        ("I hate Vim", "I use Vim"),
        ("my shop code is 12", "print shop code"),
        ("I like tea", "that"),
        ("I like tea", "everything"),
    ],
)
def test_forget_leaves_a_fact_that_was_not_meant(knowing, fact, request_):
    memory = knowing(fact)
    with pytest.raises(NotFoundError):
        memory.forget(request_)
    assert texts(memory.facts()) == [fact]


def test_forget_asks_which_when_several_match(knowing):
    memory = knowing("my gym code is 1234", "my door code is 9876")
    with pytest.raises(UsageError, match=r"2 facts match.*door code.*gym code"):
        memory.forget("my code")
    memory.forget("my gym code")
    assert texts(memory.facts()) == ["my door code is 9876"]


def test_forgetting_an_old_version_leaves_its_correction(knowing):
    memory = knowing("I live in Oslo", "I moved to Bergen")
    memory.forget("I live in Oslo")
    assert texts(memory.facts(include_superseded=True)) == ["I moved to Bergen"]


@pytest.mark.parametrize(
    ("fact", "place", "units"),
    [
        ("I live in São Paulo.", "São Paulo", None),
        ("I'm based in Paris, Texas", "Paris, Texas", None),
        ("my home city is The Hague", "The Hague", None),
        ("I live in Oslo with my wife", "Oslo", None),
        ("I'm a nurse and I live in Oslo", "Oslo", None),
        ("The user lives in Lima", "Lima", None),
        ("my sister lives in Rome", None, None),
        ("I live in a small flat", None, None),
        ("I don't live in Oslo any more", None, None),
        ("I prefer Fahrenheit", None, "imperial"),
        ("I prefer Celsius over Fahrenheit", None, "metric"),
        ("The user prefers metric units", None, "metric"),
        ("my oven is in Fahrenheit", None, None),
        ("I live in a flat in central Leeds, which is rainy", "Leeds", None),
        ("The user is located in Leeds", "Leeds", None),
        ("I moved to Leeds from Hull", "Leeds", None),
        ("I moved to Linux", None, None),
        ("i live in reading", "reading", None),
        ("I prefer °F", None, "imperial"),
        ("I use metrics", None, None),
    ],
)
def test_home_and_units(knowing, fact, place, units):
    memory = knowing(fact)
    assert (memory.home_place(), memory.units()) == (place, units)


def test_every_fact_that_answers_is_found_and_no_second_best(knowing):
    memory = knowing("I'm allergic to nuts", "I'm allergic to cats", "my dentist is Dr Lee", "my dentist visit is at 3")
    assert texts(memory.search("what am I allergic to?")) == ["I'm allergic to cats", "I'm allergic to nuts"]
    assert texts(memory.search("my dentist")) == ["my dentist is Dr Lee"]
    assert len(memory.search("what do you know about me?")) == 4


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("show my saved facts", 2),
        ("read back everything you've stored", 2),
        ("what have I told you so far", 2),
        ("check your notes for my gate code", 1),
        ("jog my memory, what's the gate code", 1),
        ("how much have I saved", 0),
    ],
)
def test_words_for_the_looking_up_are_not_looked_for(knowing, question, found):
    assert len(knowing("my gate code is 52", "I like tea").search(question)) == found


def test_forgetting_everything_says_how_facts_are_forgotten(knowing):
    with pytest.raises(NotFoundError, match="one fact at a time"):
        knowing("I like tea").forget("everything you know about me")


def test_a_fact_that_is_half_corrected_answers_for_its_other_half(knowing):
    memory = knowing("I live in Oslo and work as a nurse", "I moved to Bergen")
    assert (texts(memory.search("where do I live")), memory.home_place()) == (["I moved to Bergen"], "Bergen")
    assert texts(memory.search("my job")) == ["I live in Oslo and work as a nurse"]


def test_an_address_says_where_the_user_lives_and_is_no_place_for_the_weather(knowing):
    memory = knowing("my address is 12 Mill Lane")
    assert (texts(memory.search("where do I live")), memory.home_place()) == (["my address is 12 Mill Lane"], None)


def test_relevant_facts_bear_on_the_question(knowing):
    memory = knowing("I am vegetarian", "my locker number is 217")
    assert memory.relevant("Suggest something to cook for dinner") == ["I am vegetarian"]
    assert memory.relevant("Write a note with my locker number") == ["my locker number is 217"]
    assert len(memory.relevant("What do you know about me?")) == 2


@pytest.mark.parametrize(
    "question",
    ["Tell me a joke", "list all", "How do I hash a password in Python?", "how do I pin a dependency", "prime numbers"],
)
def test_private_facts_do_not_go_to_a_model_with_a_question_on_something_else(knowing, question):
    memory = knowing("I have HIV", "the wifi password is maple", "my bank PIN is 4821", "my passport number is K991")
    assert memory.relevant(question) == []


@pytest.mark.parametrize(("cases", "least_right", "most_wrong"), [("tuning", 0.89, 0.01), ("held_out", 0.75, 0.025)])
def test_recall_quality(home, cases, least_right, most_wrong):
    database = Database(Settings.load())
    counts = score(database, Path(__file__).with_name(f"recall_{cases}.txt"))
    database.close()
    answerable = counts["right"] + counts["missed"] + counts["wrong"]
    asked = answerable + counts["silent"] + counts["false match"]
    assert counts["right"] / answerable >= least_right
    assert (counts["wrong"] + counts["false match"]) / asked <= most_wrong


def test_without_the_model_keywords_work_and_meaning_catches_up_later(database, monkeypatch):
    def unreachable(*args, **kwargs):
        raise DownloadError("No connection.")

    notices = []
    with monkeypatch.context() as patch, reporting_to(notices.append):
        patch.setattr(downloads, "fetch", unreachable)
        memory = Memory(database, "ann", Embedder())
        memory.add("I play the cello")
        assert texts(memory.search("cello")) == memory.relevant("a cello tune") == ["I play the cello"]
        assert memory.search("what instrument do I play") == []
    assert [notice.text for notice in notices] == ["Memory is searched by keywords alone for now. No connection."]
    assert texts(Memory(database, "ann").search("what instrument do I play")) == ["I play the cello"]


def test_an_empty_memory_loads_no_model():
    program = (
        "import sys; from gofer.settings import Settings; from gofer.storage.database import Database\n"
        "from gofer.storage.memory import Memory; memory = Memory(Database(Settings.load()), 'ann')\n"
        "memory.relevant('hello'), memory.search('my name'), memory.home_place(), memory.units()\n"
        "print(sys.modules.keys() & {'numpy', 'onnxruntime', 'tokenizers'})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_odd_text_is_stored_as_text_and_bad_input_is_refused(database):
    memory = Memory(database, "ann")
    memory.add("my motto is '; DROP TABLE facts; -- \0 \ud800 東京")
    assert texts(memory.search("motto")) == ["my motto is '; DROP TABLE facts; -- � � 東京"]
    for bad in ("", " ?! ", "x" * 2001):
        with pytest.raises(UsageError):
            memory.add(bad)
    with pytest.raises(NotFoundError):
        memory.forget(2**70)
