from django import template

from annotate.concepts.phrases import unsure_phrases
from annotate.models import Member
from training.review.queue import sentences_in, terms_in

register = template.Library()


@register.simple_tag
def waiting_counts(member: Member) -> dict[str, int]:
    return {
        "terms": terms_in(member.project, member).count(),
        "sentences": sentences_in(member.project, member).count(),
        "phrases": unsure_phrases(member.project).count(),
    }
