"""The last step of reading: from each pair's chances to the post's statements."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from medlabel.learning.reader.mentions import ReadPost
from medlabel.learning.reader.network import Floats
from medlabel.learning.reader.pairs import Pair
from medlabel.text.spans import MODEL
from medlabel.text.statements import COUNTING_THRESHOLD, GROUP_OF, HARMS, KINDS, OTHER, SELF, Statement

WORTH_CHECKING = 0.03
_JUST_BELOW = round(COUNTING_THRESHOLD - 0.01, 2)
_UNLINKED_FROM = 0.5
_NO_DRUG_TRUST = 0.6  # where no drug is named, real posts tell of the illness far more often than the examples do


def statements_of(post: ReadPost, pairs: Sequence[Pair], kinds: Floats, flags: Floats) -> list[Statement]:
    """Return one statement for each drug, effect and group of kinds, at its clearest mention."""
    best: dict[tuple[str, str, str], Statement] = {}
    for pair, chances, (_, other, stopped, both) in zip(pairs, kinds.tolist(), flags.tolist(), strict=True):
        if chances[0] > 1 - WORTH_CHECKING:
            continue
        start, end = post.edges(pair.effect.tokens)
        at = post.edges(pair.mention) if pair.mention else (None, None)
        who, overall = OTHER if other + both > 0.5 else SELF, pair.effect.overall
        drugless = not (pair.drug or post.passage.drug)
        trust = _NO_DRUG_TRUST if drugless else 1
        own = {kind: trust * chance for kind, chance in zip(KINDS, chances[1:], strict=True)}
        if overall:
            del own["indication"]
        for kind, confidence in _readings(own):
            if kind == "indication" and drugless:  # it would say no more than that someone is ill
                continue
            if pair.denied and kind in HARMS:  # to count it would reverse what the writer said
                confidence = min(confidence, _JUST_BELOW)
            key = pair.drug, "" if overall else post.phrase(pair.effect.tokens), GROUP_OF[kind]
            if key not in best or confidence > best[key].confidence:
                stops = stopped + both > 0.5 and GROUP_OF[kind] in ("harm", "no effect")
                said = Statement(start, end, pair.drug, kind, at[0], at[1], who, overall, stops)
                best[key] = replace(said, origin=MODEL, confidence=confidence)
    found = _without_needless(best)
    return sorted([*found, *_unlinked(found)], key=lambda each: each.claim)


def _readings(chances: dict[str, float]) -> list[tuple[str, float]]:
    """Return the likeliest kind of each group with the group's chance. Only the likeliest group may count."""
    groups: dict[str, list[str]] = defaultdict(list)
    for kind in sorted(chances, key=chances.__getitem__, reverse=True):
        groups[GROUP_OF[kind]].append(kind)
    totals = sorted(((sum(chances[kind] for kind in kinds), kinds[0]) for kinds in groups.values()), reverse=True)
    return [
        (kind, round(min(total, _JUST_BELOW if rank else 0.99), 3))
        for rank, (total, kind) in enumerate(totals)
        if total >= WORTH_CHECKING
    ]


def _without_needless(best: dict[tuple[str, str, str], Statement]) -> list[Statement]:
    """Leave out a verdict beside a specific statement of its group, and an indication beside its outcome."""
    counted = [key for key, each in best.items() if each.counted and key[1]]
    needless = {(drug, "", group) for drug, _, group in counted}
    needless |= {(drug, words, "use") for drug, words, group in counted if group in ("help", "no effect")}
    return [each for key, each in best.items() if key not in needless]


def _unlinked(statements: Sequence[Statement]) -> list[Statement]:
    """Where an effect is likely but none of its drugs is, say so without a drug."""
    rivals: dict[tuple[int, str], list[Statement]] = defaultdict(list)
    for each in statements:
        rivals[each.start, GROUP_OF[each.kind]].append(each)
    settled = {each.start for each in statements if each.counted}
    return [
        replace(own[0], drug="", drug_start=None, drug_end=None, confidence=round(min(total, 0.6), 3))
        for (start, _), own in rivals.items()
        if start not in settled
        and all(each.drug for each in own)
        and (total := sum(each.confidence for each in own)) >= _UNLINKED_FROM
    ]
