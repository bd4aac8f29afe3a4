"""Choosing and claiming the next post.

Posts wait in lanes (ordinary, held out, double labelled and so on). Each lane is one range of an index, so the
cost does not grow with the project.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotate.labelling.editor_payload import Payload, find_post, labelling_payload
from annotate.locks import among_locked, claiming, lock_post
from annotate.models import Annotation, Member, Project, ReadingList, State, Status
from annotate.sql import execute, listed, rows
from annotate.suggestions import suggest_ahead
from medlabel.text.digest import HELD_OUT_SHARE
from medlabel.text.spans import MODEL

CLAIM_LASTS = timedelta(hours=1)
DRAFT_HOLDS = timedelta(days=7)
# Its multiples fill the unit interval more evenly than random draws do, so even ten posts hold each lane's share.
_GOLDEN = (5**0.5 - 1) / 2
_SCORES: dict[str, str] = {Project.Order.MODEL: "priority", Project.Order.SIDE_EFFECT: "side_effect"}

_UNCLAIMED = "(p.claimed_until IS NULL OR p.claimed_until < %(now)s)"
_CLAIMED = "claimed_by = %(name)s, claimed_until = %(until)s, offered = NULL"
_UNREAD = """p.gold_statements IS NULL AND NOT EXISTS (
    SELECT 1 FROM annotate_annotation a WHERE a.post_id = p.id AND a.status = 'done' AND a.statements IS NOT NULL)"""
_UNTOUCHED = """NOT EXISTS (
    SELECT 1 FROM annotate_annotation a WHERE a.post_id = p.id
    AND (a.annotator = %(name)s OR (a.status = 'draft' AND a.updated > %(abandoned)s)))"""
_WAITING = "s.project_id = %(project)s AND s.passed = FALSE"
_ORDINARY = """p.state = 'open' AND NOT p.duplicate AND NOT p."double" AND NOT p.held_out"""


@dataclass(frozen=True)
class Lane:
    state: str = State.OPEN.value
    double: bool = False
    held_out: bool = False
    duplicate: bool = False


def next_post(
    member: Member, besides: Collection[int] | None = None, reading_list: ReadingList | None = None
) -> Payload | None:
    """Return the member's unfinished post, or claim a new one: of the reading list, if there is one.

    `besides` are the posts that the caller still holds. One who does not say may be any of a script's threads, so
    a post that they were given already comes again only as a draft, or when no other is left.
    """
    with claiming():
        choice = _Choice(member, besides)
        pk = choice.claim_listed(reading_list.pk) if reading_list else choice.claim()
        if pk is None:
            return None
        post = find_post(member, pk)
        payload = labelling_payload(member, post, statements_only=reading_list is not None)
        if offered := [span for span in payload.labels.spans if span.origin == MODEL]:
            execute(
                "UPDATE annotate_post SET offered = %(offered)s WHERE id = %(id)s AND claimed_by = %(name)s",
                offered=offered,
                id=post.pk,
                name=member.name,
            )
    if payload.awaiting:
        suggest_ahead(post.project_id)
    return payload


class _Choice:
    def __init__(self, member: Member, besides: Collection[int] | None) -> None:
        now = timezone.now()
        self.member = member
        self.resuming = besides is not None
        self.wanted = f"p.id NOT IN ({listed([0, *(besides or ())])})"
        self.values: dict[str, Any] = {
            "project": member.project.pk,
            "name": member.name,
            "now": now,
            "until": now + CLAIM_LASTS,
            "abandoned": now - DRAFT_HOLDS,
        }

    def claim(self) -> int | None:
        first, second = (self._own_claim, self._new) if self.resuming else (self._new, self._own_claim)
        pk = self._own_draft() or self._own_correction() or first() or second() or self._second_seat()
        if pk is None and not self.member.project.labels_spans:
            gold = "annotate_post p WHERE p.project_id = %(project)s AND p.state = 'gold' AND NOT p.duplicate"
            skipped = "SELECT 1 FROM annotate_annotation a WHERE a.post_id = p.id AND a.annotator = %(name)s"
            return self._unread(f"{gold} AND NOT EXISTS ({skipped} AND a.draft_skipped)", "p.digest")
        return pk

    def claim_listed(self, list_id: int) -> int | None:
        listed_posts = (
            "annotate_listedpost l CROSS JOIN annotate_post p WHERE l.list_id = %(list)s AND p.id = l.post_id"
        )
        return self._unread(listed_posts, "l.position", list=list_id)

    def _unread(self, posts: str, order: str, **more: Any) -> int | None:
        """Claim the first of `posts` whose statements nobody has finished, whatever its spans."""
        mine = f"(p.claimed_by = %(name)s OR {_UNCLAIMED})"
        for free in (mine,) if self.resuming else (_UNCLAIMED, mine):
            first = f"SELECT p.id FROM {posts} AND {self.wanted} AND {free} AND {_UNREAD} ORDER BY {order}"
            claim = f"UPDATE annotate_post AS p SET {_CLAIMED} WHERE p.id = %(id)s AND {free}"
            while pk := self._first(first, **more):
                if execute(claim, **self.values, id=pk):
                    return pk
        return None

    def _first(self, sql: str, **more: Any) -> Any:
        found = rows(f"{sql} LIMIT 1", **self.values, **more)
        return found[0][0] if found else None

    def _own_draft(self) -> int | None:
        return self._first(f"""
            SELECT p.id FROM annotate_annotation a CROSS JOIN annotate_post p
            WHERE a.project_id = %(project)s AND a.annotator = %(name)s AND a.status = 'draft' AND NOT a.adjudicated
            AND p.id = a.post_id AND {self.wanted} AND (p."double" OR p.claimed_by = %(name)s OR {_UNCLAIMED})
            ORDER BY a.updated DESC""")

    def _own_correction(self) -> int | None:
        """Return a finished post that the member changed and left, since the change counts only once it is finished."""
        return self._first(f"""
            SELECT p.id FROM annotate_annotation a CROSS JOIN annotate_post p
            WHERE a.project_id = %(project)s AND a.draft_by = %(name)s AND a.draft IS NOT NULL AND a.status = 'done'
            AND NOT a.adjudicated AND NOT a.draft_skipped AND p.id = a.post_id AND {self.wanted}""")

    def _own_claim(self) -> int | None:
        mine = "p.project_id = %(project)s AND p.claimed_by = %(name)s AND p.claimed_until IS NOT NULL"
        pk = self._first(f"""
            SELECT p.id FROM annotate_post p WHERE {mine} AND {self.wanted} AND p.state IN ('open', 'half')
            AND NOT EXISTS (SELECT 1 FROM annotate_annotation a WHERE a.post_id = p.id AND a.annotator = %(name)s)
            ORDER BY p.claimed_until < %(now)s, p.claimed_until""")
        if pk is None:
            return None
        renewal = f"""
            UPDATE annotate_post AS p
            SET claimed_until = CASE WHEN claimed_until < %(now)s THEN %(until)s ELSE claimed_until END
            WHERE p.id = %(id)s AND {mine}"""
        return pk if execute(renewal, **self.values, id=pk) else None

    def _new(self) -> int | None:
        # On PostgreSQL another request can take the post between our SELECT and this UPDATE.
        claim = f"UPDATE annotate_post AS p SET {_CLAIMED} WHERE p.id = %(id)s AND p.state = %(state)s AND {_UNCLAIMED}"
        for lane in self._lanes():
            while pk := (lane == Lane() and self._best()) or self._at_random(lane):
                if execute(claim, **self.values, id=pk, state=lane.state):
                    return pk
        return None

    def _lanes(self) -> Iterator[Lane]:
        """Yield the lane that this claim should come from, then the others in case it is empty."""
        served = self._first("""SELECT
            (SELECT COUNT(*) FROM annotate_annotation WHERE project_id = %(project)s AND annotator = %(name)s)
            + (SELECT COUNT(*) FROM annotate_post
               WHERE project_id = %(project)s AND claimed_by = %(name)s AND claimed_until IS NOT NULL)""")
        held_out = served * _GOLDEN % 1 >= 1 - HELD_OUT_SHARE
        double = served * 2**0.5 % 1 >= 1 - self.member.project.double_percent / 100
        second = [Lane(State.HALF.value, True, held) for held in (held_out, not held_out)]
        if served % 2:  # every other post is a second opinion while any wait, so that κ comes early
            yield from second
        for twice in (double, not double):
            yield from (Lane(double=twice, held_out=held) for held in (held_out, not held_out))
        yield from second
        yield from (Lane(held_out=held, duplicate=True) for held in (held_out, not held_out))

    def _at_random(self, lane: Lane) -> int | None:
        return self._first(
            f"""SELECT p.id FROM annotate_post p WHERE p.project_id = %(project)s AND p.state = %(state)s
            AND p.duplicate = %(duplicate)s AND p."double" = %(double)s AND p.held_out = %(held_out)s
            AND {self.wanted} AND {_UNCLAIMED} AND {_UNTOUCHED} ORDER BY p.put_off, p.digest""",
            **vars(lane),
        )

    def _best(self) -> int | None:
        """Return the ordinary post that the project's order ranks first, if a model has ranked any."""
        score = _SCORES.get(self.member.project.order)
        if score is None:
            return None
        best = rows(
            f"""SELECT p.id, s.{score} FROM annotate_suggestion s CROSS JOIN annotate_post p
            WHERE {_WAITING} AND s.{score} > 0 AND p.id = s.post_id
            AND {_ORDINARY} AND {self.wanted} AND {_UNCLAIMED} AND {_UNTOUCHED} ORDER BY s.{score} DESC LIMIT 1""",
            **self.values,
        )
        pk, value = best[0] if best else (None, 0)
        self._pass_over(score, value)
        return pk

    def _pass_over(self, score: str, above: float) -> None:
        """Take finished posts off the head of the ranking, or each choice would have to step over them all."""
        finished = f"""
            SELECT s.post_id FROM annotate_suggestion s WHERE {_WAITING} AND s.{score} > %(above)s
            AND (SELECT NOT ({_ORDINARY}) FROM annotate_post p WHERE p.id = s.post_id)
            ORDER BY s.{score} DESC LIMIT 2000"""
        execute(
            f"UPDATE annotate_suggestion SET passed = TRUE WHERE post_id {among_locked(finished, skip_locked=True)}",
            **self.values,
            above=above,
        )

    def _second_seat(self) -> int | None:
        """When nothing else is left, take a blind post that another has claimed. An empty draft reserves it."""
        seat = f"""
            SELECT p.id FROM annotate_post p WHERE p.project_id = %(project)s AND p.claimed_until IS NOT NULL
            AND p.claimed_by <> %(name)s AND p."double" AND p.state = 'open' AND {self.wanted} AND NOT EXISTS (
                SELECT 1 FROM annotate_annotation a WHERE a.post_id = p.id
                AND (a.annotator = %(name)s OR (a.status = 'draft' AND a.annotator <> p.claimed_by)))"""
        while pk := self._first(seat):
            with transaction.atomic():
                lock_post(pk)
                if self._first(f"{seat} AND p.id = %(id)s", id=pk):
                    Annotation.objects.create(
                        project=self.member.project, post_id=pk, annotator=self.member.name, status=Status.DRAFT
                    )
                    return pk
        return None
