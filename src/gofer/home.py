"""Where gofer keeps a user's settings, database and engine sockets."""

import os
from pathlib import Path

SETTINGS_FILE = "settings.toml"


def default_home() -> Path:
    if chosen := os.environ.get("GOFER_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("gofer", appauthor=False)
