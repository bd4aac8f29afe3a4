"""The two filters that need no torch: the paper's SVM, and the default, which adds the frozen encoder's meaning."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.feature_extraction import FeatureHasher
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from annotate.text.classes import LABELS
from annotate.text.dictionary import Dictionaries
from annotate.text.tokens import tokenise, words
from training.engine.encoder import Encoder, EncoderMissing, load_encoder
from training.engine.model_file import dictionary_files, read_dictionaries
from training.engine.tagger import Progress, silent, stage
from training.filtering.choices import FEWEST, SVM

Floats = NDArray[np.float32]

# Words are hashed, so that the stored filter holds none of the posts' words.
BUCKETS = 2**18
WAVES = 1536
RIDGE = 1.7
TEXTS_AT_ONCE = 4096
# A word in one of these dictionaries counts as the dictionary's name, so "gave me <SD>" holds for any side effect.
STAND_INS = ("D", "SD", "CD")


@dataclass(frozen=True)
class Features:
    kind: str
    dictionaries: Dictionaries
    encoder: Encoder | None

    def of(self, texts: Sequence[str], cache: Path | None, progress: Progress) -> tuple[sparse.csr_matrix, Floats]:
        """Return each text's damped word counts, and its dense features."""
        grams, hits = zip(*map(self._words, texts), strict=True)
        counts = FeatureHasher(BUCKETS, input_type="string", dtype=np.float32, alternate_sign=False).transform(grams)
        counts.data = 1 + np.log(counts.data)
        dense: list[NDArray] = [0.4 * np.log1p(np.array(hits, np.float32))]
        if self.encoder:
            vectors = self.encoder.text_vectors(texts, cache, progress)
            phases = vectors @ _frequencies(self.encoder.width)
            dense += [vectors, np.cos(phases) * (2 / WAVES) ** 0.5, np.sin(phases) * (2 / WAVES) ** 0.5]
        return counts, np.hstack(dense)

    def _words(self, text: str) -> tuple[list[str], list[int]]:
        folded = words(text, tokenise(text))
        matches = list(self.dictionaries.matches(folded))
        hits = Counter(name for _, name in {(start, name) for start, _, name in matches})
        if self.kind == SVM:
            return folded, [hits["D"], hits["SD"]]
        for start, end, name in sorted(matches):
            if name in STAND_INS:
                folded[start:end] = [f"<{name}>"] * (end - start)
        return [*folded, *map(" ".join, pairwise(["", *folded, ""]))], [*(hits[name] for name in LABELS), len(folded)]


@cache
def _frequencies(width: int) -> Floats:
    """Random Fourier features: a linear model over them acts as a Gaussian kernel, yet keeps no post's vector.

    They are drawn afresh on loading, from the one generator whose numbers NumPy promises never to change.
    """
    return (1.2 * np.random.RandomState(0).standard_normal((width, WAVES))).astype(np.float32)


@dataclass(frozen=True)
class Linear:
    features: Features
    rarity: Floats  # each bucket's inverse document frequency; zero for those that training never saw
    weights: Floats  # of the buckets, of the dense features, and last the bias

    def margins(self, texts: Sequence[str], cache: Path | None, progress: Progress) -> Floats:
        margins = np.empty(len(texts), np.float32)
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            part = texts[first : first + TEXTS_AT_ONCE]
            share = stage(progress, first / len(texts), (first + len(part)) / len(texts))
            counts, dense = self.features.of(part, cache, share)
            margins[first : first + len(part)] = _apply(self.weights, _weighted(counts, self.rarity), dense)
            share(1)
        return margins

    def files(self) -> dict[str, bytes]:
        encoder = self.features.encoder
        return {
            "encoder.json": json.dumps(encoder and [encoder.name, encoder.fingerprint]).encode(),
            "linear.safetensors": safetensors.numpy.save({"rarity": self.rarity, "weights": self.weights}),
            **dictionary_files(self.features.dictionaries),
        }


def train_linear(
    features: Features, texts: Sequence[str], flags: NDArray[np.bool_], cache: Path | None, progress: Progress
) -> tuple[Linear, Floats]:
    """Return the model, and each text's margin from a model that never saw it."""
    counts, dense = features.of(texts, cache, stage(progress, 0, 0.8))
    seen = counts.getnnz(axis=0)
    rarity = np.where(seen, 1 + np.log((1 + len(texts)) / (1 + seen)), 0).astype(np.float32)
    rows = _weighted(counts, rarity)[:, seen > 0]
    solve: Callable[..., Floats] = _svm if features.kind == SVM else _least_squares
    unseen = np.empty(len(texts), np.float32)
    for done, (inside, outside) in enumerate(StratifiedKFold(FEWEST).split(rows, flags)):
        progress(0.8 + 0.2 * done / (FEWEST + 1))
        unseen[outside] = _apply(solve(rows[inside], dense[inside], flags[inside]), rows[outside], dense[outside])
    weights = np.zeros(BUCKETS + dense.shape[1] + 1, np.float32)
    weights[np.append(seen > 0, np.ones(dense.shape[1] + 1, bool))] = solve(rows, dense, flags)
    return Linear(features, rarity, weights), unseen


def _weighted(counts: sparse.csr_matrix, rarity: Floats) -> sparse.csr_matrix:
    return normalize(counts @ sparse.diags(rarity))


def _apply(weights: Floats, rows: sparse.csr_matrix, dense: Floats) -> Floats:
    return rows @ weights[: rows.shape[1]] + dense @ weights[rows.shape[1] : -1] + weights[-1]


def _svm(rows: sparse.csr_matrix, dense: Floats, flags: NDArray[np.bool_]) -> Floats:
    svm = LinearSVC(class_weight={0: 0.3, 1: 0.7}, random_state=0).fit(sparse.hstack([rows, dense]), flags.astype(int))
    return np.append(svm.coef_, svm.intercept_).astype(np.float32)


def _least_squares(rows: sparse.csr_matrix, dense: Floats, flags: NDArray[np.bool_]) -> Floats:
    """A least-squares SVM. The two blocks stay apart: a sparse copy of the dense one would be three times its size."""
    design = LinearOperator(
        (len(flags), rows.shape[1] + dense.shape[1] + 1),
        matvec=lambda weights: _apply(weights.astype(np.float32), rows, dense),
        rmatvec=lambda errors: np.concatenate([errors @ rows, errors.astype(np.float32) @ dense, [errors.sum()]]),
        dtype=np.float32,
    )
    return lsqr(design, np.where(flags, 1.0, -1.0), damp=RIDGE, atol=1e-4, btol=1e-4)[0].astype(np.float32)


def load_linear(kind: str, files: Mapping[str, bytes]) -> Linear:
    arrays, wanted = safetensors.numpy.load(files["linear.safetensors"]), json.loads(files["encoder.json"])
    features = Features(kind, read_dictionaries(files), _same_encoder(*wanted) if wanted else None)
    width = features.of([""], None, silent)[1].shape[1]
    if arrays["rarity"].shape != (BUCKETS,) or arrays["weights"].shape != (BUCKETS + width + 1,):
        raise ValueError("its filter's weights do not fit their description")
    return Linear(features, arrays["rarity"], arrays["weights"])


def _same_encoder(name: str, fingerprint: str) -> Encoder:
    """Another encoder's vectors would give scores that look right and mean nothing."""
    encoder = load_encoder()
    if encoder.fingerprint != fingerprint:
        raise EncoderMissing(
            f"This side-effect filter was trained with the encoder “{name}”, and “{encoder.name}” has other weights. "
            "Set MEDLABEL_ENCODER to the first, or train again."
        )
    return encoder
