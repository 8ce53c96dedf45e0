"""Many conversations at once against real `gofer serve` processes, with a scripted model on loopback.

    python benchmarks/load.py

Each turn is two model calls of 500 ms with a calculation between them. A user starts a new thread every few turns,
so that the work in hand is the same throughout. On Postgres there are two workers, and one is killed half-way.
It prints the table of docs/deployment.md, and exits with 1 if a turn failed or was lost.
"""

import argparse
import json
import multiprocessing
import random
import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.postgres import Postgres
from support.providers import Call, ProviderServer, Say
from support.serving import Process

from gofer.settings import Settings
from gofer.storage.database import Database
from gofer.storage.threads import Threads
from gofer.storage.tokens import Tokens

MODEL_SECONDS, MODEL_CALLS = 0.5, 2
TURNS_A_THREAD = 4
COLUMNS = (
    "Database",
    "Pause",
    "Turns",
    "Errors",
    "Lost",
    "Turns/s",
    "Added p50",
    "Added p99",
    "Added max",
    "CPU a turn",
    "Memory at ¼, ½, ¾, end",
)


def play_model(pipe):
    def reply(request):
        server.requests.clear()
        if request.results:
            return Say(f"I worked it out: {request.results[-1]}", delay=MODEL_SECONDS)
        return Say(calls=[Call("calculate", {"expression": f"{request.question.split()[1]} * 7"})], delay=MODEL_SECONDS)

    with ProviderServer(reply) as server:
        pipe.send(server.env())
        pipe.recv()


@dataclass
class Tally:
    added: list[float] = field(default_factory=list)
    """For each right answer, the seconds beyond the model's own."""
    errors: list[str] = field(default_factory=list)

    @property
    def done(self):
        return len(self.added) + len(self.errors)


def question(turn):
    return f"Take {turn} and tell me what seven of those come to"


def place(prefix, turn):
    """The thread of a user's turn, and its number there."""
    thread, number = divmod(turn - 1, TURNS_A_THREAD)
    return f"{prefix} {thread}", number + 1


def converse(address, token, prefix, turns, pause, tally):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", "Accept": "text/event-stream"}
    chance = random.Random(token)
    with closing(HTTPConnection(address, timeout=120)) as connection:
        for turn in range(1, turns + 1):
            time.sleep(chance.uniform(0, 2 * pause))
            body, began = json.dumps({"text": question(turn), "thread": place(prefix, turn)[0]}), time.perf_counter()
            try:
                connection.request("POST", "/v1/runs", body, headers)
                last = connection.getresponse().read().decode().rpartition("data: ")[2]
                right = json.loads(last)["answer"]["text"] == f"I worked it out: {turn} × 7 = {turn * 7}"
            except (OSError, HTTPException, ValueError, KeyError) as error:
                last, right = repr(error), False
                connection.close()
            if right:
                tally.added.append(time.perf_counter() - began - MODEL_CALLS * MODEL_SECONDS)
            else:
                tally.errors.append(last)


def lost_turns(database, user, turns):
    """Those not in the transcript exactly once, whole and in their place."""
    threads, stored = Threads(database, user), defaultdict(list)
    for thread in threads.list():
        for message in threads.messages(thread.name) if thread.name.startswith("load") else ():
            stored[thread.name, message.turn].append(message.text if message.role == "user" else message.role)
    wanted = {place("load", turn): [question(turn), "assistant", "tool", "assistant"] for turn in range(1, turns + 1)}
    return sum(stored.get(where) != wanted.get(where) for where in {*stored, *wanted})


def measure(folder, env, options, pause):
    """One row of the table. Every conversation is a user of its own."""
    url = env["GOFER_DATABASE_URL"] or None
    (folder / "settings.toml").write_text(f"[server]\nruns_per_worker = {options.conversations}")
    env = env | {"GOFER_HOME": str(folder), "GOFER_OFFLINE": "1"}
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(Settings(home=folder, database_url=url))))
        tokens = {f"user{number}": Tokens(database).create(f"user{number}") for number in range(options.conversations)}
        commands = [["serve", "--port", 0, "--no-worker"], ["worker"], ["worker"]] if url else [["serve", "--port", 0]]
        started = [stack.enter_context(Process(folder / f"{n}.log", *each, env=env)) for n, each in enumerate(commands)]
        address = started[0].wait_for("serving")["url"].removeprefix("http://")
        for worker in started[1:]:
            worker.wait_for("working")
        pool = stack.enter_context(ThreadPoolExecutor(options.conversations))

        def start_all(tokens, *how):
            return [pool.submit(converse, address, token, *how) for token in tokens]

        for warming in start_all([*tokens.values()][:20], "warm-up", 2, 0, Tally()):
            warming.result()

        processes = [psutil.Process(each.pid) for each in started]
        lasting = processes[:2]
        cpu = -sum(sum(each.cpu_times()[:2]) for each in processes)
        tally, total, memory, began = Tally(), options.conversations * options.turns, [], time.perf_counter()
        going = start_all(tokens.values(), "load", options.turns, pause, tally)
        for quarter in (1, 2, 3, 4):
            while tally.done < total * quarter / 4 and not all(each.done() for each in going):
                time.sleep(0.02)
            memory.append(sum(each.memory_info().rss for each in lasting) / 1e6)
            if url and quarter == 2:
                cpu += sum(processes[2].cpu_times()[:2])
                started[2].kill()
        seconds = time.perf_counter() - began
        cpu += sum(sum(each.cpu_times()[:2]) for each in lasting)
        lost = sum(lost_turns(database, user, options.turns) for user in tokens)

    for error in tally.errors[:3]:
        print(error, file=sys.stderr)
    percentiles = statistics.quantiles(tally.added, n=100, method="inclusive")
    return (
        "Postgres" if url else "SQLite",
        f"{pause:g} s",
        f"{total:,}",
        len(tally.errors),
        lost,
        f"{total / seconds:.1f}",
        *(f"{added * 1000:,.0f} ms" for added in (percentiles[49], percentiles[98], max(tally.added))),
        f"{cpu / total * 1000:.0f} ms",
        ", ".join(f"{size:.0f}" for size in memory) + " MB",
    )


def print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--conversations", type=int, default=200)
    parser.add_argument("--turns", type=int, default=16, help="of each user")
    parser.add_argument("--pauses", type=float, nargs="+", default=[0, 10], help="mean seconds before each question")
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"])
    options = parser.parse_args()

    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=play_model, args=[theirs], daemon=True).start()
    model, faults = ours.recv(), 0
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    for name in options.databases:
        for pause in options.pauses:
            with ExitStack() as stack:
                url = stack.enter_context(Postgres()).new_database() if name == "postgres" else None
                folder = Path(stack.enter_context(TemporaryDirectory()))
                print_row(row := measure(folder, model | {"GOFER_DATABASE_URL": url or ""}, options, pause))
                faults += row[COLUMNS.index("Errors")] + row[COLUMNS.index("Lost")]
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
