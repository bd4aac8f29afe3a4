"""The list of checks."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from annotate.blind import hidden_from
from annotate.checks.models import StatementCheck
from annotate.models import Member
from findings.checks.decisions import verb_of
from findings.mentions.models import DOSE, UNCODED
from medlabel.text.statements import KINDS, OTHER, Statement


@dataclass(frozen=True)
class Listed:
    check: StatementCheck
    verb: str  # confirmed, changed, rejected or added
    seen: str  # each as a short line
    right: str
    overruled: bool  # people have since labelled all the post's statements


def visible_checks(member: Member) -> QuerySet[StatementCheck]:
    """The project's checks, the latest first, less those of posts that the member is to label blind."""
    checks = StatementCheck.objects.filter(project=member.project).exclude(hidden_from(member, "post__"))
    return checks.select_related("post").order_by("-pk")


def listed(checks: Iterable[StatementCheck]) -> list[Listed]:
    def described(check: StatementCheck) -> Listed:
        seen, right = (line(check.post.text, each) if each else "" for each in (check.seen, check.right))
        return Listed(check, verb_of(check), seen, right, check.post.gold_statements is not None and not check.of_dose)

    return [described(check) for check in checks]


def line(text: str, said: Statement) -> str:
    """Return a statement as the editor shows it: “levetiracetam → side effect → so angry”."""
    notes = [said.name] if said.name and said.kind != DOSE else []
    notes = ["no concept" if note == UNCODED else note for note in notes]
    notes += ["someone else's"] * (said.who == OTHER) + ["stopped for it"] * said.stopped
    words = f"{said.drug or 'no drug'} → {KINDS.get(said.kind, said.kind)} → {text[said.start : said.end][:120]}"
    return f"{words} ({', '.join(notes)})" if notes else words
