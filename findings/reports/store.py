"""Making a report as a job, keeping it, and deleting it with a post that it quotes."""

import io
import zipfile
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from annotate.bulk import insert_rows
from annotate.jobs.queue import start_job
from annotate.jobs.work import Work
from annotate.locks import lock_project
from annotate.models import Job, Post, Project
from findings.mentions.editions import status
from findings.mentions.jobs import REPORT
from findings.mentions.refresh import catch_up
from findings.reports import background, prose, results
from findings.reports.document import numbered_tables
from findings.reports.models import QuotedPost, StudyReport
from findings.reports.study import ReportOptions, Study
from medlabel import __version__
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.text.digest import digest


def reports_of(project: Project) -> QuerySet[StudyReport]:
    return project.study_reports.defer("html", "tables").order_by("-pk")


def latest_job(project: Project) -> Job | None:
    return Job.objects.filter(project=project, kind=REPORT.name).order_by("pk").last()


def start_report(project: Project, options: ReportOptions, by: str) -> Job:
    """Start making a report, unless the same one is being made."""
    Study(project, options).check_options()
    with transaction.atomic():
        lock_project(project.pk)
        job = latest_job(project)
        same = job and job.active and job.params == asdict(options)
        return job if job and same else start_job(project, REPORT, asdict(options), by)


def make_report(work: Work) -> dict[str, Any]:
    from findings.mentions.update import follow  # it loads the reader's libraries

    project, state = work.project, status(work.project)
    if state.stale or state.job or not state.updated or not catch_up(project):
        follow(work)
    study = Study(project, ReportOptions(**work.params))
    study.check_options()
    work.progress(0.05, "Describing the posts, the labels and the audits")
    sections = [*prose.opening_sections(study), *background.sections(study), results.drugs_section(study)]
    for done, drug in enumerate(study.subjects):
        work.progress(0.3 + 0.6 * done / len(study.subjects), f"Making the tables of drug {done + 1}")
        sections.append(results.subject_section(study, drug))
    sections += [results.serious_section(study), *prose.closing_sections(study)]
    tables = [{"name": each.file_name, "caption": each.caption, "csv": each.csv} for each in numbered_tables(sections)]
    context = {"study": study, "sections": sections, "summary": prose.summary(study), "subtitle": prose.subtitle(study)}
    html = render_to_string("reports/report.html", context | {"date": timezone.localdate(), "version": __version__})
    with work.commit(final=True):
        same = reports_of(project).filter(digest=digest(html)).first()
        report = same or StudyReport.objects.create(
            project=project, options=work.params, subjects=study.subjects, html=html, tables=tables,
            digest=digest(html), by=work.job.started_by,
        )  # fmt: skip
        for batch in batches(study.quoted - set(report.quoted.values_list("post", flat=True)), 5000):
            if Post.objects.filter(pk__in=batch).count() < len(batch):
                raise UserError("A post that the report quotes was removed meanwhile. Make the report again.")
            insert_rows(QuotedPost, ["report", "post"], [(report.pk, post) for post in batch])
    return {"report": report.pk, "new": same is None}


def tables_archive(report: StudyReport) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for table in report.tables:
            archive.writestr(table["name"], table["csv"])
    return content.getvalue()
