"""Where state lives on this machine."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """Return the data folder, making it if need be."""
    folder = Path(os.environ.get("MEDLABEL_HOME") or user_data_path("medlabel")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def project_cache(project_id: int) -> Path:
    """Return the folder for all that is derived from a project's posts. It may be deleted at any time."""
    folder = home() / "cache" / "projects" / str(project_id)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def shared_cache() -> Path | None:
    """Return the folder for what is derived from no project's posts, or None if there is nowhere to write."""
    try:
        (folder := home() / "cache").mkdir(mode=0o700, exist_ok=True)
    except OSError:
        return None
    return folder
