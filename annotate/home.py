"""The folder that holds this machine's state."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    return Path(os.environ.get("MEDLABEL_HOME") or user_data_path("medlabel")).expanduser().resolve()
