"""Training a CRF on examples."""

from collections.abc import Sequence
from dataclasses import replace

from annotate.errors import UserError
from annotate.text.classes import LABELS
from annotate.text.dictionary import Dictionaries
from annotate.text.spans import Span, filled
from training.engine import crfsuite
from training.engine.corpus import encode
from training.engine.crf import Crf
from training.engine.features import PAPER_FEATURES, RICH_FEATURES, channel
from training.engine.rounds import Data, Settings
from training.engine.tagger import Example, Progress, silent, stage
from training.engine.tags import path_of, tag_count
from training.engine.workspace import Workspace

_FOLDS = 4


def examples_of(data: Data) -> list[Example]:
    """Return what people labelled. Only classes that are active and that gold covers are trained."""
    classes = frozenset().union(*(post.covers for post in data.gold)) & set(data.labels or LABELS)
    return [replace(example, covers=example.covers & classes) for example in (*data.gold, *data.reviewed)]


def train_crf(
    examples: Sequence[Example], dictionaries: Dictionaries, settings: Settings, progress: Progress = silent
) -> Crf:
    classes = frozenset().union(*(example.covers for example in examples))
    used = {span.label for example in examples for span in example.spans if span.label in example.covers}
    labels = tuple(label for label in LABELS if label in used)
    if not labels:
        raise UserError("There are no labels to train on. Finish a few posts that hold at least one span.")
    corpus = encode([example.text for example in examples])
    spans = [
        filled(e.spans, e.covers, dictionaries.label(e.text, used - e.covers)) if used - e.covers else e.spans
        for e in examples
    ]
    template = RICH_FEATURES if settings.rich_features else PAPER_FEATURES
    channels = {name: channel(name, corpus, dictionaries) for name in template}
    items = crfsuite.attributes(corpus, channels, template)
    with crfsuite.trained(corpus, items, path_of(corpus, spans, labels), progress) as tagger:
        weights, transitions = crfsuite.read_weights(tagger, channels, template, tag_count(labels))
    return Crf(labels, classes, weights, transitions, dictionaries)


def train_base(data: Data, settings: Settings, progress: Progress = silent) -> Crf:
    """Return the model that a run starts from, which has seen only people's labels."""
    return train_crf(examples_of(data), data.dictionaries, settings, progress)


def train_quickly(data: Data, workspace: Workspace, progress: Progress = silent) -> Crf:
    """Return a model for live retraining."""
    return train_base(replace(data, gold=[*data.gold, *data.validation]), Settings(), progress)


def out_of_fold(data: Data, progress: Progress = silent) -> list[list[Span]]:
    """Return for each gold post the spans of a model that never saw it or a duplicate of it."""
    folds = {text: index % _FOLDS for index, text in enumerate(sorted({post.text for post in data.gold}))}
    found: dict[str, list[Span]] = {}
    for fold in range(_FOLDS):
        texts = [text for text, own in folds.items() if own == fold]
        rest = replace(data, gold=[post for post in data.gold if folds[post.text] != fold], reviewed=())
        if any(span.label in post.covers for post in examples_of(rest) for span in post.spans):
            model = train_base(rest, Settings(), stage(progress, fold / _FOLDS, (fold + 1) / _FOLDS))
            found |= zip(texts, (reading.spans for reading in model.read_corpus(encode(texts))), strict=True)
    return [found.get(post.text, []) for post in data.gold]
