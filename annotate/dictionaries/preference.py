"""Which of SYM and SD a project's gold gives each phrase more often."""

import math
from collections import Counter
from functools import lru_cache

from django.db.models import QuerySet

from annotate.models import Post, Project
from annotate.sql import rows
from medlabel.text.classes import EFFECTS
from medlabel.text.dictionary import normalise

ALWAYS_FRESH = 50  # gold posts, which take about a millisecond to count
GROWTH = 1.25


def gold_preference(project_id: int) -> dict[str, str]:
    typed = Counter(
        (text[span.start : span.end], span.label)
        for text, spans in _gold(project_id).values_list("text", "gold").iterator()
        for span in spans or ()
        if span.label in EFFECTS
    )
    lead: Counter[str] = Counter()
    for (phrase, label), count in typed.items():
        lead[normalise(phrase)] += count if label == "SYM" else -count
    return {phrase: "SYM" if count > 0 else "SD" for phrase, count in lead.items() if count}


def recent_preference(project: Project) -> dict[str, str]:
    """Return the preference for the labelling page, counted again only when gold has grown enough to sway it."""
    gold = "project_id = %(project)s AND state IN ('half', 'gold')"
    [(posts,)] = rows(f"SELECT COUNT(*) FROM annotate_post WHERE {gold}", project=project.pk)
    if posts <= ALWAYS_FRESH:
        return gold_preference(project.pk)
    return _remembered(project.pk, project.dictionary_stamp, int(math.log(posts, GROWTH)))


@lru_cache(maxsize=4)
def _remembered(project_id: int, stamp: str, step: int) -> dict[str, str]:
    return gold_preference(project_id)


def _gold(project_id: int) -> QuerySet[Post]:
    """The preference reaches the models, so held-out posts have no say."""
    return Post.objects.gold().filter(project=project_id, held_out=False)
