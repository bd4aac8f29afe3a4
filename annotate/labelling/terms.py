"""What the editor does with a span's words: add them to a dictionary, or look up their concept."""

from typing import Any

from annotate.concepts.lookup import concept_names, phrase_codes, search_concepts
from annotate.dictionaries.changes import add_terms
from annotate.dictionaries.store import has_term, is_term
from annotate.models import Member, Post, Project, ProposedTerm
from medlabel.errors import UserError
from medlabel.text.dictionary import normalise
from medlabel.text.spans import Span, checked
from medlabel.text.vocabulary import phrase_of

KNOWN, ADDED, PROPOSED = OUTCOMES = ("known", "added", "proposed")


def add_to_dictionary(member: Member, post: Post, span: Span) -> str:
    """Add a curator's term at once, and send an annotator's to the review queue. Return what became of it."""
    project = member.project
    [span] = checked(post.text, [span], project.classes)
    term = normalise(post.text[span.start : span.end])
    if not is_term(term):
        raise UserError("That is too long for a dictionary. Choose the few words that name the thing.")
    if has_term(project, span.label, term):
        return KNOWN
    if post.held_out:
        raise UserError("This post is held out, and a term taken from it would flatter the model’s score.")
    if member.curates:
        add_terms(project, span.label, [term], source=f"Added by {member.name}", by=member.name)
        return ADDED
    found = {"post": post, "annotator": member.name}
    ProposedTerm.objects.get_or_create(project=project, text=term, label=span.label, defaults=found)
    return PROPOSED


def concept_choices(project: Project, phrase: str, code: str, search: str) -> dict[str, Any]:
    code = code or next(iter(phrase_codes(project, [phrase_of(phrase)]).values()), "")
    return {
        "current": {"code": code, "name": concept_names(project, [code]).get(code, code)} if code else None,
        "found": [{"code": found, "name": name} for found, name in search_concepts(project, search)],
    }
