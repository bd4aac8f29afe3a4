"""Celery's default broker: a folder for each queue, with a file for each message.

kombu's SQLite transport costs every process 19 MB for SQLAlchemy, and its own transport of files lets a worker take a
message that is half written. Nothing here waits for the disk, since a sweep resends what is lost.
"""

import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any
from uuid import uuid4

from django.conf import settings
from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    def _put(self, queue: str, message: Any, **options: Any) -> None:
        draft = _folder(queue) / f"{time.time_ns()}-{uuid4().hex}.part"
        draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            draft.write_text(dumps(message))
            draft.replace(draft.with_suffix(".json"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in sorted(_folder(queue).glob("*.json")):
            with suppress(FileNotFoundError, ValueError):  # another worker was first, or a power cut spoilt it
                message = path.read_bytes()
                path.unlink()
                return loads(message)
        raise Empty


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    polling_interval = 0.1  # seconds


def _folder(queue: str) -> Path:
    return settings.HOME / "broker" / queue
