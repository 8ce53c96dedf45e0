"""The adapter, the call language, the tools and the training data stay in step."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gofer.models.pocket.language import SIGNATURE, VERBS, Scene
from gofer.models.pocket.network import choose
from gofer.models.pocket.weights import ADAPTER
from gofer.models.pocket.words import read
from gofer.tools import BUILTIN


def test_the_adapter_was_trained_for_this_language():
    assert np.load(ADAPTER)["language"] == SIGNATURE
    assert ADAPTER.stat().st_size <= 12_000_000


def test_the_language_covers_every_tool_and_its_arguments():
    spoken = {verb.tool: set(verb.arguments) for verb in VERBS.values()}
    assert spoken.keys() == {tool.name for tool in BUILTIN}
    for tool in BUILTIN:
        assert set(tool.parameters["required"]) <= spoken[tool.name] <= tool.parameters["properties"].keys()


def test_decoding_can_only_copy():
    """The network is shown one city, and the grammar is built from another."""

    class Swapped(Scene):
        prompt = Scene(read("weather in oslo")).prompt

    choice = choose(Swapped(read("weather in lima")))
    assert "oslo" not in choice.reply
    assert choice.confidence < 0.1


def run(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_every_phrasing_has_a_reply_that_passes_the_checks():
    done = run("-m", "training.check", "--tries", "1")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "phrasing", ["add {n} and 7 => calc {n} + 8", "define {word} => lookup {word}", "{nothing} => no"]
)
def test_a_faulty_phrasing_is_named_by_its_line(tmp_path, phrasing):
    (tmp_path / "mine.txt").write_text(f"# A comment\n{phrasing}\n")
    done = run("-m", "training.check", tmp_path / "mine.txt")
    assert (done.returncode, done.stdout[:11]) == (1, "mine.txt:2:")


def test_equal_sums_are_taught_in_one_order(tmp_path):
    taught = {
        "3 mugs at 20 => calc 20 * 3": "calc 3 * 20",
        "20 at 15% => calc 20 * 15 / 100": "calc 15 % of 20",
        "spent 4 and 5 of 30 => calc 30 - ( 5 + 4 )": "calc 30 - 4 - 5",
        "10% on 20 and 8 more => calc 20 + 10 % + 8": "calc 20 + 10 % + 8",
        "6 and 7 between 2 => calc ( 7 + 6 ) / 2": "calc 6 + 7 then / 2",
        "make it 9 => calc 2 * 5 >> calc 2 * 9": "calc 2 * 9",
    }
    (tmp_path / "mine.txt").write_text("\n".join(taught))
    shown = run("-m", "training.check", "--show", tmp_path / "mine.txt").stdout.splitlines()[:-1]
    assert [line.partition(" => ")[2] for line in shown] == list(taught.values())
