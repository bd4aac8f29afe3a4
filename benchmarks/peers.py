"""Run a real doccano or Label Studio, through ../shared/bench/peers.py.

Install both with `../shared/bench/install-peers.sh ../peers`, or name another folder in MEDLABEL_PEERS.
"""

import os
import runpy
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.harness import ROOT, SHARED

FOLDER = Path(os.environ.get("MEDLABEL_PEERS", ROOT.parent / "peers"))
NAMES = ("doccano", "Label Studio")

driver = SimpleNamespace(**runpy.run_path(str(SHARED / "bench/peers.py")))


@contextmanager
def running(name: str) -> Iterator[tuple[Any, Any]]:
    """Start a peer on loopback with an empty database, and yield it with its signed-in administrator."""
    kind = dict(zip(NAMES, (driver.Doccano, driver.LabelStudio), strict=True))[name]
    with tempfile.TemporaryDirectory() as data:
        peer = kind(FOLDER, data)
        try:
            peer.setup()
            peer.start()
            yield peer, peer.login()
        finally:
            peer.stop()
