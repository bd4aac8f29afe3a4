"""Training a CRF: on people's labels, and on what a teacher makes of the pool."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from medlabel.learning.crf import chain
from medlabel.learning.crf.adagrad import Targets, joined
from medlabel.learning.crf.corpus import Corpus, Memory, encode
from medlabel.learning.crf.fit import ALONE, TAUGHT, blank_crf, by_adagrad, by_crfsuite, completed, labelled
from medlabel.learning.crf.model import Crf
from medlabel.learning.crf.tags import classes_of, path_of, tag_count
from medlabel.learning.crf.teacher import fit_teacher, texts_to_teach
from medlabel.learning.encoder import Encoder, EncoderMissing, load_encoder
from medlabel.learning.neural.choices import require_extra
from medlabel.learning.selftraining.options import Options
from medlabel.learning.selftraining.settings import Data, Settings
from medlabel.learning.tagger import Tagger
from medlabel.progress import Progress, silent, stage
from medlabel.text.gold import Example
from medlabel.text.spans import Span
from medlabel.text.tokens import token_range, tokenise

_TAUGHT_WEIGHT = 0.5  # of a sentence, beside one that people labelled
_QUICK_TOKENS = 20_000
_FOLDS = 4


class Workspace:
    """What one process keeps between rounds, to save time. It holds posts' text, so drop it when the run ends."""

    def __init__(self, cache: Path | None = None) -> None:
        self.cache = cache  # the folder for the encoder's vectors
        self.memory = Memory()

    def pool(self, texts: Mapping[int, str]) -> Corpus:
        """Return the pool, encoded in the order of its keys."""
        ordered = [texts[key] for key in sorted(texts)]
        return self.memory.recall("pool", ordered, lambda: encode(ordered))


@dataclass(frozen=True)
class Trained:
    model: Crf
    taught: int = 0  # sentences
    lacks: str = ""  # for the user, when the encoder is missing


class SecondOpinion(NamedTuple):
    spans: list[Span]
    doubt: float  # the model's highest probability that gold gives a whole span the wrong class, or misses it


def examples_of(data: Data) -> list[Example]:
    """Return what people labelled. Only classes that are active and that gold covers are trained."""
    classes = frozenset().union(*(post.covers for post in data.gold))
    classes = classes.intersection(data.labels or classes)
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
    examples, waiting = examples_of(data), stage(progress, 0, 0)
    blank = blank_crf(examples, data.dictionaries)
    if not settings.rich_features:
        examples = completed(examples, blank, settings.seed, waiting)
        return Trained(by_crfsuite(blank, *labelled(examples, blank.labels), progress))
    # The matrices are small: more threads only slow them down, and their number could change the result.
    with threadpool_limits(1, "blas"):
        examples = completed(examples, blank, settings.seed, waiting)
        corpus, targets = labelled(examples, blank.labels)
        encoder, lacks = _encoder(settings) if taught_tokens and not teacher else (None, "")
        texts = texts_to_teach(workspace.pool(data.pool), corpus, taught_tokens) if taught_tokens else []
        teaching = stage(progress, 0, 0.8)
        if texts and teacher:
            taught = _tagged_by(teacher, texts, blank.labels, workspace, teaching)
        elif texts and encoder:
            source = examples, blank.labels, data.dictionaries, encoder, workspace.cache, settings.seed
            frozen = workspace.memory.recall("teacher", source, partial(fit_teacher, *source, stage(teaching, 0, 0.3)))
            taught = frozen.targets(texts, stage(teaching, 0.3, 1))
        else:
            return Trained(by_adagrad(blank, corpus, targets, ALONE, settings.seed, progress), 0, lacks)
        corpus, targets = encode([*corpus.texts, *texts]), joined(targets, taught, _TAUGHT_WEIGHT)
        model = by_adagrad(blank, corpus, targets, TAUGHT, settings.seed, stage(progress, 0.8, 1))
        return Trained(model, len(taught.weights), lacks)


