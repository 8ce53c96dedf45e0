import json
import os
import shutil
import signal
import stat
import subprocess
import threading
import time
from pathlib import Path

import pytest
from support.providers import Say, calls

from gofer.cli.options import Options
from gofer.cli.remote import Internet
from gofer.cli.resident import Engine
from gofer.errors import UsageError
from gofer.text import KEY_VARIABLES


def engines(gofer):
    return [each["pid"] for each in json.loads(gofer("engine", "status", "--json").stdout)]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    status = Path(f"/proc/{pid}/status")  # In a container nothing may collect an orphan.
    return status.exists() and "zombie" in status.read_text()


def sockets(gofer):
    return list((gofer.home / "engines").glob("[!.]*"))


def test_the_client_imports_nothing_heavy(own_engine):
    own_engine.home.mkdir()
    (own_engine.home / "settings.toml").write_text('units = "metric"')
    own_engine("1 + 1", PYTHONPROFILEIMPORTTIME="1")
    for arguments in (["-c", "2 + 2"], ["--help"]):
        report = own_engine(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
        loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
        assert "click" in loaded
        assert loaded.isdisjoint({"langchain_core", "langgraph", "pydantic", "rich", "sqlalchemy", "asyncio", "http"})
        assert "hashlib" not in loaded


def test_twenty_commands_at_once_start_one_private_engine(own_engine):
    started = [own_engine.start(f"{n} + 1") for n in range(20)]
    assert [each.communicate()[0] for each in started] == [f"{n} + 1 = {n + 1}\n" for n in range(20)]
    assert len(engines(own_engine)) == 1
    (socket,) = sockets(own_engine)
    assert (stat.S_IMODE(socket.stat().st_mode), stat.S_IMODE(socket.parent.stat().st_mode)) == (0o600, 0o700)


def test_a_change_takes_effect_at_once_and_old_engines_leave(own_engine, model):
    model.script = lambda request: request.system.split()[0]
    assert own_engine.script("echo $(gofer Hi there)").stdout == "You\n"
    (first,) = engines(own_engine)
    for word in ("Alpha", "Beta"):
        (own_engine.home / "settings.toml").write_text(f'system = "{word}"')
        assert own_engine("Hi there").stdout == f"{word}\n"
    assert "key" in own_engine("Hi there", GOFER_API_KEY="another-key-entirely", code=1).stderr
    model.refused.clear()
    eventually(lambda: has_ended(first))
    assert len(engines(own_engine)) == 3
    assert own_engine("engine", "stop").stdout == "Stopped 3 engines.\n"
    assert engines(own_engine) == []


def test_it_leaves_when_idle(own_engine, monkeypatch):
    monkeypatch.setenv("GOFER_ENGINE_IDLE_SECONDS", "1")
    own_engine("1 + 1")
    assert (own_engine.home / "engines").exists()
    eventually(lambda: not sockets(own_engine))


def test_a_dead_engine_costs_a_restart_and_no_step_runs_twice(own_engine, model):
    own_engine("1 + 1")
    (pid,) = engines(own_engine)

    def script(request):
        if not request.results:
            return calls("get_weather", place="Dhaka")
        if len(model.requests) == 2:
            os.kill(pid, signal.SIGKILL)
        return "Warm."

    model.script = script
    assert own_engine("-t", "t", "Coat or no coat?").stdout == "Warm.\n"
    assert (len(own_engine.services.asked("forecast")), len(model.requests)) == (1, 3)
    assert len(json.loads(own_engine("threads", "show", "t", "--json").stdout)) == 3


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_clients_end_cancels_the_run(gofer, model, sent, code):
    asked = threading.Event()
    model.script = lambda request: asked.set() or Say("Never.", end="stalled")
    with gofer.start("-t", "t", "Think hard") as process:
        assert asked.wait(60)
        process.send_signal(sent)
        assert process.wait() == code
    assert gofer("-t", "t", "1 + 1").stdout == "1 + 1 = 2\n"
    assert json.loads(gofer("threads", "show", "t", "--json").stdout)[0]["text"] == "Think hard"


def test_a_frozen_engine_is_given_up_and_leaves_if_it_wakes(own_engine):
    own_engine("1 + 1")
    (frozen,) = engines(own_engine)
    eventually(lambda: not (own_engine.home / "gofer.db-wal").exists())
    os.kill(frozen, signal.SIGSTOP)
    try:
        assert own_engine("2 + 2").stdout == "2 + 2 = 4\n"
        assert sockets(own_engine) == []
    finally:
        os.kill(frozen, signal.SIGCONT)
    eventually(lambda: has_ended(frozen))


def test_an_engine_for_a_wrong_model_leaves_and_displaces_none(own_engine):
    others = [own_engine.home / "engines" / name for name in "abc"]
    others[0].parent.mkdir(parents=True)
    for other in others:
        other.touch()
    assert "not a model" in own_engine("-m", "gpt", "Hi there", code=2).stderr
    eventually(lambda: sorted(sockets(own_engine)) == others)


@pytest.mark.parametrize(
    "name", [*KEY_VARIABLES, "OLLAMA_HOST", "https_proxy", "REQUESTS_CA_BUNDLE", "LD_LIBRARY_PATH"]
)
def test_a_variable_that_matters_names_another_engine(name, monkeypatch):
    before = Engine(Options()).path
    monkeypatch.setenv("TERM_SESSION_ID", "another window")
    assert Engine(Options()).path == before
    monkeypatch.setenv(name, "/changed")
    assert Engine(Options()).path != before


def test_the_folder_matters_only_when_a_path_is_relative(tmp_path, monkeypatch):
    def engines_for_two_folders():
        return len({monkeypatch.chdir(folder) or Engine(Options()).path for folder in (tmp_path, tmp_path.parent)})

    monkeypatch.setattr(os, "environ", {"GOFER_HOME": str(tmp_path), "WNSEARCHDIR": "/dict"})
    assert engines_for_two_folders() == 1
    os.environ["WNSEARCHDIR"] = "dict"
    assert engines_for_two_folders() == 2


def test_a_chat_follows_its_settings_and_outlives_their_faults(own_engine, model):
    model.script = lambda request: request.system.split()[0]
    with own_engine.start("chat", stdin=subprocess.PIPE) as chat:

        def say(line, stream):
            print(line, file=chat.stdin, flush=True)
            return stream.readline()

        assert say("Hi there", chat.stdout) == "You\n"
        (own_engine.home / "settings.toml").write_text('sytem = "Alpha"')
        assert "Did you mean system?" in say("/retry", chat.stderr)
        (own_engine.home / "settings.toml").write_text('system = "Alpha"')
        shutil.rmtree(own_engine.home / "engines")
        (own_engine.home / "engines").touch()  # Now no engine can start.
        assert say("Hi again", chat.stdout) == "Alpha\n"
        chat.communicate()
    assert len(model.requests[1].messages) == 3
    assert "FAULT  engine" in own_engine("doctor", code=1).stdout


def test_where_it_cannot_run_gofer_works_in_process(own_engine):
    too_long = str(own_engine.home / ("x" * 120))
    assert own_engine("1 + 1", GOFER_HOME=too_long).stdout == "1 + 1 = 2\n"


def test_the_database_file_can_be_copied_and_restored_beside_a_waiting_engine(own_engine):
    database = own_engine.home / "gofer.db"

    def at_rest():
        eventually(lambda: not database.with_name("gofer.db-wal").exists())

    own_engine("-t", "kept", "1 + 1")
    at_rest()
    backup = database.read_bytes()
    own_engine("-t", "dropped", "2 + 2")
    at_rest()
    database.unlink()
    database.write_bytes(backup)
    own_engine("-t", "new", "3 + 3")
    listed = json.loads(own_engine("threads", "list", "--json", GOFER_ENGINE="off").stdout)
    assert [each["name"] for each in listed] == ["new", "kept"]


@pytest.mark.parametrize("url", ["example.test", "http://[x", "http://example.test:99999", "http://me@example.test"])
def test_a_servers_address_is_checked_before_any_connection(url):
    with pytest.raises(UsageError, match="GOFER_SERVER must look like"):
        Internet(url)


def test_the_command_line_can_use_a_remote_server(shell, monkeypatch):
    monkeypatch.setenv("GOFER_TOKEN", "a-token-for-this-test")
    with shell.start("serve", "--port", "0") as server:
        try:
            remote = {"GOFER_SERVER": json.loads(server.stderr.readline())["url"], "GOFER_HOME": str(shell.folder)}
            assert shell("-t", "a b/c", "6 * 7", **remote).stdout == "6 × 7 = 42\n"
            assert json.loads(shell("batch", "-c", stdin="ans + 1", **remote).stdout)["text"] == "42 + 1 = 43"
            assert "2> ans + 1" in shell("threads", "show", "a b/c", **remote).stdout
            assert "asks first" in shell("tools", "list", **remote).stdout
            assert "token" in shell("1 + 1", code=2, **remote, GOFER_TOKEN="wrong").stderr
            assert "server's settings" in shell("--yes", "1 + 1", code=2, **remote).stderr
        finally:
            server.terminate()
    assert "Cannot use the server" in shell("1 + 1", code=1, **remote).stderr
    assert "Cannot use the server" in json.loads(shell("--json", "1 + 1", code=1, **remote).stdout)["text"]
    assert json.loads(shell("--events", "-c", "1 + 1", code=1, **remote).stdout)["answer"]["status"] == "failed"
    assert list(shell.folder.iterdir()) == []
