"""Through a real pseudo-terminal, read by a terminal emulator."""

import os
import re
import threading
import time
from contextlib import suppress

import pexpect
import pyte
import pytest
from support.providers import Fail, Say, calls

from gofer.cli.output import download_line
from gofer.events import Download

UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"
engine_only = pytest.mark.parametrize("gofer", ["with_engine"], indirect=True)


class Terminal:
    def __init__(self, command, folder, rows, columns, variables):
        env = os.environ | {"TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1"} | variables
        for name in ("COLUMNS", "LINES"):
            env.pop(name, None)
        self.child = pexpect.spawn(command[0], command[1:], cwd=folder, env=env, dimensions=(rows, columns))
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""

    @property
    def text(self):
        """The scrollback, then the screen."""
        gone = ["".join(line[x].data for x in range(self.screen.columns)) for line in self.screen.history.top]
        return "\n".join(line.rstrip() for line in [*gone, *self.screen.display]).strip()

    def wait_for(self, pattern):
        deadline = time.monotonic() + 60
        while not re.search(pattern, self.text, re.DOTALL):
            assert time.monotonic() < deadline, self.text
            with suppress(pexpect.TIMEOUT):
                self._read()

    def enter(self, line, then):
        """Types a line at the prompt, and waits for that text and the next prompt."""
        self.wait_for(r">$")
        self.child.send(line + "\r")
        self.wait_for(rf"{then}.*\n>$")

    def exit_code(self):
        with suppress(pexpect.EOF):
            while True:
                self._read(seconds=60)
        return self.child.wait()

    def _read(self, seconds=0.05):
        data = self.child.read_nonblocking(65536, seconds)
        self.raw += data
        self.stream.feed(data)


@pytest.fixture
def terminal(gofer):
    opened = []

    def open_terminal(*arguments, line=None, rows=24, columns=80, **variables):
        command = ["bash", "-c", line.replace("gofer", gofer.program)] if line else [gofer.program, *arguments]
        opened.append(Terminal(command, gofer.folder, rows, columns, variables))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.child.close(force=True)


def test_a_first_chat(terminal, model):
    model.script = [Fail(400, "Not now"), Say("Thinking", end="stalled"), "Both lines."]
    chat = terminal()
    chat.wait_for("compatible:test-model is answering.*outside\\s+services")
    chat.enter("6 * 7", then=r'· calculate\(expression="6 \* 7"\)\n6 × 7 = 42\nshortcut · [\d.]+ s')
    chat.enter("Fail please", then="Not now")
    chat.child.send("Take your time\r")
    chat.wait_for("Thinking")
    chat.child.send(CTRL_C)
    chat.wait_for(r"Cancelled.\n\n>$")
    assert (chat.text.count("Thinking"), "^C" in chat.text) == (1, False)
    chat.enter("never mind" + CTRL_C, then="never mind")
    chat.enter("\x1b[200~first line\rsecond line\x1b[201~", then="Both lines")
    assert model.requests[-1].question.startswith("first line\nsecond line")
    chat.child.send(CTRL_D)
    assert chat.exit_code() == 0


def test_history_survives_a_restart_but_not_its_threads_deletion(terminal, gofer):
    gofer("-t", "kept", "11 * 11")
    gofer("-t", "secret", "13 * 13")
    gofer("threads", "delete", "secret", "--yes")
    chat = terminal("-c")
    chat.wait_for(r"1> 11 \* 11.*= 121\n\n>$")
    assert "outside" not in chat.text
    while not chat.text.endswith("> 11 * 11"):  # History loads just after the prompt is drawn.
        chat.child.send(UP)
        chat.wait_for(r">( 1\d \* 1\d)?$")
        with suppress(pexpect.TIMEOUT):
            chat._read(0.5)
        assert "13" not in chat.text.rpartition(">")[2]


def test_slash_commands(terminal, gofer, model):
    (gofer.folder / "my notes.txt").write_text("the gate code")
    model.script = ["First try.", "Second try."]
    chat = terminal("-t", "main", rows=60)
    chat.enter("/help", then="/attach")
    chat.enter("/attach 'my notes.txt'", then="goes with")
    chat.enter("Read it", then="First try")
    chat.enter("/retry", then="Second try")
    assert (len(model.requests[1].messages), "the gate code" in model.requests[1].question) == (1, True)
    chat.enter("/cost", then="200 tokens in")
    chat.enter("/fork side", then="Now in side")
    chat.enter("2 + 2", then="= 4")
    chat.child.send("/undo\r")
    chat.wait_for(r"deleted.*\n> 2 \+ 2$")
    chat.child.send(CTRL_C)
    chat.enter("/threads", then=r"side .* 1 turn .*main .* 1 turn")
    chat.enter("/model nonsense", then="not a model")
    chat.enter("/model ollama:llama3", then="ollama:llama3 is answering")
    chat.enter("/tools", then="asks first")
    chat.enter("/memory", then="Nothing is remembered")
    chat.enter("/new", then="New thread")
    chat.child.send("/resu")
    chat.wait_for("Continue the thread NAME[^\n]*$")
    chat.child.send("\t main\r")
    chat.wait_for("1> Read it\nSecond try")


