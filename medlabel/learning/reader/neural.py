"""The neural reader's addition: a large encoder that reads the whole post, and gives its own tags, kinds and flags.

The encoder stays as it was published. Only low-rank adapters and the heads learn, so its weights are small.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, groupby
from operator import add

import numpy as np
import peft
import safetensors.torch
import torch
from torch import Tensor, nn

from medlabel.errors import UserError
from medlabel.learning.neural import pretrained
from medlabel.learning.neural.train_loop import fit
from medlabel.learning.neural.windows import READING_PIECES, Window, batches
from medlabel.learning.reader.described import Described, describe
from medlabel.learning.reader.mentions import TAGS, ReadPost
from medlabel.learning.reader.network import Floats
from medlabel.learning.reader.post_drugs import implied_drug
from medlabel.learning.reader.targets import CLASSES, FLAGS, LabelledPost
from medlabel.progress import Progress, silent
from medlabel.text.tokens import tokenise

ENCODER = "cross-encoder/nli-deberta-v3-base"  # it has learnt entailment, which is close to this task
_WINDOW = 512
_MOST_WINDOWS = 3  # of a post that it learns from, as a step holds all of them in memory
_MOST_MENTIONS = 10  # of a drug, that make its vector
_RANK, _HIDDEN = 4, 96
_TAG_SHARE = 0.5  # of its tags, beside the default tagger's
_TAG_WEIGHT, _FLAG_WEIGHT = 0.15, 0.2  # in the loss, beside the kinds
# The edges of the bands of each number in `_links`.
_BANDS = ((-3, -2, -1, 0, 1, 2, 4, 8), (-40, -12, -5, 0, 4, 8, 16, 32, 64), (0, 1, 2), (1, 2, 3), (0,), (0, 1, 2))
_FIRST_BANDS = [0, *accumulate(len(edges) + 1 for edges in _BANDS)]


@dataclass(frozen=True)
class _Cut:
    """A post in word pieces, under a heading that names its column's or its parent's drug."""

    windows: list[Window]
    heading: int  # tokens


class _Network(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        layers, width = encoder.config.num_hidden_layers, encoder.config.hidden_size
        adapters = peft.LoraConfig(
            r=_RANK,
            lora_alpha=4 * _RANK,
            target_modules=["query_proj", "key_proj", "value_proj", "dense"],
            layers_to_transform=list(range(layers // 3, layers)),
            layers_pattern="layer",
        )
        self.encoder = peft.inject_adapter_in_model(adapters, encoder)
        for module in encoder.modules():
            if isinstance(module, nn.Dropout):  # it is slow on a CPU, and the adapters are too small to need it
                module.p = 0.0
        self.effect, self.drug = nn.Linear(width, _HIDDEN), nn.Linear(width, _HIDDEN)
        self.links = nn.EmbeddingBag(_FIRST_BANDS[-1], _HIDDEN, mode="sum")
        self.pair, self.kinds = nn.Linear(4 * _HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, len(CLASSES))
        self.effect_kinds, self.flags, self.tags = (nn.Linear(width, size) for size in (len(CLASSES), FLAGS, TAGS))
        nn.init.normal_(self.links.weight, std=0.2)
        for head in (self.effect_kinds, self.flags, self.tags):
            nn.init.zeros_(head.weight)
            nn.init.constant_(head.bias[:1], 3)  # the first class is by far the commonest

    def vectors(self, posts: Sequence[_Cut]) -> list[Tensor]:
        """Return for each post a row for each token of its heading and its text."""
        windows, cores = [window for post in posts for window in post.windows], {}
        for group in batches([len(window.ids) for window in windows], READING_PIECES):
            read = pretrained.read(self.encoder, *pretrained.padded([windows[at] for at in group]), blanking=0.03)
            for at, pieces in zip(group, read, strict=True):
                core, first = windows[at].core, windows[at].words.start
                cores[at] = pieces[windows[at].firsts[core.start - first : core.stop - first]]
        in_order = (cores[at] for at in range(len(windows)))
        return [torch.cat([next(in_order) for _ in post.windows]) for post in posts]

    def pair_scores(self, post: Described, vectors: Tensor, heading: int) -> tuple[Tensor, Tensor]:
        """Return the scores of each pair's kinds and flags."""
        groups = _token_groups(post, heading)
        tokens, starts = _tensor(list(chain(*groups))), _tensor([0, *accumulate(map(len, groups))][:-1])
        means = nn.functional.embedding_bag(tokens, vectors, starts, mode="mean").view(-1, 3, vectors.shape[1])
        words, nearest, everywhere = nn.functional.dropout(means, 0.1, self.training).unbind(1)
        effect, drug = self.effect(words), self.drug(nearest)
        hidden = self.pair(torch.cat([effect, drug, self.drug(everywhere), effect * drug], dim=1))
        hidden = nn.functional.gelu(hidden + self.links(_tensor(_links(post)).view(-1, len(_BANDS))))
        return self.kinds(hidden) + self.effect_kinds(words), self.flags(words)

    def learnt(self) -> dict[str, Tensor]:
        return {name: weight.detach() for name, weight in self.named_parameters() if weight.requires_grad}


