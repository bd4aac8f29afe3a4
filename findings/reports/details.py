"""The question, source, ethics statement and the rest that only the researchers can write."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction

from annotate.locks import lock_project
from annotate.models import Project
from findings.reports.models import StudyDetails
from medlabel.errors import UserError, stale_write

MAX_LENGTH = 10_000
REQUIRED = ("question", "source", "ethics")  # a report says so where one of these is missing


@dataclass(frozen=True)
class Detail:
    title: str
    hint: str


DETAILS = {
    "question": Detail(
        "Question", "What you set out to learn and why: the drugs, effects, comparison and any hypothesis."
    ),
    "source": Detail("Source", "Where the posts come from, when and how you collected them, and under which terms."),
    "ethics": Detail("Ethics statement", "The approval or exemption, and how the writers are protected."),
    "authors": Detail("Authors", "As they should stand under the title."),
    "conclusions": Detail("Conclusions", "What you make of the results, beside what is already known."),
    "declarations": Detail("Declarations", "Funding, conflicts of interest, the protocol, and who can get the data."),
}


def study_details(project: Project) -> StudyDetails:
    return project.study_details.order_by("pk").last() or StudyDetails(pk=0)


@transaction.atomic
def save_details(project: Project, changes: Mapping[str, str], by: str, version: int) -> StudyDetails:
    """Change any of DETAILS. `version` is the id of the details that the person saw, or 0 if there were none."""
    lock_project(project.pk)
    standing = study_details(project)
    before = {name: getattr(standing, name) for name in DETAILS}
    after = before | {name: text.replace("\r\n", "\n").strip() for name, text in changes.items()}
    for name, text in after.items():
        if len(text) > MAX_LENGTH:
            raise UserError(f"“{DETAILS[name].title}” is longer than the limit of {MAX_LENGTH:,} characters.")
    if after == before:
        return standing
    if version != standing.pk:
        seen = project.study_details.filter(pk=version).first() or StudyDetails()
        changed = [each.title.lower() for name, each in DETAILS.items() if getattr(seen, name) != before[name]]
        raise stale_write(f"{standing.by or 'someone'} has changed the {', '.join(changed) or 'details'}")
    return StudyDetails.objects.create(project=project, by=by, **after)
