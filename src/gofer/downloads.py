"""Model files from Hugging Face, kept in the user's cache. A file that is there is whole and has been checked."""

import hashlib
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path, PureWindowsPath
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from gofer import progress
from gofer.errors import DownloadError
from gofer.events import Download

_SECONDS_BETWEEN_REPORTS = 0.1


def models_folder() -> Path:
    return user_cache_path("gofer", appauthor=False) / "models"


def location(repo: str, filename: str, *, revision: str = "main") -> Path:
    """Where `fetch` keeps that file: OWNER/NAME/REVISION/FILENAME under `models_folder()`."""
    relative = f"{repo}/{revision}/{filename}"
    # A Windows path splits at both kinds of slash, so this one check serves every system.
    if PureWindowsPath(relative).anchor or ".." in PureWindowsPath(relative).parts:
        raise DownloadError(f"{repo}/{filename} is not the name of a file on Hugging Face.")
    return models_folder() / relative


def fetch(repo: str, filename: str, *, revision: str = "main", sha256: str | None = None) -> Path:
    """Blocks until the file is in the cache. Uses the network only if it is not there yet."""
    path = location(repo, filename, revision=revision)
    if not path.exists():
        with producing(path) as scratch:
            if not path.exists():  # Another process may have fetched it while this one waited for the lock.
                downloaded = _download(repo, filename, revision, scratch)
                if sha256 and _sha256(downloaded) != sha256:
                    raise DownloadError(f"{repo}/{filename} arrived with the wrong checksum. Try again.")
                downloaded.replace(path)
    return path


@contextmanager
def producing(path: Path) -> Iterator[Path]:
    """A scratch folder beside `path`, for one process at a time. What a killed process left there is cleared."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise DownloadError(f"Cannot write {path}: {error.strerror or error}.") from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(repo: str, filename: str, revision: str, folder: Path) -> Path:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It logs each retry to the user's terminal.
    name = f"{repo}/{filename}"
    try:
        return Path(hf_hub_download(repo, filename, revision=revision, local_dir=folder, tqdm_class=_reporter(name)))
    except Exception as error:  # The hub, its HTTP client and its Rust downloader share no base class.
        raise DownloadError(f"Cannot download {name}: {_reason(error)}") from error


def _reason(error: BaseException) -> str:
    while error.__cause__ and getattr(error, "response", None) is None:
        error = error.__cause__
    match getattr(getattr(error, "response", None), "status_code", None):
        case 401 | 403 as status:
            return f"Hugging Face refused (HTTP {status}). Check the name, and set HF_TOKEN if the model is gated."
        case 404:
            return "Hugging Face has no such file. Check the name."
        case int(status):
            return f"Hugging Face answered HTTP {status}. Try again later."
    detail = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return f"{detail}. Check the connection and the free disk space, then try again."


def _reporter(name: str) -> Any:
    """The progress bar class that the hub asks for: it draws nothing and reports Download events."""
    from tqdm import tqdm

    context = copy_context()  # The Rust downloader calls back on threads of its own.

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self.reported_at = -_SECONDS_BETWEEN_REPORTS
            self.update(0)

        def update(self, n: int) -> None:
            self.n += n
            if self.n == self.total or time.monotonic() - self.reported_at >= _SECONDS_BETWEEN_REPORTS:
                self.reported_at = time.monotonic()
                context.copy().run(progress.report, Download(name, self.n, self.total or 0))

        def update_transfer(self, _: object) -> None:
            """Without this and the next, the hub opens a second bar for the bytes on the wire."""

        def set_transfer_postfix_str(self, *_: object, **__: object) -> None:
            pass

        def set_postfix_str(self, *_: object, **__: object) -> None:
            pass

    return Reporter
