"""The jobs that write suggestions: for the posts that will be served next, or for all."""

import random
import time
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotate.jobs.queue import schedule_job
from annotate.jobs.work import AGAIN, Work
from annotate.locks import locking
from annotate.models import Annotation, Post, Project, State, Suggestion
from annotate.posts.parents import parent_texts
from medlabel.batches import first_batch
from medlabel.progress import Progress
from medlabel.text.drugs import drugs_listed
from training.jobs import SCORE, SUGGEST
from training.readers.reading import current_dictionaries
from training.suggestions.parts import Concepts, EditorSpans, FilterScore, Part, Spans, Statements
from training.suggestions.store import fresh_values, refresh, stale_posts, write

POSTS_AHEAD, _CHARACTERS_AHEAD = 60, 100_000  # enough for a team of quick annotators between two jobs
# The model's order is the best of a shortlist: the posts that earlier models ranked first, and as many at random.
_CANDIDATES, _RANKED = 600, 200
_SCORED_AT_ONCE = 300
_STEP_SECONDS = 3  # then the next posts get a turn
_PASSES: list[tuple[type[Part], str]] = [(Spans, SUGGEST.title), (FilterScore, SCORE.title)]


def suggest_ahead(work: Work) -> dict[str, Any]:
    """It follows every save. The next posts get their spans afresh, and statements unless this reader gave them."""
    project, changed = work.project, 0
    if project.order == Project.Order.MODEL and (spans := Spans(project, work.commit)).model:
        changed = _rank(work, spans, spans.model.pk)
    elif project.order == Project.Order.SIDE_EFFECT:
        schedule_job(project.pk, SCORE, 0.5)
    elif project.order == Project.Order.DRUGS:
        _put_off_posts_without_drugs(work)
    return {"changed": changed + _suggest(work, _upcoming(project))}


def _suggest(work: Work, post_ids: set[int]) -> int:
    project = work.project
    coded = not work.job.in_command  # the coder takes seconds to load, and the editor's server has workers for it
    layers = [(EditorSpans, project.labels_spans), (Statements, project.labels_statements), (Concepts, coded)]
    return sum(refresh(part(project, work.commit), post_ids, _tick(work)) for part, labelled in layers if labelled)


def _open_posts(project: Project, duplicate: bool = False) -> QuerySet[Post]:
    """Return the posts that are served with a model's suggestions. `in` lets SQLite use the lanes' index."""
    lane = {"duplicate__in": [duplicate], "double__in": [False], "held_out__in": [False]}
    return Post.objects.filter(project=project, state=State.OPEN, **lane).order_by("put_off", "digest")


def _put_off_posts_without_drugs(work: Work) -> None:
    """Go down the random order until enough posts that name a drug are at its head. Few others hold a statement."""
    project, dictionaries = work.project, current_dictionaries(work.project)
    waiting = _open_posts(project).filter(~Exists(Annotation.objects.filter(post=OuterRef("pk"))), put_off__in=[False])
    kept, characters, after, until = 0, 0, -1, time.monotonic() + _STEP_SECONDS
    while kept < POSTS_AHEAD and characters < _CHARACTERS_AHEAD and time.monotonic() < until:
        head = waiting.filter(digest__gt=after).only("digest", "text", "drug", "parent")[:POSTS_AHEAD]
        if not (posts := first_batch(head, lambda post: post.text, _CHARACTERS_AHEAD)):
            return
        parents, without = parent_texts(project.pk, (post.parent for post in posts)), []
        for post in posts:
            texts = post.text, parents.get(post.parent, "")
            if drugs_listed(post.drug) or any(dictionaries.label(text, ["D"]) for text in texts):
                kept, characters = kept + 1, characters + len(post.text)
            else:
                without.append(post.pk)
        if without:
            with work.commit():
                unchanged = {"project__order": project.order, "project__dictionary_stamp": project.dictionary_stamp}
                free = locking(Post.objects.filter(pk__in=without, **unchanged), skip_locked=True)
                Post.objects.filter(pk__in=list(free.values_list("pk", flat=True))).update(put_off=True)
        after = posts[-1].digest


def _ranking(project: Project, score: str) -> QuerySet[Suggestion]:
    rows = Suggestion.objects.filter(project=project, passed__in=[False], **{f"{score}__gt": 0})
    # With a join, the database would start from the posts and sort them all.
    servable = Exists(_open_posts(project).filter(pk=OuterRef("pk")))
    return rows.filter(servable).order_by(f"-{score}")