def train_base(data: Data, settings: Settings, progress: Progress = silent) -> Crf:
    """Return the model that a run starts from, which has seen only people's labels."""
    return train(data, settings, Workspace(), progress).model


def train_quickly(data: Data, workspace: Workspace, progress: Progress = silent) -> Crf:
    """Return a model for live retraining. Its teacher tags few posts, whose vectors are mostly cached."""
    return train(data.untuned(), Settings(), workspace, progress, _QUICK_TOKENS).model


def train_network(options: Options, data: Data, progress: Progress = silent) -> Tagger:
    """Train a run's neural tagger: the one that will serve, or the CRF's teacher."""
    require_extra(f"The {options.network} tagger")
    from medlabel.learning.neural.taggers import train_tagger

    # The tuning posts choose between the CRF's rounds, so its teacher must not know them.
    examples = examples_of(data if options.teacher else data.untuned())
    return train_tagger(
        options.network, examples, data.dictionaries, encoder=options.encoder, seeds=options.seeds, progress=progress
    )


def out_of_fold(data: Data, progress: Progress = silent) -> list[SecondOpinion]:
    """Return for each gold post the opinion of a model that never saw its labels, or a duplicate's."""
    folds = {text: index % _FOLDS for index, text in enumerate(sorted({post.text for post in data.gold}))}
    found: dict[Example, SecondOpinion] = {}
    for fold in range(_FOLDS):
        posts = [post for post in data.gold if folds[post.text] == fold]
        others = [post for post in data.gold if folds[post.text] != fold]
        rest = replace(data, gold=others, reviewed=())
        if posts and any(span.label in post.covers for post in examples_of(rest) for span in post.spans):
            model = train_base(rest, Settings(), stage(progress, fold / _FOLDS, (fold + 1) / _FOLDS))
            found |= zip(posts, _opinions(model, posts), strict=True)
    return [found.get(post, SecondOpinion([], 0)) for post in data.gold]


def _opinions(model: Crf, posts: Sequence[Example]) -> Iterator[SecondOpinion]:
    corpus = encode([post.text for post in posts])
    marginals = np.concatenate(
        [chain.marginals(scores, model.transitions, bounds) for scores, bounds in model.emissions(corpus)]
    )
    classes = classes_of(np.arange(tag_count(model.labels), dtype=np.uint8))
    gold = classes_of(path_of(corpus, (post.spans for post in posts), model.labels))[:, None]
    uncovered = np.array([[False, *(label not in post.covers for label in model.labels)] for post in posts])[:, classes]
    allowed = (gold == classes) | ((gold == 0) & np.repeat(uncovered, np.diff(corpus.text_bounds), axis=0))
    doubts = np.split((marginals * ~allowed).sum(axis=1), corpus.text_bounds[1:-1])
    for post, spans, own in zip(posts, model.tag(corpus.texts), doubts, strict=False):
        spans, tokens = [span for span in spans if span.label in model.classes], tokenise(post.text)
        # A span is doubted only if all its tokens are: people and models often differ on edges, and neither is wrong.
        disputes = [own[token_range(tokens, span)].min(initial=1) for span in (*post.spans, *spans)]
        yield SecondOpinion(spans, float(max(disputes, default=0)))


def _encoder(settings: Settings) -> tuple[Encoder | None, str]:
    try:
        return load_encoder(settings.encoder), ""
    except EncoderMissing as missing:
        return None, f"This model was trained without the frozen teacher. {missing}"


def _tagged_by(
    teacher: Tagger, texts: Sequence[str], labels: Sequence[str], workspace: Workspace, progress: Progress
) -> Targets:
    digests = {path: hashlib.sha256(content).digest() for path, content in teacher.files().items()}
    spans = workspace.memory.recall("taught", digests, dict[str, list[Span]])
    missing = [text for text in texts if text not in spans]
    for first in range(0, len(missing), 100):
        progress(first / len(missing))
        spans |= zip(missing[first : first + 100], teacher.tag(missing[first : first + 100]), strict=True)
    return labelled([Example(text, tuple(spans[text]), teacher.classes) for text in texts], labels)[1]
