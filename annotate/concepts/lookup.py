"""Looking up concepts: a span's, a code's name, and those that match a search."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from django.db.models import BooleanField, Count, ExpressionWrapper, Max, Q, QuerySet
from django.db.models.functions import Length

from annotate.models import Coding, Concept, ConceptParent, Project, SiderDrug, Synonym
from medlabel.batches import batches
from medlabel.text.classes import EFFECTS
from medlabel.text.inheritance import Inheritance, inheritance
from medlabel.text.spans import Span
from medlabel.text.vocabulary import MAX_PHRASE_LENGTH, STARTER_PREFIX, Vocabulary, phrase_of, starter_vocabulary

_BATCH = 5000


def has_vocabulary(project: Project) -> bool:
    """Tell whether an imported vocabulary takes the starter's place. The codes on imported spans are none."""
    return Concept.objects.filter(project=project).exclude(source="").exists()


def imported_vocabulary(project: Project) -> Vocabulary:
    """Return all the imported vocabularies as one. A file that was imported twice votes once."""
    concepts = _concepts(project).exclude(source="")
    vocabulary = Vocabulary(names=dict(concepts.values_list("code", "name")))
    vocabulary.organs = dict(concepts.exclude(organ="").values_list("code", "organ"))
    synonyms = Synonym.objects.filter(project=project).values_list("phrase", "code", "source").annotate(Max("votes"))
    for phrase, code, _, votes in synonyms:
        vocabulary.votes[phrase, code] += votes
    return vocabulary


def extra_concepts(project: Project) -> dict[str, str]:
    """Return, by code, the names of concepts that came on imported spans, or were kept for someone's decision."""
    return concept_names(project, set(_concepts(project).filter(source="").values_list("code", flat=True)))


def _concepts(project: Project) -> QuerySet[Concept]:
    """Of the rows for one code the last counts: a named one before others, and then a vocabulary's."""
    in_vocabulary = ExpressionWrapper(~Q(source=""), BooleanField())
    return Concept.objects.filter(project=project).order_by("named", in_vocabulary, "pk")


def vocabulary_stamp(project: Project) -> tuple[object, ...]:
    """Return a value that changes whenever concepts or synonyms come or go."""
    counted = (rows.objects.filter(project=project).aggregate(Count("pk"), Max("pk")) for rows in (Concept, Synonym))
    return project.pk, project.created, *(tuple(own.values()) for own in counted)


def project_inheritance(project: Project) -> Inheritance:
    return _inheritance(project, vocabulary_stamp(project))


@lru_cache(maxsize=8)
def _inheritance(project: Project, stamp: object) -> Inheritance:
    if has_vocabulary(project):
        return inheritance(imported_vocabulary(project))
    extra = extra_concepts(project)
    return inheritance(Vocabulary(extra), whole=False) if extra else Inheritance({}, {})


def current_codes(project: Project, codes: Collection[str]) -> dict[str, str]:
    """Return the code under which each is counted: a lowest-level term's parent, or a starter concept's heir."""
    heirs = project_inheritance(project).heirs if any(code.startswith(STARTER_PREFIX) for code in codes) else {}
    return {code: heirs.get(code, code) for code in codes} | parent_codes(project, codes)


def concept_names(project: Project, codes: Collection[str]) -> dict[str, str]:
    """Return the names of those codes that have one. Where a source gives two concepts one name, codes part them."""
    ours = starter_vocabulary().names
    found = dict(_among(_concepts(project).values_list("code", "name"), "code", codes))
    namesakes = _namesakes(project, vocabulary_stamp(project)) if found else frozenset()
    found |= {code: f"{found[code]} ({code})" for code in namesakes & found.keys()}
    return {code: ours[code] for code in codes if code in ours} | found


@lru_cache(maxsize=8)
def _namesakes(project: Project, stamp: object) -> frozenset[str]:
    """Return the codes whose name an earlier code of the same source has. Across sources a name means one thing."""
    firsts: dict[tuple[str, str], str] = {}
    rows = Concept.objects.filter(project=project).order_by("code").values_list("source", "name", "code")
    return frozenset(code for source, name, code in rows if firsts.setdefault((source, name.casefold()), code) != code)


def concept_organs(project: Project) -> dict[str, str]:
    return starter_vocabulary().organs | dict(_concepts(project).exclude(organ="").values_list("code", "organ"))


def parent_codes(project: Project, codes: Collection[str]) -> dict[str, str]:
    """Return the preferred term's code for those of the codes that are lowest-level terms of MedDRA."""
    parents = ConceptParent.objects.filter(project=project).order_by("pk").values_list("code", "parent")
    return dict(_among(parents, "code", codes))


