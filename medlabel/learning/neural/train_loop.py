"""The training loop that every network shares."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from medlabel.learning.neural.pretrained import device, precision, settle
from medlabel.learning.neural.windows import batches
from medlabel.progress import Progress

BATCH_PIECES = 512
HEAD_RATE = 1e-3
WARM_UP = 0.1

T = TypeVar("T")


def epochs_for(network: nn.Module, lengths: Sequence[int], effort: float) -> int:
    """Few examples need many passes, so the work grows with the root of the data. Wide encoders learn sooner."""
    return max(2, min(30, round(effort / (sum(lengths) * _width(network.encoder)) ** 0.5)))


def fit(
    network: nn.Module,
    passes: Iterable[Sequence[tuple[int, T]]],
    loss: Callable[[list[T]], Tensor],
    *,
    seed: int,
    progress: Progress,
    head_rate: float = HEAD_RATE,
    encoder_rate: float | None = None,
) -> None:
    """Minimise `loss`, which takes a batch of examples. Each pass lists examples, after their sizes in pieces."""
    plan = _plan(passes, random.Random(seed))
    encoder = network.to(device()).train().encoder
    # The table of pieces stays as it is: a few posts touch little of it, and it is half of a small encoder.
    (encoder if isinstance(encoder, nn.Embedding) else encoder.get_input_embeddings()).requires_grad_(False)
    head = [weight for name, weight in network.named_parameters() if not name.startswith("encoder.")]
    tuned = [weight for weight in encoder.parameters() if weight.requires_grad]
    # The encoder computes in bf16 throughout, which beats autocast. Steps too small for bf16 add up in these copies.
    exact = [weight.detach().float().clone() for weight in tuned]
    encoder.to(precision())
    groups = [{"params": head, "lr": head_rate}, {"params": exact, "lr": encoder_rate or _rate(encoder)}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    rising = max(1, round(WARM_UP * len(plan)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / rising, (len(plan) - step) / max(1, len(plan) - rising))
    )
    for step, batch in enumerate(plan):
        progress(step / len(plan))
        loss(batch).backward()
        for weight, copy in zip(tuned, exact, strict=True):
            copy.grad, weight.grad = None if weight.grad is None else weight.grad.float(), None
        nn.utils.clip_grad_norm_([*head, *exact], 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        for weight, copy in zip(tuned, exact, strict=True):
            weight.detach().copy_(copy)
    settle(network.eval().encoder)
    progress(1.0)


def _plan(passes: Iterable[Sequence[tuple[int, T]]], chance: random.Random) -> list[list[T]]:
    plan = []
    for examples in passes:
        # A little noise in the lengths gives each example new neighbours in each pass.
        groups = batches([length * chance.uniform(0.92, 1.08) for length, _ in examples], BATCH_PIECES)
        plan += [[examples[index][1] for index in group] for group in chance.sample(groups, len(groups))]
    return plan


def _rate(encoder: nn.Module) -> float:
    """Return the encoder's learning rate, higher if it is narrow: 1.4e-4 for MiniLM, 5e-5 for BERT-base."""
    return min(5e-5 * (2 / _width(encoder)) ** 1.5, 3e-4)


def _width(encoder: nn.Module) -> float:
    """Return the size of the encoder's vectors, as a multiple of MiniLM's."""
    return 1 if isinstance(encoder, nn.Embedding) else encoder.config.hidden_size / 384
