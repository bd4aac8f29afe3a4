"""How long work says how far it has come."""

from collections.abc import Callable

# Long work calls this with the share done, from 0 to 1. It raises when the work has been cancelled.
Progress = Callable[[float], None]


def silent(share: float) -> None:
    """The progress of work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of one step, which fills the whole's from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))
