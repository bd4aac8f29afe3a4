"""One seed's tagging network: BiLSTM-CRF, BERT or BERT-CRF."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from medlabel.learning.crf import chain
from medlabel.learning.crf.tags import barred_steps
from medlabel.learning.neural.choices import BERT, LSTM
from medlabel.learning.neural.pretrained import device, padded, read
from medlabel.learning.neural.windows import Window

HIDDEN = 128
BLANKING = 0.1
IMPOSSIBLE = -30.0
# Transitions and dictionary flags are scaled up, or the encoder's hundreds of dimensions would drown them.
STEP_GAIN, FLAG_GAIN = 10.0, 4.0


class Network(nn.Module):
    """Scores each word's tags. The BiLSTM's `encoder` is a pretrained table of pieces, and nothing more."""

    def __init__(self, kind: str, encoder: nn.Module, features: int, tags: int) -> None:
        super().__init__()
        self.kind, self.encoder = kind, encoder
        if kind == LSTM:
            self.readers = nn.ModuleList(
                nn.LSTM(encoder.embedding_dim + features, HIDDEN, batch_first=True) for _ in range(2)
            )
        self.dropout = nn.Dropout(0.4 if kind == LSTM else 0.1)
        self.output = nn.Linear((2 * HIDDEN if kind == LSTM else encoder.config.hidden_size) + features, tags)
        nn.init.zeros_(self.output.weight)
        self.steps = nn.Parameter(torch.zeros(tags, tags), requires_grad=kind != BERT)
        self.register_buffer("barred", torch.from_numpy(barred_steps(tags)), persistent=False)

    def transitions(self) -> Tensor:
        """The score of each tag after each other. Without a CRF layer it only keeps the tags well formed."""
        return (STEP_GAIN * self.steps).masked_fill(self.barred, IMPOSSIBLE)

    def forward(self, windows: Sequence[Window], features: Sequence[np.ndarray]) -> list[Tensor]:
        """Return the scores of each window's core. `features` holds the rows of each window's whole post."""
        sizes = [len(window.words) for window in windows]
        rows = [own[window.words.start : window.words.stop] for window, own in zip(windows, features, strict=True)]
        joined = torch.from_numpy(np.concatenate(rows)).to(device(), torch.float32)
        ids, real = padded(windows)
        if self.kind == LSTM:
            words = self.dropout(_word_means(self.encoder(ids).float(), windows))
            vectors = self._both_ways(torch.cat([words, joined], 1).split(sizes))
        else:
            vectors = _word_means(read(self.encoder, ids, real, BLANKING), windows)
        scores = self.output(torch.cat([self.dropout(vectors), FLAG_GAIN * joined], 1))
        return [
            own[window.core.start - window.words.start : window.core.stop - window.words.start]
            for window, own in zip(windows, scores.split(sizes), strict=True)
        ]

    def _both_ways(self, rows: Sequence[Tensor]) -> Tensor:
        """Reversing each row keeps padding out of the backward pass, at a fraction of the cost of packing."""
        ahead = self.readers[0](pad_sequence(list(rows), batch_first=True))[0]
        back = self.readers[1](pad_sequence([row.flip(0) for row in rows], batch_first=True))[0]
        return torch.cat(
            [torch.cat([a[: len(row)], b[: len(row)].flip(0)], 1) for row, a, b in zip(rows, ahead, back, strict=True)]
        )

    def loss(self, scores: Sequence[Tensor], allowed: Sequence[Tensor]) -> Tensor:
        """Return a number whose gradient raises the summed probability of all the taggings that the labels allow."""
        free = torch.cat(list(scores))
        bound = free.masked_fill(~torch.cat(list(allowed)), -1e4)
        by_word = (free.logsumexp(1) - bound.logsumexp(1)).mean()
        if self.kind == BERT:
            return by_word
        # A CRF's gradient is what it expects less what it expects given the labels. The compiled loop finds
        # both far sooner than torch could differentiate its way through a post word by word.
        transitions, bounds = self.transitions(), np.cumsum([0, *map(len, scores)])
        guessed, given = (
            chain.expectations(own.numpy(force=True), transitions.numpy(force=True), bounds) for own in (free, bound)
        )
        tags, steps = (torch.from_numpy(a - b).to(device()) for a, b in zip(guessed, given, strict=True))
        # The loss by word is added because the CRF's alone never penalises a stray I, and spans then grow too long.
        return by_word / 2 + ((free * tags).sum() + (transitions * steps).sum()) / len(free)


def _word_means(pieces: Tensor, windows: Sequence[Window]) -> Tensor:
    """Average the vectors of each word's pieces, for all the windows' words in order."""
    width = pieces.shape[1]
    places = np.concatenate([np.arange(w.firsts[0], w.firsts[-1]) + row * width for row, w in enumerate(windows)])
    counts = np.concatenate([np.diff(window.firsts) for window in windows])
    places_at, starts = (torch.from_numpy(array).to(device()) for array in (places, counts.cumsum() - counts))
    means = nn.functional.embedding_bag(places_at, pieces.flatten(0, 1), starts, mode="mean")
    return nn.functional.layer_norm(means, means.shape[1:])  # encoders differ tenfold in scale
