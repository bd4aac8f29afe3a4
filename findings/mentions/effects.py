"""The effect under which a statement is counted: its concept, or else the writer's own words."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from django.db import transaction
from django.db.models import Q

from annotate.concepts.lookup import concept_names, concept_organs, current_codes, phrase_codes
from annotate.locks import lock_rows
from annotate.models import Project
from findings.mentions.models import OVERALL, UNCODED, Edition, Mention, Reading
from findings.mentions.serious import serious_events
from medlabel.batches import batches
from medlabel.text.serious import serious_test
from medlabel.text.statements import HARMS, KINDS

Wording = tuple[str, str]  # a statement's phrase, and the code that it was given itself, if any
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Effect:
    name: str
    code: str = ""
    organ: str = ""
    serious: bool = False  # if it is reported as a harm


@lru_cache(maxsize=2)
def _serious_test(events: tuple[str, ...]) -> Callable[[str, str], bool]:
    """Every batch of posts asks about the same few thousand concepts."""
    return lru_cache(maxsize=20_000)(serious_test(events))


class Effects:
    """Names effects by the codes that are stored. It loads no model."""

    def __init__(self, project: Project) -> None:
        self._project, self._organs = project, concept_organs(project)
        self._is_serious = _serious_test(tuple(serious_events(project)))
        self._known = {("", ""): Effect(OVERALL, organ=OVERALL)}
        self.unknown: set[str] = set()  # the phrases that the coder has not met yet

    def __getitem__(self, wording: Wording) -> Effect:
        return self._known[wording]

    def look_up(self, wordings: Iterable[Wording]) -> None:
        new = set(wordings) - self._known.keys()
        codes = phrase_codes(self._project, {phrase for phrase, _ in new})
        current = current_codes(self._project, {code for _, code in new})
        names = concept_names(self._project, {*codes.values(), *current.values()})
        for phrase, own in new:
            code = current[own] if current[own] in names or own == UNCODED else codes.get(phrase, "")
            name, code = (names[code], code) if code in names else (phrase, "")
            self._known[phrase, own] = Effect(name, code, self._organs.get(code, ""), self._is_serious(name, code))
            if phrase not in codes and not code:
                self.unknown.add(phrase)


def rename_effects(project: Project, phrases: Collection[str] | None = None) -> None:
    """Bring the mentions of these phrases, or of all, in line with the codes and the list of serious events."""
    editions = list(Edition.objects.filter(project=project).exclude(state=Edition.State.REPLACED))
    mentions = Mention.objects.filter(edition__in=editions, kind__in=KINDS).exclude(phrase="")
    mentions = mentions if phrases is None else mentions.filter(phrase__in=phrases)
    rows = mentions.order_by("pk").values_list("pk", "kind", "phrase", "own_code", "effect", "code", "organ", "serious")
    effects, after = Effects(project), 0
    while batch := list(rows.filter(pk__gt=after)[:_ROWS_AT_ONCE]):
        changed, after = dict[Effect, list[int]](), batch[-1][0]
        effects.look_up((phrase, own) for _, _, phrase, own, *_ in batch)
        for pk, kind, phrase, own, *stored in batch:
            effect = effects[phrase, own]
            if stored != [effect.name, effect.code, effect.organ, effect.serious and kind in HARMS]:
                changed.setdefault(effect, []).append(pk)
        for part in batches(((effect, pk) for effect, ids in changed.items() for pk in ids), 2000):
            with transaction.atomic():
                # A post's mentions change only under the lock of its reading.
                posts = Mention.objects.filter(pk__in=[pk for _, pk in part]).values("post")
                lock_rows(Reading.objects.filter(edition__in=editions, post__in=posts))
                for effect, pairs in groupby(part, itemgetter(0)):
                    _rename([pk for _, pk in pairs], effect)


def _rename(ids: list[int], effect: Effect) -> None:
    serious = Q(kind__in=HARMS) if effect.serious else False
    Mention.objects.filter(pk__in=ids).update(effect=effect.name, code=effect.code, organ=effect.organ, serious=serious)
