"""The two filters that need no torch: the paper's SVM, and the default, which adds the frozen encoder's meaning."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.feature_extraction import FeatureHasher
from sklearn.kernel_approximation import RBFSampler
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from medlabel.batches import text_batches
from medlabel.learning.encoder import Encoder, EncoderMissing, load_encoder
from medlabel.learning.filter.choices import FEWEST, SVM
from medlabel.learning.filter.evidence import EVIDENCE, evidence, is_worth_reading
from medlabel.learning.model_file import dictionary_files, read_dictionaries
from medlabel.learning.reader.model import Reader, load_reader
from medlabel.progress import Progress, stage
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.tokens import tokenise, words

Floats = NDArray[np.float32]

# Words are hashed, so that the stored filter holds none of the posts' words.
BUCKETS = 2**18
WAVES, WAVE_WEIGHT, GAMMA = 3072, 2**0.5, 0.72
RIDGE = 1.7
CLEAR = 1.0  # standard errors by which the encoder must lower the cross-validated error
REACH = 2.0  # a text is in doubt within this many typical encoder corrections of the threshold
CHARACTERS_AT_ONCE, TEXTS_AT_ONCE = 1_000_000, 4000  # each text has a vector, however short it is
# A word in one of these dictionaries counts as the dictionary's name, so "gave me <SD>" holds for any side effect.
STAND_INS = ("D", "SD", "CD")


@dataclass(frozen=True)
class Features:
    kind: str
    dictionaries: Dictionaries

    def of(self, texts: Sequence[str]) -> tuple[sparse.csr_matrix, Floats]:
        """Return each text's damped counts of words, and of dictionary hits."""
        grams, hits = zip(*map(self._words, texts), strict=True)
        counts = FeatureHasher(BUCKETS, input_type="string", dtype=np.float32, alternate_sign=False).transform(grams)
        counts.data = 1 + np.log(counts.data)
        return counts, (0.4 * np.log1p(hits)).astype(np.float32)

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


def _waves(width: int, count: int = WAVES) -> RBFSampler:
    """Return random Fourier features: a linear model over them acts as a Gaussian kernel, yet keeps no post's vector.

    They are drawn again on loading, from the one generator whose numbers NumPy promises never to change.
    """
    return RBFSampler(gamma=GAMMA, n_components=count, random_state=0).fit(np.zeros((1, width), np.float32))


def _with_meaning(hits: Floats, vectors: Floats, waves: RBFSampler) -> Floats:
    return np.hstack([hits, vectors, waves.transform(vectors) * np.float32(WAVE_WEIGHT)])


@dataclass(frozen=True)
class EncoderStage:
    """The encoder is fifty times slower than the model of words, so it reads only the texts near the threshold."""

    encoder: Encoder
    waves: RBFSampler
    weights: Floats
    band: Floats  # the lowest and the highest margin that is in doubt
    reader: Reader | None = None  # whose evidence follows the other features

    def doubts(self, margins: Floats) -> NDArray[np.bool_]:
        return (self.band[0] <= margins) & (margins <= self.band[1])


