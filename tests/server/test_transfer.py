"""`gofer data export` and `gofer data import`."""

import stat

import pytest
from click.testing import CliRunner

from gofer import Assistant
from gofer.cli.serving import data
from gofer.errors import GoferError
from gofer.storage import schema, transfer
from gofer.storage.tokens import Tokens


def run(*arguments):
    return CliRunner().invoke(data, list(map(str, arguments)), catch_exceptions=False).output


def everything(assistant):
    threads = assistant.threads.list()
    return (
        threads,
        [assistant.threads.messages(thread.name) for thread in threads],
        assistant.threads.search("zebra"),
        assistant.memory.facts(include_superseded=True),
        assistant.permissions.allowed(),
        Tokens(assistant.database).list(),
    )


def test_every_table_is_moved_but_the_queues():
    moved = {schema.threads, *transfer.OF_A_THREAD, *transfer.OF_MEMORY, *transfer.SHARED}
    assert set(schema.metadata.tables.values()) - moved == {schema.runs, schema.run_events}


def test_data_moves_to_postgres_and_back_whole(model, postgres, tmp_path, monkeypatch):
    sent = []

    def send(text: str) -> str:
        """Sends a message."""
        sent.append(text)
        return "Sent."

    with Assistant(tools=[send]) as source:
        source.ask("add a zebra", thread="a/b")
        source.ask("call send hello", thread="paused")
        source.memory.add("My locker is 31", replaces=source.memory.add("My locker is 12").fact.id)
        source.permissions.allow("other")
        Tokens(source.database).create("default")
        source.for_user("ada").ask("hello")
        expected = everything(source)
    assert run("export", tmp_path / "one", "--user", "default") == "Exported 2 threads and 1 fact.\n"
    assert stat.S_IMODE((tmp_path / "one").stat().st_mode) == 0o600

    monkeypatch.setenv("GOFER_DATABASE_URL", postgres.new_database())
    with Assistant(tools=[send]) as target:
        target.for_user("bob").ask("hello")  # So that the rows' ids are taken.
        assert run("import", tmp_path / "one") == "Imported 2 threads and 1 fact.\n"
        assert everything(target) == expected
        assert target.for_user("ada").threads.list() == []
        run("export", tmp_path / "two")
        assert target.approve("paused").text == "Result: Sent."

    monkeypatch.delenv("GOFER_DATABASE_URL")
    monkeypatch.setenv("GOFER_HOME", str(tmp_path / "another"))
    run("import", tmp_path / "two")
    with Assistant(tools=[send]) as back:
        assert everything(back) == expected
        assert back.approve("paused").text == "Result: Sent."
    assert sent == ["hello", "hello"]


def test_a_clash_or_a_wrong_file_changes_nothing(model, either_database, tmp_path):
    export = tmp_path / "export"
    with Assistant() as assistant:
        assistant.ask("one", thread="new")
        assistant.ask("two", thread="taken")
        run("export", export)
        assistant.threads.delete("new")
        (tmp_path / "text").write_text("Not a database.")
        (tmp_path / "half").write_bytes(export.read_bytes()[:20_000])

        for arguments, words in [
            (("import", export), "already has a thread named taken"),
            (("import", tmp_path / "text"), "not an export"),
            (("import", tmp_path / "half"), "damaged"),
            (("export", export), "exists"),
            (("export", tmp_path / "no folder" / "file"), "Cannot use"),
        ]:
            with pytest.raises(GoferError, match=words):
                run(*arguments)
        assert [thread.name for thread in assistant.threads.list()] == ["taken"]
