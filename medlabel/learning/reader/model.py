"""The statement reader: it tags mentions, pairs each effect with the drugs near it, and gives each pair a kind."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

from medlabel.batches import text_batches
from medlabel.errors import UserError
from medlabel.learning.encoder import DEFAULT_ENCODER, Encoder, EncoderMissing, load_encoder
from medlabel.learning.model_file import refusing_damage
from medlabel.learning.neural.choices import require_extra
from medlabel.learning.reader.decoding import statements_of
from medlabel.learning.reader.described import Described, describe, pair_chances, tag_chances
from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.gold_spans import bound
from medlabel.learning.reader.mentions import ReadPost
from medlabel.learning.reader.network import Floats, Network, stored_network
from medlabel.progress import Progress, silent
from medlabel.text.dictionary import Dictionaries
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement

if TYPE_CHECKING:
    from medlabel.learning.reader.neural import NeuralPart

STARTER_WEIGHTS = Path(__file__).with_name("starter") / "weights.safetensors"
NEURAL_WEIGHTS = STARTER_WEIGHTS.with_name("neural.safetensors")
_VERSION = 1
_BATCH_CHARACTERS = 60_000
_MOST_CACHED = 300  # passages. A token's vector takes 768 bytes, which is too much to keep for a whole project.
_NEURAL_SHARE = 0.7  # of the chance of each kind
_PROBE = "The tablets gave me a headache"


@dataclass(frozen=True)
class Reader:
    tagger: Network
    kinds: Network
    flags: Network
    probe: Floats  # what the encoder that the weights belong to makes of a known sentence
    neural: "NeuralPart | None" = None

    @property
    def kind(self) -> str:
        return "neural" if self.neural else "default"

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
            result += self.statements(batch)
            progress(len(result) / len(passages))
        progress(1)
        return result

    def read_each(self, passages: Sequence[Passage], dictionaries: Dictionaries) -> Iterator[list[Statement]]:
        """Yield the same, a passage at a time. The encoder reads further on while the caller works."""
        for batch in self.described(passages, dictionaries, None):
            yield from self.statements(batch)

    def described(
        self, passages: Sequence[Passage], dictionaries: Dictionaries | None, cache: Path | None
    ) -> Iterator[list[Described]]:
        """Yield the passages in batches."""
        terms, vectors = dictionaries or starter_dictionaries(), self._vectors(map(_text, passages), cache)
        for group in text_batches(passages, _text, _BATCH_CHARACTERS):
            posts = [ReadPost(passage, terms, next(vectors)) for passage in group]
            tags = tag_chances(self.tagger, posts)
            yield self.neural.describe(posts, tags) if self.neural else list(map(describe, posts, tags))

    def kind_chances(self, batch: Sequence[Described]) -> list[Floats]:
        return [
            own if each.neural_kinds is None else own + _NEURAL_SHARE * (each.neural_kinds - own)
            for each, own in zip(batch, pair_chances(self.kinds, batch), strict=True)
        ]

    def statements(self, batch: Sequence[Described]) -> list[list[Statement]]:
        result = []
        told = [each.neural_flags for each in batch if each.neural_flags is not None] or pair_chances(self.flags, batch)
        for each, kinds, flags in zip(batch, self.kind_chances(batch), told, strict=True):
            read = statements_of(each.post, each.pairs, kinds, flags)
            result.append(bound(each.post.passage, read, each.post.dictionaries))
        return result

    def files(self) -> dict[str, bytes]:
        """Return all that loading it needs, as JSON and safetensors."""
        arrays = self.tagger.arrays("tagger") | self.kinds.arrays("kinds") | self.flags.arrays("flags")
        return {
            "reader.json": json.dumps({"version": _VERSION, "kind": self.kind}).encode(),
            "weights.safetensors": safetensors.numpy.save(arrays | {"probe": self.probe}),
            **({"neural.safetensors": self.neural.weights()} if self.neural else {}),
        }

    def _vectors(self, texts: Iterator[str], cache: Path | None) -> Iterator[Floats | None]:
        try:
            encoder = self._encoder()
        except EncoderMissing:
            return (None for _ in texts)
        if cache:
            return (
                own for part in text_batches(texts, str, _BATCH_CHARACTERS) for own in vectors_of(encoder, part, cache)
            )
        return (own.astype(np.float32) for own in encoder.each_token_vectors(texts))

    def _encoder(self) -> Encoder:
        encoder = load_encoder()
        probe = probe_of(encoder)
        if probe.shape != self.probe.shape or probe @ self.probe < 0.9:
            raise EncoderMissing(f"The reader has learnt with {DEFAULT_ENCODER}, and “{encoder.name}” is another.")
        return encoder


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
        return with_neural(reader, files["neural.safetensors"]) if manifest["kind"] == "neural" else reader


def with_neural(reader: Reader, weights: bytes | None = None) -> Reader:
    """Add a neural part of its own, by default with the starter's weights."""
    require_extra("The neural reader")
    from medlabel.learning.reader.neural import NeuralPart

    return replace(reader, neural=NeuralPart(weights or NEURAL_WEIGHTS.read_bytes()))


@cache
def _starter() -> Reader:
    return _stored(STARTER_WEIGHTS.read_bytes())


def _stored(weights: bytes) -> Reader:
    arrays = safetensors.numpy.load(weights)
    tagger, kinds, flags = (stored_network(arrays, name) for name in ("tagger", "kinds", "flags"))
    return Reader(tagger, kinds, flags, arrays["probe"])


def _text(passage: Passage) -> str:
    return passage.text
