"""The unchecked statements, in the order in which a curator meets them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotate.blind import hidden_posts
from annotate.concepts.phrases import phrase_versions
from annotate.locks import lock_project
from annotate.models import Member, Post
from findings.checks.models import Claim
from findings.counts.evidence import Said, Shown, shown_posts
from findings.counts.selection import Selection
from findings.mentions.models import DOSE, NAMED, Mention

CLAIMED_FOR = timedelta(minutes=10)
MOST_ITEMS = 50  # in one answer
_SPARE = 50


@dataclass(frozen=True)
class QueueItem:
    key: str  # the same for the same statement, however often its post is counted again
    shown: Shown
    said: Said
    drugs: list[Mention]  # all that the post is about
    others: list[Mention]  # the post's other counted statements
    phrase_version: int


@dataclass(frozen=True)
class Batch:
    items: list[QueueItem]
    left: int  # unchecked statements that are counted
    left_below: int  # and those below the counting threshold


def unchecked(member: Member, chosen: Selection, counted: bool = True) -> QuerySet[Mention]:
    found, hidden = chosen.mentions(counted=counted).filter(confirmed=False), hidden_posts(member)
    return found if hidden is None else found.exclude(post__in=hidden)


def next_items(member: Member, chosen: Selection, count: int, below: bool, skip: Collection[str] = ()) -> Batch:
    """Claim the next items: serious events first, then the likeliest. `skip` has the keys of those that she has."""
    lanes = [unchecked(member, chosen, counted) for counted in (True, False)]
    taken = Claim.objects.filter(project=member.project, until__gt=timezone.now()).exclude(by=member.name)
    wanted: dict[str, Mention] = {}
    for lane in lanes if below else lanes[:1]:
        # It looks further than it needs, past copies of a text and posts that another curator is claiming just now.
        head = list(_head(lane.exclude(post__in=taken.values("post")), 4 * count + 2 * len(skip) + _SPARE))
        with transaction.atomic():
            # One curator claims at a time, or two who take the same posts in another order would deadlock.
            lock_project(member.project_id)
            for key, mention in head:
                if key not in skip and key not in wanted and len(wanted) < count and _claim(member, mention.post_id):
                    wanted[key] = mention
        if len(wanted) == count:
            break
    return Batch(_items(chosen, wanted), lanes[0].count(), lanes[1].count())


def release(member: Member) -> None:
    """Let other curators have the posts that this one was given."""
    Claim.objects.filter(project=member.project, by=member.name).delete()


def _head(lane: QuerySet[Mention], count: int) -> Iterator[tuple[str, Mention]]:
    ids = list(lane.order_by("-serious", "-confidence", "post").values_list("pk", flat=True)[:count])
    mentions = Mention.objects.in_bulk(ids)
    digests = dict(Post.objects.filter(pk__in=[each.post_id for each in mentions.values()]).values_list("pk", "digest"))
    for each in (mentions[pk] for pk in ids if pk in mentions):
        yield f"{digests.get(each.post_id)}:{each.start}:{each.end}:{each.kind}:{each.read_as}", each


def _claim(member: Member, post_id: int) -> bool:
    now = timezone.now()
    mine = {"project": member.project, "by": member.name, "until": now + CLAIMED_FOR}
    free = Claim.objects.filter(Q(by=member.name) | Q(until__lte=now), pk=post_id)
    return bool(free.update(**mine)) or Claim.objects.get_or_create(post_id=post_id, defaults=mine)[1]


def _items(chosen: Selection, wanted: dict[str, Mention]) -> list[QueueItem]:
    by_post, around = defaultdict(list), defaultdict(list)
    for mention in wanted.values():
        by_post[mention.post_id].append(mention)
    for mention in Mention.objects.filter(post__in=list(by_post)).order_by("start", "pk"):
        if mention.edition_id == chosen.edition.pk and mention.counted and mention.kind != DOSE:
            around[mention.post_id].append(mention)
    keys, items = {mention.pk: key for key, mention in wanted.items()}, {}
    versions = phrase_versions(chosen.project, {mention.phrase for mention in wanted.values()})
    for shown in shown_posts(chosen, by_post):
        drugs = [each for each in around[shown.post.pk] if each.kind == NAMED and each.drug]
        for said in shown.statements:
            others = [each for each in around[shown.post.pk] if each.kind != NAMED and each != said.mention]
            items[keys[said.mention.pk]] = QueueItem(
                keys[said.mention.pk], shown, said, drugs, others, versions[said.mention.phrase]
            )
    return [items[key] for key in wanted if key in items]
