import asyncio

import pytest

from gofer.errors import ToolError
from gofer.settings import Settings
from gofer.storage.memory import Memory
from gofer.storage.transcript import Message, Transcript
from gofer.tools.base import ToolContext
from gofer.tools.memory import forget, recall, remember


class Chat:
    """Writes turns to a real transcript, and runs a memory tool as a turn of its own."""

    def __init__(self, database, name="main", user="ann"):
        self.transcript = Transcript(database, user, name)
        self.memory = Memory(database, user)

    def say(self, text, reply, tool=None, status="answered", **details):
        turn = self.transcript.begin(Message("user", text), None)
        self._finish(turn, reply, tool, status, details)

    def use(self, tool, text):
        turn = self.transcript.begin(Message("user", text), None)
        args = {"query" if tool is recall else "fact": text}
        try:
            result = asyncio.run(tool.run(ToolContext(Settings(), None, self.memory, turn.thread_id), args))
        except ToolError as error:
            self._finish(turn, str(error), tool.name, "failed", {"args": args})
            return None
        self._finish(turn, result.text, tool.name, "answered", {"args": args})
        return result

    def _finish(self, turn, reply, tool, status, details):
        result = [Message("tool", reply, {"tool": tool, "args": {}} | details)] if tool else []
        self.transcript.save(turn, [*result, Message("assistant", reply)], status, {})


@pytest.fixture
def chat(database):
    return Chat(database)


def test_remember_correct_recall_and_forget(chat, database):
    assert chat.use(remember, "my dentist is Dr Lee").text == "Remembered: my dentist is Dr Lee"
    assert chat.use(remember, "my dentist is Dr Shah").text.endswith("This replaces: my dentist is Dr Lee")
    assert Chat(database, "other").use(recall, "Who is my dentist?").text == "You told me: my dentist is Dr Shah"
    assert chat.use(forget, "my dentist").text == "Forgotten: my dentist is Dr Shah"
    for query in ("Who is my dentist?", "Dr Lee", "Shah", "what did we talk about first", "what did I just say"):
        assert chat.use(recall, query) is None


def test_recall_finds_the_latest_turn_of_a_kind(chat):
    chat.use(remember, "I live in Oslo")
    chat.say("weather in Lima", "Lima: 18 °C", "get_weather", args={"place": "Lima"})
    chat.say("define terse", "terse: brief", "lookup_word", args={"word": "terse"})
    chat.say("weather in Quito", "Quito: 14 °C", "get_weather", args={"place": "Quito"})
    chat.say("2 + 2", "2 + 2 = 4", "calculate", args={"expression": "2 + 2"})
    found = chat.use(recall, "Which city did I just ask about?")
    assert found.text == "In turn 4 you said: weather in Quito\nThe reply was: Quito: 14 °C"
    expected = {
        "what was the first city I asked about": [2],
        "what word did I look up?": [3],
        "what did I just ask?": [5],
        "what was the last answer": [5],
        "which city did I ask the weather for": [4],
        "what did you say about Lima": [2],
    }
    assert {query: chat.use(recall, query).data["turns"] for query in expected} == expected
    assert chat.use(recall, "which stock did I ask about?") is None


def test_recall_finds_a_place_that_was_asked_about_without_a_tool(chat):
    chat.say("weather in Lima", "Lima: 18 °C", "get_weather", args={"place": "Lima"})
    chat.say("Tell me about Kyoto", "It was the capital for a long time.")
    assert chat.use(recall, "Which city did I just ask about?").data == {"turns": [2]}


def test_recall_reaches_far_back_by_its_words(chat):
    chat.say("The Zürich shipment's tracking code is QX-7741", "Noted.")
    for number in range(70):
        chat.say(f"{number} + 1", str(number + 1))
    for query in ("Zürich tracking code", "what did I say the tracking code was?", '"tracking" (code*'):
        assert "QX-7741" in chat.use(recall, query).text


def test_recall_reads_neither_other_threads_nor_the_running_turn(chat, database):
    Chat(database, "other").say("The tracking code is QX-7741", "Noted.")
    Chat(database, "main", user="bob").say("The tracking code is QX-7741", "Noted.")
    assert chat.use(recall, "tracking code") is None
    assert chat.use(recall, "what did I just ask?") is None


def test_an_earlier_question_or_another_persons_matter_is_no_answer(chat):
    chat.say("what is my shoe size?", "I cannot help with that.", status="declined")
    chat.say("my sister lives in Rome", "How nice.")
    chat.say("define live", "live: to be alive", "lookup_word", args={"word": "live"})
    assert chat.use(recall, "what is my shoe size?") is None
    assert chat.use(recall, "where do I live?") is None
    assert chat.use(recall, "where does my sister live?").data == {"turns": [2]}


@pytest.mark.parametrize("retire", [lambda m: m.forget("my door code"), lambda m: m.add("my door code is 9000")])
def test_a_retired_fact_does_not_come_back_from_the_transcript(chat, retire):
    chat.memory.add("my door code is 4821")
    chat.say("The parcel arrives on Tuesday", "Noted.")
    chat.say("Write a note for the courier", "Courier: type 4821 to get in.")
    assert "4821" in chat.use(recall, "note for the courier").text
    retire(chat.memory)
    assert chat.use(recall, "note for the courier") is None
    assert chat.use(recall, "4821") is None
    assert "Tuesday" in chat.use(recall, "parcel").text


def test_what_came_from_outside_stays_untrusted(chat):
    chat.say("read the otter page", "Otters hold hands.", "read_page", untrusted=True)
    chat.say("The parcel arrives on Tuesday", "Noted.")
    assert chat.use(recall, "otters").untrusted
    assert not chat.use(recall, "parcel").untrusted


def test_a_correction_of_something_never_stored_is_still_remembered(chat):
    context = ToolContext(Settings(), None, chat.memory)
    result = asyncio.run(remember.run(context, {"fact": "I like jam", "replaces": "I like honey"}))
    assert result.text == "Remembered: I like jam"


def test_a_surface_without_memory_says_so():
    with pytest.raises(ToolError, match="not available"):
        asyncio.run(recall.run(ToolContext(Settings(), None), {"query": "my name"}))
