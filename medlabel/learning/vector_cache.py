"""Vectors on disk, keyed by a hash of their text. Deleting the folder forgets them all."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from medlabel.progress import Progress


def cached(
    folder: Path | None,
    name: str,
    texts: Sequence[str],
    encode: Callable[[Sequence[str]], Sequence[NDArray[np.floating]]],
    progress: Progress,
    chunk: int,
) -> list[NDArray[np.float16]]:
    """Return each text's numbers, flat. Those not yet stored are encoded and stored, a chunk at a time."""
    path = folder / f"{name}.sqlite3" if folder else None
    found = _read(path, set(texts)) if path else {}
    missing = sorted(set(texts) - found.keys(), key=lambda text: (len(text), text))
    done, total = 0, sum(map(len, missing)) or 1
    for first in range(0, len(missing), chunk):
        part = missing[first : first + chunk]
        fresh = {text: row.astype(np.float16).tobytes() for text, row in zip(part, encode(part), strict=True)}
        found |= fresh
        done += sum(map(len, part))
        progress(done / total)  # before the write, so that work cancelled by an erasure stores nothing more
        if path:
            _write(path, fresh)
    return [np.frombuffer(found[text], dtype=np.float16) for text in texts]


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def _read(path: Path, texts: set[str]) -> dict[str, bytes]:
    found = {}
    # A cache that is absent, damaged or on a full disk costs time, and must not fail the job.
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as store:
        for text in texts:
            if row := store.execute("SELECT numbers FROM vectors WHERE key = ?", (_key(text),)).fetchone():
                found[text] = row[0]
    return found


def _write(path: Path, fresh: dict[str, bytes]) -> None:
    with suppress(sqlite3.Error, OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, numbers BLOB)")
            rows = [(_key(text), numbers) for text, numbers in fresh.items()]
            store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
