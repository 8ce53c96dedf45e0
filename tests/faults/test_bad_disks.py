"""A database that cannot be used gives one clear line, and nothing in it is destroyed."""

import json
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import event
from support.errands import turns_of
from support.forked import give_up_root, gofer, limit_file_size
from support.providers import Say, calls

from gofer import read_only
from gofer.errors import StorageError

NOBODY = 65534


@pytest.fixture
def asker(assistant):
    made = assistant()
    made.ask("6 * 7", thread="t")
    made.close()
    return made


def assert_one_clear_line(ended, *words):
    assert (ended.code, ended.stdout, ended.stderr.count("\n")) == (1, "", 1), ended.stderr
    assert all(word in ended.stderr for word in ("gofer.db", *words)), ended.stderr


@pytest.mark.parametrize("room", [4_000, 40_000, 80_000])
def test_a_disk_that_fills_on_the_first_run(assistant, room):
    assert_one_clear_line(gofer("1 + 1", first=[limit_file_size, room]), "has room")
    assert assistant().ask("1 + 1").text == "1 + 1 = 2"


@pytest.mark.parametrize("step", ["question", "answer"])
def test_a_disk_that_fills_during_a_turn(asker, model, step):
    long = "word " * 100_000
    model.script = lambda request: Say(long, piece=len(long)) if "Go" in request.question else "Yes."
    ended = gofer("-t", "t", long[:100_000] if step == "question" else "Go", first=[limit_file_size, 100_000])
    assert_one_clear_line(ended, "has room")
    assert asker.ask("Still there?", thread="t").text == "Yes."
    stored = [turn[-1].text for turn in turns_of(asker, "t")]
    assert stored == ["6 × 7 = 42", *(["Go"] if step == "answer" else []), "Yes."]


def test_a_result_that_cannot_be_stored_stops_the_turn_and_is_still_reported(assistant, model, sent):
    def pay() -> str:
        sent.append("paid")
        return "Paid. " * 5000

    def fill_up(connection):
        connection.exec_driver_sql(f"PRAGMA max_page_count = {1 if sent else 10**6}")

    model.script = [calls("pay")]
    asker = assistant(pay, approve_all=True)
    with asker.database.read() as connection:
        event.listen(connection.engine, "engine_connect", fill_up)
    answer = asker.ask("Pay", thread="t", key="k")
    assert (answer.status, answer.calls[0].ok) == ("failed", True) and "Free some disk space" in answer.text

    again = assistant(pay, approve_all=True).ask("Pay", thread="t", key="k")
    assert (again.status, sent) == ("needs_approval", ["paid"])


def test_a_delete_without_room_to_rewrite_the_file_says_what_is_left(asker, model):
    model.script = ["Read."]
    asker.ask("Read", context="word " * 200_000, thread="long")
    asker.close()
    assert_one_clear_line(gofer("threads", "delete", "t", "--yes", first=[limit_file_size, 300_000]), "Deleted, but")
    assert [thread.name for thread in asker.threads.list()] == ["long"]


@pytest.mark.parametrize("read_only_part", [".", "gofer.db"])
def test_a_read_only_database(asker, home, monkeypatch, read_only_part):
    with tempfile.TemporaryDirectory() as reachable:
        Path(reachable).chmod(0o755)
        copy = Path(shutil.copytree(home, Path(reachable, "home")))
        for path in (copy, *copy.rglob("*")) if os.geteuid() == 0 else ():
            os.chown(path, NOBODY, NOBODY)
        (copy / read_only_part).chmod(0o500)
        monkeypatch.setenv("GOFER_HOME", str(copy))
        assert_one_clear_line(gofer("-t", "t", "1 + 1", first=[give_up_root, NOBODY]), "writable")
        assert (copy / "gofer.db").read_bytes() == (home / "gofer.db").read_bytes()

        for path in (copy, *copy.rglob("*")):
            path.chmod(0o700)
        assert gofer("-t", "t", "1 + 1", first=[give_up_root, NOBODY]).stdout == "1 + 1 = 2\n"


DAMAGE = {
    "not a database": lambda whole: b"Dear diary,\n" * 1000,
    "cut short": lambda whole: whole[: len(whole) // 2],
    "pages overwritten": lambda whole: whole[:4096] + b"\xff" * (len(whole) - 4096),
    "broken JSON": lambda whole: whole.replace(b'{"call_id"', b'?"call_id"'),
    "broken UTF-8": lambda whole: whole.replace("×".encode(), b"\xff\xff"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_left_as_it_is(asker, home, damage):
    file = home / "gofer.db"
    file.write_bytes(damaged := DAMAGE[damage](file.read_bytes()))
    with pytest.raises(StorageError, match="damaged"):
        asker.threads.messages("t")
    asker.close()
    assert file.read_bytes() == damaged
    answer = asker.ask("1 + 1", thread="t")
    assert answer.status == "failed" and "Restore a backup" in answer.text


def test_a_database_from_a_newer_gofer_is_not_touched(assistant, either_database):
    asker = assistant()
    asker.ask("6 * 7", thread="t")
    with asker.database.write() as connection:
        engine, current = connection.engine, connection.exec_driver_sql("SELECT * FROM alembic_version").scalar()
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    asker.close()

    assert "Upgrade gofer" in asker.ask("1 + 1", thread="t").text
    with pytest.raises(StorageError, match="newer gofer"):
        asker.threads.delete("t")
    with engine.begin() as connection:
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{current}'")
    assert len(turns_of(asker, "t")) == 1


def test_the_command_line_reports_a_damaged_database_in_its_usual_forms(asker, home):
    (home / "gofer.db").write_text("Dear diary,\n" * 1000)
    assert_one_clear_line(gofer("threads", "list"), "damaged")
    assert json.loads(gofer("--json", "1 + 1").stdout)["status"] == "failed"


def test_a_home_that_is_a_file(assistant, home):
    home.write_text("Mine")
    assert "Cannot use the database" in assistant().ask("1 + 1").text
    assert home.read_text() == "Mine"


@pytest.mark.parametrize("home_exists", [False, True])
def test_every_file_is_private_whatever_the_umask(assistant, model, send, home, home_exists):
    modes = {}

    @read_only
    def note_modes() -> None:
        modes.update({path: stat.S_IMODE(path.stat().st_mode) for path in home.rglob("*")})

    model.script = [calls("send", to="a"), calls("note_modes"), "Done."]
    umask = os.umask(0)
    try:
        if home_exists:
            home.mkdir()
        asker = assistant(send, note_modes)
        asker.approve(asker.ask("Go").thread)
    finally:
        os.umask(umask)
    assert {"gofer.db", "gofer.db-wal", "gofer.db-shm", "locks"} < {path.name for path in modes}
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in modes}
    assert home_exists or stat.S_IMODE(home.stat().st_mode) == 0o700
