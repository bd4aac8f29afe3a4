"""Logs hold no post text."""

import logging
import traceback
from typing import Any

from django.db import OperationalError


class Formatter(logging.Formatter):
    """Log an error's type and place but not its text, which may quote a post."""

    def formatException(self, ei: Any) -> str:
        error = ei[1]
        name = type(error).__name__
        if isinstance(error, OperationalError):  # speaks of the database itself: away, locked or full
            return f"{name}: {str(error).splitlines()[0]}"
        reason = f": {error.strerror}" if isinstance(error, OSError) else ""
        return "".join([*traceback.format_tb(ei[2]), name, reason])
