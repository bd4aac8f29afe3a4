"""Adding words of a post to a dictionary."""

from annotate.dictionaries.store import add_terms, has_term, is_term
from annotate.labelling.models import ProposedTerm
from annotate.models import Member, Post
from medlabel.errors import UserError
from medlabel.text.dictionary import normalise
from medlabel.text.spans import Span, checked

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
        add_terms(project, span.label, [term], source=f"Added by {member.name}")
        return ADDED
    found = {"post": post, "annotator": member.name}
    ProposedTerm.objects.get_or_create(project=project, text=term, label=span.label, defaults=found)
    return PROPOSED