def _upcoming(project: Project) -> set[int]:
    """Return the posts that annotators hold, and the head of each lane that the editor's next post comes from."""
    # In this order, SQLite reads them from the index of claims and does not scan the project.
    claimed = Post.objects.filter(project=project, claimed_until__isnull=False).order_by("claimed_by")
    held = claimed.filter(claimed_until__gt=timezone.now(), double=False, held_out=False)
    found = set(held.values_list("pk", flat=True))
    if score := {"model": "priority", "side_effect": "side_effect"}.get(project.order):
        found.update(_head(_ranking(project, score)))
    for duplicate in (False, True):
        if len(found) < POSTS_AHEAD or (not score and not duplicate):
            found.update(_head(_open_posts(project, duplicate)))
    return found


def _head(lane: QuerySet[Any]) -> set[int]:
    """A post that one person skipped still goes to the others, but must not use up the posts ahead of her."""
    untouched = lane.filter(~Exists(Annotation.objects.filter(post=OuterRef("pk"))))
    heads = [list(rows.values_list("pk", flat=True)[:POSTS_AHEAD]) for rows in (lane, untouched)]
    texts = dict(Post.objects.filter(pk__in={*heads[0], *heads[1]}).values_list("pk", "text"))
    return {pk for head in heads for pk in first_batch(head, lambda pk: texts.get(pk, ""), _CHARACTERS_AHEAD)}


def _rank(work: Work, spans: Spans, model_id: int) -> int:
    """Put the posts that that model would learn most from at the head of the model's order."""
    ranking = _ranking(work.project, "priority")
    if len(ranking.filter(priority__gte=model_id).values_list("pk")[:POSTS_AHEAD]) == POSTS_AHEAD:
        return 0
    leaders = ranking.values_list("pk", flat=True)[:_CANDIDATES]
    stale = stale_posts(spans, {*leaders, *_sample(_open_posts(work.project), _CANDIDATES)})
    found = next(fresh_values(spans, stale, _tick(work)), {})  # one batch holds them all, unless posts are very long
    best = sorted(found, key=lambda pk: -found[pk]["priority"])[:_RANKED]
    return write(spans, {pk: found[pk] for pk in best})


def _sample(posts: QuerySet[Post], size: int) -> list[int]:
    """Return posts that follow each other in the order of digests, from a random place in it."""
    ids, start = posts.filter(put_off__in=[False]).values_list("pk", flat=True), random.getrandbits(63)
    found = list(ids.filter(digest__gte=start)[:size])
    return [*found, *ids.filter(digest__lt=start)[: size - len(found)]]


def score_more(work: Work) -> dict[str, Any]:
    """Bring the head of the filter's order up to date, and score some more posts for it to choose from."""
    score, project = FilterScore(work.project, work.commit), work.project
    if score.model is None:
        return {}
    started = time.process_time()
    unscored = Post.objects.filter(project=project).exclude(suggestion__scored_with=score.stamp).order_by("digest")
    posts = {*_head(_ranking(project, "side_effect")), *unscored.values_list("pk", flat=True)[:_SCORED_AT_ONCE]}
    changed = refresh(score, posts, _tick(work))
    if changed and project.order == Project.Order.SIDE_EFFECT:
        _suggest(work, _upcoming(project))
    return {"changed": changed, "seconds": time.process_time() - started}


def suggest_everywhere(work: Work) -> object:
    """Make a pass over all the posts for each part in turn. A step goes on from the place that the last left."""
    passes = _PASSES[:1] if work.params.get("spans_only") else _PASSES
    number, after = work.params.get("place", (0, 0))
    kind, message = passes[number]
    part, until = kind(work.project, work.commit), time.monotonic() + _STEP_SECONDS
    every = Post.objects.filter(project=work.project).order_by("pk").values_list("pk", flat=True)
    first, last = every.first() or 0, every.last() or 0
    while ids := list(every.filter(pk__gt=after)[:5000]):
        work.progress(share := (number + (ids[0] - first) / (last - first + 1)) / len(passes), message)
        for found in fresh_values(part, stale_posts(part, ids), _tick(work, share)):
            write(part, found)
            if time.monotonic() > until:
                return _go_on(work, number, max(found))
        after = ids[-1]
    return _go_on(work, number + 1, 0) if number + 1 < len(passes) else {}


def _go_on(work: Work, number: int, after: int) -> object:
    work.params["place"] = number, after
    work.row.update(params=work.params)
    return AGAIN


def _tick(work: Work, share: float = 0) -> Progress:
    """Let a cancel through, and keep the bar at that share."""
    return lambda _: work.progress(share)
