"""Checking what the findings hold at a place in a post, as the forms beside the sentences and `correction/` do."""

from dataclasses import dataclass, replace

from django.db import transaction

from annotate.models import Member, Post, StatementCheck
from findings.checks.decisions import check, undo, with_concept, with_drug
from findings.counts.query import NOT_COUNTED
from findings.mentions.editions import shown_edition
from findings.mentions.models import DOSE, NAMED, Mention
from findings.mentions.refresh import catch_up
from findings.mentions.sources import posts_like
from medlabel.errors import Conflict
from medlabel.text.statements import Statement


@dataclass(frozen=True)
class Correction:
    """Each part is None where the statement stands. With none at all, it is confirmed."""

    kind: str | None = None  # NOT_COUNTED rejects it
    drug: str | None = None
    concept: str | None = None
    who: str | None = None
    stopped: bool | None = None

    def applied(self, member: Member, said: Statement) -> Statement | None:
        if self.kind == NOT_COUNTED:
            return None
        if self.drug is not None:
            said = with_drug(said, self.drug)
        if self.concept is not None and said.kind != DOSE:
            said = with_concept(member, said, self.concept)
        stopped = said.stopped if self.stopped is None else self.stopped
        return replace(said, kind=self.kind or said.kind, who=self.who or said.who, stopped=stopped)


def correct_statement(
    member: Member, post: Post, named: Statement, correction: Correction, version: int
) -> StatementCheck:
    """Correct the statement with the words, drug and kind of `named`, which a new reader may since have dropped."""
    found = (each.statement for each in _mentions_at(member, post, named.start, named.end))
    seen = next((each for each in found if each.claim == named.claim), named)
    return check(member, post, seen, correction.applied(member, seen), version)


def correct(
    member: Member, post: Post, start: int, end: int, correction: Correction, version: int | None = None
) -> None:
    """Correct each statement that is counted at those offsets, or else the likeliest, or else one that was rejected."""
    found = _mentions_at(member, post, start, end)
    seen = {each.statement.claim: each.statement for each in [each for each in found if each.counted] or found[:1]}
    if not seen:
        seen = {each.seen.claim: each.seen for each in _checks_at(post, start, end)[:1] if each.seen}
    if not seen:
        raise Conflict(f"The findings hold nothing at {start}–{end} of this post. Its labels may have changed: reload.")
    with transaction.atomic():
        for said in seen.values():
            check(member, post, said, correction.applied(member, said), version)


def undo_corrections(member: Member, post: Post, start: int, end: int) -> None:
    with transaction.atomic():
        for made in _checks_at(post, start, end):
            undo(member, made)


def _mentions_at(member: Member, post: Post, start: int, end: int) -> list[Mention]:
    catch_up(member.project)
    edition = shown_edition(member.project.pk)
    mentions = Mention.objects.filter(post__in=posts_like(post), start=start, end=end).exclude(kind=NAMED)
    return [each for each in mentions.order_by("-confidence", "pk") if edition and each.edition_id == edition.pk]


def _checks_at(post: Post, start: int, end: int) -> list[StatementCheck]:
    """Return those that stand, the latest first."""
    standing = StatementCheck.objects.filter(post__in=posts_like(post), undone_by="").order_by("-pk")
    return [each for each in standing if (start, end) in ((s.start, s.end) for s in (each.seen, each.right) if s)]
