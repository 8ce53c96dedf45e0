"""Real gofer processes that start in milliseconds: each is forked from one that has done the imports."""

import codecs
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        "alembic.command",
        "gofer.assistant",
        "gofer.cli.asking",
        "gofer.models.openai",
        "gofer.tools.calculator.evaluation",
        "langgraph.checkpoint.sqlite",
        "openai.resources.chat",
        "openai.resources.embeddings",
        "pytest",
        "sqlalchemy.dialects.sqlite",
    ]
)
PATIENCE = 60


class Process:
    """Calls `function(*args)` with the present environment. The function must come from a module in `support`."""

    def __init__(self, function, *args, stdin=os.devnull):
        self._folder = tempfile.TemporaryDirectory()
        self._files = [Path(self._folder.name, name) for name in ("stdout", "stderr")]
        for file in self._files:
            file.touch()
        self._process = _context.Process(
            target=_begin, args=(dict(os.environ), stdin, self._files, function, args), daemon=True
        )
        self._process.start()

    @property
    def stdout(self):
        return self._files[0].read_text("utf-8")

    @property
    def stderr(self):
        return self._files[1].read_text("utf-8")

    @property
    def code(self):
        return self._process.exitcode

    def wait(self):
        self._process.join(PATIENCE)
        if self.code is None:
            self.signal(signal.SIGKILL)
            raise AssertionError(f"The process did not end. {self.stderr}")
        return self

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.code is None and time.monotonic() < deadline, self.stderr
            time.sleep(0.002)
        return self

    def signal(self, number):
        if self.code is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)
        return self


def start(*arguments, first=None, stdin=os.devnull):
    """`gofer ARGUMENTS`, after a call of `first`, which is a function and its arguments."""
    return Process(_gofer, [str(each) for each in arguments], first, stdin=stdin)


def gofer(*arguments, **options):
    return start(*arguments, **options).wait()


def limit_file_size(size):
    """Writing past it fails, as on a full disk."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def limit_memory(megabytes):
    """Beyond what the process has now. Only Linux enforces it."""
    import resource

    import psutil

    if sys.platform == "linux":
        size = psutil.Process().memory_info().data + megabytes * 2**20
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def give_up_root(user):
    """Root may write anywhere. Python itself may be where only root can read it, so a turn first does the imports."""
    from gofer import Assistant

    if os.geteuid() == 0:
        with tempfile.TemporaryDirectory() as scratch, Assistant(home=scratch) as assistant:
            assistant.ask("1 + 1")
        codecs.lookup("utf-8-sig")
        os.setuid(user)


def _begin(environment, stdin, files, function, args):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(stdin, os.O_RDONLY), sys.stdin.fileno())
    for stream, file in zip((sys.stdout, sys.stderr), files, strict=True):
        os.dup2(os.open(file, os.O_WRONLY | os.O_APPEND), stream.fileno())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    function(*args)


def _gofer(arguments, first):
    from gofer.cli import main

    if first:
        first[0](*first[1:])
    sys.argv = ["gofer", *arguments]
    main()
