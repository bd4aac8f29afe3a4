"""How far an audit's sample has been read, and how right the model was on it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from annotate.bulk import read_json
from annotate.models import StatementCheck
from findings.audits.models import Audit, DrugFlags, Frame
from findings.audits.samples import FrozenStatement, flags_key, read_whole
from findings.counts.query import Query
from findings.counts.rows import post_ids
from findings.counts.selection import Selection
from findings.mentions.models import NAMED, Mention, Reading
from medlabel.batches import batches
from medlabel.statistics.tallies import Flag, Sample, read_start
from medlabel.text.digest import digest
from medlabel.text.statements import KINDS

if TYPE_CHECKING:
    from medlabel.statistics.bootstrap import Interval


class PostsNow:
    """Where a project's posts stand now. All its audits share one."""

    def __init__(self, chosen: Selection) -> None:
        self.everything = chosen.narrowed(**vars(Query()))

    @cached_property
    def counted(self) -> Set[int]:
        """Those that are stored, and not left out."""
        return self.everything.passing_posts()

    @cached_property
    def read(self) -> Set[int]:
        """Those that people have read whole, once the findings have taken that in."""
        waiting = Reading.objects.filter(edition=self.everything.edition.pk, stale=True).values("post")
        # With `in`, SQLite searches the index for the gold ones.
        taken_in = self.everything.readings().filter(gold__in=[True]).exclude(post__in=waiting).values("post")
        return set(read_whole(self.everything.project.pk).filter(pk__in=taken_in).values_list("pk", flat=True))


@dataclass(frozen=True)
class _Frozen:
    order: list[int]
    posts: Set[int]
    read_before: list[int]


# What is frozen never changes, so a process can keep it. `created` tells an audit from one of a restored database.
@lru_cache(maxsize=4)
def _frame(audit: int, created: datetime) -> _Frozen:
    from medlabel.statistics.id_sets import IdSet

    [(order, read_before)] = read_json(Frame.objects.filter(audit=audit), "order", "read_before")
    return _Frozen(order, IdSet.of(order), read_before)


@lru_cache(maxsize=6)
def _flags(audit: int, created: datetime, keys: tuple[int, ...]) -> dict[int, tuple[list[int], Any]]:
    rows = read_json(DrugFlags.objects.filter(audit=audit, drug__in=keys), "drug", "posts", "flags")
    return {drug: (posts, flags) for drug, posts, flags in rows}


@lru_cache(maxsize=4)
def _statements(audit: int, created: datetime, posts: int) -> dict[int, list[FrozenStatement]]:
    """Return what was flagged in so many posts from the start of the order."""
    [(stored,)] = read_json(Frame.objects.filter(audit=audit), "statements")
    return {
        post: [FrozenStatement(**each) for each in stored.get(str(post), ())]
        for post in _frame(audit, created).order[:posts]
    }


@dataclass(frozen=True)
class Accuracy:
    """Of the findings that were counted at the draw, on sampled posts that nobody had read by then."""

    posts: int
    checks: int  # made in them before the draw. With any, the figures are not the model's own
    counted: int
    true: int
    precision: "Interval | None"
    recall: "Interval | None"


@dataclass(frozen=True)
class _Judged:
    flagged: list[tuple[str, Flag, bool]]  # each finding that a post was flagged for: kind, flag, and if it is true
    true: list[bool]  # each finding that people found in it, and whether it was counted


