"""How long work says how far it has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# Long work calls this with the share done, from 0 to 1. It raises when the work has been cancelled.
Progress = Callable[[float], None]


def silent(share: float) -> None:
    """The progress of work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of one step, which fills the whole's from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))


@contextmanager
def post_bar(title: str, total: int | None, shown: bool | None = None) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the number of posts that are done so far."""
    if shown is False:
        yield silent
        return
    with _bar(title, shown, total=total, unit=" posts") as bar:
        yield lambda done: bar.update(max(round(done) - bar.n, 0))


@contextmanager
def progress_bar(title: str, shown: bool | None = None) -> Iterator[Progress]:
    with _bar(title, shown, total=100, bar_format="{l_bar}{bar}| {elapsed}") as bar:
        yield lambda share: bar.update(max(round(100 * share) - bar.n, 0))


def _bar(title: str, shown: bool | None, **options: Any) -> Any:
    """Unless `shown` says otherwise, a bar appears in a terminal or a notebook once the work has taken a second."""
    from tqdm import tqdm

    hidden = None if shown is None else not shown  # with None, tqdm hides it unless stderr is a terminal
    if shown is None and "ipykernel" in sys.modules:
        hidden = False
    return tqdm(desc=title, disable=hidden, delay=0 if shown else 1, **options)
