"""Correcting what a sentence was taken to say."""

import secrets

from django.db import transaction

from annotate.blind import hidden_from
from annotate.concepts.lookup import concept_names, concept_organs
from annotate.concepts.phrases import concept_code
from annotate.models import Member, Post
from findings.models import Correction, Reading, Summary
from findings.names import About, name_ids
from findings.packing import STATEMENT, STATEMENT_FIELDS, Role
from medlabel.errors import Conflict, UserError
from medlabel.learning.rules.kinds import BY_SLUG, DOSE_CHOICES, EFFECT_CHOICES, Kind
from medlabel.text.drugs import drug_of


def correct(
    member: Member, post: Post, start: int, end: int, kind: str | None, drug: str | None, concept: str | None
) -> None:
    """Change the kind, the drug or the concept of the statement at those offsets. A blank drug unlinks it."""
    project, read = member.project, _kind_at(member, post, start, end)
    changes: dict[str, object] = {"project": project, "by": member.name}
    if kind is not None:
        if BY_SLUG.get(kind) not in (DOSE_CHOICES if read == Kind.DOSE else EFFECT_CHOICES):
            raise UserError(f"These words cannot be of the kind “{kind}”.")
        changes["kind"] = BY_SLUG[kind]
    code = concept_code(project, concept) if concept and read != Kind.DOSE else ""
    with transaction.atomic():
        if drug is not None:
            [changes["drug_id"]] = name_ids(project, {(Role.DRUG, drug_of(drug)): About()}).values()
        if code:
            name, about = concept_names(project, [code])[code], About(code, concept_organs(project).get(code, ""))
            [changes["effect_id"]] = name_ids(project, {(Role.CONCEPT, name): about}).values()
        Correction.objects.update_or_create(post=post, start=start, end=end, defaults=changes)
        _stamp(member)


def undo_correction(member: Member, post: Post, start: int, end: int) -> None:
    _kind_at(member, post, start, end)
    with transaction.atomic():
        Correction.objects.filter(project=member.project, post__digest=post.digest, start=start, end=end).delete()
        _stamp(member)


def _kind_at(member: Member, post: Post, start: int, end: int) -> Kind:
    if Post.objects.filter(hidden_from(member), project=member.project, digest=post.digest).exists():
        raise UserError("This post is being labelled blind. Its sentences can be corrected once that is done.")
    packed = Reading.objects.filter(post=post).values_list("statements", flat=True).first() or b""
    for row in STATEMENT.iter_unpack(packed):
        said = dict(zip(STATEMENT_FIELDS, row, strict=True))
        if (said["start"], said["end"]) == (start, end) and said["kind"] != Kind.NAMED:
            return Kind(said["kind"])
    raise Conflict(f"The findings hold nothing at {start}–{end} of this post. Its labels may have changed: reload.")


def _stamp(member: Member) -> None:
    Summary.objects.filter(project=member.project).update(corrections_stamp=secrets.token_hex(16))