def sider_effects(project: Project, drugs: Collection[str]) -> dict[str, set[str]]:
    """Return the side effects that SIDER lists for each of the drugs, and under "" those that it lists for any."""
    rows = SiderDrug.objects.filter(project=project).order_by("pk")
    names = {"": ""} | dict(rows.filter(drug__in=set(drugs) - {""}).values_list("sider_id", "drug"))
    listed: dict[str, set[str]] = defaultdict(set)
    for sider_id, effects in rows.filter(sider_id__in=names).values_list("sider_id", "effects"):
        listed[names[sider_id]].update(effects)
    return listed


def phrase_codes(project: Project, phrases: Collection[str]) -> dict[str, str]:
    """Return the code of each phrase that has been decided, coded or listed; blank if it is to stay uncoded."""
    if has_vocabulary(project):
        synonyms = Synonym.objects.filter(project=project).order_by("votes").values_list("phrase", "code")
        inherited = project_inheritance(project).phrases
        codes = {phrase: inherited[phrase] for phrase in phrases if phrase in inherited}
        codes.update(_among(synonyms, "phrase", phrases))
    else:
        codes = _counted(project, {phrase: code for phrase in phrases if (code := _starter_codes().get(phrase))})
    return codes | stored_codes(project, phrases)


def stored_codes(project: Project, phrases: Collection[str]) -> dict[str, str]:
    """Return the same for only those phrases that a person has decided or the coder has met."""
    own, codes = has_vocabulary(project), {}
    codings = Coding.objects.filter(project=project).values_list("phrase", "guess", "confidence", "decided", "decision")
    for phrase, guess, confidence, decided, decision in _among(codings, "phrase", phrases):
        if decided:
            codes[phrase] = decision
        elif guess and not (own and guess.startswith(STARTER_PREFIX)):
            codes[phrase] = guess if confidence >= Coding.SURE else ""
    return _counted(project, codes)


def _counted(project: Project, codes: Mapping[str, str]) -> dict[str, str]:
    current = current_codes(project, set(codes.values()))
    return {phrase: current[code] for phrase, code in codes.items()}


def uncoded_phrases(posts: Iterable[tuple[str, Sequence[Span]]]) -> set[str]:
    return {phrase_of(text[span.start : span.end]) for text, spans in posts for span in spans if _needs_code(span)}


def with_codes(
    project: Project, posts: Sequence[tuple[str, Sequence[Span]]], codes: Mapping[str, str] | None = None
) -> tuple[list[list[Span]], dict[str, str]]:
    """Give each symptom and side effect without a code its phrase's. Return each post's spans, and the names."""
    known = phrase_codes(project, uncoded_phrases(posts)) if codes is None else codes

    def coded(text: str, span: Span) -> Span:
        code = _needs_code(span) and known.get(phrase_of(text[span.start : span.end]))
        return replace(span, code=code) if code else span

    result = [[coded(text, span) for span in spans] for text, spans in posts]
    return result, concept_names(project, {span.code for spans in result for span in spans if span.code})


def search_concepts(project: Project, query: str, limit: int = 20) -> list[tuple[str, str]]:
    """Return codes and names: the query's own concept first, then those whose code, name or synonym holds its words."""
    query = query.replace("\0", "").strip()[:MAX_PHRASE_LENGTH]
    phrase = phrase_of(query)
    if not phrase:
        return []
    parts = phrase.split()[:8]
    concepts, synonyms = Concept.objects.filter(project=project), Synonym.objects.filter(project=project)
    codes = list(concepts.filter(code=query).values_list("code", flat=True))
    own = has_vocabulary(project)
    lay = project_inheritance(project).phrases if own else _starter_codes()
    found = sorted((text for text in lay if all(part in text for part in parts)), key=lambda text: (len(text), text))
    codes += [] if own else [query, *map(lay.__getitem__, found)]
    for part in parts:
        concepts, synonyms = concepts.filter(name__icontains=part), synonyms.filter(phrase__contains=part)
    codes += concepts.order_by(Length("name"), "name").values_list("code", flat=True)[: 2 * limit]
    codes += synonyms.order_by(Length("phrase"), "phrase").values_list("code", flat=True)[: 5 * limit]
    codes = list(dict.fromkeys([*phrase_codes(project, [phrase]).values(), *codes, *map(lay.__getitem__, found)]))
    names = concept_names(project, codes)
    return [(code, names[code]) for code in codes if code in names][:limit]


def _needs_code(span: Span) -> bool:
    return span.label in EFFECTS and not span.code


@cache
def _starter_codes() -> dict[str, str]:
    return dict(starter_vocabulary().votes.keys())


def _among(rows: QuerySet, field: str, values: Collection[str]) -> Iterator[tuple]:
    for batch in batches(values, _BATCH):
        yield from rows.filter(**{f"{field}__in": batch})
