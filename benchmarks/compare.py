"""Times gofer beside its peers, against a model on loopback that answers at once. Takes about ten minutes.

.venv/bin/python benchmarks/compare.py [process] [warm] [long] [--write]
"""

import json
import shutil
import statistics
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from html import escape
from itertools import count
from pathlib import Path

from bench import GOFER, HERE, PAGE, interleaved, machine, open_bench, publish, table

QUESTION = "I have 247 boxes of 38 pencils. How many pencils is that?"
PACKAGES = {
    "llm": ["llm==0.36"],
    "pydantic_ai": ["pydantic-ai-slim[openai]==2.85.0"],
    "openai_agents": ["openai-agents==0.30.0"],
    "agno": ["agno==3.1.10", "openai", "sqlalchemy[asyncio]", "aiosqlite"],
    "plain": ["langgraph==1.3.6", "langchain-openai==1.8.11", "langgraph-checkpoint-sqlite==3.2.0"],
}
PLAIN, FLOOR, WARM = "Plain LangGraph agent", "Bare HTTP client", "gofer, engine warm"
LIBRARIES = {
    FLOOR: "http_client",
    "Agno": "agno",
    "OpenAI Agents": "openai_agents",
    "Pydantic AI": "pydantic_ai",
    PLAIN: "plain",
}
# One more than the turns between two cuts of gofer's window, so that a mean holds each size of it, and a summary.
WINDOW_CYCLE = 25


def installed(peer, program="python"):
    if peer not in PACKAGES:
        return sys.executable
    folder, uv = HERE / ".peers" / peer, Path(sys.executable).with_name("uv")
    if not (folder / "installed").exists():
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "bin" / "python"]
        subprocess.run([*install, *PACKAGES[peer]], check=True)
        (folder / "installed").touch()
    return folder / "bin" / program


def script(peer):
    return [installed(peer), HERE / "peers" / f"with_{peer}.py"]


def llm(bench):
    home = bench.folder / "llm"
    home.mkdir()
    model = {"model_id": "m", "model_name": "m", "api_base": bench.url, "supports_tools": True}
    (home / "extra-openai-models.yaml").write_text(json.dumps([model]))
    tool = "def calculate(expression: str) -> int:\n    a, b = expression.split('*')\n    return int(a) * int(b)"
    command = [installed("llm", "llm"), "-m", "m", "--functions", tool, QUESTION]
    return bench.command(*command, expect="9386", LLM_USER_PATH=str(home))


def aichat(bench):
    client = {"type": "openai-compatible", "name": "loopback", "api_base": bench.url, "models": [{"name": "plain"}]}
    (bench.folder / "config.yaml").write_text(json.dumps({"model": "loopback:plain", "clients": [client]}))
    return bench.command("aichat", QUESTION, expect="9386", AICHAT_CONFIG_DIR=str(bench.folder))


def whole_process(bench):
    def gofer(*arguments, expect="9386", **variables):
        return bench.command(GOFER, *arguments, expect=expect, **variables)

    def cold():
        home = {"XDG_DATA_HOME": str(bench.folder / "cold")}
        seconds = gofer("-m", "compatible:m", QUESTION, **home)()
        bench.stop_engines(**home)
        return seconds

    contenders = {
        "gofer --help": gofer("--help", expect="Usage"),
        "gofer, shortcut": gofer("247 * 38"),
        "gofer, result marked as the answer": gofer("-m", "compatible:marks", QUESTION),
        WARM: gofer("-m", "compatible:m", QUESTION),
        "gofer, pocket": gofer("--", "Could you work out what I get if I multiply 247 by 38"),
        "gofer, no engine yet": cold,
        "gofer, engine off": gofer("-m", "compatible:m", QUESTION, GOFER_ENGINE="off"),
        "llm": llm(bench),
        **{name: bench.command(*script(peer), expect="9386") for name, peer in LIBRARIES.items()},
        **({"aichat (Rust), no tool": aichat(bench)} if shutil.which("aichat") else {}),
    }
    times = dict(sorted(interleaved(contenders, rounds=15, warm_up=2).items(), key=lambda item: item[1]))
    rows = []
    for name, ms in times.items():
        bench.request_sizes()
        contenders[name]()
        ratios = (f"{ratio:.2f}" for ratio in (times["llm"] / ms, ms / times[FLOOR], ms / times[PLAIN]))
        rows.append([name, f"{ms:.0f}", len(bench.request_sizes()), *ratios])
    head = ["", "ms", "HTTP model calls", "Times faster than `llm`", "÷ bare client", "÷ plain agent"]
    publish("process", f"{table(head, rows)}\n\nMedians of 15 interleaved runs. {machine()}.")
    if "--write" in sys.argv:
        PAGE.with_name("performance.svg").write_text(chart(times), "utf-8")


