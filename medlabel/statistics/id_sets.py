"""Sets of ids for large frames. On 150,000 posts, one operation of Python's own sets takes several milliseconds."""

from collections.abc import Collection, Iterable, Iterator, Set
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW = 1000  # ids. A smaller set is searched for, since the marks of hundreds of them would fill the memory


class IdSet(Set[int]):
    """It holds whole numbers from 0 up, and never changes.

    `a & b` and `a - b` take time by the size of `a`, once a large `b` has been used so. Put the set that is used again
    on the right.
    """

    def __init__(self, rising: NDArray[np.intp]) -> None:
        self._ids = rising

    @classmethod
    def of(cls, *parts: Collection[int]) -> "IdSet":
        """Return the ids that are in any of the parts."""
        arrays = [np.fromiter(part, np.intp, len(part)) for part in parts if part]
        return cls._without_repeats(np.concatenate(arrays)) if arrays else cls(np.empty(0, np.intp))

    @classmethod
    def parse(cls, listed: str) -> "IdSet":
        """Read ids with commas between them."""
        return cls._without_repeats(np.fromstring(listed, np.intp, sep=","))

    @classmethod
    def _without_repeats(cls, ids: NDArray[np.intp]) -> "IdSet":
        ids.sort()  # with `np.unique` this takes ten times as long
        repeats = ids[1:] == ids[:-1]
        return cls(np.delete(ids, np.flatnonzero(repeats)) if repeats.any() else ids)

    @classmethod
    def _from_iterable(cls, ids: Iterable[Any]) -> "IdSet":  # type: ignore[override]
        """`Set` makes the results of its own operations with this."""
        return ids if type(ids) is IdSet else cls.of(list(ids))

    @cached_property
    def marks(self) -> NDArray[np.bool_]:
        """Whether each number is in the set. The last is not, and stands for all that are larger."""
        marks = np.zeros(self._ids.max(initial=0) + 2, bool)
        marks[self._ids] = True
        return marks

    def _in(self, other: Iterable[Any]) -> NDArray[np.bool_]:
        """Tell for each of these ids whether the other has it."""
        theirs = self._from_iterable(other)
        if theirs._ids.size > _FEW:
            return theirs.marks.take(self._ids, mode="clip")
        found = np.zeros(self._ids.size, bool)
        if found.size and theirs._ids.size:
            places = self._ids.searchsorted(theirs._ids)
            found[places[self._ids.take(places, mode="clip") == theirs._ids]] = True
        return found

    def in_common(self, other: "IdSet") -> int:
        """Count the ids that both have."""
        return int(np.count_nonzero(self._in(other) if self._ids.size < other._ids.size else other._in(self)))

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[int]:
        return iter(self._ids.tolist())

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int) and 0 <= value < len(self.marks) and bool(self.marks[value])

    def __and__(self, other: Set[Any]) -> "IdSet":
        return IdSet(self._ids[self._in(other)]) if self._ids.size else self

    def __sub__(self, other: Set[Any]) -> "IdSet":
        return IdSet(self._ids[~self._in(other)]) if self._ids.size else self

    def __or__(self, other: Set[Any]) -> "IdSet":
        return IdSet(np.sort(np.concatenate([self._ids, (self._from_iterable(other) - self)._ids]), kind="stable"))
