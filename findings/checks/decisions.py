"""Making, listing and undoing checks. The queue, the sentences behind a number and the API all come here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotate.blind import hidden_from, is_hidden
from annotate.checks import checks_changed
from annotate.concepts.lookup import concept_names, phrase_codes
from annotate.concepts.phrases import concept_code, decided_phrases, recode_phrase, undo_recode
from annotate.locks import locking
from annotate.models import Member, Post, StatementCheck
from findings.mentions.models import DOSE, UNCODED
from findings.mentions.refresh import mark_stale
from findings.mentions.sources import posts_like
from medlabel.errors import Conflict, UserError, stale_write
from medlabel.text.drugs import drug_of, drugs_listed
from medlabel.text.layers import is_decided
from medlabel.text.spans import ACCEPTED, DRAWN, MODEL
from medlabel.text.statements import Statement, checked_statements
from medlabel.text.vocabulary import phrase_of


def check(
    member: Member, post: Post, seen: Statement | None, right: Statement | None, version: int | None = None
) -> StatementCheck:
    """Confirm, change, reject (no `right`) or add (no `seen`) a statement or a dose.

    `version` is the id of the check that made what the curator saw, or 0 if a model did. A repeat returns the first.
    """
    subject = seen or right
    if subject is None:
        raise UserError("A check needs the statement that was seen, the right one, or both.")
    of_dose = subject.kind == DOSE
    if seen and right and (right.kind == DOSE) != of_dose:
        raise UserError(f"These words cannot be of the kind “{right.kind}”.")
    seen, right = (each and _valid(post, each) for each in (seen, right))
    if right:
        right = replace(right, origin=ACCEPTED if seen and seen.claim == right.claim else DRAWN, confidence=1.0)
    new = StatementCheck(project=member.project, post=post, of_dose=of_dose, by=member.name, right=right)
    new.seen = seen and replace(seen, origin=MODEL)
    with transaction.atomic():
        earlier = _locked_checks(member, post, of_dose)
        standing = [each for each in earlier if not each.undone_by and _touches(each, new)]
        if standing and _is_repeat(standing[-1], new):
            return standing[-1]
        if version is not None:
            _refuse_if_stale(post, earlier, standing, version)
        new.save()
        _announce(new)
    return new


def undo(member: Member, made: StatementCheck) -> None:
    """Take a check back. It stays in the list, and undoing it again does nothing."""
    with transaction.atomic():
        standing = [each for each in _locked_checks(member, made.post) if not each.undone_by]
        if made not in standing:
            return
        claim = made.right and made.right.claim
        if later := [each for each in standing if each.pk > made.pk and each.seen and each.seen.claim == claim]:
            raise Conflict(f"{_account(made.post, later[-1])} after this check. Undo that one first.")
        StatementCheck.objects.filter(pk=made.pk).update(undone_by=member.name, undone=timezone.now())
        _announce(made)


@dataclass(frozen=True)
class Recoded:
    concept: str  # the name under which the phrase now counts; blank if it has none
    version: int
    was_decided: bool


def recode(member: Member, phrase: str, concept: str | None, version: int) -> Recoded:
    """Give a phrase its concept everywhere. With None, the coder guesses it again."""
    project, phrase = member.project, phrase_of(phrase)
    was_decided = decided_phrases(project).filter(phrase=phrase).exists()
    if concept is None:
        version = undo_recode(project, phrase, member.name, version)
    else:
        version = recode_phrase(project, phrase, concept, member.name, version)
    code = phrase_codes(project, [phrase]).get(phrase, "")
    return Recoded(concept_names(project, [code]).get(code, ""), version, was_decided)


def with_drug(said: Statement, typed: str) -> Statement:
    """Give the statement a drug as a curator typed it. “None” and a blank link it to no drug."""
    drug = drug_of(typed, respell=False) if drugs_listed(typed) else ""
    return said if drug == said.drug else replace(said, drug=drug, drug_start=None, drug_end=None)


def with_concept(member: Member, said: Statement, typed: str) -> Statement:
    """Give the statement a concept by its code or name. With a blank one it is counted under the writer's words."""
    if not typed.strip():
        return replace(said, code="", name=UNCODED, overall=False)
    code = concept_code(member.project, typed)
    return replace(said, code=code, name=concept_names(member.project, [code])[code], overall=False)


