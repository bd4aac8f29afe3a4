"""What the findings do when the other apps say that something has changed, or ask what must stay."""

import html
import re
from collections.abc import Collection, Sequence, Set
from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver

from annotate.concepts.phrases import codes_changed
from annotate.gold import changing_labels, labels_changed
from annotate.models import Post, Project, ReadingList
from annotate.signals import dropping_columns, erasing_phrases, seeking_frames, seeking_names, seeking_work
from findings.audits.models import Audit, Frame
from findings.mentions.editions import update_now
from findings.mentions.effects import rename_effects
from findings.mentions.jobs import DRAW, REPORT, follow_soon
from findings.mentions.models import ColumnValue
from findings.mentions.readings import stored_statements
from findings.mentions.refresh import mark_stale
from findings.reports.models import QuotedPost, StudyReport
from findings.scope.drugs import drug_rules
from findings.scope.models import DrugDecision, standing_exclusions
from medlabel.text.dictionary import normalise
from medlabel.text.drugs import generic_of
from medlabel.text.statements import Statement
from training.signals import run_finished, seeking_readings


@receiver(labels_changed)
def on_labels_changed(project_id: int, post_ids: Collection[int] | None = None, **kwargs: Any) -> None:
    if post_ids is None:
        follow_soon(project_id)


@receiver(changing_labels)
def on_changing_labels(post_ids: Collection[int], **kwargs: Any) -> None:
    mark_stale(post_ids)


@receiver(codes_changed)
def on_codes_changed(project_id: int, phrases: Collection[str] | None = None, **kwargs: Any) -> None:
    if phrases is not None:
        rename_effects(Project.objects.get(pk=project_id), phrases)
    follow_soon(project_id)  # a decision also teaches the coder about other phrases


@receiver(dropping_columns)
def on_dropping_columns(project: Project, columns: Collection[str], **kwargs: Any) -> None:
    ColumnValue.objects.filter(project=project, column__in=columns).delete()


@receiver(run_finished)
def on_run_finished(project_id: int, **kwargs: Any) -> None:
    update_now(Project.objects.get(pk=project_id))


@receiver(seeking_readings)
def on_seeking_readings(
    project: Project, reader_id: int | None, posts: Sequence[Post], **kwargs: Any
) -> dict[int, list[Statement]]:
    return stored_statements(project, reader_id, posts)


@receiver(seeking_frames)
def audited_posts(project_id: int, **kwargs: Any) -> set[int]:
    frames = Frame.objects.filter(audit__project=project_id, audit__withdrawn=False)
    return set[int]().union(*frames.values_list("order", flat=True))


@receiver(seeking_work)
def posts_with_exclusions(project_id: int, **kwargs: Any) -> QuerySet:
    return standing_exclusions(project_id).values("post")


@receiver(post_delete, sender=QuotedPost)
def delete_quoting_report(instance: QuotedPost, **kwargs: Any) -> None:
    """However a post goes, by an erasure or by undoing its import, its words go with it."""
    StudyReport.objects.filter(pk=instance.report_id).only("pk").delete()


@receiver(dropping_columns)
def delete_split_reports(project: Project, columns: Collection[str], **kwargs: Any) -> None:
    """A table that is split by a column has its values as headings."""
    endings = tuple(f", by {column}." for column in columns)
    for pk, tables in list(project.study_reports.values_list("pk", "tables")):
        if any(table["caption"].endswith(endings) for table in tables):
            project.study_reports.filter(pk=pk).only("pk").delete()


# A drug that no list knows is a writer's own word, so its name goes when the last post that has it is erased.


@receiver(seeking_names)
def unlisted_drugs(project_id: int, **kwargs: Any) -> set[str]:
    """Return those that a decision, an audit or a report names. One that other posts are counted under stays."""
    rules, names = drug_rules(project_id), set[str]()
    for table, field in ((DrugDecision, "name"), (Audit, "drug")):
        for name, members in table.objects.filter(project=project_id).values_list(field, "members"):
            names.update([name, *members])
    for subjects, options in StudyReport.objects.filter(project=project_id).values_list("subjects", "options"):
        names.update([*subjects, *_asked(options)])
    names -= {"", *rules.merged.values(), *(target for name, target in rules.split.items() if target != name)}
    return {name for name in names if not (rules.group(name) or generic_of(name, respell=False))}


@receiver(erasing_phrases)
def forget_drugs(project: Project, phrases: Set[str], **kwargs: Any) -> None:
    gone = {name for name in unlisted_drugs(project.pk) if normalise(name) in phrases}
    if not gone:
        return
    project.drug_decisions.filter(name__in=gone).delete()
    audits = project.audits.filter(drug__in=gone)
    ReadingList.objects.filter(pk__in=audits.values("reading_list")).delete()
    audits.delete()
    project.jobs.filter(kind=DRAW.name, params__drug__in=list(gone)).delete()
    for rows in (project.drug_decisions.all(), project.audits.all()):
        for pk, members in rows.values_list("pk", "members"):
            if gone.intersection(members):
                rows.filter(pk=pk).update(members=[name for name in members if name not in gone])
    for report in project.study_reports.iterator(10):
        printed = [html.unescape(report.html), *(table["csv"] for table in report.tables)]
        if _has_any(gone, [*printed, *_asked(report.options)]):
            report.delete()
    for job in project.jobs.filter(kind=REPORT.name):
        if _has_any(gone, _asked(job.params)):
            job.delete()


def _asked(options: dict[str, Any]) -> list[str]:
    return [*options["drugs"], *options["against"]]


def _has_any(names: Set[str], texts: list[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) for name in names for text in texts)
