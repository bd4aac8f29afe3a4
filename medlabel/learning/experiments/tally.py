"""Running sums over cells, from which the whole report comes.

Every cell is scored under the same resamples of the snapshot's posts, so the sums are a paired bootstrap of the
mean over cells. They are whole numbers, so the order in which cells finish cannot change a digit.
"""

from dataclasses import dataclass

import numpy as np
import safetensors.numpy

from medlabel.text.classes import LABELS

RESAMPLES = 500
UNIT = 10**9  # a share of 1


@dataclass(frozen=True)
class CellSums:
    """The first axis is the contender, or for X₁₂ and X₂₁ the one that alone was right. The last is the resample."""

    cells: int
    scores: np.ndarray  # contender × level × (macro, micro) × (precision, recall, F1) × resample, in UNITs
    shares: np.ndarray  # contender × (macro, micro) × resample: tokens that it alone got right, in UNITs
    tokens: np.ndarray  # contender × class × resample: the same as counts
    fewest: np.ndarray  # contender × class: their minimum over the cells
    support: np.ndarray  # class: gold tokens
    labels: tuple[str, ...] = LABELS  # along the class axis

    def __add__(self, other: "CellSums") -> "CellSums":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        return CellSums(**{**sums, "fewest": np.minimum(self.fewest, other.fewest), "labels": self.labels})

    def to_bytes(self) -> bytes:
        arrays = vars(self) | {"labels": np.frombuffer(" ".join(self.labels).encode(), np.uint8)}
        return safetensors.numpy.save({name: np.ascontiguousarray(value) for name, value in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "CellSums":
        arrays = safetensors.numpy.load(bytes(data))
        labels = tuple(arrays.pop("labels").tobytes().decode().split()) if "labels" in arrays else LABELS
        return cls(arrays.pop("cells").item(), labels=labels, **arrays)
