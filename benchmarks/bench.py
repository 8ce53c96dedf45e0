"""What the benchmarks share: a scratch folder, the instant model, timing, and writing results into the docs."""

import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
GOFER = Path(sys.executable).with_name("gofer")


class Bench:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CACHE_HOME", "HF_HOME") if name in os.environ}
        self.env = kept | {
            "BENCH_URL": url,
            "BENCH_FOLDER": str(folder),
            "XDG_DATA_HOME": str(folder),  # Not GOFER_HOME, which spares a command the search for its home.
            "GOFER_BASE_URL": url,
            "GOFER_OFFLINE": "1",
        }

    def command(self, *command, expect, stdin=b"", **variables):
        """A function that runs the command once, checks its output and returns the seconds it took."""

        def run():
            began = time.perf_counter()
            done = subprocess.run(command, env=self.env | variables, input=stdin, capture_output=True, cwd=self.folder)
            seconds = time.perf_counter() - began
            if done.returncode or expect not in done.stdout.decode():
                raise SystemExit(f"{command} gave {done.returncode}: {done.stdout[-500:]} {done.stderr[-2000:]}")
            return seconds

        return run

    def request_sizes(self):
        """Of the model's requests since this was last asked."""
        with urlopen(self.url) as response:
            return json.load(response)

    def stop_engines(self, **variables):
        self.command(GOFER, "engine", "stop", expect="Stopped", **variables)()


@contextmanager
def open_bench():
    start = [sys.executable, HERE / "instant_model.py"]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(start, stdout=subprocess.PIPE) as model:
        bench = Bench(Path(folder), f"http://127.0.0.1:{int(model.stdout.readline())}/v1")
        try:
            yield bench
        finally:
            bench.stop_engines()
            model.terminate()


def interleaved(contenders, rounds, warm_up=1, average=statistics.median):
    """Each one's milliseconds. They take turns, so that a slow moment of the machine falls on all alike."""
    times = {name: [] for name in contenders}
    for _ in range(warm_up + rounds):
        for name, run in contenders.items():
            times[name].append(run())
    return {name: 1000 * average(seconds[warm_up:]) for name, seconds in times.items()}


def show(label, work, times=30):
    wall, cpu = [], []
    for _ in range(times):
        started, used = time.perf_counter(), time.process_time()
        work()
        wall.append(1000 * (time.perf_counter() - started))
        cpu.append(1000 * (time.process_time() - used))
    print(f"{label:44} median {statistics.median(wall):7.1f} ms, of CPU {statistics.median(cpu):7.1f} ms")


def table(head, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [head, ["---"] * len(head), *rows])


def machine():
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def publish(name, text):
    """Prints the text; with `--write`, it also replaces that part of the performance page."""
    print(f"\n{text}\n", flush=True)
    if "--write" in sys.argv:
        part = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        PAGE.write_text(part.sub(lambda _: f"{text}\n", PAGE.read_text("utf-8")), "utf-8")