@dataclass(frozen=True)
class Linear:
    features: Features
    rarity: Floats  # each bucket's inverse document frequency; zero for those that training never saw
    weights: Floats  # of the buckets, of the dense features, and last the bias
    second: EncoderStage | None = None

    def margins(self, texts: Sequence[str], cache: Path | None, progress: Progress) -> Floats:
        margins = np.empty(len(texts), np.float32)
        first = 0
        for part in text_batches(texts, str, CHARACTERS_AT_ONCE, TEXTS_AT_ONCE):
            share = stage(progress, first / len(texts), (first + len(part)) / len(texts))
            margins[first : first + len(part)] = self._margins(part, cache, share)
            share(1)
            first += len(part)
        return margins

    def _margins(self, texts: Sequence[str], cache: Path | None, progress: Progress) -> Floats:
        counts, hits = self.features.of(texts)
        rows = _weighted(counts, self.rarity)
        margins = _apply(self.weights, rows, hits)
        if self.second and (doubted := self.second.doubts(margins)).any():
            near = list(compress(texts, doubted))
            vectors = self.second.encoder.text_vectors(near, cache, stage(progress, 0, 0.5))
            dense = _with_meaning(hits[doubted], vectors, self.second.waves)
            if self.second.reader:
                dense = np.hstack(
                    [dense, evidence(self.second.reader, near, self.features.dictionaries, stage(progress, 0.5, 1))]
                )
            margins[doubted] = _apply(self.second.weights, rows[doubted], dense)
        return margins

    def files(self) -> dict[str, bytes]:
        arrays, encoder = {"rarity": self.rarity, "weights": self.weights}, None
        if self.second:
            arrays |= {
                "second": self.second.weights,
                "band": self.second.band,
                "phases": self.second.waves.random_offset_,
            }
            encoder = [self.second.encoder.name, self.second.encoder.fingerprint]
        reader = self.second.reader.files() if self.second and self.second.reader else {}
        return {
            **{f"reader/{path}": content for path, content in reader.items()},
            "encoder.json": json.dumps(encoder).encode(),
            "linear.safetensors": safetensors.numpy.save(arrays),
            **dictionary_files(self.features.dictionaries),
        }


def train_linear(
    features: Features,
    encoder: Encoder | None,
    texts: Sequence[str],
    flags: NDArray[np.bool_],
    cut: Callable[[Floats], float],
    cache: Path | None,
    progress: Progress,
) -> tuple[Linear, Floats]:
    """Return the model, and each text's margin from a model that never saw it. `cut` gives the threshold."""
    counts, hits = features.of(texts)
    seen = counts.getnnz(axis=0)
    rarity = np.where(seen, 1 + np.log((1 + len(texts)) / (1 + seen)), 0).astype(np.float32)
    rows, solve = _weighted(counts, rarity), _svm if features.kind == SVM else _least_squares
    weights, quick = _cross_fit(solve, rows, hits, flags, stage(progress, 0, 0.05))
    if encoder is None:
        return Linear(features, rarity, weights), quick
    waves = _waves(encoder.width)
    dense = _with_meaning(hits, encoder.text_vectors(texts, cache, stage(progress, 0.05, 0.5)), waves)
    refined, slow = _cross_fit(solve, rows, dense, flags, stage(progress, 0.5, 0.6))
    reader = load_reader() if is_worth_reading(load_reader(), texts, features.dictionaries, flags, slow) else None
    if reader:
        dense = np.hstack([dense, evidence(reader, texts, features.dictionaries, stage(progress, 0.6, 0.9))])
        refined, slow = _cross_fit(solve, rows, dense, flags, stage(progress, 0.9, 1))
    answers = np.where(flags, 1, -1)
    gains = (quick - answers) ** 2 - (slow - answers) ** 2
    if not reader and gains.mean() <= CLEAR * gains.std() / len(gains) ** 0.5:  # the encoder does not clearly pay
        return Linear(features, rarity, weights), quick
    # The encoder corrects the rarer answer's margins most, so the band's two sides are measured apart.
    rise, fall = (np.sqrt(np.mean((slow - quick)[side] ** 2)) for side in (flags, ~flags))
    band = cut(slow) + REACH * np.array([-rise, fall])
    second = EncoderStage(encoder, waves, refined, band.astype(np.float32), reader)
    return Linear(features, rarity, weights, second), np.where(second.doubts(quick), slow, quick)


def _cross_fit(
    solve: Callable[..., Floats], rows: sparse.csr_matrix, dense: Floats, flags: NDArray[np.bool_], progress: Progress
) -> tuple[Floats, Floats]:
    """Return the weights that all the texts give, and each text's margin under those of the other folds."""
    used = rows.getnnz(axis=0) > 0
    rows, unseen = rows[:, used], np.empty(len(flags), np.float32)
    for done, (inside, outside) in enumerate(StratifiedKFold(FEWEST).split(rows, flags)):
        progress(done / (FEWEST + 1))
        unseen[outside] = _apply(solve(rows[inside], dense[inside], flags[inside]), rows[outside], dense[outside])
    weights = np.zeros(BUCKETS + dense.shape[1] + 1, np.float32)
    weights[np.append(used, np.ones(dense.shape[1] + 1, bool))] = solve(rows, dense, flags)
    return weights, unseen


