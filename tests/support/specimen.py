"""A database with one of everything. Each format has its own, which is never written again:

PYTHONPATH=tests python -m support.specimen tests/storage/specimens/0004.db
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from support.errands import errand_runner, script
from support.providers import PROTOCOLS, ProviderServer

from gofer import Attachment


def write(file):
    with ProviderServer(script) as server, tempfile.TemporaryDirectory() as folder:
        os.environ.pop("GOFER_DATABASE_URL", None)
        os.environ.update(server.env(PROTOCOLS[-1]))
        with errand_runner(Path(folder, "effects"), home=folder) as assistant:
            for fact in ("I live in Oslo", "I live in Bergen", "I am allergic to peanuts", "My locker code is 4821"):
                assistant.memory.add(fact)
            assistant.memory.forget("My locker code is 4821")
            assistant.permissions.allow("stamp")

            picture = Attachment("dot.png", "image/png", "AAAA")
            assistant.ask("chat café", context="A piped line. " * 150, attachments=[picture], thread="long")
            for question in ("stamp two", "refuse three", "garble four"):
                assistant.ask(question, thread="long", key=question)
            assistant.ask("send letter", thread="paused", system="Be formal.")
            assistant.ask("delegate parcel", thread="delegated")
            assistant.for_user("other").ask("chat private", thread="long")
            assistant.database.scrub()
        shutil.copy(Path(folder, "gofer.db"), file)


if __name__ == "__main__":
    write(sys.argv[1])
