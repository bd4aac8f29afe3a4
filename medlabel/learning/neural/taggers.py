"""The neural taggers, behind the one tagger interface. Several seeds vote with their scores."""

import copy
import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from medlabel.batches import text_batches
from medlabel.errors import UserError
from medlabel.learning.crf import chain
from medlabel.learning.crf.corpus import Corpus, encode
from medlabel.learning.crf.tags import SUREST, runs_of, spans_of, tag_count
from medlabel.learning.model_file import MAX_UNPACKED_BYTES, dictionary_files, read_dictionaries
from medlabel.learning.neural import pretrained
from medlabel.learning.neural.choices import LSTM, SMALL_ENCODER
from medlabel.learning.neural.network import Network
from medlabel.learning.neural.train_loop import HEAD_RATE, epochs_for, fit
from medlabel.learning.neural.windows import READING_CHARACTERS, READING_PIECES, Cutter, Window, batches
from medlabel.learning.tagger import Prediction, prediction
from medlabel.progress import Progress, silent, stage
from medlabel.text.classes import LABELS, in_order
from medlabel.text.dictionary import UMLS_GROUPS, Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import Span, filled
from medlabel.text.tokens import Token, bio_tags, sentences, tag_names, tokenise, words

EFFORT, LSTM_EFFORT, LSTM_RATE = 2200, 3000, 3e-3
CROP_SHARES = (0.0, 0.3, 0.7)  # of a window's sentence ends
SHAPES = 3


@dataclass(frozen=True)
class NeuralTagger:
    kind: str
    labels: tuple[str, ...]  # the classes that have tags
    classes: frozenset[str]  # those and the ones that its examples covered without ever using
    dictionaries: Dictionaries
    cutter: Cutter
    networks: tuple[Network, ...]

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        """Tag the texts. Classes that it was not trained on come from their dictionaries, on the tokens left free."""
        untrained = [label for label in self.dictionaries.labels if label not in self.classes]
        tagged = []
        for corpus in map(encode, text_batches(texts, str, READING_CHARACTERS)):
            for text, spans in zip(corpus.texts, self._decode(corpus), strict=True):
                tagged.append(filled(spans, self.classes, self.dictionaries.label(text, untrained)))
        return tagged

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """Its doubt is estimated from its spans alone."""
        return [
            prediction(
                spans, sum((1 - s.confidence) * len(text[s.start : s.end].split()) for s in spans), len(text.split())
            )
            for text, spans in zip(texts, self.tag(texts), strict=True)
        ]

    @torch.inference_mode()
    def _decode(self, corpus: Corpus) -> list[list[Span]]:
        emissions = self._emissions(corpus).numpy()
        transitions = torch.stack([network.transitions() for network in self.networks]).mean(0).numpy(force=True)
        path = chain.best_paths(emissions, transitions, corpus.bounds)[0]
        marginals = chain.marginals(emissions, transitions, corpus.bounds)
        return spans_of(
            corpus, runs_of(corpus, path, self.labels), marginals[np.arange(len(path)), path].clip(max=SUREST)
        )

    def _emissions(self, corpus: Corpus) -> Tensor:
        bounds = corpus.text_bounds
        tokens = [corpus.offsets(first, last) for first, last in pairwise(bounds)]
        features = [word_features(text, own, self.dictionaries) for text, own in zip(corpus.texts, tokens, strict=True)]
        cut = [(post, window) for post, own in enumerate(self.cutter.cut(corpus.texts, tokens)) for window in own]
        emissions = torch.zeros(len(corpus), tag_count(self.labels))
        for batch in batches([len(window.ids) for _, window in cut], READING_PIECES):
            posts, windows = zip(*(cut[index] for index in batch), strict=True)
            rows = np.concatenate([bounds[post] + np.array(w.core) for post, w in zip(posts, windows, strict=True)])
            votes = [torch.cat(network(windows, [features[post] for post in posts])) for network in self.networks]
            emissions[rows] = torch.stack(votes).mean(0).cpu()
        return emissions

    def files(self) -> dict[str, bytes]:
        about = {"kind": self.kind, "labels": self.labels, "classes": sorted(self.classes), "seeds": len(self.networks)}
        return {
            "tagger.json": json.dumps(about).encode(),
            **dictionary_files(self.dictionaries),
            **pretrained.encoder_files(None if self.kind == LSTM else self.networks[0].encoder, self.cutter),
            **{f"seed-{n}.safetensors": pretrained.weights(network) for n, network in enumerate(self.networks)},
        }


def feature_columns(dictionaries: Dictionaries) -> dict[str, int]:
    """Return where each dictionary's two flags stand: after the shapes, and a project's own classes last."""
    names = dict.fromkeys([*LABELS, *UMLS_GROUPS, *dictionaries.labels])
    return {name: SHAPES + 2 * index for index, name in enumerate(names)}


def feature_count(dictionaries: Dictionaries) -> int:
    return SHAPES + 2 * len(feature_columns(dictionaries))


def word_features(text: str, tokens: Sequence[Token], dictionaries: Dictionaries) -> np.ndarray:
    """Return each word's capitals, which an uncased encoder cannot see, and a B and an I flag for each dictionary."""
    columns, rows = feature_columns(dictionaries), np.zeros((len(tokens), feature_count(dictionaries)), bool)
    if tokens:
        rows[:, :SHAPES] = [
            (text[start].isupper(), end - start > 1 and text[start:end].isupper(), text[start - 1 : start] == "\n")
            for start, end in tokens
        ]
    for start, end, name in dictionaries.matches(words(text, tokens)):
        rows[start, columns[name]] = rows[start + 1 : end, columns[name] + 1] = True
    return rows


