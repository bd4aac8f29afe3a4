"""Drawing an audit's sample, drawing more of it, and withdrawing it."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from annotate.bulk import insert_rows
from annotate.jobs.queue import start_job
from annotate.jobs.work import Work
from annotate.locks import lock_project
from annotate.models import Import, Job, ListedPost, Post, Project, ReadingList
from findings.audits.models import Audit, DrugFlags, Frame
from findings.counts.query import Query
from findings.counts.selection import NO_ORGAN, Selection
from findings.mentions.jobs import DRAW
from findings.mentions.models import NAMED
from findings.mentions.refresh import catch_up
from findings.scope.models import excluded_posts
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.statistics.tallies import flag_of
from medlabel.text.digest import digest
from medlabel.text.statements import KINDS

USUAL_SIZE = 100
MAX_SIZE = 10_000
LARGE_FRAME = 5000  # posts. Drawing from so many takes about 0.4 s
ANY_DRUG = ""  # its flags are the side effects of all drugs, for odds ratios against all others
ANY_EFFECT = ""  # as the key of an effect
MAX_SEED = 2**53 - 1  # JSON readers hold no larger whole number


@dataclass(frozen=True)
class FrozenStatement:
    """A statement as it stood at the draw. The drug and the effect are digests."""

    drug: int
    kind: str
    effect: int
    start: int
    end: int
    flag: int


def effect_key(name: str) -> str:
    return str(digest(name))


def flags_key(drug: str, organs: bool = False) -> int:
    """Effects that are rolled up to their organ class have rows of their own, which most pages need not load."""
    return digest(f"{drug}\norgans" if organs else drug)


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


def read_whole(project_id: int) -> QuerySet[Post]:
    """The posts whose gold says all that they state."""
    return Post.objects.gold().filter(project=project_id, gold_statements__isnull=False)


def request_audit(project: Project, drug: str, posts: int, by: str, seed: int | None = None) -> Audit | Job:
    """Draw as `draw_audit` does, or leave a large new frame to a job, unless the same one is being drawn."""
    chosen = _chosen(project, drug, seed)
    if _existing(chosen, seed) or (frame_size := _frame_posts(chosen).count()) <= LARGE_FRAME:
        return draw_audit(project, drug, posts, by, seed)
    params = {"drug": chosen.query.drug or "", "posts": _sample_size(posts, frame_size), "seed": seed}
    with transaction.atomic():
        lock_project(project.pk)
        same = (job for job in project.jobs.filter(kind=DRAW.name, status__in=Job.ACTIVE) if job.params == params)
        return next(same, None) or start_job(project, DRAW, params, by)


def draw_in_job(work: Work) -> dict[str, int]:
    work.progress(0.1, "Noting what the model says of each post")
    commit = partial(work.commit, final=True)
    return {"audit": draw_audit(work.project, by=work.job.started_by, commit=commit, **work.params).pk}


def draw_audit(
    project: Project,
    drug: str,
    posts: int,
    by: str,
    seed: int | None = None,
    commit: Callable[[], AbstractContextManager[Any]] = transaction.atomic,
) -> Audit:
    """Return the audit of a drug, a group or (if blank) the project, with a sample of at least so many posts.

    The latest audit of that drug is extended, so a repeat does nothing. A seed that no such audit has starts a new one.
    """
    chosen = _chosen(project, drug, seed)
    # Reading a large frame takes seconds, so it is done before anything is locked.
    draft = None if _existing(chosen, seed) else _Draft(chosen, new_seed() if seed is None else seed, by)
    with commit():
        lock_project(project.pk)
        audit = _existing(chosen, seed) or (draft or _Draft(chosen, new_seed() if seed is None else seed, by)).save()
        return extend_audit(audit, posts, by)


@transaction.atomic
def extend_audit(audit: Audit, posts: int, by: str) -> Audit:
    """Go on down the random order until the sample has so many posts, or is the whole frame."""
    lock_project(audit.project_id)
    audit.refresh_from_db()
    size = _sample_size(posts, audit.frame_size)
    if size > audit.size:
        _change(audit, f"drew {size - audit.size:,}{' more' * bool(audit.size)} of its posts", by, size=size)
    return audit


@transaction.atomic
def set_withdrawn(audit: Audit, withdrawn: bool, by: str) -> Audit:
    """A withdrawn audit gives no estimates. What people have read stays gold, and the report still mentions it."""
    lock_project(audit.project_id)
    audit.refresh_from_db()
    if audit.withdrawn and not withdrawn and _lost_posts_to_an_undo(audit):
        raise UserError(
            "An import of this audit's posts has been undone, so its sample is no longer random. Draw a new audit."
        )
    if audit.withdrawn != withdrawn:
        _change(audit, "withdrew it" if withdrawn else "restored it", by, withdrawn=withdrawn)
    return audit


def sampled_posts(audit: Audit, most: int = MAX_SIZE) -> Iterator[Post]:
    """Yield the sample in its order, less the posts that have been erased or excluded."""
    order, excluded = _order(audit)[: min(most, audit.size)], excluded_posts(audit.project_id)
    for batch in batches([pk for pk in order if pk not in excluded], 500):
        posts = Post.objects.filter(project=audit.project_id).only("key", "text").in_bulk(batch)
        yield from (posts[pk] for pk in batch if pk in posts)


def update_reading_lists(project: Project) -> None:
    """Spare the readers the posts that are excluded, and give them those that count again."""
    for audit in project.audits.filter(withdrawn=False):
        _list_posts(audit)


def _chosen(project: Project, drug: str, seed: int | None) -> Selection:
    if seed is not None and not 0 <= seed <= MAX_SEED:
        raise UserError(f"The seed must be a whole number from 0 to {MAX_SEED:,}.")
    catch_up(project)
    chosen = Selection(project, Query(drug=drug.strip() or None))
    if not chosen.edition.pk:
        raise UserError("The findings have not been counted yet. Open them first, and draw the sample after that.")
    return chosen


def _frame_posts(chosen: Selection) -> QuerySet[Any]:
    return (chosen.of_drug(NAMED) if chosen.query.drug else chosen.readings()).values("post").distinct()


def _sample_size(posts: int, frame_size: int) -> int:
    if not 1 <= (size := min(posts, frame_size)) <= MAX_SIZE:
        raise UserError(f"A sample has from 1 to {MAX_SIZE:,} posts, not {posts:,}.")
    return size


def _lost_posts_to_an_undo(audit: Audit) -> bool:
    """An undo keeps the posts that people have read and removes the rest."""
    undone = audit.project.imports.filter(kind=Import.Kind.POSTS, undo_job__created__gt=audit.created)
    return undone.exists() and not set(audit.project.posts.values_list("pk", flat=True)).issuperset(_order(audit))


def _existing(chosen: Selection, seed: int | None) -> Audit | None:
    audits = chosen.project.audits.filter(drug=chosen.query.drug or "", withdrawn=False).order_by("pk")
    return (audits if seed is None else audits.filter(seed=seed)).last()


def _order(audit: Audit) -> list[int]:
    return Frame.objects.values_list("order", flat=True).get(audit=audit)


def _change(audit: Audit, what: str, by: str, **fields: Any) -> None:
    for name, value in fields.items():
        setattr(audit, name, value)
    audit.history.append({"what": what, "by": by, "when": timezone.now().isoformat(timespec="seconds")})
    if audit.reading_list is None:
        page = reverse("audit", args=[audit.project.slug, audit.pk])
        audit.reading_list = ReadingList.objects.create(
            project=audit.project, title=f"Audit of {audit.subject}", page=page
        )
    audit.save()
    _list_posts(audit)


def _list_posts(audit: Audit) -> None:
    places = {pk: place for place, pk in enumerate(_order(audit)[: 0 if audit.withdrawn else audit.size])}
    wanted = set(Post.objects.filter(pk__in=places).values_list("pk", flat=True)) - excluded_posts(audit.project_id)
    entries = ListedPost.objects.filter(list=audit.reading_list)
    listed = set(entries.values_list("post", flat=True))
    entries.filter(post__in=listed - wanted).delete()
    rows = [(audit.reading_list_id, pk, places[pk]) for pk in wanted - listed]
    insert_rows(ListedPost, ["list", "post", "position"], rows)


def _random_order(frame: QuerySet[Post], read: Set[int], seed: int) -> list[int]:
    """The same posts, seed and read posts give the same order anywhere, so it does not use the database's ids.

    An earlier audit with this seed may have chosen the read posts. In its order they would fill the start, and a
    wider frame's sample would hold none of that audit's unread posts. So they are part of the seed.
    """
    posts = list(frame.values_list("pk", "key", "digest"))
    salt = seed + sum(text for pk, _, text in posts if pk in read)
    return [pk for _, pk in sorted((digest(f"{salt} {text} {key}"), pk) for pk, key, text in posts)]


class _Draft:
    """An audit with all that is frozen at its draw, not yet stored."""

    def __init__(self, chosen: Selection, seed: int, by: str) -> None:
        project, drug = chosen.project, chosen.query.drug
        self.about: dict[str, list[int]] = defaultdict(list)
        for name, post in chosen.of_drug(NAMED).exclude(drug="").values_list("drug", "post"):
            self.about[name].append(post)
        if not drug:
            self.about[ANY_DRUG] = sorted(set().union(*self.about.values()))
        frame = _frame_posts(chosen)
        read = set(read_whole(project.pk).filter(pk__in=frame).values_list("pk", flat=True))
        order = _random_order(Post.objects.filter(pk__in=frame), read, seed)
        if not order:
            raise UserError(f"No post is about “{drug}”." if drug else "The project has no posts to draw from.")
        self.frame = Frame(order=order, read_before=sorted(read), statements=defaultdict(list))
        self.flags: dict[tuple[str, bool], Any] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        )
        self._note_flags(chosen, order)
        self.audit = Audit(project=project, drug=drug or "", seed=seed, frame_size=len(order), by=by)
        self.audit.members, self.audit.reader = list(chosen.members if drug else ()), chosen.read_by[:255]

    def _note_flags(self, chosen: Selection, order: Sequence[int]) -> None:
        first, key = set(order[:MAX_SIZE]), cache(effect_key)
        fields = "post", "drug", "kind", "effect", "organ", "start", "end", "confidence", "confirmed"
        for counted in (True, False):
            rows = chosen.of_drug(*KINDS, counted=counted).exclude(drug="").values_list(*fields)
            for post, drug, kind, effect, organ, start, end, confidence, confirmed in rows.iterator(5000):
                flag = flag_of(confidence, confirmed).value
                for own in (drug, ANY_DRUG) if kind == "side_effect" and not chosen.query.drug else (drug,):
                    for organs, name in ((False, effect), (True, organ or NO_ORGAN)):
                        self.flags[own, organs][kind][key(name)][str(flag)].append(post)
                        if own != ANY_DRUG:
                            self.flags[own, organs][kind][ANY_EFFECT][str(flag)].append(post)
                if post in first:
                    flagged = FrozenStatement(digest(drug), kind, digest(effect), start, end, flag)
                    self.frame.statements[str(post)].append(vars(flagged))

    def save(self) -> Audit:
        self.audit.save()
        self.frame.audit = self.audit
        self.frame.save()
        rows = [
            (self.audit.pk, flags_key(drug, organs), posts, self.flags[drug, organs])
            for drug, posts in self.about.items()
            for organs in (False, True)
        ]
        insert_rows(DrugFlags, ["audit", "drug", "posts", "flags"], rows)
        return self.audit
