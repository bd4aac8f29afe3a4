"""A fine-tuned encoder that sorts texts into classes: the BERT filter, and the paper's concept coder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from medlabel.batches import text_batches
from medlabel.learning.neural import pretrained
from medlabel.learning.neural.train_loop import epochs_for, fit
from medlabel.learning.neural.windows import READING_CHARACTERS, READING_PIECES, Cutter, Window, batches
from medlabel.progress import Progress, silent, stage
from medlabel.text.tokens import tokenise

BLANKING = 0.1
# Before training, each class's vector starts as the mean of this many of its texts, or more if classes are few.
MOST_PLACING = 8


class Network(nn.Module):
    """A softmax over the cosines between a text's vector and one vector for each class."""

    def __init__(self, encoder: nn.Module, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.centre = nn.Parameter(torch.zeros(encoder.config.hidden_size))
        self.directions = nn.Parameter(torch.zeros(classes, encoder.config.hidden_size))
        # Cosines lie between -1 and 1, too narrow for a softmax. More classes need a larger factor.
        self.sharpness = 3 * float(np.log2(max(classes, 2)))

    def forward(self, texts: Sequence[Sequence[Window]]) -> Tensor:
        return self.sharpness * nn.functional.normalize(self.vectors(texts) - self.centre) @ self.directions.T

    def vectors(self, texts: Sequence[Sequence[Window]]) -> Tensor:
        """Return the mean of each text's pieces. Of several windows, each dimension takes the strongest."""
        windows = list(chain.from_iterable(texts))
        groups = batches([len(window.ids) for window in windows], READING_PIECES)
        # A very long text is read twice in training, to keep only one group's activations at a time.
        frugal = self.training and len(groups) > 4
        parts = [[windows[index] for index in group] for group in groups]
        means = [checkpoint(self._means, part, use_reentrant=False) if frugal else self._means(part) for part in parts]
        in_order = torch.cat(means)[np.argsort(np.concatenate(groups))]
        return torch.stack([own.amax(0) for own in in_order.split([len(text) for text in texts])])

    def _means(self, windows: Sequence[Window]) -> Tensor:
        ids, real = pretrained.padded(windows)
        pieces = pretrained.read(self.encoder, ids, real, BLANKING)
        return (pieces * real[..., None]).sum(1) / real.sum(1, keepdim=True)


@dataclass(frozen=True)
class Classifier:
    labels: tuple[str, ...]
    cutter: Cutter
    network: Network

    @torch.inference_mode()
    def logits(self, texts: Sequence[str], progress: Progress = silent) -> np.ndarray:
        """Return text × label."""
        rows = np.empty((len(texts), len(self.labels)), np.float32)
        for part in text_batches(range(len(texts)), texts.__getitem__, READING_CHARACTERS):
            first, cut = part[0], _cut(self.cutter, [texts[index] for index in part])
            groups = batches(_lengths(cut), READING_PIECES)
            for done, group in enumerate(groups):
                progress((first + len(cut) * done / len(groups)) / len(texts))
                rows[first + np.array(group)] = self.network([cut[index] for index in group]).numpy(force=True)
        return rows

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return torch.from_numpy(self.logits(texts)).softmax(1).numpy()

    def files(self) -> dict[str, bytes]:
        return {
            "labels.json": json.dumps(self.labels).encode(),
            "classifier.safetensors": pretrained.weights(self.network),
            **pretrained.encoder_files(self.network.encoder, self.cutter),
        }


def train_classifier(
    texts: Sequence[str],
    labels: Sequence[str],
    *,
    encoder: str = "",
    effort: float = 1700,
    seed: int = 0,
    progress: Progress = silent,
) -> Classifier:
    names, targets = np.unique(labels, return_inverse=True)
    body, cutter = pretrained.fetch(encoder)
    cut, answers = _cut(cutter, texts), torch.from_numpy(targets).to(pretrained.device())
    lengths = _lengths(cut)
    with pretrained.seeded(seed):
        network = Network(body, len(names)).to(pretrained.device()).eval()
        _place(network, cut, targets, stage(progress, 0, 0.05))
        fit(
            network,
            [list(zip(lengths, range(len(cut)), strict=True))] * epochs_for(network, lengths, effort),
            lambda batch: nn.functional.cross_entropy(network([cut[index] for index in batch]), answers[batch]),
            seed=seed,
            progress=stage(progress, 0.05, 1),
            head_rate=5e-4,
        )
    return Classifier(tuple(names.tolist()), cutter, network)


@torch.no_grad()
def _place(network: Network, cut: Sequence[Sequence[Window]], targets: np.ndarray, progress: Progress) -> None:
    """Start each class at the mean of some of its texts, so that one seen only once is known from the first step."""
    each = max(MOST_PLACING, 200 // len(network.directions))
    by_class = np.split(np.argsort(targets, kind="stable"), np.bincount(targets).cumsum()[:-1])
    chosen = np.concatenate([own[np.linspace(0, len(own) - 1, min(each, len(own)), dtype=int)] for own in by_class])
    sums = torch.zeros_like(network.directions)
    groups = batches(_lengths([cut[index] for index in chosen]), READING_PIECES)
    for done, group in enumerate(groups):
        progress(done / len(groups))
        classes = torch.from_numpy(targets[chosen[group]]).to(sums.device)
        sums.index_add_(0, classes, network.vectors([cut[index] for index in chosen[group]]))
    means = sums / torch.from_numpy(np.bincount(targets[chosen])).to(sums)[:, None]
    network.centre.copy_(means.mean(0))
    network.directions.copy_(nn.functional.normalize(means - network.centre))


def _cut(cutter: Cutter, texts: Sequence[str]) -> list[list[Window]]:
    spoken = [text if text.strip() else "-" for text in texts]
    return cutter.cut(spoken, [tokenise(text) for text in spoken])


def _lengths(cut: Sequence[Sequence[Window]]) -> list[int]:
    return [sum(len(window.ids) for window in windows) for windows in cut]


def load_classifier(files: Mapping[str, bytes]) -> Classifier:
    labels = tuple(map(str, json.loads(files["labels.json"])))
    network = Network(pretrained.stored_encoder(files), len(labels))
    pretrained.restore(network, files["classifier.safetensors"])
    return Classifier(labels, pretrained.stored_cutter(files), network)
