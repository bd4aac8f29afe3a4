"""Training a CRF: on people's labels, and on what a teacher makes of the pool."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from annotate.errors import UserError
from annotate.text.classes import LABELS
from annotate.text.dictionary import Dictionaries
from annotate.text.spans import Span
from training.engine import chain, crfsuite, descent
from training.engine.corpus import Corpus, encode
from training.engine.crf import Crf
from training.engine.encoder import Encoder, EncoderMissing, load_encoder
from training.engine.features import EVERY_WORD, PAPER_FEATURES, RICH_FEATURES, VECTOR_FEATURES, channel
from training.engine.rounds import Data, Settings
from training.engine.tagger import Example, Progress, Tagger, silent, stage
from training.engine.tags import tag_count
from training.engine.targets import Targets, joined, labelled
from training.engine.teacher import fit_teacher, lessons
from training.engine.word_vectors import WordVectors, commonest_words
from training.engine.workspace import Workspace

_ALONE = descent.Schedule(batch_tokens=500, epochs=4, steps=200, miss_cost=0.5)
_TAUGHT = descent.Schedule(batch_tokens=1000, epochs=3, steps=250, miss_cost=0)
_TAUGHT_WEIGHT = 0.5  # of a sentence, beside one that people labelled
# Likelihood makes a CRF shy where labels are few. F1 is best when it starts spans more readily and ends them sooner.
_B_BIAS, _I_BIAS = 1.0, -0.2
_QUICK_TOKENS = 20_000
_FOLDS = 4


@dataclass(frozen=True)
class Trained:
    model: Crf
    taught: int = 0  # sentences
    lacks: str = ""  # for the user, when the encoder is missing


class SecondOpinion(NamedTuple):
    spans: list[Span]
    doubt: float  # the model's highest probability that a token is not of the class that gold gives it


def examples_of(data: Data) -> list[Example]:
    """Return what people labelled. Only classes that are active and that gold covers are trained."""
    classes = frozenset().union(*(post.covers for post in data.gold)) & set(data.labels or LABELS)
    return [replace(example, covers=example.covers & classes) for example in (*data.gold, *data.reviewed)]


def train(
    data: Data,
    settings: Settings,
    workspace: Workspace,
    progress: Progress = silent,
    taught_tokens: int = 0,
    teacher: Tagger | None = None,
) -> Trained:
    """Train on people's labels, and on so many tokens of the pool as tagged by `teacher` or else the frozen one."""
    examples = examples_of(data)
    used = {span.label for example in examples for span in example.spans if span.label in example.covers}
    if not used:
        raise UserError("There are no labels to train on. Finish a few posts that hold at least one span.")
    classes = frozenset().union(*(example.covers for example in examples))
    blank = Crf(
        tuple(label for label in LABELS if label in used), classes, {}, np.zeros(0, np.float32), data.dictionaries
    )
    corpus = encode([example.text for example in examples])
    targets = labelled(corpus, examples, blank.labels, data.dictionaries)
    # The matrices are small: more threads only slow them down, and their number could change the result.
    with threadpool_limits(1, "blas"):
        if not settings.rich_features:
            return Trained(_by_crfsuite(blank, corpus, targets, settings, progress))
        try:
            encoder, lacks = load_encoder(settings.encoder), ""
        except EncoderMissing as missing:
            encoder, lacks = None, f"This model was trained without word vectors and the frozen teacher. {missing}"
        pool = workspace.pool(data.pool)
        blank = replace(blank, vectors=encoder and _word_vectors(encoder, pool, corpus))
        chosen = lessons(pool, examples, taught_tokens) if taught_tokens and (teacher or encoder) else []
        if not chosen:
            return Trained(_by_descent(blank, corpus, targets, _ALONE, settings, progress), 0, lacks)
        texts, teaching = [pool.texts[text] for text in chosen], stage(progress, 0, 0.8)
        if teacher:
            taught = _tagged_by(teacher, texts, blank, workspace, teaching)
        elif encoder:
            arguments = examples, blank.labels, data.dictionaries, encoder, workspace.cache, settings.seed
            frozen = workspace.memory.recall(
                "teacher", arguments, lambda: fit_teacher(*arguments, stage(teaching, 0, 0.3))
            )
            taught = frozen.targets(texts, stage(teaching, 0.3, 1))
        corpus, targets = encode([*corpus.texts, *texts]), joined(targets, taught, _TAUGHT_WEIGHT)
        model = _by_descent(blank, corpus, targets, _TAUGHT, settings, stage(progress, 0.8, 1))
        return Trained(model, len(taught.weights), lacks)


def train_base(data: Data, settings: Settings, progress: Progress = silent, workspace: Workspace | None = None) -> Crf:
    """Return the model that a run starts from, which has seen only people's labels."""
    return train(data, settings, workspace or Workspace(), progress).model


