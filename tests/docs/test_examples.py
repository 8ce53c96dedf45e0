import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support.providers import ProviderServer, calls

from gofer import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]

# What a general model would reply, and what the program must then print.
EXAMPLES = {
    "own_tools": ([calls("multiply", a=15, b=7), calls("divide", a=105, b=3), "Done."], "-> 35.0"),
    "approval": ([calls("order_pizza", topping="mushroom"), "It is on its way."], "It is on its way."),
    "specialist": (
        [calls("bookkeeper", task="Split it"), calls("calculate", expression="(84 + 20%) / 4"), "25.2 each", "Done."],
        "bookkeeper called calculate: (84 + 20%) ÷ 4 = 25.2",
    ),
    "graph_node": ([], "170.18 cm"),
    "functional_api": ([], "= 12\n2^10 = 1024"),
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_runs(path, monkeypatch, capsys):
    script, expected = EXAMPLES[path.stem]
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    with ProviderServer(script) as model:
        if script:
            model.use(monkeypatch)
        runpy.run_path(str(path), run_name="__main__")
    assert expected in capsys.readouterr().out


def blocks(language):
    found = (
        (page, number, block)
        for page in PAGES
        for number, block in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
    )
    return [pytest.param(block, id=f"{page.stem}-{number}") for page, number, block in found]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_in_the_docs_runs(code, tmp_path, monkeypatch, capsys):
    """A comment after a `print` is what it prints."""
    monkeypatch.setenv("GOFER_OFFLINE", "1")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "block.py").write_text(code, "utf-8")
    runpy.run_path("block.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert [shown for shown in re.findall(r"print\(.*\)  # (.*)", code) if shown not in printed] == []


@pytest.mark.parametrize("session", blocks("console"))
def test_shell_sessions_in_the_docs_print_what_they_show(session, tmp_path):
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "GOFER_OFFLINE": "1"}
    for command, shown in steps:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, input="", capture_output=True, text=True)
        assert done.stdout == shown, done.stderr


@pytest.mark.parametrize("text", blocks("toml"))
def test_settings_in_the_docs_are_valid(text, home):
    home.mkdir()
    (home / "settings.toml").write_text(text, "utf-8")
    assert Settings.load().home == home


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