class AuditProgress:
    """An audit as it stands.

    A post that was erased or excluded after the draw keeps its place, as one that is read and reports nothing. Such
    posts are mostly noticed by reading the sample, so dropping them would leave it cleaner than the rest of the frame.
    """

    def __init__(self, audit: Audit, posts: PostsNow) -> None:
        self.audit, self.posts = audit, posts
        self._flags: dict[int, tuple[list[int], Any]] = {}

    @property
    def order(self) -> list[int]:
        return self._frame.order

    @property
    def frame(self) -> Set[int]:
        return self._frame.posts

    @cached_property
    def _frame(self) -> _Frozen:
        return _frame(self.audit.pk, self.audit.created)

    @cached_property
    def gone(self) -> Set[int]:
        return self.frame - self.posts.counted

    @cached_property
    def _done(self) -> Set[int]:
        return self.gone | (self.frame & self.posts.read)

    @cached_property
    def read_start(self) -> int:
        return read_start(self.order[: self.audit.size], self._done)

    @cached_property
    def sample(self) -> Sample:
        known = self._done & set(self._frame.read_before)
        sampled = (self._done & set(self.order[: self.read_start])) - known
        return Sample(known, sampled, self.frame - (known | sampled), self._done - known - sampled)

    @cached_property
    def unread(self) -> int:
        return len(set(self.order[: self.audit.size]) - self._done)

    @property
    def read_out_of_turn(self) -> int:
        return len(self.sample.settled & set(self.order[: self.audit.size]) - self.gone)

    @property
    def first_unread(self) -> int | None:
        return self.order[self.read_start] if self.unread else None

    @cached_property
    def members(self) -> set[str]:
        """The audited drugs under the names that they have now. Empty for the whole project."""
        return set(map(self.posts.everything.rules.after_merges, self.audit.members))

    @cached_property
    def outside(self) -> int:
        """The number of posts that would be in the frame if it were drawn now, and are not."""
        if not self.audit.drug:
            return len(self.posts.counted - self.frame)
        about = self.posts.everything.of_any_drug(NAMED).filter(drug__in=self.members)
        return len(post_ids(about) - self.frame)

    def frozen(self, drugs: Collection[str], organs: bool) -> list[tuple[list[int], Any]]:
        """Return the posts and flags of these drugs at the draw, under whichever names they had then."""
        keys = {flags_key(name, organs) for name in self.posts.everything.rules.with_former_names(drugs)}
        for batch in batches(sorted(keys - self._flags.keys()), 500):
            self._flags |= dict.fromkeys(batch, ([], {})) | _flags(self.audit.pk, self.audit.created, tuple(batch))
        return [self._flags[key] for key in keys]

    @cached_property
    def rates(self) -> dict[str, dict[Flag, float]]:
        """How often people found what had each flag, over all the findings of each kind."""
        right, rates = defaultdict(list), {kind: dict[Flag, float]() for kind in KINDS}
        for kind, flag, found in (each for post in self._judged for each in post.flagged):
            right[kind, flag].append(found)
        for (kind, flag), outcomes in right.items():
            rates[kind][flag] = sum(outcomes) / len(outcomes)
        return rates

    def accuracy(self) -> Accuracy:
        from medlabel.statistics.estimates import share_of

        counted = [[right for _, flag, right in post.flagged if flag >= Flag.COUNTED] for post in self._judged]
        true = [post.true for post in self._judged]
        precision, recall = (share_of((sum(post), len(post)) for post in side) for side in (counted, true))
        return Accuracy(len(true), self._checks(), sum(map(len, counted)), sum(map(len, true)), precision, recall)

    def _checks(self) -> int:
        drawn, posts = self.audit.created, self.sample.sampled - self.gone
        made = StatementCheck.objects.filter(project=self.audit.project_id, of_dose=False, created__lte=drawn)
        return sum(post in posts for post in made.exclude(undone__lte=drawn).values_list("post", flat=True))

    @cached_property
    def _judged(self) -> list[_Judged]:
        everything, posts = self.posts.everything, sorted(self.sample.sampled - self.gone)
        if not posts:
            return []
        merged = tuple((name, everything.rules.after_merges(name)) for name in everything.rules.merged)
        fields = "edition", "post", "drug", "kind", "effect", "start", "end"
        # Not by edition, since the database would then scan all its mentions.
        mentions = Mention.objects.filter(post__in=posts, counted__in=[True], kind__in=KINDS)
        gold = frozenset(
            (post, drug, kind, *said)
            for edition, post, drug, kind, *said in mentions.values_list(*fields)
            if edition == everything.edition.pk and (drug in self.members if self.audit.drug else drug)
        )
        return _judge(self.audit.pk, self.audit.created, self.audit.size, tuple(posts), gold, merged)


@lru_cache(maxsize=8)
def _judge(
    audit: int, created: datetime, size: int, posts: tuple[int, ...], gold: frozenset[tuple], merged: tuple
) -> list[_Judged]:
    """Compare what was flagged in the posts with what people found. All that can change is in the arguments."""
    now, frozen = {digest(name): digest(into) for name, into in merged}, _statements(audit, created, size)
    true: dict[int, list[FrozenStatement]] = defaultdict(list)
    for post, drug, kind, effect, start, end in gold:
        true[post].append(FrozenStatement(digest(drug), kind, digest(effect), start, end, Flag.CONFIRMED))
    judged = []
    for post in posts:
        flagged = [replace(each, drug=now[each.drug]) if each.drug in now else each for each in frozen[post]]
        counted = [each for each in flagged if each.flag >= Flag.COUNTED]
        right = [(own[0].kind, Flag(max(e.flag for e in own)), _meets(own, true[post])) for own in _findings(flagged)]
        judged.append(_Judged(right, [_meets(own, counted) for own in _findings(true[post])]))
    return judged


def _findings(statements: Iterable[FrozenStatement]) -> list[list[FrozenStatement]]:
    """Group a post's statements, since it counts once however often it says a thing."""
    groups = defaultdict(list)
    for each in statements:
        groups[each.drug, each.kind, each.effect].append(each)
    return list(groups.values())


def _meets(finding: Iterable[FrozenStatement], others: Collection[FrozenStatement]) -> bool:
    """The same words will do for the same effect, since a new vocabulary may have renamed it since the draw."""
    return any(
        (one.drug, one.kind) == (other.drug, other.kind)
        and (one.effect == other.effect or (one.start < other.end and other.start < one.end))
        for one in finding
        for other in others
    )
