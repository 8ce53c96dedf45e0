import json
import os
import signal
import stat
import threading
import time
from pathlib import Path

import pytest
from support.providers import Say, calls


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


def test_the_client_imports_nothing_heavy(with_engine):
    with_engine.home.mkdir()
    (with_engine.home / "settings.toml").write_text('units = "metric"')
    with_engine("1 + 1", PYTHONPROFILEIMPORTTIME="1")
    for arguments in (["-c", "2 + 2"], ["--help"]):
        report = with_engine(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
        loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
        assert "click" in loaded
        assert loaded.isdisjoint({"langchain_core", "langgraph", "pydantic", "rich", "sqlalchemy", "asyncio", "http"})


def test_twenty_commands_at_once_start_one_private_engine(with_engine):
    started = [with_engine.start(f"{n} + 1") for n in range(20)]
    assert [each.communicate()[0] for each in started] == [f"{n} + 1 = {n + 1}\n" for n in range(20)]
    assert len(engines(with_engine)) == 1
    (socket,) = (with_engine.home / "engines").glob("[!.]*")
    assert (stat.S_IMODE(socket.stat().st_mode), stat.S_IMODE(socket.parent.stat().st_mode)) == (0o600, 0o700)


def test_a_change_takes_effect_at_once_and_old_engines_leave(with_engine, model):
    model.script = lambda request: request.system.split()[0]
    assert with_engine.script("echo $(gofer Hi there)").stdout == "You\n"
    (first,) = engines(with_engine)
    for word in ("Alpha", "Beta"):
        (with_engine.home / "settings.toml").write_text(f'system = "{word}"')
        assert with_engine("Hi there").stdout == f"{word}\n"
    assert "key" in with_engine("Hi there", GOFER_API_KEY="another-key-entirely", code=1).stderr
    model.refused.clear()
    eventually(lambda: has_ended(first))
    assert len(engines(with_engine)) == 3
    assert with_engine("engine", "stop").stdout == "Stopped 3 engines.\n"
    assert engines(with_engine) == []


def test_it_leaves_when_idle(with_engine, monkeypatch):
    monkeypatch.setenv("GOFER_ENGINE_IDLE_SECONDS", "1")
    with_engine("1 + 1")
    assert (with_engine.home / "engines").exists()
    eventually(lambda: not list((with_engine.home / "engines").glob("[!.]*")))


def test_a_dead_engine_costs_a_restart_and_no_step_runs_twice(with_engine, model):
    with_engine("1 + 1")
    (pid,) = engines(with_engine)

    def script(request):
        if not request.results:
            return calls("get_weather", place="Dhaka")
        if len(model.requests) == 2:
            os.kill(pid, signal.SIGKILL)
        return "Warm."

    model.script = script
    assert with_engine("-t", "t", "Coat or no coat?").stdout == "Warm.\n"
    assert (len(with_engine.services.asked("forecast")), len(model.requests)) == (1, 3)
    assert len(json.loads(with_engine("threads", "show", "t", "--json").stdout)) == 3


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


def test_where_it_cannot_run_gofer_works_in_process(with_engine):
    too_long = str(with_engine.home / ("x" * 120))
    assert with_engine("1 + 1", GOFER_HOME=too_long).stdout == "1 + 1 = 2\n"


def test_the_database_file_can_be_copied_and_restored_beside_a_waiting_engine(with_engine):
    database = with_engine.home / "gofer.db"

    def at_rest():
        eventually(lambda: not database.with_name("gofer.db-wal").exists())

    with_engine("-t", "kept", "1 + 1")
    at_rest()
    backup = database.read_bytes()
    with_engine("-t", "dropped", "2 + 2")
    at_rest()
    database.unlink()
    database.write_bytes(backup)
    with_engine("-t", "new", "3 + 3")
    listed = json.loads(with_engine("threads", "list", "--json", GOFER_ENGINE="off").stdout)
    assert [each["name"] for each in listed] == ["new", "kept"]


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
    assert list(shell.folder.iterdir()) == []