def verb_of(made: StatementCheck) -> str:
    if made.seen is None or made.right is None:
        return "added" if made.right else "rejected"
    same = replace(made.seen, origin=made.right.origin, confidence=1.0) == made.right
    return "confirmed" if same else "changed"


def _valid(post: Post, said: Statement) -> Statement:
    [valid] = checked_statements(post.text, [replace(said, kind="side_effect") if said.kind == DOSE else said])
    return replace(valid, kind=said.kind)


def _locked_checks(member: Member, post: Post, of_dose: bool | None = None) -> list[StatementCheck]:
    """Return the checks, undone ones too, of the post and those like it. Other checks of them wait until the commit."""
    if is_hidden(member, post):
        raise UserError("This post is being labelled blind. Its statements can be checked once that is done.")
    posts = posts_like(post)
    if not posts or not locking(Post.objects.filter(pk=posts[0].pk)).values_list("pk"):
        raise Conflict("This post has been erased.")
    if of_dose is False and any(each.gold_statements is not None for each in posts):
        raise Conflict("People have labelled this post's statements, and it says exactly those. Edit its labels.")
    checks = StatementCheck.objects.filter(post__in=[each.pk for each in posts]).order_by("pk")
    return list(checks if of_dose is None else checks.filter(of_dose=of_dose))


def _touches(earlier: StatementCheck, new: StatementCheck) -> bool:
    """Whether the earlier check has decided what the new one is about."""
    subject = new.seen or new.right
    assert subject is not None
    if subject.claim in (each.claim for each in (earlier.seen, earlier.right) if each):
        return True
    if new.seen is None or earlier.by == new.by:
        return False  # one curator may well decide two statements that overlap, one after the other
    return is_decided(subject, earlier.decision, still_made=earlier.seen is not None and earlier.seen.counted)


def _is_repeat(last: StatementCheck, new: StatementCheck) -> bool:
    same_start = (last.seen and last.seen.claim) == (new.seen and new.seen.claim)
    return last.by == new.by and same_start and last.right == new.right


def _refuse_if_stale(
    post: Post, earlier: Sequence[StatementCheck], standing: Sequence[StatementCheck], version: int
) -> None:
    if unseen := [each for each in standing if each.pk > version]:
        raise stale_write(_account(post, unseen[-1]))
    if undone := next((each for each in earlier if each.pk == version and each.undone_by), None):
        raise stale_write(f"{undone.undone_by} has undone the check that you saw")


def _account(post: Post, made: StatementCheck) -> str:
    said = made.seen or made.right
    assert said is not None
    return f"{made.by} {verb_of(made)} “{post.text[said.start : said.end][:60]}”"


def _announce(made: StatementCheck) -> None:
    mark_stale([made.post_id])
    transaction.on_commit(
        lambda: checks_changed.send(StatementCheck, project_id=made.project_id, post_ids=[made.post_id]), robust=True
    )


@dataclass(frozen=True)
class ListedCheck:
    check: StatementCheck
    verb: str  # confirmed, changed, rejected or added
    overruled: bool  # people have since labelled all the post's statements


def visible_checks(member: Member) -> QuerySet[StatementCheck]:
    """The project's checks, the latest first, less those of posts that the member is to label blind."""
    checks = StatementCheck.objects.filter(project=member.project).exclude(hidden_from(member, "post__"))
    return checks.select_related("post").order_by("-pk")


def listed(checks: Iterable[StatementCheck]) -> list[ListedCheck]:
    return [
        ListedCheck(each, verb_of(each), each.post.gold_statements is not None and not each.of_dose) for each in checks
    ]
