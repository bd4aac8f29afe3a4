"""The statement reader: it tags mentions, pairs each effect with the drugs near it, and gives each pair a kind."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import safetensors.numpy

from medlabel.batches import text_batches
from medlabel.errors import UserError
from medlabel.learning.encoder import DEFAULT_ENCODER, Encoder, EncoderMissing, load_encoder
from medlabel.learning.model_file import refusing_damage
from medlabel.learning.neural.choices import require_extra
from medlabel.learning.reader.decoding import WORTH_CHECKING, statements_of
from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.gold_spans import bound
from medlabel.learning.reader.mentions import Mentions, ReadPost, mentions_in, token_rows
from medlabel.learning.reader.network import Floats, Network, Rows, joined, stored_network, taken
from medlabel.learning.reader.pairs import Pair, pair_rows
from medlabel.learning.reader.questions import question_of
from medlabel.learning.reader.targets import FLAGS
from medlabel.progress import Progress, silent, stage
from medlabel.text.dictionary import Dictionaries
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement

if TYPE_CHECKING:
    from medlabel.learning.reader.second_reading import SecondReading

STARTER_WEIGHTS = Path(__file__).with_name("starter") / "weights.safetensors"
_VERSION = 1
_BATCH_CHARACTERS = 60_000
_MOST_CACHED = 300  # passages. A token's vector takes 768 bytes, which is too much to keep for a whole project.
_READ_AGAIN_FROM = 0.04
_SECOND_SHARE = 0.6
_PROBE = "The tablets gave me a headache"


class Described(NamedTuple):
    """A post that is ready for the networks that classify pairs."""

    post: ReadPost
    tags: Floats
    mentions: Mentions
    pairs: list[Pair]
    rows: Rows


@dataclass(frozen=True)
class Reader:
    tagger: Network
    kinds: Network
    flags: Network
    probe: Floats  # what the encoder that the weights belong to makes of a known sentence
    second: "SecondReading | None" = None

    @property
    def kind(self) -> str:
        return "neural" if self.second else "default"

    @property
    def notices(self) -> Sequence[str]:
        """What it has to do without, for the user."""
        try:
            self._encoder()
        except EncoderMissing as missing:
            return [f"Statements are read without the encoder, which makes more mistakes. {missing}"]
        return []

    def read(
        self,
        passages: Sequence[Passage],
        dictionaries: Dictionaries | None = None,
        cache: Path | None = None,
        progress: Progress = silent,
    ) -> list[list[Statement]]:
        """Return all that is worth checking in each passage. Only the `counted` statements are findings."""
        result: list[list[Statement]] = []
        for batch in self.described(passages, dictionaries, cache if len(passages) <= _MOST_CACHED else None):
            own = stage(progress, len(result) / len(passages), (len(result) + len(batch)) / len(passages))
            result += self.statements(batch, own)
            own(1)
        progress(1)
        return result

    def described(
        self, passages: Sequence[Passage], dictionaries: Dictionaries | None, cache: Path | None
    ) -> Iterator[list[Described]]:
        """Yield the passages in batches. The encoder works on the next batch while this one is described."""
        terms, groups = dictionaries or starter_dictionaries(), list(text_batches(passages, _text, _BATCH_CHARACTERS))
        with ThreadPoolExecutor(1) as ahead:
            waiting = [ahead.submit(self._vectors, group, cache) for group in groups[:1]]
            for number, group in enumerate(groups):
                waiting += [ahead.submit(self._vectors, later, cache) for later in groups[number + 1 : number + 2]]
                vectors = waiting.pop(0).result()
                yield describe(self.tagger, [ReadPost(p, terms, own) for p, own in zip(group, vectors, strict=True)])

    def statements(self, batch: Sequence[Described], progress: Progress = silent) -> list[list[Statement]]:
        rows, cuts = joined([each.rows for each in batch]), np.cumsum([len(each.pairs) for each in batch])[:-1]
        kinds = self.kinds.probabilities(rows)
        if self.second:
            pairs = [(each.post, pair) for each in batch for pair in each.pairs]
            likely = np.flatnonzero(kinds[:, 0] < 1 - _READ_AGAIN_FROM)
            again = self.second.probabilities([question_of(*pairs[row]) for row in likely], progress)
            kinds[likely] += _SECOND_SHARE * (again - kinds[likely])
        flags, worth = np.zeros((len(kinds), FLAGS), np.float32), kinds[:, 0] <= 1 - WORTH_CHECKING
        flags[worth] = self.flags.probabilities(taken(rows, worth))
        return [
            bound(each.post.passage, statements_of(each.post, each.pairs, *own), each.post.dictionaries)
            for each, *own in zip(batch, np.split(kinds, cuts), np.split(flags, cuts), strict=True)
        ]

    def files(self) -> dict[str, bytes]:
        """Return all that loading it needs, as JSON and safetensors."""
        arrays = self.tagger.arrays("tagger") | self.kinds.arrays("kinds") | self.flags.arrays("flags")
        return {
            "reader.json": json.dumps({"version": _VERSION, "kind": self.kind}).encode(),
            "weights.safetensors": safetensors.numpy.save(arrays | {"probe": self.probe}),
            **(self.second.files() if self.second else {}),
        }

    def _vectors(self, passages: Sequence[Passage], cache: Path | None) -> list[Floats | None]:
        try:
            encoder = self._encoder()
        except EncoderMissing:
            return [None] * len(passages)
        return [*vectors_of(encoder, [each.text for each in passages], cache)]

    def _encoder(self) -> Encoder:
        encoder = load_encoder()
        probe = probe_of(encoder)
        if probe.shape != self.probe.shape or probe @ self.probe < 0.9:
            raise EncoderMissing(f"The reader has learnt with {DEFAULT_ENCODER}, and “{encoder.name}” is another.")
        return encoder


def describe(tagger: Network, posts: Sequence[ReadPost]) -> list[Described]:
    chances = tagger.probabilities(joined([token_rows(post) for post in posts]))
    result = []
    for post, tags in zip(posts, np.split(chances, np.cumsum([len(post.words) for post in posts])[:-1]), strict=True):
        mentions = mentions_in(post, tags)
        result.append(Described(post, tags, mentions, *pair_rows(post, mentions)))
    return result


def vectors_of(encoder: Encoder, texts: Sequence[str], cache: Path | None = None) -> list[Floats]:
    return [own.astype(np.float32) for own in encoder.token_vectors(texts, cache)]


def probe_of(encoder: Encoder) -> Floats:
    vector = vectors_of(encoder, [_PROBE])[0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def load_reader(files: Mapping[str, bytes] | None = None) -> Reader:
    """With no files, return the starter."""
    if not files:
        return _starter()
    with refusing_damage():
        manifest = json.loads(files["reader.json"])
        if manifest["version"] > _VERSION:
            raise UserError("This reader was made by a later version of medlabel. Upgrade to use it.")
        reader = _stored(files["weights.safetensors"])
        if manifest["kind"] != "neural":
            return reader
        require_extra("The neural reader")
        from medlabel.learning.reader.second_reading import load_second_reading

        return replace(reader, second=load_second_reading(files))


@cache
def _starter() -> Reader:
    return _stored(STARTER_WEIGHTS.read_bytes())


def _stored(weights: bytes) -> Reader:
    arrays = safetensors.numpy.load(weights)
    tagger, kinds, flags = (stored_network(arrays, name) for name in ("tagger", "kinds", "flags"))
    return Reader(tagger, kinds, flags, arrays["probe"])


def _text(passage: Passage) -> str:
    return passage.text
