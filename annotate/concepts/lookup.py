"""Looking up concepts: a span's, a code's name, and those that match a search."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from django.db.models import QuerySet
from django.db.models.functions import Length

from annotate.bulk import insert_rows
from annotate.models import Coding, Concept, Project, Synonym
from medlabel.batches import batches
from medlabel.text.classes import EFFECTS
from medlabel.text.spans import Span
from medlabel.text.vocabulary import MAX_PHRASE_LENGTH, STARTER_PREFIX, phrase_of, starter_vocabulary

_BATCH = 5000


def has_vocabulary(project: Project) -> bool:
    return Concept.objects.filter(project=project).exists()


def add_concepts(project: Project, names: Mapping[str, str]) -> None:
    """Add the codes found on imported spans, each with its name, to the vocabulary."""
    ours = starter_vocabulary().names
    rows = [(project.pk, code, name[:MAX_PHRASE_LENGTH] or code) for code, name in names.items() if code not in ours]
    insert_rows(Concept, ["project", "code", "name"], rows, unique=["project", "code"])


def concept_names(project: Project, codes: Collection[str]) -> dict[str, str]:
    """Return the names of those codes that have one."""
    ours = starter_vocabulary().names
    concepts = Concept.objects.filter(project=project).values_list("code", "name")
    return {code: ours[code] for code in codes if code in ours} | dict(_among(concepts, "code", codes))


def concept_organs(project: Project) -> dict[str, str]:
    own = Concept.objects.filter(project=project).exclude(organ="")
    return starter_vocabulary().organs | dict(own.values_list("code", "organ"))


def phrase_codes(project: Project, phrases: Collection[str]) -> dict[str, str]:
    """Return the code of each phrase that has been decided, coded or listed; blank if it is to stay uncoded."""
    own = has_vocabulary(project)
    if own:
        synonyms = Synonym.objects.filter(project=project).order_by("votes").values_list("phrase", "code")
        codes = dict(_among(synonyms, "phrase", phrases))
    else:
        codes = {phrase: code for phrase in phrases if (code := _starter_codes().get(phrase))}
    codings = Coding.objects.filter(project=project).values_list("phrase", "guess", "confidence", "decided", "decision")
    for phrase, guess, confidence, decided, decision in _among(codings, "phrase", phrases):
        code = decision if decided else guess
        if not (own and code.startswith(STARTER_PREFIX)):
            codes[phrase] = code if decided or confidence >= Coding.SURE else ""
    return codes


def uncoded_phrases(posts: Iterable[tuple[str, Sequence[Span]]]) -> set[str]:
    return {phrase_of(text[span.start : span.end]) for text, spans in posts for span in spans if _needs_code(span)}


def with_codes(
    project: Project, posts: Sequence[tuple[str, Sequence[Span]]], codes: Mapping[str, str] | None = None
) -> tuple[list[list[Span]], dict[str, str]]:
    """Give each symptom and side effect without a code its phrase's. Return each post's spans, and the names."""
    known = phrase_codes(project, uncoded_phrases(posts)) if codes is None else codes

    def coded(text: str, span: Span) -> Span:
        return replace(span, code=known.get(phrase_of(text[span.start : span.end]), "")) if _needs_code(span) else span

    result = [[coded(text, span) for span in spans] for text, spans in posts]
    return result, concept_names(project, {span.code for spans in result for span in spans if span.code})


def search_concepts(project: Project, query: str, limit: int = 20) -> list[tuple[str, str]]:
    """Return codes and names: the query's own concept first, then those whose code, name or synonym holds its words."""
    query = query.replace("\0", "").strip()[:MAX_PHRASE_LENGTH]
    phrase = phrase_of(query)
    if not phrase:
        return []
    parts = phrase.split()[:8]
    if has_vocabulary(project):
        concepts, synonyms = Concept.objects.filter(project=project), Synonym.objects.filter(project=project)
        codes = list(concepts.filter(code=query).values_list("code", flat=True))
        for part in parts:
            concepts, synonyms = concepts.filter(name__icontains=part), synonyms.filter(phrase__contains=part)
        codes += concepts.order_by(Length("name"), "name").values_list("code", flat=True)[:limit]
        codes += synonyms.order_by(Length("phrase"), "phrase").values_list("code", flat=True)[: 5 * limit]
    else:
        found = [synonym for synonym in _starter_codes() if all(part in synonym for part in parts)]
        codes = [query, *(_starter_codes()[synonym] for synonym in sorted(found, key=lambda text: (len(text), text)))]
    codes = list(dict.fromkeys([*phrase_codes(project, [phrase]).values(), *codes]))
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
