import threading

from support.providers import Call, Fail, Say, calls

from gofer import Limits, Specialist, read_only
from gofer.events import Text

QUESTION = "Search for the population of Tokyo and calculate 10% of it"
SEARCH = calls("search_web", query="population of Tokyo")
SUM = calls("calculate", expression="10% of 14000000")


def test_without_a_specialist(assistant, model):
    model.script = [SEARCH, SUM, "About 1.4 million."]
    answer = assistant().ask(QUESTION)
    assert [(call.tool, call.ok) for call in answer.calls] == [("search_web", True), ("calculate", True)]
    assert "Tokyo" in model.requests[1].results[0]


def test_the_researcher_shares_the_turn_and_keeps_its_words_out_of_the_answer(assistant, model):
    task = calls("researcher", task="Find the population of Tokyo")
    model.script = [task, SEARCH, "14 million (https://example.org)", SUM, "About 1.4 million.", "Yes."]
    asker = assistant()
    *events, finished = asker.stream(QUESTION, thread="t")
    answer = finished.answer

    assert "".join(event.text for event in events if isinstance(event, Text)) == "About 1.4 million."
    made = [(call.tool, call.specialist) for call in answer.calls]
    assert made == [("researcher", None), ("search_web", "researcher"), ("calculate", None)]
    assert (answer.model_calls, answer.usage.input_tokens) == (5, 500)
    assert (model.requests[1].tools, len(model.requests[1].messages)) == (["search_web", "read_page"], 1)

    asker.ask("Sure?", thread="t")
    assert [call.name for each in model.requests[-1].messages for call in each.calls] == ["researcher", "calculate"]


def test_specialists_run_in_parallel_and_only_with_their_own_tools(assistant, model):
    both_here = threading.Barrier(2)

    @read_only
    def meet() -> int:
        return both_here.wait(10)

    def script(request):
        if "visitor" in request.tools:
            return "Met." if request.results else Say(calls=[Call("visitor", {"task": task}) for task in "ab"])
        return "Back." if request.results else Say(calls=[Call("meet"), Call("calculate", {"expression": "1"})])

    model.script = script
    answer = assistant(meet, specialists=(Specialist("visitor", "Visits.", "Visit.", ("meet",)),)).ask("Go")
    assert {(call.tool, call.ok) for call in answer.calls} == {("visitor", True), ("meet", True), ("calculate", False)}


def test_a_specialist_counts_against_the_turns_limit(assistant, model):
    model.script = [calls("researcher", task="Look"), *(calls("search_web", query=f"Tokyo {n}") for n in range(9))]
    answer = assistant(limits=Limits(model_calls=4)).ask(QUESTION)
    assert (answer.status, len(model.requests)) == ("failed", 4)
    assert "limits.model_calls" in answer.text


def test_a_specialists_failure_goes_to_the_supervisor(assistant, model):
    model.script = [calls("researcher", task="Look"), Fail(400, "Not today."), "The search failed."]
    answer = assistant().ask(QUESTION)
    assert (answer.status, answer.calls[0].ok) == ("answered", False)