def test_markdown_streams_into_the_scrollback_once_and_wraps_at_words(terminal, model):
    paragraphs = [f"Paragraph{n} has **several** ordinary words and List<int> in it." for n in range(12)]
    code = "\n".join(f"line{n} = {n}" for n in range(30))
    model.script = [Say("\n\n".join([*paragraphs, f"```python\n{code}\n```", "- last"]), pause=0.01, piece=24)]
    shown = terminal("Write a lot", rows=10, columns=30, NO_COLOR="1")
    assert shown.exit_code() == 0
    body = shown.text.partition("compatible:")[0]
    assert body.split() == [*" ".join(paragraphs).replace("**", "").split(), *code.split(), "•", "last"]
    assert not re.search(rb"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]", shown.raw)


@engine_only
def test_lists_and_messages_wrap_at_words_in_a_narrow_window(terminal, gofer):
    chat = terminal(rows=100, columns=30)
    chat.enter("/tools", then="forget")
    chat.enter("/nonsensical", then="no command")
    listed = gofer("tools").stdout.split()
    assert chat.text.partition("> /tools")[2].split()[: len(listed)] == listed
    assert "There is no command\n/nonsensical. /help lists\nthem." in chat.text


@engine_only
def test_a_batchs_progress_bar_stays_on_one_line(terminal):
    shown = terminal(line="seq -f '%g + 1' 40 > in.txt; gofer batch in.txt > out.jsonl", columns=30)
    assert shown.exit_code() == 0
    assert re.fullmatch(r"\[#+\]  40/40", shown.text)


def test_a_download_is_drawn_on_one_line_of_any_window():
    event = Download("Owner/A-Model-With-A-Long-Name/model.safetensors", 50 * 10**6, 200 * 10**6)
    assert download_line(event, 80) == "Downloading model.safetensors [#####...............]  50 of 200 MB"
    assert all(len(download_line(event, width)) < width for width in range(20, 120))


@engine_only
def test_keys_typed_ahead_approve_nothing_and_a_waiting_call_is_asked_about_again(terminal, model):
    typed = threading.Event()
    model.script = lambda request: "Kept." if request.results else typed.wait(60) and calls("forget", fact="tea\u200b")
    chat = terminal()
    chat.wait_for(">$")
    chat.child.send("Drop the tea\r")
    chat.wait_for("[⠀-⣿]")  # The spinner.
    chat.child.send("y\r")
    typed.set()
    chat.wait_for(r'"tea\\u200b".*lways\?$')
    chat.child.send(CTRL_C)
    chat.wait_for(r"Cancelled.\n\n>$")
    chat.child.send("2 + 2\r")
    chat.wait_for(r"2 \+ 2.*lways\?$")
    chat.child.send("n\r\r")
    chat.wait_for(r"Kept.*2 \+ 2 = 4")


def test_a_forecast_is_a_table_with_its_source_as_a_link(terminal, model):
    model.script = [calls("get_weather", place="Dhaka", day="next week", is_answer=True)]
    shown = terminal("Should I pack a coat?")
    assert shown.exit_code() == 0
    assert re.search(r"Sky +°C +Rain % +Wind km/h\nMon \d+ ", shown.text)
    assert re.search(rb"\x1b\]8;[^;]*;https://open-meteo.com/", shown.raw)


def test_approval_asks_on_the_terminal_when_stdin_is_a_pipe(terminal, gofer, model):
    model.script = [calls("remember", fact="I owe 100"), "Kept."]
    asking = terminal(line="echo a bill | gofer -v Note this")
    asking.wait_for(r'remember\(fact="I owe 100"\).*\[e\]dit\?')
    asking.child.send("e\r")
    asking.wait_for("Arguments: {")
    asking.child.send('\x7f\x7f\x7f"}\r')
    assert asking.exit_code() == 0
    assert "[collect]" in asking.text and "Kept." in asking.text
    assert gofer("memory", "list").stdout == "1  I owe 10\n"
