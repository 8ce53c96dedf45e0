import json
import signal
import threading

import pytest
from support.providers import KEY, Say

from gofer import Settings, UsageError


def answers(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_batch_answers_every_line_of_a_file_as_people_save_it(shell):
    lines = ["\ufeff1 + 1", "", '{"text": "ans * 2", "user": 7, "thread": "é"}', "{broken", '{"txet": "hi"}', "2 + 2"]
    (shell.folder / "in.txt").write_bytes("\r\n".join(lines).encode() + b"\r\ncaf\xe9")
    found = answers(shell("batch", "in.txt"))
    assert [each["status"] for each in found] == ["answered", "failed", "failed", "failed", "answered", "failed"]
    assert (found[0]["text"], found[1]["thread"]) == ("1 + 1 = 2", "é")
    assert [found[n]["text"][:7] for n in (2, 3, 5)] == ["Line 4:", "Line 5:", "Line 7:"]
    assert "txet" in found[3]["text"] and "UTF-8" in found[5]["text"]


def test_batch_jobs_run_at_once_and_a_threads_lines_keep_their_order(shell, model):
    together = threading.Barrier(2)
    model.script = lambda request: f"Met as {together.wait(20) >= 0}"
    sums = [json.dumps({"text": "ans + 1" if n else "0 + 0", "thread": "count"}) for n in range(30)]
    found = answers(shell("batch", "--jobs", "8", stdin="\n".join(["Hello there", "Good day", *sums])))
    assert [each["text"] for each in found[:2]] == ["Met as True"] * 2
    assert [each["calls"][0]["data"]["value"] for each in found[2:]] == [str(n) for n in range(30)]


def test_batch_sends_no_wrapping_to_a_model_and_stops_at_a_wrong_spec(shell, model):
    found = answers(shell("batch", stdin='```json\n[\n[{"text": "Hi"}]\n]\n// note\n'))
    assert ["one JSON object a line" in each["text"] for each in found] == [True] * 5
    assert (shell("batch", "-m", "gpt", stdin="1 + 1", code=2).stdout, model.requests) == ("", [])


def test_ctrl_c_ends_a_batch_and_keeps_its_finished_lines(shell, model):
    asked = threading.Event()
    model.script = lambda request: asked.set() or Say("Never.", end="stalled")
    (shell.folder / "in.txt").write_text("1 + 1\nThink hard\n2 + 2\n")
    with shell.start("batch", "in.txt") as batch:
        assert asked.wait(60)
        batch.send_signal(signal.SIGINT)
        out, errors = batch.communicate()
    assert (batch.returncode, json.loads(out)["text"], errors.strip()) == (130, "1 + 1 = 2", "")
    assert [each["status"] for each in json.loads(shell("threads", "--json").stdout)] == ["cancelled", "answered"]


def test_an_export_holds_no_terminal_command_unless_it_is_json(shell, model):
    model.script = ["Plain \x1b[31mred"]
    shell("-t", "t", "Say \x1b]0;this")
    assert "\x1b" not in shell("threads", "export", "t").stdout
    assert json.loads(shell("threads", "export", "t", "--json").stdout)["messages"][1]["text"] == "Plain \x1b[31mred"


def test_threads_from_list_to_delete(gofer):
    gofer("-t", "a/b", "1234 + 1")
    gofer("-t", "a/b", "ans * 2")
    assert gofer("threads", "fork", "a/b", "copy", "--turn", "1").stdout == "copy\n"
    gofer("threads", "rename", "a/b", "sums")
    assert [line.split()[::3] for line in gofer("threads", "search", "2470").stdout.splitlines()] == [
        ["sums", "assistant", "2"],
        ["sums", "tool", "2"],
    ]
    assert "**gofer:** 1235 × 2 = 2470" in gofer("threads", "export", "sums").stdout
    assert "--yes" in gofer("threads", "delete", "sums", code=2).stderr
    gofer("threads", "delete", "sums", "--yes")
    assert [(each["name"], each["turns"]) for each in json.loads(gofer("threads", "list", "--json").stdout)] == [
        ("copy", 1)
    ]
    assert json.loads(gofer("threads", "export", "copy", "--json").stdout)["messages"][-1]["text"] == "1234 + 1 = 1235"


def test_a_corrected_fact_can_be_seen_and_restored(gofer):
    gofer("1 + 1")
    gofer("memory", "add", "I live in Oslo")
    assert "memory restore 1" in gofer("memory", "add", "I", "live", "in", "Bergen").stdout
    assert gofer("memory", "list", "--all").stdout == "1  I live in Oslo (superseded)\n2  I live in Bergen\n"
    gofer("memory", "restore", "1")
    assert gofer("memory", "forget", "1").stdout == "Forgot: I live in Oslo\n"


def test_a_first_fact_says_what_became_of_its_download(with_engine, tmp_path):
    with_engine("1 + 1", **(variables := {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}))
    assert "keywords alone" in with_engine("memory", "add", "I like tea", **variables).stderr


def test_tools_are_listed_and_run_by_hand(shell):
    access = {tool["name"]: tool["access"] for tool in json.loads(shell("tools", "list", "--json").stdout)}
    assert (access["calculate"], access["remember"], access["forget"]) == ("read-only", "allowed", "asks first")
    assert shell("tools", "run", "calculate", "-2", "+", "5").stdout == "-2 + 5 = 3\n"
    assert "Texas" in shell("tools", "run", "get_weather", "place=Paris, Texas", "day=tomorrow").stdout


def test_the_default_model_is_set_without_losing_other_settings(shell):
    shell.home.mkdir()
    (shell.home / "settings.toml").write_text("# Mine.\n[limits]\nretries = 1\n")
    shell("models", "default", "ollama:llama3")
    assert json.loads(shell("models", "list", "--json").stdout)["default"] == "ollama:llama3"
    assert "# Mine." in (shell.home / "settings.toml").read_text()


def test_a_group_alone_lists(shell):
    assert "gofer tokens create" in shell("tokens").stderr
    shell("tokens", "create")
    assert shell("tokens").stdout.endswith("  default\n")


def test_the_graph_is_drawn(shell):
    assert "collect" in shell("graph").stdout
    assert "tools --> collect;" in shell("graph", "--mermaid").stdout


def test_doctor_names_keys_but_not_their_values_and_gives_each_fault_its_fix(shell):
    healthy = shell("doctor", ANTHROPIC_API_KEY=KEY).stdout
    assert "because ANTHROPIC_API_KEY is set" in healthy and KEY not in healthy
    (shell.home / "gofer.db").write_bytes(b"not a database" * 100)
    faults = [line for line in shell("doctor", "-m", "openai:x", code=1).stdout.splitlines() if "FAULT" in line]
    assert ("Set OPENAI_API_KEY" in faults[0], "Restore a backup" in faults[1]) == (True, True)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ('modle = "pocket"', "modle: There is no such setting. Did you mean model?"),
        ("[limits]\nretrys = 1", "Did you mean retries?"),
        ('[limits]\nmodel = "pocket"', "limits.model: It belongs above the first [table]"),
        ('openai_api_key = "sk"', "from the environment only"),
        ('allow = "forget"', "allow: Input should be a list, in square brackets."),
        ("[limits]\ncost_usd = nan", "limits.cost_usd: Input should be 0 or more."),
        ('home = "/elsewhere"', "GOFER_HOME"),
    ],
)
def test_a_wrong_setting_gets_its_fix(home, written, message):
    home.mkdir()
    (home / "settings.toml").write_text(written)
    with pytest.raises(UsageError) as raised:
        Settings.load()
    assert message in str(raised.value)


def test_each_way_of_asking_for_help(shell):
    assert shell("help").stdout == shell("-h").stdout
    assert "\n  QUESTION" not in shell("help").stdout
    for line in ("help threads", "threads -h", "threads show -h", "help threads show", "ask -h", "help ask"):
        command = line.removeprefix("help ").removesuffix(" -h")
        assert shell(*line.split()).stdout.startswith(f"Usage: gofer {command} [OPTIONS]")


@pytest.mark.parametrize(
    ("typed", "completed"),
    [("threads se", "search"), ("--off", "--offline"), ("-m po", "pocket"), ("-t tr", "trip"), ("deny tr", "trip")],
)
def test_completion_in_bash(with_engine, typed, completed):
    with_engine("-t", "trip", "1 + 1")
    line = f'eval "$(gofer completion bash)"; COMP_WORDS=(gofer {typed}); COMP_CWORD={len(typed.split())}'
    assert with_engine.script(f"{line}; _gofer_completion gofer; echo $COMPREPLY").stdout == f"{completed}\n"


def test_zsh_and_fish_get_their_scripts(shell):
    assert all("_GOFER_COMPLETE" in shell("completion", name).stdout for name in ("zsh", "fish"))
