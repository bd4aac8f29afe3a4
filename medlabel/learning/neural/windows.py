"""Cutting posts into word pieces, and into windows that an encoder can read whole."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from tokenizers import Tokenizer

from medlabel.text.spans import Span
from medlabel.text.tokens import Token, sentences

# No real word has more pieces than this, and it lets every word fit in a window.
MOST_PIECES = 12
# Few distinct widths let the matrix library reuse the kernels that it has compiled.
WIDTH_STEP = 8
# A trained model reads this much text at a time, in batches of this many pieces, so that its memory stays flat.
READING_CHARACTERS, READING_PIECES = 500_000, 1024


@dataclass(frozen=True)
class Window:
    """A run of a post's words. Only its core is tagged; the words on either side are context."""

    ids: list[int]
    firsts: list[int]  # the position in `ids` of each word's first piece, then the end of the last word
    words: range
    core: range


class Cutter:
    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.size = tokenizer, size
        sample = tokenizer.encode("a")
        mask = sample.special_tokens_mask
        self._opening = sample.ids[: mask.index(0)]
        self._closing = sample.ids[len(mask) - mask[::-1].index(0) :]
        self._room = size - len(self._opening) - len(self._closing)
        self._blank = tokenizer.encode("-", add_special_tokens=False).ids

    def cut(
        self, texts: Sequence[str], tokens: Sequence[Sequence[Token]], spans: Sequence[Iterable[Span]] = ()
    ) -> list[list[Window]]:
        """Return each text's windows, whose cores hold each of its tokens once."""
        spellings = [_spellings(text, own) for text, own in zip(texts, tokens, strict=True)]
        distinct = list(set(chain.from_iterable(spellings)))
        encoded = self.tokenizer.encode_batch_fast(distinct, add_special_tokens=False)
        pieces = {word: found.ids[:MOST_PIECES] or self._blank for word, found in zip(distinct, encoded, strict=True)}
        return [
            list(self._windows([pieces[word] for word in words], text, own, marked))
            for text, own, words, marked in zip(texts, tokens, spellings, spans or [()] * len(texts), strict=True)
        ]

    def crop(self, window: Window, words: range) -> Window:
        """Return a window of only these words."""
        firsts = window.firsts[words.start - window.words.start : words.stop - window.words.start + 1]
        ids = [*self._opening, *window.ids[firsts[0] : firsts[-1]], *self._closing]
        return Window(ids, [first - firsts[0] + len(self._opening) for first in firsts], words, words)

    def _windows(
        self, pieces: list[list[int]], text: str, tokens: Sequence[Token], spans: Iterable[Span]
    ) -> Iterator[Window]:
        offsets = [0, *accumulate(map(len, pieces))]
        margin = self._room // 8
        breaks = [sentence.stop for sentence in sentences(text, tokens, spans)] if offsets[-1] > self._room else []
        start = 0
        while start < len(pieces):
            first = bisect_left(offsets, offsets[start] - margin)
            last = stop = bisect_right(offsets, offsets[first] + self._room) - 1
            if last < len(pieces):
                stop = max(bisect_right(offsets, offsets[last] - margin) - 1, start + 1)
                ended = bisect_right(breaks, stop)
                if ended and breaks[ended - 1] > (start + stop) // 2:
                    stop = breaks[ended - 1]
                    last = bisect_right(offsets, offsets[stop] + margin) - 1
            yield Window(
                [*self._opening, *chain.from_iterable(pieces[first:last]), *self._closing],
                [offset - offsets[first] + len(self._opening) for offset in offsets[first : last + 1]],
                range(first, last),
                range(start, stop),
            )
            start = stop


def _spellings(text: str, tokens: Sequence[Token]) -> list[str]:
    """Byte-pair vocabularies spell a word differently after a space."""
    plain = text.encode(errors="replace").decode().replace("’", "'")  # the tokenizer refuses half an emoji
    return [(" " if not start or plain[start - 1].isspace() else "") + plain[start:end] for start, end in tokens]


def padded_width(length: int) -> int:
    return -(-length // WIDTH_STEP) * WIDTH_STEP


def batches(lengths: Sequence[float], budget: int) -> list[list[int]]:
    """Group indexes of like length, so that each group holds about `budget` pieces and little padding."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if groups and (len(groups[-1]) + 1) * lengths[index] <= budget:
            groups[-1].append(index)
        else:
            groups.append([index])
    return groups
