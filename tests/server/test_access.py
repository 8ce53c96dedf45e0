"""Nobody gets in where they do not belong."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.serving import Client, until

from gofer.cli.serving import tokens
from gofer.storage.tokens import Tokens


def routes(api):
    paths = api.get("/openapi.json").json()["paths"]
    return {(method.upper(), path) for path, methods in paths.items() for method in methods}


def as_user(api, user):
    return Client(api.url, Tokens(api.assistant.database).create(user))


def test_every_route_but_the_probes_needs_a_token(serve):
    api = serve()
    for authorization in ("", "Bearer", "Bearer wrong", "Basic token-for-the-tests", b"Bearer \xff"):
        opened = {
            path
            for method, path in routes(api)
            if api.request(method, path, headers={"Authorization": authorization}).status_code != 401
        }
        assert opened == {"/health", "/ready"}


def test_the_manual_lists_every_route(serve):
    manual = (Path(__file__).parents[2] / "docs/server.md").read_text("utf-8")
    assert set(re.findall(r"`(GET|POST|DELETE) (/[^`]+)`", manual)) == routes(serve()) - {("GET", "/v1/models/{model}")}


def test_no_route_reaches_another_users_things(api, model, sent):
    with as_user(api, "ada") as ada, as_user(api, "eve") as eve:
        paused = ada.ask("call send zebra", key="k", thread="t")["id"]
        running = ada.begin("hold zebra", thread="busy")
        fact = ada.post("/v1/memory", json={"text": "My zebra is called Stripes"}).json()["fact"]["id"]
        api.assistant.for_user("ada").permissions.allow("zebra")
        until(lambda: len(model.requests) == 2 and ada.get(running).json()["status"] == "running")
        before = [ada.get(path).json() for path in ("/v1/threads", "/v1/memory", "/v1/permissions", running)]

        named = {"params": {"name": "t"}}
        chat = {"model": "gofer", "messages": [{"role": "user", "content": "what is my zebra called"}]}
        not_found = {
            ("GET", "/v1/runs/{id}"): {},
            ("GET", "/v1/runs/{id}/events"): {},
            ("POST", "/v1/runs/{id}/cancel"): {},
            ("POST", "/v1/decisions"): {"json": {"thread": "t", "decision": {}}},
            ("GET", "/v1/threads/latest"): {},
            ("GET", "/v1/thread"): named,
            ("DELETE", "/v1/thread"): named,
            ("GET", "/v1/thread/messages"): named,
            ("GET", "/v1/thread/pending"): named,
            ("POST", "/v1/thread/undo"): named,
            ("POST", "/v1/thread/fork"): {"json": {"name": "t"}},
            ("POST", "/v1/thread/rename"): {"json": {"name": "t", "new": "u"}},
            ("POST", "/v1/memory"): {"json": {"text": "It is gone", "replaces": fact}},
            ("POST", "/v1/memory/forget"): {"json": {"which": fact}},
            ("POST", "/v1/memory/restore"): {"json": {"id": fact}},
            ("DELETE", "/v1/permissions"): {"params": {"tool": "zebra"}},
        }
        empty = {
            "/v1/threads": {},
            "/v1/threads/questions": {},
            "/v1/threads/search": {"text": "zebra"},
            "/v1/memory": {},
            "/v1/memory/search": {"query": "zebra"},
            "/v1/permissions": {},
        }
        for (method, path), arguments in not_found.items():
            for run in (paused, running.rpartition("/")[2]):
                assert eve.request(method, path.format(id=run), **arguments).status_code == 404, path
        for path, params in empty.items():
            assert eve.get(path, params=params).json() == [], path
        eve.post("/v1/chat/completions", json=chat).raise_for_status()
        eve.ask("call send zebra", key="k", thread="t")  # The very same request is a turn of her own.

        assert len(model.requests) == 4
        assert not any("Stripes" in str(request.body) for request in model.requests[2:])
        assert before == [ada.get(path).json() for path in ("/v1/threads", "/v1/memory", "/v1/permissions", running)]
        assert sent == []

    shared = {"/health", "/ready", "/v1/model", "/v1/models", "/v1/models/{model}", "/v1/tools"}
    tried = {*not_found, *(("GET", path) for path in {*empty, *shared})}
    assert routes(api) == tried | {("POST", "/v1/runs"), ("POST", "/v1/chat/completions")}


def test_a_token_is_stored_hashed_and_can_be_revoked(serve, home):
    api, run = serve(), CliRunner().invoke
    token = run(tokens, ["create", "ada"]).output.strip()
    with Client(api.url, token) as ada:
        ada.ask("hello", thread="t")
        assert api.assistant.for_user("ada").threads.latest() == "t"
        assert not any(token.encode() in file.read_bytes() for file in home.glob("gofer.db*"))

        id, *_, user = run(tokens, ["list"]).output.split()
        assert (user, run(tokens, ["revoke", id]).exit_code) == ("ada", 0)
        assert ada.get("/v1/threads").status_code == 401
    assert "No token has that id" in str(run(tokens, ["revoke", id]).exception)


def test_a_client_cannot_choose_what_the_server_loads(serve, model):
    api = serve()
    for field in ("model", "base_url", "tool_files", "approve_all", "user", "home"):
        error = api.post("/v1/runs", json={"text": "hello", field: "x"}).json()["error"]
        assert (error["name"], error["param"]) == ("UsageError", field)
    assert model.requests == []


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_gets_413(serve, chunked):
    body = b'{"text": "%s"}' % (b"a" * 1000)
    response = serve(body_bytes=1000).post("/v1/runs", content=iter([body[:500], body[500:]]) if chunked else body)
    assert response.status_code == 413
    assert "1,000 bytes" in response.json()["error"]["message"]


def test_each_user_has_a_limit_on_runs(either_database, serve, model):
    api = serve(runs_per_user=2)
    runs = [api.begin("hold one", key="k"), api.begin("hold two")]

    refused = api.post("/v1/runs", json={"text": "three"})

    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert api.begin("hold one", key="k") == runs[0]
    with as_user(api, "ada") as ada:
        assert ada.ask("hello")["status"] == "finished"
    api.post(f"{runs[0]}/cancel")
    assert api.ask("three")["status"] == "finished"
