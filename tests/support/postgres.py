"""A real Postgres of the tests' own, on a Unix socket in a scratch folder."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    found = shutil.which("pg_ctl") or (debian[-1] if debian else None)
    return Path(found).parent if found else None


class Postgres:
    programs = _programs()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gofer-pg-"))
        self._numbers = itertools.count()
        self._owner = "postgres" if os.geteuid() == 0 else None  # Postgres refuses to run as root.
        if self._owner:
            shutil.chown(self.folder, self._owner)
        self._run("initdb", "--username=gofer", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-c listen_addresses='' -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "--log", str(self.folder / "log"), "-o", options)

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://gofer@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self._owner, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
