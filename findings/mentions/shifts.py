"""What a new reader changed: counts that moved by much, and serious reports that were dropped."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Max, Min

from findings.mentions.models import Edition, Mention, Reading, Shift
from medlabel.text.spans import overlaps
from medlabel.text.statements import HARMS, KINDS

# A count has moved by much if it has by this many posts, and by this share of what it was.
_POSTS, _SHARE = 5, 0.25
_MOST = 200

Finding = tuple[str, str, str]  # kind, drug and effect


@dataclass(frozen=True)
class EditionCounts:
    """An edition's counts at one time."""

    reader: str
    last_post: int
    counts: dict[Finding, tuple[int, int]]  # the number of posts, and one of them
    serious: list[Mention]


def tally(edition: Edition, last_post: int | None = None) -> EditionCounts:
    """Count up to `last_post`, so that a later import does not pass for the reader's doing."""
    if last_post is None:
        last_post = Reading.objects.filter(edition=edition).aggregate(last=Max("post"))["last"] or 0
    mentions = Mention.objects.filter(edition=edition, counted=True, post__lte=last_post)
    groups = mentions.filter(kind__in=KINDS).values_list("kind", "drug", "effect")
    measured = groups.annotate(Count("post", distinct=True), Min("post"))
    counts = {(kind, drug, effect): (posts, post) for kind, drug, effect, posts, post in measured}
    return EditionCounts(edition.reader_name, last_post, counts, list(mentions.filter(kind__in=HARMS, serious=True)))


def shifts_since(before: EditionCounts, edition: Edition) -> list[Shift]:
    after = tally(edition, before.last_post)

    def shift(finding: Finding, post: int) -> Shift:
        (kind, drug, effect), (was, now) = finding, (each.counts.get(finding, (0,))[0] for each in (before, after))
        named = {"kind": kind, "drug": drug, "effect": effect}
        return Shift(edition=edition, earlier_reader=before.reader, **named, before=was, after=now, post_id=post)

    moved = [shift(finding, post) for finding, (_, post) in (before.counts | after.counts).items()]
    moved = [each for each in moved if abs(each.after - each.before) >= max(_POSTS, _SHARE * each.before)]
    result = sorted(moved, key=lambda each: -abs(each.after - each.before))[:_MOST]
    kept = defaultdict(list)
    for mention in after.serious:
        kept[mention.post_id].append(mention)
    # A post is one report of a finding, however often it says it.
    for old in {(old.post_id, old.kind, old.drug, old.effect): old for old in before.serious}.values():
        if not old.confirmed and not any(same_report(old, new) for new in kept[old.post_id]):
            result.append(shift((old.kind, old.drug, old.effect), old.post_id))
            result[-1].report = old.statement
    return result


def same_report(old: Mention, new: Mention) -> bool:
    same_event = old.effect == new.effect or overlaps(old.statement, new.statement)
    return same_event and old.drug in (new.drug, "")
