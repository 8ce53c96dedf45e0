"""One JSON object a line. No message text, thread name or token goes in."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

_log = logging.getLogger("gofer.server")
# Other libraries may quote a page or a prompt, so only the place of their complaint is kept.
_QUOTABLE = ("gofer.server", "uvicorn", "procrastinate", "psycopg")


def log(event: str, error: BaseException | None = None, **fields: object) -> None:
    _log.log(logging.ERROR if error else logging.INFO, event, exc_info=error, extra={"fields": fields})


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    _log.setLevel(logging.INFO)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        quotable = record.name.startswith(_QUOTABLE)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage() if quotable else f"{record.name} at {record.filename}:{record.lineno}",
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__  # Its message may quote anything.
            line["trace"] = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
        return json.dumps(line)
