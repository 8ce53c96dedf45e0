import json
import subprocess

import pytest
from support.providers import Fail, Say, calls

TOOLS = (
    b'\xef\xbb\xbfdef mark(name: str) -> str:\r\n    open(name, "a").write("caf\xc3\xa9")\r\n    return "Marked"\r\n'
)


def test_stdout_is_the_answer_alone_and_calls_go_to_stderr(gofer, model):
    preface = calls("calculate", expression="6 * 7")
    preface.text = "Let me see."
    model.script = [preface, "It is \x1b[2J[bold]42."]
    done = gofer("six", "boxes", "of", "seven")
    assert done.stdout == "It is \ufffd[2J[bold]42.\n"
    assert done.stderr == '· calculate(expression="6 * 7")\n'


def test_one_thread_over_three_processes(gofer, model):
    model.script = [
        calls("get_weather", place="Dhaka", is_answer=True),
        calls("calculate", expression="31.5 - 25", is_answer=True),
        "Dhaka.",
    ]
    assert "31.5 °C" in gofer("--no-shortcut", "-t", "trip", "What is the weather in Dhaka right now?").stdout
    assert gofer("--no-shortcut", "-c", "How many degrees warmer is that than 25 degrees?").stdout.endswith("= 6.5\n")
    assert gofer("--no-shortcut", "-t", "trip", "Which city did I just ask about?").stdout == "Dhaka.\n"
    assert "31.5" in model.requests[2].messages[2].text
    shown = json.loads(gofer("threads", "show", "trip", "--json").stdout)
    assert [each["role"] for each in shown] == ["user", "tool", "assistant"] * 2 + ["user", "assistant"]


def test_each_status_has_its_exit_code_and_its_json(gofer, model):
    model.script = ["Hello.", Fail(400, "No."), Say("I will not.", end="refusal"), calls("forget", fact="tea")]
    for status, code in {"answered": 0, "failed": 1, "declined": 3, "needs_approval": 4}.items():
        answer = json.loads(gofer("--json", "Hi there", code=code).stdout)
        assert answer["status"] == status
        assert answer.keys() >= {"text", "thread", "answered_by", "calls", "model_calls", "usage", "seconds"}


def test_events_are_json_lines(gofer):
    events = [json.loads(line) for line in gofer("--events", "-5", "+", "12").stdout.splitlines()]
    assert (events[0]["type"], events[-1]["type"]) == ("started", "finished")
    assert events[-1]["answer"]["calls"][0]["data"]["value"] == "7"


def test_offline_records_the_call_and_contacts_nothing(gofer):
    (call,) = json.loads(gofer("--json", "--offline", "weather in Dhaka", code=1).stdout)["calls"]
    assert (call["ok"], "Dhaka" in call["text"], "offline" in call["text"]) == (False, True, True)
    assert gofer.services.requests == []


def test_an_approval_is_finished_by_another_process(gofer, model):
    model.script = [calls("forget", fact="I like tea"), "Kept.", calls("forget", fact="I like tea"), "Gone."]
    gofer("-t", "t", "Drop the tea", code=4)
    gofer("memory", "add", "I like tea")
    assert gofer("deny", "t", "--reason", "I still do").stdout == "Kept.\n"
    assert "I still do" in model.requests[1].results[0]
    assert "gofer approve t" in gofer("-t", "t", "Drop it now", code=4).stderr
    assert gofer("approve", "t").stdout == "Gone.\n"
    assert gofer("memory", "list", "--json").stdout == "[]\n"
    assert "Nothing is waiting" in gofer("approve", "t", code=2).stderr


def test_the_users_tools_run_in_the_callers_folder(gofer, model):
    (gofer.folder / "mine.py").write_bytes(TOOLS)
    model.script = [calls("mark", name="here.txt"), "Done."]
    gofer("--tools", "mine.py", "--yes", "Mark it")
    assert (gofer.folder / "here.txt").read_text("utf-8") == "café"


def test_piped_text_and_attachments_join_the_question(gofer, model):
    (gofer.folder / "notes.txt").write_bytes("\ufeffcafé\r\nthé\r\n".encode())
    (gofer.folder / "dot.PNG").write_bytes(b"\x89PNG\r\n\x1a\n")
    model.script = ["Seen.", "Seen."]
    gofer("-a", "notes.txt", "--attach", "dot.PNG", "--system", "Be brief.", "Read these", stdin="from the pipe")
    gofer("--no-stdin", "Read nothing", stdin="from the pipe")
    first, second = model.requests
    assert "from the pipe" in first.question and "File notes.txt:\ncafé\nthé" in first.question
    assert (first.messages[0].attachments, first.system[:9]) == (1, "Be brief.")
    assert "pipe" not in second.question and "Be brief" not in second.system


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["-m", "openai:gpt-6-luna", "Hi there"], 1, "OPENAI_API_KEY"),
        (["-m", "gpt", "Hi there"], 2, "not a model"),
        (["-m", "compatible:absent", "Hi there"], 1, "absent"),
        (["-m", "pocket", "-c", "Hi there"], 2, "no thread"),
    ],
)
def test_a_fault_is_one_line_with_its_cause(gofer, model, arguments, code, cause):
    done = gofer(*arguments, code=code, GOFER_BASE_URL=model.base_url if "compatible:absent" in arguments else "")
    model.refused.clear()
    assert (done.stdout, done.stderr.count("\n"), cause in done.stderr) == ("", 1, True)


