"""The neural reader's addition: a fine-tuned encoder that reads each likely pair again, in the sentences around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from medlabel.learning.neural import pretrained
from medlabel.learning.neural.train_loop import fit
from medlabel.learning.neural.windows import READING_PIECES, Cutter, batches, padded_width
from medlabel.learning.reader.network import Floats
from medlabel.learning.reader.questions import Question
from medlabel.learning.reader.targets import CLASSES
from medlabel.progress import Progress, silent

ENCODER = "cross-encoder/nli-deberta-v3-small"  # it has learnt entailment, which is close to this task


class _Pieces(NamedTuple):
    ids: list[int]
    parts: list[int]  # 1 for the effect's pieces, 2 for the question's, else 0


class PairNetwork(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(3 * encoder.config.hidden_size, len(CLASSES))
        nn.init.zeros_(self.head.weight)

    def forward(self, batch: Sequence[_Pieces]) -> Tensor:
        table = np.zeros((3, len(batch), padded_width(max(len(each.ids) for each in batch))), np.int64)
        for row, each in enumerate(batch):
            table[:, row, : len(each.ids)] = each.ids, each.parts, [1] * len(each.ids)
        ids, parts, real = torch.from_numpy(table).to(pretrained.device())
        vectors = pretrained.read(self.encoder, ids, real.bool(), blanking=0.03)
        masks = [(parts == part)[..., None] for part in (1, 2)]
        means = [(vectors * mask).sum(1) / mask.sum(1).clamp(min=1) for mask in masks]
        return self.head(torch.cat([vectors[:, 0], *means], dim=1))


@dataclass(frozen=True)
class SecondReading:
    cutter: Cutter
    network: PairNetwork

    @torch.inference_mode()
    def probabilities(self, questions: Sequence[Question], progress: Progress = silent) -> Floats:
        pieces = [_pieces(self.cutter, question) for question in questions]
        result = np.empty((len(pieces), len(CLASSES)), np.float32)
        groups = batches([len(each.ids) for each in pieces], READING_PIECES)
        for done, group in enumerate(groups):
            progress(done / len(groups))
            result[group] = self.network([pieces[index] for index in group]).softmax(1).numpy(force=True)
        return result

    def files(self) -> dict[str, bytes]:
        weights = {"second-reading.safetensors": pretrained.weights(self.network)}
        return weights | pretrained.encoder_files(self.network.encoder, self.cutter)


def load_second_reading(files: Mapping[str, bytes]) -> SecondReading:
    network = PairNetwork(pretrained.stored_encoder(files))
    pretrained.restore(network, files["second-reading.safetensors"])
    return SecondReading(pretrained.stored_cutter(files), network)


def train_second_reading(
    passes: Sequence[Sequence[tuple[Question, Floats]]], encoder: str = "", progress: Progress = silent
) -> SecondReading:
    """Each pass lists questions with their targets."""
    body, cutter = pretrained.fetch(encoder or ENCODER)

    def loss(batch: list[tuple[_Pieces, Floats]]) -> Tensor:
        targets = torch.from_numpy(np.array([target for _, target in batch])).to(pretrained.device())
        return -(network([pieces for pieces, _ in batch]).log_softmax(1) * targets).sum() / 8

    cut = [[(_pieces(cutter, question), target) for question, target in own] for own in passes]
    with pretrained.seeded(0):
        network = PairNetwork(body)
        # Sizes are halved so that a batch holds about a dozen pairs.
        sized = [[(len(example[0].ids) // 2, example) for example in own] for own in cut]
        fit(network, sized, loss, seed=0, progress=progress, head_rate=5e-4)
    return SecondReading(cutter, network)


def _pieces(cutter: Cutter, question: Question) -> _Pieces:
    def encoded(text: str) -> list[int]:
        plain = text.encode(errors="replace").decode().replace("’", "'")
        return cutter.tokenizer.encode(plain, add_special_tokens=False).ids

    start, end = cutter.tokenizer.encode("").ids
    room = cutter.size // 3
    before, effect = encoded(question.before)[-room:], encoded(question.effect)[: room // 3]
    after, asked = encoded(question.after)[:room], encoded(question.asked)[: room // 3]
    parts = [0] * (1 + len(before)) + [1] * len(effect) + [0] * (len(after) + 1) + [2] * len(asked) + [0]
    return _Pieces([start, *before, *effect, *after, end, *asked, end], parts)