class NeuralPart:
    def __init__(self, weights: bytes | None = None) -> None:
        """With no weights it has learnt nothing yet."""
        try:
            encoder, self._cutter = pretrained.fetch(ENCODER, _WINDOW)
        except UserError as error:
            first_line = str(error.__cause__ or error).strip().partition("\n")[0]
            raise UserError(
                f"The neural reader's encoder, {ENCODER}, could not be loaded. Connect this machine to huggingface.co "
                f"once, or copy the Hugging Face cache from one that has it. The cause: {first_line}"
            ) from error
        with pretrained.seeded(0):
            self._network = _Network(encoder)
        if weights:
            self._load(safetensors.torch.load(weights))
        pretrained.settle(self._network.to(pretrained.device()).eval().encoder)

    @torch.inference_mode()
    def describe(self, posts: Sequence[ReadPost], tags: Sequence[Floats]) -> list[Described]:
        """Find the mentions by its own tags and the given ones together, and add its chances for each pair."""
        network, cuts, result = self._network, self._cut(posts), []
        for post, given, cut, vectors in zip(posts, tags, cuts, network.vectors(cuts), strict=True):
            described = describe(post, given + _TAG_SHARE * (_chances(network.tags(vectors[cut.heading :])) - given))
            kinds, flags = map(_chances, network.pair_scores(described, vectors, cut.heading))
            result.append(replace(described, neural_kinds=kinds, neural_flags=flags))
        return result

    def learn(
        self, labelled: Sequence[LabelledPost], passes: int, rate: float, trust: float = 1, progress: Progress = silent
    ) -> None:
        """Change its weights by the share `trust` of what these posts teach."""
        network, cuts = self._network, self._cut([each.described.post for each in labelled])
        before = {name: weight.float().clone() for name, weight in network.learnt().items()}

        def loss(batch: list[tuple[_Cut, LabelledPost]]) -> Tensor:
            total = torch.zeros((), device=pretrained.device())
            for (cut, post), vectors in zip(batch, network.vectors([cut for cut, _ in batch]), strict=True):
                kinds, flags = network.pair_scores(post.described, vectors, cut.heading)
                total += _surprise(kinds, post.kinds) + _FLAG_WEIGHT * _surprise(flags, post.flags)
                total += _TAG_WEIGHT * _surprise(network.tags(vectors[cut.heading :]), post.tags)
            return total / 40

        sized = [
            (sum(len(window.ids) for window in cut.windows), (cut, post))
            for cut, post in zip(cuts, labelled, strict=True)
            if len(cut.windows) <= _MOST_WINDOWS
        ]
        with pretrained.seeded(0):
            fit(network, [sized] * passes, loss, seed=0, progress=progress, head_rate=rate, encoder_rate=rate)
        self._load({name: before[name].lerp(own.float(), trust).bfloat16() for name, own in network.learnt().items()})

    def weights(self) -> bytes:
        return safetensors.torch.save({name: own.bfloat16().cpu() for name, own in self._network.learnt().items()})

    def _load(self, weights: Mapping[str, Tensor]) -> None:
        for name, weight in self._network.learnt().items():
            weight.copy_(weights[name])

    def _cut(self, posts: Sequence[ReadPost]) -> list[_Cut]:
        drugs = [implied_drug(post.passage, post.dictionaries) for post in posts]
        headings = [f"{drug} review: " if drug else "" for drug in drugs]
        # A text with no token gets a stop, so that every post has a window.
        texts = [own + (post.text if post.words else ".") for own, post in zip(headings, posts, strict=True)]
        tokens = [tokenise(text) for text in texts]
        return [
            _Cut(windows, len(own) - len(post.words))
            for post, own, windows in zip(posts, tokens, self._cutter.cut(texts, tokens), strict=True)
        ]


def _token_groups(post: Described, heading: int) -> list[list[int]]:
    """Return three groups for each pair: the tokens of its effect, its drug's nearest mention, and all its mentions."""
    drugs, groups = post.mentions.drugs, []
    places: dict[str, list[range]] = defaultdict(list)
    if drugs.implied:
        places[drugs.implied].append(range(-heading, 0))
    for own, name in drugs.names.items():
        places[name].append(own)
    for pair in post.pairs:
        mentions = places[pair.drug][:_MOST_MENTIONS]
        for group in (pair.effect.tokens, pair.mention or chain(*mentions[:1]), chain(*mentions)):
            groups.append([heading + token for token in group])
    return groups


def _links(post: Described) -> list[list[int]]:
    """Describe where each pair's drug stands, which the mean of its vectors does not say."""
    rows, sentence_of = [], post.post.sentence_of
    for effect, own in groupby(post.pairs, key=lambda pair: pair.effect):
        rivals, start = list(own), effect.tokens.start
        for rank, pair in enumerate(rivals):
            at = pair.mention.start if pair.mention else 0
            named = 0 if not pair.drug else 1 if not pair.mention else 2 + (pair.drug == post.mentions.drugs.implied)
            numbers = sentence_of[start] - sentence_of[at], start - at, rank, len(rivals), effect.overall, named
            rows.append(list(map(add, _FIRST_BANDS, map(bisect_left, _BANDS, numbers))))
    return rows


def _tensor(numbers: Sequence[object]) -> Tensor:
    return torch.tensor(numbers, dtype=torch.long, device=pretrained.device())


def _chances(scores: Tensor) -> Floats:
    return scores.softmax(1).numpy(force=True)


def _surprise(scores: Tensor, targets: Floats) -> Tensor:
    return -(scores.log_softmax(1) * torch.from_numpy(np.asarray(targets, np.float32)).to(scores.device)).sum()
