"""Format 1 knew an import's posts by a range of keys, and its labels by their time. Write down what each one holds."""

from collections import defaultdict
from itertools import islice

from django.db import migrations
from django.db.models import Exists, OuterRef
from django.utils import timezone

DETAILS = ("drug", "date", "source", "author", "side_effect", "extra")


def create(model, rows):
    rows = iter(rows)
    while batch := list(islice(rows, 2000)):
        model.objects.bulk_create(batch)


def tables(apps, *names):
    return [apps.get_model("annotate", name) for name in names]


def link_jobs(apps, editor):
    Import, Job = tables(apps, "Import", "Job")
    Import.objects.update(uploads=[])  # the table that held them is gone
    for record in Import.objects.filter(job__kind="undo-import"):
        jobs = Job.objects.filter(project=record.project_id, kind="import", **{"params__import": record.pk})
        record.undo_job, record.job = record.job, jobs.order_by("pk").last()
        record.save()


def trace_posts(apps, editor):
    Import, ImportedPost, Post = tables(apps, "Import", "ImportedPost", "Post")
    for record in Import.objects.filter(stored__isnull=False, undone=False).order_by("stored"):
        added = Post.objects.filter(project=record.project_id, pk__gt=record.after_post, pk__lte=record.last_post)
        create(ImportedPost, (ImportedPost(cause=record, post_id=pk) for pk in added.values_list("pk", flat=True)))
    joins = defaultdict(list)
    for post_id, *join in apps.get_model("annotate", "Joined").objects.order_by("pk").values_list("post", "cause", "filled"):
        joins[post_id].append(join)
    for post_id, found in joins.items():
        stored = Post.objects.values(*DETAILS).get(pk=post_id)
        details = {name: str(value) if name == "date" else value for name, value in stored.items() if value not in (None, "")}
        later = [(cause, {name: details.pop(name) for name in filled if name in details}) for cause, filled in found]
        if not ImportedPost.objects.filter(post=post_id).update(details=details):
            later.insert(0, (None, details))
        create(ImportedPost, (ImportedPost(cause_id=cause, post_id=post_id, details=own) for cause, own in later))


def trace_labels(apps, editor):
    Annotation, Import, Labels, Suggestion, Version = tables(
        apps, "Annotation", "Import", "ImportedLabels", "Suggestion", "Version"
    )
    # An imported adjudication by someone who also labelled the post is known only by its spans.
    marked = Version.objects.filter(post=OuterRef("post"), adjudicated=True)
    for settled in Annotation.objects.filter(~Exists(marked), adjudicated=True, status="done"):
        own = Version.objects.filter(post=settled.post_id, annotator=settled.annotator, kind="imported").order_by("-pk")
        same = [version.pk for version in own if version.spans == settled.spans]
        Version.objects.filter(pk__in=same[:1]).update(adjudicated=True)
    for record in Import.objects.filter(stored__isnull=False, undone=False):
        versions = Version.objects.filter(post__project=record.project_id, kind="imported", created=record.stored)
        pairs = versions.values_list("post", "pk")
        create(Labels, (Labels(cause=record, post_id=post, version_id=pk) for post, pk in pairs))
        shown = Suggestion.objects.filter(project=record.project_id, model=f"import-{record.pk}", spans__isnull=False)
        create(
            Labels,
            (
                Labels(cause=record, post_id=post, suggestion={"spans": [s.as_json() for s in spans], "covers": covers})
                for post, spans, covers in shown.values_list("post", "spans", "covers")
            ),
        )


def adopt(Import, job, kind, **fields):
    """Make the import that a job stood for. One that was under way cannot go on."""
    if job.status in ("queued", "running"):
        job.status, job.message, job.ended = "failed", "medlabel was upgraded. Import the files again.", timezone.now()
    name = ", ".join(job.params.get("files", ()))[:255]
    known = {"name": name, "started_by": job.started_by, "created": job.created, "report": job.result}
    record = Import.objects.create(project_id=job.project_id, kind=kind, job=job, **known, **fields)
    job.params = {**job.params, "import": record.pk}
    job.save()
    return record


def trace_terms(apps, editor):
    Import, Job, Term = tables(apps, "Import", "Job", "Term")
    for job in Job.objects.filter(kind="dictionary").order_by("pk"):
        terms = Term.objects.filter(project=job.project_id, job=job.pk)
        stored = (job.ended or job.created) if job.result or terms.exists() else None
        options, undone = {"label": job.params.get("label", "")}, bool((job.result or {}).get("undone"))
        record = adopt(Import, job, "terms", options=options, stored=stored, undone=undone)
        terms.update(cause=record)
        for undo in Job.objects.filter(project=job.project_id, kind="dictionary-undo", **{"params__import": job.pk}):
            undo.kind, undo.params, record.undo_job = "undo-import", {"import": record.pk}, undo
            undo.save()
            record.save()
    Term.objects.filter(cause=None).update(by_person=True)


def trace_concepts(apps, editor):
    Concept, Import, Job, Synonym = tables(apps, "Concept", "Import", "Job", "Synonym")
    for record in Import.objects.filter(kind="posts", undone=False):
        for start in range(0, len(record.concepts), 2000):
            codes = record.concepts[start : start + 2000]
            Concept.objects.filter(project=record.project_id, source="", code__in=codes).update(cause=record)
    # Rows knew their vocabulary, but not their job. So each vocabulary becomes one import.
    for job in Job.objects.filter(kind="vocabulary").exclude(status="done"):
        adopt(Import, job, "vocabulary")
    sources = {pair for table in (Concept, Synonym) for pair in table.objects.values_list("project", "source").distinct()}
    for project, source in sorted(pair for pair in sources if pair[1]):
        concepts, synonyms = (table.objects.filter(project=project, source=source) for table in (Concept, Synonym))
        # A concept that two vocabularies gave was listed only under the first.
        shared = Concept.objects.filter(project=project, code__in=synonyms.values("code")).exclude(code__in=concepts.values("code"))
        rows = {code: (name, organ) for code, name, organ in shared.values_list("code", "name", "organ")}
        create(Concept, (Concept(project_id=project, source=source, code=c, name=n, organ=o) for c, (n, o) in rows.items()))
        report = {"concepts": concepts.count(), "synonyms": synonyms.count(), "drugs": 0}
        record = Import.objects.create(
            project_id=project, kind="vocabulary", name=source, report=report, stored=timezone.now()
        )
        concepts.update(cause=record)
        synonyms.update(cause=record)


def begin_phrase_history(apps, editor):
    Coding, Concept, PhraseChange = tables(apps, "Coding", "Concept", "PhraseChange")
    for coding in Coding.objects.exclude(decided=None).order_by("decided"):
        concept = Concept.objects.filter(project=coding.project_id, code=coding.decision).first()
        PhraseChange.objects.create(
            project_id=coding.project_id,
            phrase=coding.phrase,
            code=coding.decision,
            name=concept.name if concept else "",
            by=coding.decided_by,
            created=coding.decided,
        )


class Migration(migrations.Migration):
    dependencies = [("annotate", "0010_provenance")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (link_jobs, trace_posts, trace_labels, trace_terms, trace_concepts, begin_phrase_history)
    ]