@contextmanager
def warm(bench, peer, **variables):
    """A function that has the peer's running process take one turn on a thread, and returns the seconds."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*script(peer), "--warm"], env=bench.env | variables, **pipes) as process:

        def turn(thread):
            print(thread, file=process.stdin)
            seconds, answer = process.stdout.readline().split(" ", 1)
            if "9386" not in answer:
                raise SystemExit(f"{peer} answered {answer}")
            return float(seconds)

        yield turn


def warm_turn(bench):
    names = count()
    with ExitStack() as stack:
        turns = {
            name: stack.enter_context(warm(bench, peer)) for name, peer in (LIBRARIES | {"gofer": "gofer"}).items()
        }
        times = interleaved({name: lambda turn=turn: turn(next(names)) for name, turn in turns.items()}, 200, 20)
    rows = [[name, f"{times[name]:.1f}", f"{times[name] / times[PLAIN]:.2f}"] for name in sorted(times, key=times.get)]
    publish("warm", f"{table(['', 'ms', '÷ plain agent'], rows)}\n\nMedians of 200 interleaved turns.")


def long_thread(bench):
    threads = [("gofer", 200), ("gofer", 1_000), ("gofer", 10_000), ("plain", 200)]
    contenders, sizes = {}, {}
    with ExitStack() as stack:
        for peer, length in threads:
            folder = bench.folder / f"{peer}-{length}"
            folder.mkdir()
            turn = stack.enter_context(warm(bench, peer, BENCH_FOLDER=str(folder)))
            bench.request_sizes()
            for _ in range(length - WINDOW_CYCLE):
                turn("long")
            contenders[peer, length], sizes[peer, length] = lambda turn=turn: turn("long"), max(bench.request_sizes())
        times = interleaved(contenders, 2 * WINDOW_CYCLE, warm_up=0, average=statistics.mean)
    rows = []
    for peer, length in threads:
        disk = sum(file.stat().st_size for file in (bench.folder / f"{peer}-{length}").rglob("*.db*"))
        ms = times[peer, length]
        ratios = (f"{ms / times[other, 200]:.2f}" for other in ("gofer", "plain"))
        kilobytes = (f"{size / 1000:,.1f}" for size in (disk / (length + WINDOW_CYCLE), sizes[peer, length]))
        rows.append([f"{PLAIN if peer == 'plain' else peer}, turn {length:,}", f"{ms:.1f}", *ratios, *kilobytes])
    head = ["", "ms", "÷ gofer at 200", "÷ plain agent at 200", "Disk, kB a turn", "Largest request, kB"]
    publish("long", f"{table(head, rows)}\n\nMeans of the 50 turns around each, interleaved, summaries included.")


def chart(times):
    scale, parts = 400 / max(times.values()), []
    for row, (name, ms) in enumerate(times.items()):
        top, colour = 34 + 22 * row, "#1a7f64" if name.startswith("gofer") else "#9aa0a6"
        parts += [
            f'<text x="240" y="{top + 12}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="248" y="{top}" width="{ms * scale:.1f}" height="15" fill="{colour}"/>',
            f'<text x="{254 + ms * scale:.0f}" y="{top + 12}">{ms:,.0f}</text>',
        ]
    size = f'width="710" height="{44 + 22 * len(times)}" font-family="sans-serif" font-size="13"'
    title = '<text x="248" y="20" font-weight="bold">One question, whole process (ms)</text>'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, title, *parts, "</svg>\n"])


if __name__ == "__main__":
    parts = {"process": whole_process, "warm": warm_turn, "long": long_thread}
    with open_bench() as opened:
        for part in [name for name in parts if name in sys.argv] or parts:
            parts[part](opened)
