"""What annotators are told: the kinds of statement, and the project's own guidelines."""

from dataclasses import dataclass

from annotate.models import Project
from annotate.project_history import changing
from medlabel.errors import UserError
from medlabel.text.statements import KINDS

MAX_GUIDELINES = 100_000


@dataclass(frozen=True)
class KindGuide:
    code: str
    name: str
    key: str
    definition: str
    example: str


_KINDS = {
    "side_effect": (
        "A complaint that is new since the treatment, or since coming off it, and that the writer blames on it.",
        "Pretty sure the ropinirole is why my ankles swell.",
    ),
    "worsened": ("A complaint that was there before got worse on the treatment.", "My insomnia doubled on prednisone."),
    "improved": (
        "A complaint eased on the treatment, even a little or only for a while.",
        "Sumatriptan takes the edge off the migraine.",
    ),
    "no_effect": (
        "A complaint went on in spite of the treatment, or the treatment wore out.",
        "Six weeks of baclofen and the cramps are the same.",
    ),
    "benefit": (
        "Something good that the treatment did, apart from what it was given for.",
        "The spironolactone was for my heart, but it cleared my skin.",
    ),
    "indication": (
        "The complaint that the treatment is or was for, when the post does not say how that went.",
        "They started me on gabapentin for nerve pain.",
    ),
}
KIND_GUIDE = [KindGuide(code, name, str(key), *_KINDS[code]) for key, (code, name) in enumerate(KINDS.items(), 1)]


def set_guidelines(project: Project, text: str, by: str, version: int | None) -> None:
    if len(text) > MAX_GUIDELINES:
        raise UserError(f"The guidelines are longer than the limit of {MAX_GUIDELINES:,} characters.")
    with changing(project, by, version):
        project.guidelines = text.strip()
