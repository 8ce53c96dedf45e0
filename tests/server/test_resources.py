"""The routes for threads, memory and tools give what the library gives."""

from dataclasses import asdict

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from support.serving import TOKEN


def test_threads(serve):
    api = serve()
    threads = api.assistant.threads
    api.ask("first about zebras", thread="..")
    api.ask("second", thread="..")

    assert api.post("/v1/thread/fork", json={"name": "..", "new": "a/b", "turn": 1}).json() == {"name": "a/b"}
    assert api.post("/v1/thread/rename", json={"name": "a/b", "new": "c/d"}).status_code == 204
    assert api.get("/v1/threads/latest").json() == {"name": "c/d"}
    assert api.get("/v1/threads/questions?limit=2").json() == threads.questions(2)
    for path, expected in [
        ("/v1/threads", threads.list()),
        ("/v1/threads/search?text=zebras", threads.search("zebras")),
        ("/v1/thread/messages?name=..&since_turn=2", threads.messages("..", 2)),
    ]:
        assert api.get(path).json() == [*map(asdict, expected)] != []
    assert api.post("/v1/thread/undo?name=..").json()["text"] == "second"
    assert api.delete("/v1/thread?name=..").status_code == 204
    assert [thread.name for thread in threads.list()] == ["c/d"]


def test_memory(serve):
    api = serve()
    old = api.post("/v1/memory", json={"text": "My locker is 12"}).json()["fact"]
    new = api.post("/v1/memory", json={"text": "My locker is 31", "replaces": old["id"]}).json()["fact"]

    assert api.get("/v1/memory").json() == api.get("/v1/memory/search?query=locker").json() == [new]
    assert len(api.get("/v1/memory?include_superseded=true").json()) == 2
    assert api.post("/v1/memory/restore", json={"id": old["id"]}).json()["fact"] == old
    assert api.post("/v1/memory/forget", json={"which": "My locker is 12"}).json() == old
    assert api.assistant.memory.facts(include_superseded=True) == []


def test_the_model_and_the_tools(serve):
    api = serve()
    access = {tool["name"]: tool["access"] for tool in api.get("/v1/tools").json()}
    assert (access["calculate"], access["send"]) == ("read-only", "asks first")
    assert api.get("/v1/model").json()["spec"] == "compatible:test-model"


def test_a_wrong_method_or_path_is_an_error_like_any_other(serve):
    api = serve()
    for path, allowed in [("/v1/thread", "GET, DELETE"), ("/v1/runs/x/cancel", "POST"), ("/docs", "GET")]:
        assert api.put(path).headers["allow"] == allowed
    assert api.get("/v1/nothing").json()["error"]["message"] == "Not Found."


def test_generated_requests_get_answers_that_fit_the_specification(api):
    specification = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    wanted = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    for operation in (found.ok() for found in specification.get_all_operations()):

        @given(operation.as_strategy())
        @settings(
            max_examples=5,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        def check(case):
            case.call_and_validate(api.url, headers={"Authorization": f"Bearer {TOKEN}"}, checks=wanted)

        check()
