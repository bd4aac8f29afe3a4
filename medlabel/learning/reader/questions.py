"""A pair as the neural reader is asked about it: the sentences that matter, with the drug and the effect marked."""

from typing import NamedTuple

from medlabel.learning.reader.mentions import ReadPost
from medlabel.learning.reader.pairs import Pair

_BEFORE, _AFTER, _AROUND_DRUG = 34, 26, 12  # tokens


class Question(NamedTuple):
    before: str
    effect: str
    after: str
    asked: str


def question_of(post: ReadPost, pair: Pair) -> Question:
    own, size = pair.effect.tokens, len(post.words)
    shown = set(range(max(own.start - _BEFORE, 0), min(own.stop + _AFTER, size)))
    if drug := pair.mention:
        shown.update(range(max(drug.start - _AROUND_DRUG, 0), min(drug.stop + _AROUND_DRUG, size)))
    name = post.written(drug) if drug else pair.drug or "this drug"

    def text(indexes: list[int]) -> str:
        parts, last = [], -1
        for index in indexes:
            gap = post.text[post.tokens[index - 1][1] : post.tokens[index][0]] if index == last + 1 and index else " "
            word = post.text[slice(*post.tokens[index])]
            opening, closing = (drug and index == drug.start), (drug and index == drug.stop - 1)
            skipped = " ..." if last >= 0 and index > last + 1 else ""
            parts.append(f"{skipped}{' / ' if chr(10) in gap else gap[:1]}{'@ ' if opening else ''}{word}")
            parts += [" @"] if closing else []
            last = index
        return "".join(parts).strip()

    before, after = sorted(at for at in shown if at < own.start), sorted(at for at in shown if at >= own.stop)
    heading = "" if drug else f"Review of @ {name} @: "
    effect = post.written(own)
    return Question(f"{heading}{text(before)} *", effect, f"* {text(after)}", f"{name} had an effect on {effect}")
