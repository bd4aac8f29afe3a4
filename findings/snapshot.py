"""A counted ledger as one file, which loads many times faster than a row for each post. It is only a cache."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson

from findings.ledger import Entry, Ledger, Names
from medlabel.home import project_cache


def save_snapshot(project_id: int, stamp: str, ledger: Ledger) -> None:
    """Write a line of JSON with the names, then each array."""
    names = {column: [tuple(entry) for entry in each.entries] for column, each in ledger.names.items()}
    with suppress(OSError):  # a full disk costs time, and must not fail the job
        path = _path(project_id, stamp)
        part = path.with_suffix(".part")
        with part.open("wb") as file:
            file.write(orjson.dumps([list(ledger.posts), list(ledger.said), names]) + b"\n")
            for array in (*ledger.posts.values(), *ledger.said.values()):
                np.save(file, array)
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)


def load_snapshot(project_id: int, stamp: str) -> Ledger | None:
    """Return None if the file is gone, cut short, or on the worker's machine."""
    with suppress(OSError, ValueError, EOFError), _path(project_id, stamp).open("rb") as file:
        posts, said, names = orjson.loads(file.readline())
        return Ledger(
            {column: np.load(file) for column in posts},
            {column: np.load(file) for column in said},
            {column: Names(list(map(Entry._make, entries))) for column, entries in names.items()},
        )
    return None


def drop_other_snapshots(project_id: int, stamp: str) -> None:
    with suppress(OSError):
        for path in set(project_cache(project_id).glob("findings-*")) - {_path(project_id, stamp)}:
            path.unlink()


def _path(project_id: int, stamp: str) -> Path:
    return project_cache(project_id) / f"findings-{stamp}.arrays"
