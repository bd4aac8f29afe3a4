"""A project's own guidelines for its annotators."""

from annotate.models import Project
from medlabel.errors import UserError

MAX_GUIDELINES = 100_000


def set_guidelines(project: Project, text: str) -> None:
    if len(text) > MAX_GUIDELINES:
        raise UserError(f"The guidelines are longer than the limit of {MAX_GUIDELINES:,} characters.")
    project.guidelines = text.strip()
    project.save(update_fields=["guidelines"])
