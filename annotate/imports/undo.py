"""Taking an import back, as long as nobody has worked on its posts."""

from datetime import datetime
from typing import cast

from django.db import transaction
from django.db.models import F, Min, QuerySet

from annotate.gold import announce, refresh_gold
from annotate.imports.hooks import UNDO, seeking_work
from annotate.imports.models import Import, Joined
from annotate.jobs.kinds import Queue
from annotate.jobs.queue import cancel_job, start_job
from annotate.jobs.work import Work
from annotate.labelling.models import Flag, ProposedTerm
from annotate.models import Annotation, Concept, Job, Member, Post, Suggestion, Version
from medlabel.errors import Conflict
from medlabel.formats.post_store import DETAILS
from medlabel.text.spans import Span

_BATCH = 2000
_WORKED_ON = "Someone has worked on these posts since, or a later import added to them, so it cannot be undone."


def _added(record: Import) -> QuerySet[Post]:
    return Post.objects.filter(project=record.project_id, pk__gt=record.after_post, pk__lte=record.last_post)


def _worked_on(record: Import, posts: QuerySet[Post]) -> bool:
    project, since = record.project_id, record.stored
    later = (
        Annotation.objects.filter(project=project, updated__gt=since),
        Flag.objects.filter(project=project, created__gt=since),
        ProposedTerm.objects.filter(project=project, created__gt=since),
        Joined.objects.filter(cause__project=project, cause__stored__gt=since),
    )
    if any(work.filter(post__in=posts).exists() for work in later):
        return True
    return any(found for _, found in seeking_work.send(Import, posts=posts, since=since))


def obstacle(record: Import) -> str:
    """Say why an import cannot be undone, or nothing if it can."""
    if record.status != "done":
        return "Only an import that is done can be undone."
    joined = Post.objects.filter(pk__in=record.joined.values("post"))
    return _WORKED_ON if _worked_on(record, _added(record)) or _worked_on(record, joined) else ""


def start_undo(member: Member, record: Import) -> None:
    with transaction.atomic():
        record.refresh_from_db(from_queryset=Import.objects.select_for_update())
        if why := obstacle(record):
            raise Conflict(why)
        record.job = start_job(member.project, UNDO, {"import": record.pk}, by=member.name)
        record.save(update_fields=["job"])


def run(work: Work) -> None:
    """Go a batch at a time, so that people can keep saving. Work that turns up meanwhile stops it, and stays."""
    record = Import.objects.get(pk=work.params["import"])
    learning = Job.objects.filter(project=work.project, queue__in=[Queue.MODELS, Queue.FINDINGS])
    for job in learning.filter(status=Job.Status.RUNNING):  # it would write about posts that are gone
        cancel_job(job)
    while ids := list(record.joined.values_list("post", flat=True)[:_BATCH]):
        with work.commit():
            _take_back(record, _locked(record, ids))
    total = _added(record).count()
    for done in range(0, total, _BATCH):
        work.progress(done / total, "Removing its posts")
        with work.commit():
            ids = list(_added(record).order_by("-pk").values_list("pk", flat=True)[:_BATCH])
            _remove(record, _locked(record, ids))
    with work.commit():
        if not Import.objects.filter(project=work.project, stored__gt=record.stored, undone=False).exists():
            for start in range(0, len(record.concepts), _BATCH):
                codes = record.concepts[start : start + _BATCH]
                Concept.objects.filter(project=work.project, source="", code__in=codes).delete()
        Import.objects.filter(pk=record.pk).update(undone=True)
        announce(work.project.pk)


def _locked(record: Import, ids: list[int]) -> QuerySet[Post]:
    posts = Post.objects.filter(pk__in=ids)
    list(posts.select_for_update().values_list("pk"))
    if _worked_on(record, posts):
        raise Conflict("Someone began to work on its posts while it was being undone. The rest of them stay.")
    return posts


def _remove(record: Import, posts: QuerySet[Post]) -> None:
    originals = posts.filter(duplicate=False).values("digest")
    copies = Post.objects.filter(project=record.project_id, pk__gt=record.last_post, digest__in=originals)
    heirs = copies.values("digest").annotate(first=Min("pk")).values_list("first", flat=True)
    Post.objects.filter(pk__in=list(heirs)).update(duplicate=False)
    posts.only("pk").delete()


def _take_back(record: Import, posts: QuerySet[Post]) -> None:
    """Put posts that were there before the import back as they were."""
    stored = cast(datetime, record.stored)
    Version.objects.filter(post__in=posts, kind=Version.Kind.IMPORTED, created=stored).delete()
    Suggestion.objects.filter(post__in=posts, model=record.model_name).update(spans=None, covers=[], model="")
    brought = Annotation.objects.filter(post__in=posts, updated=stored)
    brought.filter(version=1).delete()
    changes = list(record.joined.filter(post__in=posts).values_list("post", "filled", "replaced"))
    for name in DETAILS:
        Post.objects.filter(pk__in=[pk for pk, filled, _ in changes if name in filled]).update(
            **{name: getattr(Post(), name)}
        )
    for earlier in (earlier for _, _, replaced in changes for earlier in replaced):
        earlier["spans"] = [Span(**span) for span in earlier["spans"]]
        brought.filter(pk=earlier["id"]).update(**earlier, version=F("version") + 1)
    refresh_gold(posts.values_list("pk", flat=True))
    record.joined.filter(post__in=posts).delete()
