"""The part of a pool that a run has the memory for. This module loads no heavy library."""

from collections.abc import Mapping

from medlabel.text.digest import sample_order
from medlabel.text.tokens import tokenise

# Sizes are in tokens, each of which takes about 80 bytes while a round works.
MOST_TOKENS = 6_000_000  # some 30,000 forum posts
_NEW_WORD = 60  # it has features of its own, and a row in the CRF's tables


def pool_sample(pool: Mapping[int, str], most: int = MOST_TOKENS) -> dict[int, str]:
    """Return the pool, or a stable sample if it is too large.

    Characters are a poor measure: a table of codes takes many times the memory of prose. The sample is drawn in the
    order in which the teacher takes its texts, so the CRF learns from the same ones as it would in the whole pool.
    """
    lengths: dict[str, int] = {}  # the tokens in each distinct piece between spaces
    words: set[str] = set()
    size, kept = 0, set()
    for key in sorted(pool, key=lambda key: sample_order(pool[key])):
        pieces = pool[key].split(" ")
        for piece in set(pieces).difference(lengths):
            tokens = [piece] if piece.isalpha() else [piece[start:end] for start, end in tokenise(piece)]
            lengths[piece] = len(tokens)
            words.update(tokens)
            size += len(piece)  # each distinct piece is kept while the pool is encoded
        size += sum(map(lengths.__getitem__, pieces))
        if size + _NEW_WORD * len(words) > most:
            break
        kept.add(key)
    return {key: text for key, text in pool.items() if key in kept}