def allowed_tags(example: Example, tokens: Sequence[Token], labels: Sequence[str]) -> Tensor:
    """Return the tags that each word may have. An unmarked word may be of any class that the example leaves out."""
    tags = tag_names(labels)
    spans = [span for span in example.spans if span.label in example.covers]
    given = np.array([tags.index(tag) for tag in bio_tags(tokens, spans)], int)
    allowed = given[:, None] == np.arange(len(tags))
    allowed[given == 0] = [tag[2:] not in example.covers for tag in tags]
    return torch.from_numpy(allowed).to(pretrained.device())


def train_tagger(
    kind: str,
    examples: Sequence[Example],
    dictionaries: Dictionaries,
    *,
    encoder: str = "",
    seeds: int = 1,
    seed: int = 0,
    progress: Progress = silent,
) -> NeuralTagger:
    used = {span.label for example in examples for span in example.spans if span.label in example.covers}
    labels = tuple(in_order(used))
    if not labels:
        raise UserError("No labelled post has a span yet, so there is nothing to learn. Label some posts first.")
    body, cutter = pretrained.fetch(encoder or (SMALL_ENCODER if kind == LSTM else ""))
    if kind == LSTM:
        body = nn.Embedding.from_pretrained(body.get_input_embeddings().weight.detach())
    most = MAX_UNPACKED_BYTES * 3 // 4 // (2 * sum(weight.numel() for weight in body.parameters()))
    if seeds > most:
        raise UserError(f"A model file has room for {most} seeds of this encoder, not {seeds}.")
    prepared = _training_windows(examples, labels, dictionaries, cutter)
    networks = []
    for number in range(seeds):
        with pretrained.seeded(seed + number):
            networks.append(Network(kind, copy.deepcopy(body), feature_count(dictionaries), tag_count(labels)))
            _fit(networks[-1], prepared, cutter, seed + number, stage(progress, number / seeds, (number + 1) / seeds))
    classes = frozenset(label for example in examples for label in example.covers)
    return NeuralTagger(kind, labels, classes, dictionaries, cutter, tuple(networks))


class TrainingWindow(NamedTuple):
    window: Window
    # Of the window's whole post.
    features: np.ndarray
    allowed: Tensor
    breaks: frozenset[int]  # the words that open a sentence


def _training_windows(
    examples: Sequence[Example], labels: Sequence[str], dictionaries: Dictionaries, cutter: Cutter
) -> list[TrainingWindow]:
    tokens = [tokenise(example.text, example.spans) for example in examples]
    cut = cutter.cut([example.text for example in examples], tokens, [example.spans for example in examples])
    prepared = []
    for example, own, windows in zip(examples, tokens, cut, strict=True):
        features, allowed = word_features(example.text, own, dictionaries), allowed_tags(example, own, labels)
        breaks = frozenset(sentence.start for sentence in sentences(example.text, own, example.spans))
        prepared += [TrainingWindow(window, features, allowed, breaks) for window in windows]
    return prepared


def _cropped(prepared: Sequence[TrainingWindow], cutter: Cutter, chance: random.Random) -> Iterator[TrainingWindow]:
    """Cut the windows between random sentences. A network that always saw whole posts would learn them by heart."""
    for own in prepared:
        core, share = own.window.core, chance.choice(CROP_SHARES)
        cuts = [word for word in core[1:] if word in own.breaks and chance.random() < share]
        for first, last in pairwise([core.start, *cuts, core.stop]):
            yield own._replace(window=cutter.crop(own.window, range(first, last))) if cuts else own


def _fit(network: Network, prepared: Sequence[TrainingWindow], cutter: Cutter, seed: int, progress: Progress) -> None:
    def loss(batch: list[TrainingWindow]) -> Tensor:
        scores = network([own.window for own in batch], [own.features for own in batch])
        return network.loss(scores, [own.allowed[own.window.core.start : own.window.core.stop] for own in batch])

    effort, rate = (LSTM_EFFORT, LSTM_RATE) if network.kind == LSTM else (EFFORT, HEAD_RATE)
    chance = random.Random(seed)
    passes = (
        [(len(own.window.ids), own) for own in _cropped(prepared, cutter, chance)]
        for _ in range(epochs_for(network, [len(own.window.ids) for own in prepared], effort))
    )
    fit(network, passes, loss, seed=seed, progress=progress, head_rate=rate)


def load_neural_tagger(files: Mapping[str, bytes]) -> NeuralTagger:
    about = json.loads(files["tagger.json"])
    dictionaries, labels, classes = read_dictionaries(files), tuple(about["labels"]), frozenset(about["classes"])
    if not set(labels) <= classes:
        raise ValueError("its tags do not fit its classes")
    networks = []
    for number in range(about["seeds"]):
        stored = files[f"seed-{number}.safetensors"]
        if about["kind"] == LSTM:
            body = nn.Embedding.from_pretrained(safetensors.torch.load(stored)["encoder.weight"].float())
        else:
            body = pretrained.stored_encoder(files)
        networks.append(Network(about["kind"], body, feature_count(dictionaries), tag_count(labels)))
        pretrained.restore(networks[-1], stored)
    cutter = pretrained.stored_cutter(files)
    return NeuralTagger(about["kind"], labels, classes, dictionaries, cutter, tuple(networks))
