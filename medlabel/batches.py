"""Cutting a stream into batches, so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

BATCH_CHARACTERS = 2_000_000


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def text_batches(
    items: Iterable[T], text: Callable[[T], str], characters: int = BATCH_CHARACTERS, most: int | None = None
) -> Iterator[list[T]]:
    """Bound each batch by its text, which a model's memory follows, and with `most` also by its number of items."""
    batch: list[T] = []
    length = 0
    for item in items:
        batch.append(item)
        length += len(text(item)) + 1
        if length >= characters or len(batch) == most:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def first_batch(items: Iterable[T], text: Callable[[T], str], characters: int) -> list[T]:
    """Return the first items, up to the one with which their text reaches that length."""
    return next(text_batches(items, text, characters), [])
