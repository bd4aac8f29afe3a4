"""Naming a process, and telling whether it has ended."""

import os
import socket


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def has_ended(name: str) -> bool:
    """True only for a process of this machine. Of any other, only its heartbeat tells."""
    host, _, pid = name.rpartition(":")
    if host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)  # signal 0 sends nothing
    except (PermissionError, ProcessLookupError) as error:
        return isinstance(error, ProcessLookupError)
    return False