def _weighted(counts: sparse.csr_matrix, rarity: Floats) -> sparse.csr_matrix:
    return normalize(counts @ sparse.diags(rarity))


def _apply(weights: Floats, rows: sparse.csr_matrix, dense: Floats) -> Floats:
    return rows @ weights[: rows.shape[1]] + dense @ weights[rows.shape[1] : -1] + weights[-1]


def _svm(rows: sparse.csr_matrix, dense: Floats, flags: NDArray[np.bool_]) -> Floats:
    svm = LinearSVC(class_weight={0: 0.3, 1: 0.7}, random_state=0).fit(sparse.hstack([rows, dense]), flags.astype(int))
    return np.append(svm.coef_, svm.intercept_).astype(np.float32)


def _least_squares(rows: sparse.csr_matrix, dense: Floats, flags: NDArray[np.bool_]) -> Floats:
    """Ridge regression. scikit-learn's needs both blocks in one matrix, which takes ten times as long and 100 MB more
    for each thousand posts (`python -m benchmarks.filters --solvers`).
    """
    design = LinearOperator(
        (len(flags), rows.shape[1] + dense.shape[1] + 1),
        matvec=lambda weights: _apply(weights.astype(np.float32), rows, dense),
        rmatvec=lambda errors: np.concatenate([errors @ rows, errors.astype(np.float32) @ dense, [errors.sum()]]),
        dtype=np.float32,
    )
    return lsqr(design, np.where(flags, 1.0, -1.0), damp=RIDGE, atol=1e-4, btol=1e-4)[0].astype(np.float32)


def load_linear(kind: str, files: Mapping[str, bytes]) -> Linear:
    arrays, wanted = safetensors.numpy.load(files["linear.safetensors"]), json.loads(files["encoder.json"])
    features = Features(kind, read_dictionaries(files))
    width = BUCKETS + features.of([""])[1].shape[1] + 1
    shapes, second = {"rarity": (BUCKETS,), "weights": (width,)}, None
    if wanted:
        encoder, arrays = _same_encoder(*wanted), arrays if "phases" in arrays else _from_format_1(arrays)
        waves = _waves(encoder.width, min(len(arrays["phases"]), WAVES))
        waves.random_offset_ = arrays["phases"]
        reader = {
            path.removeprefix("reader/"): content for path, content in files.items() if path.startswith("reader/")
        }
        second = EncoderStage(encoder, waves, arrays["second"], arrays["band"], load_reader(reader) if reader else None)
        shapes |= {
            "second": (width + encoder.width + waves.n_components + EVIDENCE * bool(reader),),
            "band": (2,),
            "phases": (waves.n_components,),
        }
    if {name: array.shape for name, array in arrays.items()} != shapes:
        raise ValueError("its filter's weights do not fit their description")
    return Linear(features, arrays["rarity"], arrays["weights"], second)


def _from_format_1(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    """Format 1 weighed a cosine and a sine of each of 1,536 frequencies. Together they are one shifted cosine."""
    before, cosines, sines, bias = np.split(arrays["second"], [-3073, -1537, -1])
    weights = np.concatenate([before, np.hypot(cosines, sines) / np.float32(WAVE_WEIGHT), bias])
    return {**arrays, "second": weights, "phases": -np.arctan2(sines, cosines)}


def _same_encoder(name: str, fingerprint: str) -> Encoder:
    """Another encoder's vectors would give scores that look right and mean nothing."""
    encoder = load_encoder()
    if encoder.fingerprint != fingerprint:
        raise EncoderMissing(
            f"This side-effect filter was trained with the encoder “{name}”, and “{encoder.name}” has other weights. "
            "Set MEDLABEL_ENCODER to the first, or train again."
        )
    return encoder
