"""Work out, for what is already stored, what saving now records as it goes."""

from itertools import groupby

from django.db import migrations
from django.db.models import Exists, F, Max, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

CURATOR = 2


def mark_drafts(apps, schema_editor):
    Annotation, Version = (apps.get_model("annotate", name) for name in ("Annotation", "Version"))
    drafts = Annotation.objects.filter(draft__isnull=False)
    for project in apps.get_model("annotate", "Project").objects.all():
        drafts.filter(project=project).update(draft_covers=project.classes, draft_by=F("annotator"))
    seen = Version.objects.filter(
        post=OuterRef("post"), kind__in=["labelled", "imported"], adjudicated=False, created__lte=OuterRef("updated")
    )
    last = seen.values("post").annotate(last=Max("pk")).values("last")
    drafts.filter(adjudicated=True).update(basis=Coalesce(Subquery(last), 0))


def mark_adjudications(apps, schema_editor):
    """A version from someone with no labels of their own on the post can only have been an adjudication."""
    Annotation, Version = (apps.get_model("annotate", name) for name in ("Annotation", "Version"))
    own = Annotation.objects.filter(post=OuterRef("post"), annotator=OuterRef("annotator"), adjudicated=False)
    Version.objects.filter(Q(kind="adjudicated") | ~Exists(own)).update(adjudicated=True)


def mark_what_others_could_see(apps, schema_editor):
    """Replay each text's history. Roles are taken as they are today."""
    Member, Version = (apps.get_model("annotate", name) for name in ("Member", "Version"))
    curators = set(Member.objects.filter(role__gte=CURATOR).values_list("project", "user__username"))
    text = ("post__project", "post__digest")
    versions = Version.objects.exclude(kind="conflict").order_by(*text, "pk")
    rows = versions.values_list(*text, "pk", "post", "post__double", "annotator", "kind")
    marked = []
    for (project, _), history in groupby(rows.iterator(), key=lambda row: row[:2]):
        finished = set()
        for *_, pk, post, double, name, kind in history:
            others = [other_post for other_post, other in finished if other != name]
            opened = (post, name) in finished or (len(others) > 1 and (project, name) in curators)
            if kind == "labelled" and others and (not double or opened or set(others) != {post}):
                marked.append(pk)
            finished.add((post, name))
    for start in range(0, len(marked), 5000):
        Version.objects.filter(pk__in=marked[start : start + 5000]).update(saw_others=True)


class Migration(migrations.Migration):
    dependencies = [("annotate", "0007_drafts_and_reading_lists")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (mark_adjudications, mark_drafts, mark_what_others_could_see)
    ]
