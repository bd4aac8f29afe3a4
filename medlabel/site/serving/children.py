"""Starting another process of ours."""

import os
import subprocess
import sys
from typing import Any

from django.conf import settings


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen:
    """Run `python -m`, on this very code, whatever the current folder holds and whether or not it is installed."""
    path = os.pathsep.join(filter(None, [str(settings.PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, env={**os.environ, "PYTHONPATH": path}, **options)
