"""The sentences behind a number, and the case listing."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from annotate.blind import hidden_posts
from annotate.models import Member, Post
from annotate.posts.parents import parent_texts
from findings.counts.query import NOT_COUNTED
from findings.counts.selection import Selection
from findings.mentions.models import DOSE, NAMED, Mention, Reading
from medlabel.batches import batches
from medlabel.text.drugs import drug_of, drugs_listed
from medlabel.text.spans import Span
from medlabel.text.statements import KINDS, OTHER
from medlabel.text.tokens import sentences, tokenise

_REACH = 300  # characters on each side, for posts that have no full stops
POST_FIELDS = ("project", "key", "text", "digest", "date", "source", "drug", "parent")

# Where a statement's drug came from, and how the pages say it.
DRUG_SOURCES = {
    "sentence": "named in the sentence",
    "post": "named elsewhere in the post",
    "column": "from the drug column",
    "parent": "from the post that it replies to",
    "person": "given by a person",
    "": "",
}


@dataclass(frozen=True)
class Case:
    """A mention with its sentence. The fields are the columns of the case listing."""

    post: str
    date: datetime.date | None
    source: str
    drug: str
    dose: str
    words: str
    concept: str
    origin: str  # gold, corrected or model
    model: str
    kind: str
    code: str
    strength: str
    timing: str
    start: int
    end: int
    status: str  # confirmed or unchecked
    who: str
    stopped: bool
    drug_from: str  # one of DRUG_SOURCES
    sentence: str


@dataclass(frozen=True)
class Said:
    mention: Mention
    case: Case
    sentence_start: int
    sentence_end: int

    @property
    def notes(self) -> list[str]:
        """What the pages say of it besides its drug, kind and effect."""
        case = self.case
        notes = ["someone else’s experience" * (case.who == OTHER), "stopped for it" * case.stopped]
        notes += [case.dose * (case.kind != DOSE), case.strength, case.timing]
        if case.drug_from:
            unseen = case.drug_from != "sentence" and self.mention.written not in ("", case.drug)
            notes.append(f"drug {DRUG_SOURCES[case.drug_from]}" + f", as “{self.mention.written}”" * unseen)
        notes.append(case.model and f"found by {case.model}")
        return list(filter(None, notes))

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """The sentence in pieces, each with what it is: the effect, the drug or neither."""
        mention, at, result = self.mention, self.sentence_start, []
        marks = [(mention.start, mention.end, "drug" if mention.kind == NAMED else "effect")]
        if self.case.drug_from == "sentence":
            marks.append((mention.drug_start or 0, mention.drug_end or 0, "drug"))
        for start, end, role in sorted(marks):
            if start >= at:
                result += [(at, start, ""), (start, end, role)]
                at = end
        result.append((at, self.sentence_end, ""))
        first = self.sentence_start
        return [(self.case.sentence[start - first : end - first], role) for start, end, role in result if start < end]


@dataclass(frozen=True)
class Shown:
    post: Post
    parent: str  # the text of the post that it replies to
    statements: list[Said]


class Evidence:
    """The posts behind a query, less those whose labels the member must not see yet."""

    def __init__(self, member: Member, chosen: Selection, kinds: Sequence[str] = (NAMED, DOSE, *KINDS)) -> None:
        """`kinds` are those to list if the query names none."""
        self.chosen, self._hidden = chosen, hidden_posts(member)
        self._mentions = _mentions(chosen, kinds)
        self._posts: QuerySet = self._mentions
        if by := chosen.query.labelled_by:
            self._posts = chosen.readings().filter(gold=by == "gold") if by != "dictionary" else Reading.objects.none()

    @cached_property
    def hidden_count(self) -> int:
        return self._ids.filter(post__in=self._hidden).count() if self._hidden is not None else 0

    @cached_property
    def _length(self) -> int:
        return self._ids.count() - self.hidden_count

    @property
    def _ids(self) -> QuerySet:
        return self._posts.values_list("post", flat=True).distinct()

    def _visible(self, rows: QuerySet) -> QuerySet:
        return rows if self._hidden is None else rows.exclude(post__in=self._hidden)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, page: slice) -> list[Shown]:
        ids = list(self._visible(self._ids).order_by("post")[page])
        found = defaultdict(list)
        for mention in _loaded(self._mentions.filter(post__in=ids).values_list("pk", flat=True)):
            found[mention.post_id].append(mention)
        # A drug's bare name is shown only if the post says nothing of it.
        chosen = {pk: [each for each in found[pk] if each.kind != NAMED] or found[pk][:1] for pk in ids}
        return shown_posts(self.chosen, chosen)

    def cases(self) -> Iterator[Case]:
        ordered = self._visible(self._mentions).order_by("post").values_list("pk", flat=True)
        for ids in batches(list(ordered), 500):
            found = defaultdict(list)
            for mention in _loaded(ids):
                found[mention.post_id].append(mention)
            yield from (said.case for shown in shown_posts(self.chosen, found) for said in shown.statements)


def shown_posts(chosen: Selection, mentions: dict[int, list[Mention]]) -> list[Shown]:
    """Set each post's mentions in their sentences."""
    posts = Post.objects.filter(project=chosen.project).only(*POST_FIELDS).in_bulk(mentions)
    parents = parent_texts(chosen.project.pk, (post.parent for post in posts.values()))
    models = dict(Reading.objects.filter(edition=chosen.edition.pk, post__in=list(posts)).values_list("post", "model"))
    return [
        Shown(
            post,
            parents.get(post.parent, ""),
            _in_sentences(post, parents.get(post.parent, ""), own, models.get(pk, "")),
        )
        for pk, own in mentions.items()
        if (post := posts.get(pk))
    ]


