"""A post on its way through the reader: its tokens' tags, its mentions and its pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from medlabel.learning.reader.mentions import Mentions, ReadPost, mentions_in, token_rows
from medlabel.learning.reader.network import Floats, Network, Rows, joined
from medlabel.learning.reader.pairs import Pair, pair_rows


@dataclass(frozen=True)
class Described:
    """A post that is ready for the networks that classify pairs."""

    post: ReadPost
    tags: Floats  # token × tag
    mentions: Mentions
    pairs: list[Pair]
    rows: Rows
    neural_kinds: Floats | None = None  # pair × class
    neural_flags: Floats | None = None


def describe(post: ReadPost, tags: Floats) -> Described:
    mentions = mentions_in(post, tags)
    return Described(post, tags, mentions, *pair_rows(post, mentions))


def describe_unseen(posts: Sequence[ReadPost], tagger_for: Callable[[slice], Network]) -> list[Described]:
    """Describe each half of the posts by a tagger that has learnt from the other half.

    The pairs then have the mistakes of real use, and their network learns how far to trust the tagger.
    """
    halves, described = (slice(0, None, 2), slice(1, None, 2)), dict[int, Described]()
    for seen, unseen in (halves, halves[::-1]):
        if own := posts[unseen]:
            described |= zip(
                range(len(posts))[unseen], map(describe, own, tag_chances(tagger_for(seen), own)), strict=True
            )
    return [described[at] for at in range(len(posts))]


def tag_chances(tagger: Network, posts: Sequence[ReadPost]) -> list[Floats]:
    chances = tagger.probabilities(joined([token_rows(post) for post in posts]))
    return np.split(chances, np.cumsum([len(post.words) for post in posts])[:-1])


def pair_chances(network: Network, batch: Sequence[Described]) -> list[Floats]:
    chances = network.probabilities(joined([each.rows for each in batch]))
    return np.split(chances, np.cumsum([len(each.pairs) for each in batch])[:-1])