def train_quickly(data: Data, workspace: Workspace, progress: Progress = silent) -> Crf:
    """Return a model for live retraining: one short lesson, whose vectors are mostly cached from the last."""
    return train(data.untuned(), Settings(), workspace, progress, _QUICK_TOKENS).model


def out_of_fold(data: Data, progress: Progress = silent) -> list[SecondOpinion]:
    """Return for each gold post the opinion of a model that never saw its labels, or a duplicate's."""
    folds = {text: index % _FOLDS for index, text in enumerate(sorted({post.text for post in data.gold}))}
    found, workspace = dict[Example, SecondOpinion](), Workspace()
    for fold in range(_FOLDS):
        posts = [post for post in data.gold if folds[post.text] == fold]
        others = [post for post in data.gold if folds[post.text] != fold]
        rest = replace(data, gold=others, reviewed=(), pool=dict(enumerate(folds)))
        if any(span.label in post.covers for post in examples_of(rest) for span in post.spans):
            model = train_base(rest, Settings(), stage(progress, fold / _FOLDS, (fold + 1) / _FOLDS), workspace)
            found |= zip(posts, _opinions(model, posts), strict=True)
    return [found.get(post, SecondOpinion([], 0)) for post in data.gold]


def _opinions(model: Crf, posts: Sequence[Example]) -> Iterator[SecondOpinion]:
    corpus = encode([post.text for post in posts])
    marginals = np.concatenate(
        [chain.marginals(scores, model.transitions, bounds) for scores, bounds in model.emissions(corpus)]
    )
    allowed = labelled(corpus, posts, model.labels, Dictionaries({})).scores == 0
    allowed[:, 1:] = np.repeat(allowed[:, 1::2] | allowed[:, 2::2], 2, axis=1)  # the class counts, not B or I
    doubts = np.split((marginals * ~allowed).sum(axis=1), corpus.text_bounds[1:-1])
    for spans, own in zip(model.tag(corpus.texts), doubts, strict=False):
        yield SecondOpinion([span for span in spans if span.label in model.classes], float(own.max(initial=0)))


def _word_vectors(encoder: Encoder, pool: Corpus, own: Corpus) -> WordVectors:
    words = list(dict.fromkeys([*commonest_words(pool), *commonest_words(own)]))
    key = encoder, words
    return pool.memory.recall(
        "words", key, lambda: WordVectors(words, (127 * encoder.word_vectors(words)).round().astype(np.int8))
    )


def _tagged_by(teacher: Tagger, texts: Sequence[str], blank: Crf, workspace: Workspace, progress: Progress) -> Targets:
    digests = {path: hashlib.sha256(content).digest() for path, content in teacher.files().items()}
    spans = workspace.memory.recall("taught", digests, dict[str, list[Span]])
    missing = [text for text in texts if text not in spans]
    for first in range(0, len(missing), 100):
        progress(first / len(missing))
        spans |= zip(missing[first : first + 100], teacher.tag(missing[first : first + 100]), strict=True)
    examples = [Example(text, tuple(spans[text]), teacher.classes) for text in texts]
    return labelled(encode(texts), examples, blank.labels, blank.dictionaries)


def _by_descent(
    blank: Crf, corpus: Corpus, targets: Targets, schedule: descent.Schedule, settings: Settings, progress: Progress
) -> Crf:
    template = {**RICH_FEATURES, **(VECTOR_FEATURES if blank.vectors else {})}
    channels = {name: channel(name, corpus, blank.dictionaries, blank.vectors) for name in template}
    weights, transitions = descent.fit(corpus, channels, template, targets, schedule, settings.seed, progress)
    weights["spelling"].values[weights["spelling"].numbers[EVERY_WORD], 0, 1:] += [_B_BIAS, _I_BIAS] * len(blank.labels)
    return replace(blank, weights=weights, transitions=transitions)


def _by_crfsuite(blank: Crf, corpus: Corpus, targets: Targets, settings: Settings, progress: Progress) -> Crf:
    path = targets.scores.argmax(axis=1).astype(np.uint8)
    if targets.open.any():  # crfsuite needs one tag for each token, so another model fills in what people left open
        filler = _by_descent(blank, corpus, targets, _ALONE, settings, stage(progress, 0, 0))
        scores = np.concatenate([scores for scores, _ in filler.emissions(corpus)])
        path = chain.best_paths(scores + targets.scores, filler.transitions, corpus.bounds)[0]
    channels = {name: channel(name, corpus, blank.dictionaries) for name in PAPER_FEATURES}
    with crfsuite.trained(corpus, crfsuite.attributes(corpus, channels, PAPER_FEATURES), path, progress) as tagger:
        weights, transitions = crfsuite.read_weights(tagger, channels, PAPER_FEATURES, tag_count(blank.labels))
    return replace(blank, weights=weights, transitions=transitions)
