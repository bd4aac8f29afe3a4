"""The training loop that every network shares."""

import random
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from training.engine.tagger import Progress
from training.neural.pretrained import device, settle
from training.neural.windows import batches

BATCH_PIECES = 512
HEAD_RATE = 2e-3
WARM_UP = 0.1


def epochs_for(lengths: Sequence[int], effort: float) -> int:
    """Few examples need many passes and many need few, so the work grows with the root of the data."""
    return max(2, min(30, round(effort / sum(lengths) ** 0.5)))


def fit(
    network: nn.Module,
    lengths: Sequence[int],
    loss: Callable[[list[int]], Tensor],
    *,
    epochs: int,
    seed: int,
    progress: Progress,
    head_rate: float = HEAD_RATE,
) -> None:
    """Minimise `loss`, which takes the indexes of a batch. `lengths` gives each example's size in pieces."""
    plan = _plan(lengths, epochs, random.Random(seed))
    network.to(device()).train()
    optimiser = torch.optim.AdamW(_groups(network, head_rate), weight_decay=0.01, fused=True)
    rising = max(1, round(WARM_UP * len(plan)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / rising, (len(plan) - step) / max(1, len(plan) - rising))
    )
    for step, batch in enumerate(plan):
        progress(step / len(plan))
        loss(batch).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    settle(network.eval().encoder)
    progress(1.0)


def _plan(lengths: Sequence[int], epochs: int, chance: random.Random) -> list[list[int]]:
    plan = []
    for _ in range(epochs):
        # A little noise in the lengths gives each example new neighbours in each pass.
        groups = batches([length * chance.uniform(0.92, 1.08) for length in lengths], BATCH_PIECES)
        plan += chance.sample(groups, len(groups))
    return plan


def _groups(network: nn.Module, head_rate: float) -> list[dict]:
    """The table of pieces stays as it is: a few posts touch little of it, and updating it is half of a step."""
    encoder = network.encoder
    table = encoder if isinstance(encoder, nn.Embedding) else encoder.get_input_embeddings()
    table.requires_grad_(False)
    own = [weight for name, weight in network.named_parameters() if not name.startswith("encoder.")]
    # Narrow encoders bear, and need, larger steps: 2e-4 for MiniLM and 5e-5, the paper's rate, for BERT-base.
    rate = 5e-5 * (768 / getattr(getattr(encoder, "config", None), "hidden_size", 768)) ** 2
    tuned = [weight for weight in encoder.parameters() if weight.requires_grad]
    return [{"params": own, "lr": head_rate}, {"params": tuned, "lr": min(rate, 3e-4)}]
