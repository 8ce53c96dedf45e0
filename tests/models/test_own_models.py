"""Any LangChain chat model can stand in for a spec."""

from langchain_core.language_models import FakeListChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from support.providers import KEY, Say
from support.replies import ask

from gofer.models import Model
from gofer.settings import Settings


class Scripted(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


def test_a_model_that_does_not_stream():
    reply = AIMessage("One moment.", tool_calls=[{"name": "calculate", "args": {"expression": 2**64}, "id": None}])
    asked = ask(Scripted(responses=[reply]))
    assert asked.shown == "One moment."
    assert asked.message.tool_calls[0]["args"] == {"expression": str(2**64)}
    assert asked.message.tool_calls[0]["id"]
    assert Model(Scripted(responses=[]), Settings()).spec == "Scripted"


def test_a_call_that_the_model_marks_as_invalid_stays_invalid():
    bad = {"name": "calculate", "args": None, "id": "a", "error": "It broke."}
    message = ask(Scripted(responses=[AIMessage("", invalid_tool_calls=[bad])])).message
    assert message.tool_calls == []
    assert message.invalid_tool_calls[0]["error"] == "It broke."


def test_a_model_without_tools_answers_and_the_user_is_told():
    asked = ask(FakeListChatModel(responses=["42"]))
    assert asked.shown == "42"
    assert "cannot call tools" in asked.notices[0]


def test_its_errors_are_model_errors():
    assert "FakeListChatModel failed" in str(ask(FakeListChatModel(responses=["42"], error_on_chunk_number=0)).error)


def test_a_providers_own_class_is_held_to_the_same_rules(server):
    server.script = [Say("4", end="early"), "42"]
    chat = ChatOpenAI(model="test-model", base_url=server.base_url, api_key=KEY, http_socket_options=())
    assert ask(chat).message.content == "42"
    assert Model(chat, Settings()).spec == "openai:test-model"


def test_pockets_marks_pass_through_and_its_text_waits_for_its_calls():
    class Pocketlike(Scripted):
        @property
        def _llm_type(self):
            return "pocket"

    marks = {"results_answer": True, "declined": True, "inferences": 0}
    call = {"name": "calculate", "args": {"expression": "1"}, "id": "a"}
    asked = ask(Pocketlike(responses=[AIMessage("I left out the poem.", tool_calls=[call], response_metadata=marks)]))
    assert (asked.message.content, asked.shown) == ("I left out the poem.", "")
    assert asked.message.response_metadata == marks
    assert (asked.reply.inferences, asked.reply.usage.cost_usd) == (0, 0)
    assert ask(Pocketlike(responses=[AIMessage("I cannot.")])).shown == "I cannot."