def _loaded(ids: Sequence[int] | QuerySet) -> QuerySet[Mention]:
    return Mention.objects.filter(pk__in=list(ids)).order_by("post", "start", "drug", "kind")


def _mentions(chosen: Selection, kinds: Sequence[str]) -> QuerySet[Mention]:
    query = chosen.query
    if query.cell:
        return _in_cell(chosen)
    if query.stopped or query.serious or query.strong:
        kinds = list(KINDS)
    if query.kind == (NOT_COUNTED,):
        return chosen.mentions(*KINDS, counted=False)
    return chosen.mentions(*(query.kind or kinds))


def _in_cell(chosen: Selection) -> QuerySet[Mention]:
    cell, ours = chosen.query.cell, chosen.of_drug(NAMED)
    side = chosen.of_drug if cell in "ab" else lambda kind: chosen.of_any_drug(kind).filter(chosen.comparators)
    having = side("side_effect").filter(chosen.having([chosen.query.effect or ""]))
    found = having if cell in "ac" else side(NAMED).exclude(post__in=having.values("post"))
    return found if cell in "ab" else found.exclude(post__in=ours.values("post"))


def _in_sentences(post: Post, parent: str, mentions: Sequence[Mention], model: str) -> list[Said]:
    text = post.text
    tokens = tokenise(text, ())
    bounds = [(tokens[each[0]][0], tokens[each[-1]][1]) for each in sentences(text, tokens, ())]

    def said(mention: Mention) -> Said:
        first = next((start for start, end in bounds if end > mention.start), 0)
        last = next((end for _, end in bounds if end >= mention.end), len(text))
        start = min(max(first, mention.start - _REACH), mention.start)
        end = max(min(last, mention.end + _REACH), mention.end)
        return Said(mention, _case(post, parent, mention, model, Span(start, end, "")), start, end)

    return [said(mention) for mention in mentions]


def _case(post: Post, parent: str, mention: Mention, model: str, sentence: Span) -> Case:
    return Case(
        post=post.key,
        date=post.date,
        source=post.source,
        drug=mention.drug,
        dose=mention.dose,
        words=post.text[mention.start : mention.end],
        concept=mention.effect if mention.coded else "",
        origin=mention.origin,
        model=model if mention.origin == Mention.Origin.MODEL else "",
        kind=mention.kind if mention.counted else NOT_COUNTED,
        code=mention.code,
        strength=mention.strength,
        timing=mention.timing,
        start=mention.start,
        end=mention.end,
        status="confirmed" if mention.confirmed else "unchecked",
        who=mention.who if mention.kind in KINDS else "",
        stopped=mention.stopped,
        drug_from=_drug_from(post, parent, mention, sentence),
        sentence=post.text[sentence.start : sentence.end],
    )


def _drug_from(post: Post, parent: str, mention: Mention, sentence: Span) -> str:
    if not mention.drug:
        return ""
    if mention.drug_start is not None:
        return "sentence" if sentence.start <= mention.drug_start < sentence.end else "post"
    if mention.read_as in drugs_listed(post.drug):
        return "column"
    if mention.origin == Mention.Origin.MODEL:
        return "parent" if post.parent else "post"
    named = {drug_of(word, respell=False) for word in re.findall(r"\w+", parent)}
    return "parent" if mention.read_as in named or mention.read_as in parent.lower() else "person"
