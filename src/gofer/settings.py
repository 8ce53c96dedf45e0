"""Settings: defaults, then `settings.toml` in gofer's home, then the environment, then the caller's own."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from gofer.errors import UsageError
from gofer.home import SETTINGS_FILE, default_home

Units = Literal["metric", "imperial"]
DEFAULT_USER = "default"


@dataclass(frozen=True)
class Services:
    """Base URLs of the outside services. `GOFER_<NAME>_URL` sets one too."""

    geocoding: str = "https://geocoding-api.open-meteo.com/v1"
    forecast: str = "https://api.open-meteo.com/v1"
    wiktionary: str = "https://en.wiktionary.org/api/rest_v1"
    free_dictionary: str = "https://api.dictionaryapi.dev/api/v2"
    frankfurter: str = "https://api.frankfurter.dev/v2"
    finnhub: str = "https://finnhub.io/api/v1"
    yahoo: str = "https://query2.finance.yahoo.com"
    tavily: str = "https://api.tavily.com"
    wikipedia: str = "https://en.wikipedia.org/w"


@dataclass(frozen=True)
class Limits:
    """What one turn may spend."""

    model_calls: int = 25
    repeated_calls: int = 3
    bad_replies: int = 3
    cost_usd: float = 2.0
    tool_seconds: float = 60
    model_seconds: float = 120
    """The longest silence from a model."""
    retries: int = 2
    retry_wait_seconds: float = 30
    """The longest `Retry-After` that is waited for."""
    window_tokens: int = 12_000
    """How much of the earlier turns a model gets, at most."""


@dataclass(frozen=True)
class Serving:
    """Of `gofer serve` and `gofer worker`."""

    body_bytes: int = 64_000_000
    runs_per_user: int = 32
    """How many of one user's runs may be waiting or running at once."""
    runs_per_worker: int = 200
    keep_events_seconds: float = 600
    grace_seconds: float = 10
    """How long a stopping process lets its turns go on before it parks them."""
    stall_seconds: float = 15
    """The silence after which a worker's runs go to another."""
    attempts: int = 3
    """How many workers a run may die with."""


@dataclass(frozen=True)
class Specialist:
    """An agent that the main one can hand a task to."""

    name: str
    description: str
    prompt: str
    tools: tuple[str, ...] = ()
    model: str | None = None


@dataclass(frozen=True)
class Settings:
    home: Path = field(default_factory=default_home)
    model: str | None = None
    fallback_model: str | None = None
    base_url: str | None = None
    system: str | None = None
    offline: bool = False
    shortcut: bool = True
    direct_answers: bool = True
    """Whether a general model may mark a call's result as the answer."""
    approve_all: bool = False
    allow: tuple[str, ...] = ()
    """Tools that run unasked."""
    tool_files: tuple[Path, ...] = ()
    mcp_servers: dict[str, dict[str, Any]] = field(default_factory=dict)
    specialists: tuple[Specialist, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    """Private hosts that `read_page` may read."""
    place: str | None = None
    units: Units | None = None
    contact: str | None = None
    """A URL or address for the User-Agent header; Wikimedia allows more requests with one."""
    database_url: str | None = field(default=None, repr=False)
    services: Services = Services()
    limits: Limits = Limits()
    server: Serving = Serving()

    @property
    def file(self) -> Path:
        return self.home / SETTINGS_FILE

    @staticmethod
    def load(**overrides: Any) -> Settings:
        settings = Settings(home=Path(overrides.pop("home", None) or default_home()).absolute())
        if settings.file.exists():
            settings = _read_file(settings)
        return _read_environment(settings).changed(**overrides)

    def changed(self, **overrides: Any) -> Settings:
        """An override of None leaves that setting as it is."""
        if unknown := overrides.keys() - {each.name for each in fields(Settings)}:
            raise UsageError(f"There is no setting named {min(unknown)!r}.")
        return replace(self, **{name: value for name, value in overrides.items() if value is not None})


def _read_environment(settings: Settings) -> Settings:
    names = ("model", "base_url", "database_url")
    found: dict[str, Any] = {name: value for name in names if (value := os.environ.get(f"GOFER_{name.upper()}"))}
    if offline := os.environ.get("GOFER_OFFLINE"):
        found["offline"] = offline.lower() not in ("0", "false", "no", "off")
    urls = {each.name: url for each in fields(Services) if (url := os.environ.get(f"GOFER_{each.name.upper()}_URL"))}
    return replace(settings, **found, services=replace(settings.services, **urls))


def _read_file(defaults: Settings) -> Settings:
    import tomllib

    from pydantic import TypeAdapter, ValidationError

    try:
        written = tomllib.loads(defaults.file.read_text("utf-8-sig"))
        if "mcpServers" in written:  # The name that MCP servers' own instructions use.
            written["mcp_servers"] = written.pop("mcpServers")
        settings = TypeAdapter(Settings).validate_python(written | {"home": defaults.home}, extra="forbid")
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "unexpected_keyword_argument":
            problem = _no_such_setting(fault["loc"])
        else:
            problem = f"{fault['msg']}.".replace("a valid tuple", "a list, in square brackets")
        raise UsageError(f"{defaults.file}: {'.'.join(map(str, fault['loc']))}: {problem}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{defaults.file} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{defaults.file}: {error}.") from None
    if "home" in written:
        raise UsageError(f"{defaults.file}: home: Set GOFER_HOME instead.")
    for table in ("limits", "server"):
        for name, value in vars(getattr(settings, table)).items():
            if not value >= 0:
                raise UsageError(f"{defaults.file}: {table}.{name}: Input should be 0 or more.")
    return replace(settings, tool_files=tuple(defaults.home / path.expanduser() for path in settings.tool_files))


def _no_such_setting(location: tuple[int | str, ...]) -> str:
    from difflib import get_close_matches

    name, top_level = str(location[-1]), [each.name for each in fields(Settings)]
    if name in top_level:
        return "It belongs above the first [table] of the file."
    if name.lower().endswith(("key", "token")):
        return "Keys are read from the environment only."
    tables = {"limits": Limits, "server": Serving, "services": Services, "specialists": Specialist}
    known = [each.name for each in fields(tables[str(location[0])])] if len(location) > 1 else top_level
    meant = get_close_matches(name.lower(), known, n=1)
    return "There is no such setting." + (f" Did you mean {meant[0]}?" if meant else "")
