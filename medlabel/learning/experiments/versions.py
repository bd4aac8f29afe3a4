"""What a worker computes an experiment's cells with."""

import platform
from functools import cache
from importlib import metadata

from medlabel.learning.encoder import load_encoder
from medlabel.learning.experiments.design import NEURAL, Design

_LIBRARIES = ("medlabel", "python-crfsuite", "numpy", "scipy", "numba", "scikit-learn", "onnxruntime")
_NEURAL_LIBRARIES = ("torch", "transformers")


def versions(design: Design) -> str:
    """Raise UserError if the encoder is missing: a run goes on without it, but a cell would measure another method."""
    sides = {design.first, design.second}
    libraries = _LIBRARIES + (_NEURAL_LIBRARIES if sides & {*NEURAL} else ())
    found = [f"Python {platform.python_version()}", *filter(None, map(_version, libraries))]
    if "default" in sides:
        found.append(f"encoder {load_encoder().fingerprint}")
    return ", ".join(found)


@cache
def _version(library: str) -> str:
    return next((f"{library} {found.version}" for found in metadata.distributions(name=library)), "")