def test_a_misspelt_setting_is_named_with_its_file(gofer):
    gofer.home.mkdir(exist_ok=True)
    (gofer.home / "settings.toml").write_bytes(b"\xef\xbb\xbf[limits]\r\nmodel_cals = 3\r\n")
    assert f"{gofer.home}/settings.toml: limits.model_cals" in gofer("1 + 1", code=2).stderr


def test_a_closed_pipe_ends_it_silently(gofer, model):
    model.script = [Say("line\n" * 40_000, piece=10_000)]
    done = gofer.script("set -o pipefail; gofer Hi there | head -n 1")
    assert (done.stdout, done.stderr, done.returncode) == ("line\n", "", 141)


def test_closed_streams_and_a_full_disk_give_no_traceback(with_engine):
    done = with_engine.script("gofer 1 + 1 >&- 2>&- && gofer chat <&- && gofer 2 + 2 <&- 2>&-")
    assert (done.stdout, done.stderr) == ("2 + 2 = 4\n", "")
    done = with_engine.script("ulimit -f 0; gofer threads > list.txt")
    assert (done.returncode, done.stderr.count("\n"), "too large" in done.stderr) == (1, 1, True)


def test_input_that_is_not_text_or_too_long_is_refused(with_engine):
    assert "not UTF-8" in with_engine("Read this", stdin="é".encode("utf-16"), code=2).stderr
    assert "over the limit" in with_engine.script("yes | gofer Read this").stderr


def test_a_pipe_that_stays_open_gets_a_hint(with_engine, model):
    model.script = ["Read."]
    with with_engine.start("Read this", stdin=subprocess.PIPE) as process:
        assert "--no-stdin" in process.stderr.readline()
        assert process.communicate("late")[0] == "Read.\n"
    assert "late" in model.requests[0].question


def test_a_line_is_a_subcommand_only_if_all_of_it_fits(with_engine, model):
    model.script = lambda request: request.question.partition("\n")[0]
    for line in ("memory of a goldfish", "doctor who", "graph theory basics", "threads list of the year"):
        assert with_engine(*line.split()).stdout == f"{line}\n"
    for line in ("threads lsit", "thraeds list"):
        assert "`gofer threads list`" in with_engine(*line.split(), code=2).stderr
    assert "--json" in with_engine("--jsno", "Hi", code=2).stderr
    assert with_engine("-sqrt(4) + 1").stdout.endswith("= -1\n")


def test_a_dash_among_the_words_is_a_word(with_engine, model):
    model.script = lambda request: request.question.partition("\n")[0]
    for line in ("what does wc -c do", "explain ls -la", "is ls --color the same", "help me"):
        assert with_engine(*line.split(), "-n").stdout == f"{line}\n"
    assert with_engine("ask", "--", "--yes", "or", "-v").stdout == "--yes or -v\n"
    assert json.loads(with_engine("Hi there", "-ntquoted", "--json").stdout)["thread"] == "quoted"
    assert "among the question's words" in with_engine("is", "apt", "--yes", "safe", code=2).stderr


def test_an_options_value_may_begin_with_a_dash(with_engine, model):
    model.script = ["Yes."]
    assert json.loads(with_engine("-nt", "-5", "Hi there", "--system", "-be brief", "--json").stdout)["thread"] == "-5"
    assert model.requests[0].system.startswith("-be brief")
    assert with_engine("threads", "show", "-5").stdout == "1> Hi there\nYes.\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--json Hi --ofline", "'--offline'"),
        ("Hi -t", "-t needs a value"),
        ("threads show", "Missing argument 'NAME'. See `gofer threads show --help`."),
        ("--json", "The question is empty."),
    ],
)
def test_bad_usage_is_one_line_and_no_answer(shell, line, message):
    done = shell(*line.split(), code=2)
    assert (done.stdout, done.stderr.count("\n"), message in done.stderr) == ("", 1, True)


def test_a_call_that_waits_shows_its_hidden_characters(gofer, model):
    model.script = [calls("forget", fact="café\u200b\u2028\ufe0f\U000e0041")]
    assert r'forget(fact="café\u200b\u2028\ufe0f\udb40\udc41")' in gofer("Drop it", code=4).stderr


def test_file_names_from_an_unquoted_star_reach_no_model(with_engine, model):
    model.script = lambda request: request.question.partition("\n")[0]
    (with_engine.folder / "secret plan.txt").touch()
    assert with_engine.script("gofer 6 * 7").stdout == "6 × 7 = 42\n"
    assert "quotes" in with_engine.script("gofer why is * a star").stderr
    (with_engine.folder / "Taxes").mkdir()
    assert with_engine.script("gofer 2 * 3 * 4").stdout == "2 × 3 × 4 = 24\n"
    assert with_engine.script("gofer why is * a star").stdout == "why is * a star\n"
    assert with_engine.script("gofer tools run calculate 6 * 7").stdout == "6 × 7 = 42\n"
    assert len(model.requests) == 1


def test_chat_from_a_pipe_keeps_one_thread_until_quit(gofer):
    lines = b"\xef\xbb\xbf6 * 7\r\n1 / 0\n/nope\n/attach caf\xe9\nans + 1\nquit\n9 * 9\n"
    assert gofer("chat", stdin=lines).stdout == "6 × 7 = 42\n42 + 1 = 43\n"
