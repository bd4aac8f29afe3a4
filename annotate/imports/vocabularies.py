"""Importing a vocabulary. Each import has rows of its own, and `annotate.concepts.lookup` reads them as one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import models, transaction
from django.db.models import Count, QuerySet

from annotate.bulk import insert_rows
from annotate.concepts.phrases import announce_codes, codes_in_use, drop_unused_concepts
from annotate.imports.importer import UndoPlan, finish
from annotate.jobs.work import Commit, Work
from annotate.models import Concept, ConceptParent, Import, Project, SiderDrug, Synonym
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.formats.lexicons.files import opened_lexicons
from medlabel.formats.lexicons.sources import SIDER
from medlabel.formats.lexicons.vocabularies import read_vocabularies
from medlabel.formats.records import Source
from medlabel.text.drugs import drug_of
from medlabel.text.vocabulary import MAX_PHRASE_LENGTH, STARTER_PREFIX, Vocabulary

_BATCH = 5000


@dataclass(frozen=True)
class VocabularySource:
    name: str  # blank for the concepts that are part of no vocabulary
    concepts: int
    synonyms: int


def store(work: Work, record: Import, sources: Sequence[Source]) -> None:
    work.progress(0, "Reading the files")
    with opened_lexicons(sources) as lexicons:
        vocabularies = read_vocabularies(lexicons)
    list(remove(record, work.commit))  # what an attempt that was cut off has left
    for number, (source, vocabulary) in enumerate(vocabularies.items(), 1):
        work.progress(number / (len(vocabularies) + 1), f"Adding {source}")
        _store_vocabulary(work, record, source[-255:], vocabulary)
    report = {
        "concepts": sum(len(vocabulary.names) for vocabulary in vocabularies.values()),
        "synonyms": sum(len(vocabulary.votes) for vocabulary in vocabularies.values()),
        "drugs": sum(len(vocabulary.drugs) for vocabulary in vocabularies.values()),
    }
    with work.commit(final=True):
        finish(record, report)
        announce_codes(record.project_id)


def _store_vocabulary(work: Work, record: Import, source: str, vocabulary: Vocabulary) -> None:
    def insert(model: type[models.Model], fields: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
        for batch in batches(rows, _BATCH):
            with work.commit():
                insert_rows(model, ["project", "cause", *fields], [(work.project.pk, record.pk, *row) for row in batch])

    commonest = {code: phrase for (phrase, code), _ in reversed(vocabulary.votes.most_common())}
    concepts = (
        (source, code, name or commonest.get(code, code), bool(name), vocabulary.organs.get(code, "")[:255])
        for code, name in vocabulary.names.items()
    )
    insert(Concept, ["source", "code", "name", "named", "organ"], concepts)
    votes = ((source, phrase, code, count) for (phrase, code), count in sorted(vocabulary.votes.items()))
    insert(Synonym, ["source", "phrase", "code", "votes"], votes)
    insert(ConceptParent, ["source", "code", "parent"], ((source, *pair) for pair in vocabulary.parents.items()))
    listed = vocabulary.listed and {"": set().union(*vocabulary.listed.values()), **vocabulary.listed}
    names = {sider_id: drug_of(name, respell=False) for sider_id, name in vocabulary.drugs.items()}
    drugs = ((each, names.get(each, ""), sorted(listed.get(each, ()))) for each in sorted({*listed, *names}))
    insert(SiderDrug, ["sider_id", "drug", "effects"], drugs)


def store_span_concepts(record: Import, names: Mapping[str, str]) -> None:
    """Keep the names of the codes on imported labels. One with no name goes by its code, never by a post's words."""
    rows = (
        (record.project_id, record.pk, code, name[:MAX_PHRASE_LENGTH] or code, bool(name))
        for code, name in names.items()
        if not code.startswith(STARTER_PREFIX)
    )
    insert_rows(Concept, ["project", "cause", "code", "name", "named"], rows)


def plan_undo(record: Import) -> UndoPlan:
    codes = set(record.concept_rows.values_list("code", flat=True))
    alone = _held_alone(record.project, record.concept_rows.all())
    used = alone and alone & codes_in_use(record.project)
    others = Synonym.objects.filter(project=record.project_id).exclude(cause=record)
    synonyms = record.synonyms.values_list("phrase", "code").difference(others.values_list("phrase", "code"))
    goes = {
        "Concepts": len(alone - used),
        "Synonyms": synonyms.count(),
        "Entries for drugs in SIDER": record.sider_drugs.exclude(sider_id="").count(),
    }
    stays = {
        "Concepts that another import holds": len(codes - alone),
        "Concepts that someone has coded with, which keep only their names": len(used),
    }
    return UndoPlan(goes, stays)


def remove(record: Import, commit: Commit) -> Iterator[float]:
    if record.concept_rows.exists() or record.sider_drugs.exists():
        with commit():
            record.synonyms.all().delete()
            record.concept_parents.all().delete()
            record.sider_drugs.all().delete()
            remove_concepts(record.project, record.concept_rows.all())
    yield 1


def remove_concepts(project: Project, rows: QuerySet[Concept]) -> None:
    """A concept that someone has coded with keeps its name, but is no longer part of a vocabulary."""
    alone = _held_alone(project, rows)
    for codes in batches(alone and alone & codes_in_use(project), _BATCH):
        rows.filter(code__in=codes).update(cause=None, source="")
    if rows.delete()[0] or alone:
        announce_codes(project.pk)
    drop_unused_concepts(project)


def _held_alone(project: Project, rows: QuerySet[Concept]) -> set[str]:
    others = Concept.objects.filter(project=project).exclude(pk__in=rows.values("pk"))
    return set(rows.values_list("code", flat=True).difference(others.values_list("code", flat=True)))


def vocabulary_sources(project: Project) -> list[VocabularySource]:
    concepts = dict(project.concepts.values_list("source").annotate(Count("code", distinct=True)))
    counts = project.synonyms.values_list("source", "cause").annotate(count=Count("pk")).order_by("count")
    synonyms = {source: count for source, _, count in counts}  # of its largest import
    return [VocabularySource(name, concepts[name], synonyms.get(name, 0)) for name in sorted(concepts)]


@transaction.atomic
def remove_source(project: Project, source: str) -> None:
    """Remove one vocabulary, whichever imports brought it."""
    if not source or not project.concepts.filter(source=source).exists():
        raise UserError(f"The project has no vocabulary “{source}”.")
    project.synonyms.filter(source=source).delete()
    project.concept_parents.filter(source=source).delete()
    if source == SIDER:
        project.sider_drugs.all().delete()
    remove_concepts(project, project.concepts.filter(source=source))
    stored = project.imports.filter(kind=Import.Kind.VOCABULARY, stored__isnull=False)
    stored.filter(concept_rows=None, sider_drugs=None).update(undone=True)


def describe(report: Mapping[str, int]) -> str:
    counts = (f"{count:,} {what[:-1] if count == 1 else what}" for what, count in report.items() if count)
    return f"Read {', '.join(counts)}."
