"""A drug that no list knows is a writer's own word, so its name goes when the last post that has it is erased."""

import html
import re
from collections.abc import Set
from typing import Any

from django.dispatch import receiver

from annotate.labelling.models import ReadingList
from annotate.models import Project
from annotate.projects.signals import erasing_phrases, seeking_names
from findings.audits.models import Audit
from findings.reports.hooks import REPORT
from findings.reports.models import StudyReport
from findings.scope.drugs import drug_rules
from findings.scope.models import DrugDecision
from medlabel.text.dictionary import normalise
from medlabel.text.drugs import generic_of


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
