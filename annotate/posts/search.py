"""Searching and filtering a project's posts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.db import connection
from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast, Collate, Lower

from annotate.access import require
from annotate.blind import hidden_from
from annotate.models import Annotation, Member, Post, Role, State, Status, Suggestion
from annotate.models.posts import GOLD_STATES
from annotate.posts.parents import parent_texts
from annotate.suggestions import suggest_everywhere
from medlabel.errors import UserError
from medlabel.text.classes import parse_label
from medlabel.text.spans import Span
from medlabel.text.statements import Statement

MOST_WORDS = 20
SHOWN, AROUND_MATCH = 1500, 200  # characters of a post in the list
SPACES = "[\\s\u00a0\u202f]+"

STATES = {
    "open": "Not labelled",
    "gold": "Gold",
    "disputed": "In dispute",
    "half": "Waiting for a second annotator",
    "draft": "With a draft",
    "skipped": "Skipped",
    "duplicate": "Duplicate",
}
ORDERS = {"mistakes": "Likely mistakes first", "side_effect": "Likely side effects first"}


class Filters(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=300,
        help_text="Words that must all occur, a “phrase in quotes”, or a post’s id.",
    )
    state = forms.ChoiceField(required=False, choices=[("", "Any"), *STATES.items()], help_text="Where a post stands.")
    annotator = forms.CharField(required=False, max_length=150, help_text="Posts that this person finished.")
    label = forms.CharField(label="Class", required=False, max_length=40, help_text="Posts whose gold has this class.")
    order = forms.ChoiceField(
        required=False,
        choices=[("", "As imported"), *ORDERS.items()],
        help_text="Either order keeps only the posts that a model has judged.",
    )


def find_posts(member: Member, query: Any) -> Sequence[int]:
    """Return the ids of the matching posts, in order, for a paginator."""
    form = Filters(query)
    if not form.is_valid():
        raise UserError("; ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    wanted = form.cleaned_data
    posts = _by_state(member, wanted["state"], wanted["annotator"])
    if wanted["label"]:
        label = parse_label(wanted["label"], member.project.span_classes.values())
        labelled = Annotation.objects.filter(project=member.project, status=Status.DONE).values("post")
        posts = posts.filter(pk__in=labelled).alias(spans=Cast("gold", TextField()))
        posts = posts.filter(spans__contains=f'"{label}"')
    if wanted["label"] or wanted["order"] == "mistakes":
        posts = posts.exclude(hidden_from(member))
    if wanted["q"]:
        posts = _search(posts, wanted["q"])
    ids = _ordered(member, posts, wanted["order"], narrowed=any(wanted[name] for name in wanted if name != "order"))
    # A search reads every post, so it runs once and not again for the count.
    return list(ids) if wanted["q"] or wanted["label"] else ids  # type: ignore[return-value]


def _by_state(member: Member, state: str, annotator: str) -> QuerySet[Post]:
    posts = Post.objects.filter(project=member.project)
    if state == "draft":
        drafts = Annotation.objects.filter(project=member.project, draft__isnull=False).exclude(status=Status.SKIPPED)
        return posts.filter(pk__in=(drafts.filter(draft_by=annotator) if annotator else drafts).values("post"))
    annotations = Annotation.objects.filter(project=member.project, adjudicated=False)
    if annotator:
        annotations = annotations.filter(annotator=annotator)
    if state == "skipped" or annotator:
        status = Status.SKIPPED if state == "skipped" else Status.DONE
        posts = posts.filter(pk__in=annotations.filter(status=status).values("post"))
    if state == "duplicate":
        return posts.filter(duplicate=True)
    if state in State.values:
        return posts.filter(state__in=GOLD_STATES if state == State.GOLD else [state])
    return posts


def _search(posts: QuerySet[Post], typed: str) -> QuerySet[Post]:
    """Match parts of words by a scan. An index of words would slow imports, and keep pieces of erased posts."""
    # Both databases fold only ASCII this way, which is several times quicker; other letters get their spellings.
    folded = Lower(Collate("text", "C")) if connection.vendor == "postgresql" else F("text")
    phrases, every = _phrases(typed), Q()
    for word in (word for phrase in phrases for word in phrase):
        every &= Q(*(("folded__contains", spelling) for spelling in _spellings(word)), _connector=Q.OR)
    for phrase in phrases:  # a pattern is slow, so it comes last and meets only posts that have all the words
        if len(phrase) > 1:
            every &= Q(folded__iregex=_pattern(phrase))
    return posts.alias(folded=folded).filter(every | Q(key=typed))


def _phrases(typed: str) -> list[list[str]]:
    """Return the words of each phrase in quotes, and each other word as a phrase of its own."""
    parts = re.findall(r'["“]([^"”]+)["”]|(\S+)', typed.replace("’", "'"))
    if len(parts) > MOST_WORDS:
        raise UserError(f"Search for at most {MOST_WORDS} words or phrases at a time.")
    return [words for phrase, word in parts if (words := (phrase or word).split())]


def _spellings(word: str) -> list[str]:
    cased = (word, word.lower(), word.upper(), word.title())
    return sorted({form.encode().lower().decode().replace("'", mark) for form in cased for mark in "'’"})


def _pattern(phrase: Sequence[str]) -> str:
    return SPACES.join(f"(?:{'|'.join(map(re.escape, _spellings(word)))})" for word in phrase)


def excerpts(text: str, typed: str) -> list[tuple[int, int]]:
    """Return the stretches of a post that the list shows: its start, and each word or phrase that was searched for."""
    matches = sorted(found.span() for each in _phrases(typed) if (found := re.search(_pattern(each), text, re.I)))
    if all(end <= SHOWN for _, end in matches):
        return [(0, min(SHOWN, len(text)))]
    shown = [(0, AROUND_MATCH)]
    for first, last in matches:
        start, end = first - AROUND_MATCH, min(last + AROUND_MATCH, len(text))
        if start <= shown[-1][1]:
            start, end = shown[-1][0], max(end, shown.pop()[1])
        shown.append((start, end))
    return shown


def _ordered(member: Member, posts: QuerySet[Post], order: str, narrowed: bool) -> QuerySet:
    if not order:
        return posts.order_by("pk").values_list("pk", flat=True)
    judged = Suggestion.objects.filter(project=member.project)
    if order == "mistakes":
        require(member, Role.CURATOR)
        judged = judged.filter(post__in=posts.filter(state__in=GOLD_STATES), mistake__gt=0).order_by("-mistake", "-pk")
    else:
        suggest_everywhere(member.project.pk)
        judged = judged.filter(side_effect__isnull=False).order_by("-side_effect", "-pk")
        judged = judged.filter(post__in=posts) if narrowed else judged
        # A place in this order would give away the score, which is a suggestion.
        judged = judged.exclude(post__in=Post.objects.filter(hidden_from(member), project=member.project))
    return judged.values_list("pk", flat=True)


@dataclass(frozen=True)
class Found:
    """A post as one member may see it."""

    post: Post
    blind: bool
    annotators: list[str]
    suggestion: Suggestion | None
    parent: str | None
    unfinished: Annotation | None  # the member's change to finished labels, which does not count yet

    @property
    def gold(self) -> list[Span] | None:
        return None if self.blind else self.post.gold

    @property
    def statements(self) -> list[Statement] | None:
        return None if self.blind else self.post.gold_statements


def shown_to(member: Member, wanted: Iterable[int]) -> list[Found]:
    """Load posts in the given order, leaving out any of another project."""
    ids = list(wanted)
    posts = Post.objects.filter(project=member.project).in_bulk(ids)
    blind = set(Post.objects.filter(hidden_from(member), pk__in=ids).values_list("pk", flat=True))
    suggestions = Suggestion.objects.defer("spans", "statements").in_bulk([pk for pk in ids if pk not in blind])
    names: dict[int, list[str]] = {pk: [] for pk in ids}
    finished = Annotation.objects.filter(post__in=ids, status=Status.DONE, adjudicated=False).order_by("annotator")
    for pk, name in finished.values_list("post", "annotator"):
        names[pk].append(name)
    drafts = Annotation.objects.filter(post__in=ids, draft__isnull=False, draft_by=member.name)
    unfinished = {each.post_id: each for each in drafts.filter(Q(status=Status.DONE) | Q(adjudicated=True))}
    parents = parent_texts(member.project.pk, (post.parent for post in posts.values()))
    return [
        Found(posts[pk], pk in blind, names[pk], suggestions.get(pk), parents.get(posts[pk].parent), unfinished.get(pk))
        for pk in ids
        if pk in posts
    ]
