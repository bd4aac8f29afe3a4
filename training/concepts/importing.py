"""Adding a vocabulary to a project, and taking it out again."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from django.core.files.uploadedfile import UploadedFile
from django.db import models, transaction
from django.db.models import Count

from annotate.bulk import insert_rows
from annotate.dictionaries.files import local_files, opened_files, uploaded_files
from annotate.jobs.queue import start_job
from annotate.jobs.work import Work
from annotate.models import Annotation, Coding, Concept, Job, Member, Project, Synonym
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.formats.lexicons.sources import SIDER
from medlabel.formats.lexicons.vocabularies import MEDDRA_FILES, read_vocabularies
from medlabel.text.drugs import drug_of
from medlabel.text.vocabulary import MAX_PHRASE_LENGTH, Vocabulary
from training.concepts.hooks import IMPORT, codes_changed
from training.concepts.models import SiderDrug

_BATCH = 5000


class Source(NamedTuple):
    name: str  # blank for the codes on imported spans
    concepts: int
    synonyms: int


def start_import(member: Member, files: Sequence[UploadedFile]) -> Job:
    if not files:
        raise UserError("Choose a file first.")
    return start_job(member.project, IMPORT, uploaded_files(member.project, files), by=member.name)


def local_import(paths: Sequence[Path]) -> dict[str, Any]:
    """Return the parameters of an import from this machine's disk. A folder is searched for MedDRA's files."""
    wanted = {f"{stem}.asc" for stem in MEDDRA_FILES}
    files = []
    for path in paths:
        inside = [file for file in sorted(path.rglob("*")) if file.name.lower() in wanted] if path.is_dir() else [path]
        if not inside:
            raise UserError(f"The folder {path} holds neither llt.asc nor pt.asc.")
        files += inside
    return local_files(files)


def import_vocabulary(work: Work) -> dict[str, int]:
    """Everything is read before anything is written, and writing a row again changes nothing."""
    work.progress(0, "Reading the files")
    with opened_files(work) as lexicons:
        vocabularies = read_vocabularies(lexicons)
    for number, (source, vocabulary) in enumerate(vocabularies.items(), 1):
        work.progress(number / (len(vocabularies) + 1), f"Adding {source}")
        _store_concepts(work, source, vocabulary)
        _store_sider(work, vocabulary)
    _changed(work.project)
    return {
        "concepts": sum(len(vocabulary.names) for vocabulary in vocabularies.values()),
        "synonyms": sum(len(vocabulary.votes) for vocabulary in vocabularies.values()),
        "drugs": sum(len(vocabulary.drugs) for vocabulary in vocabularies.values()),
    }


def _store_concepts(work: Work, source: str, vocabulary: Vocabulary) -> None:
    project, names = work.project.pk, vocabulary.names
    # A concept with no name goes by its commonest synonym, unless an earlier file has named it.
    commonest = {code: phrase for (phrase, code), _ in reversed(vocabulary.votes.most_common())}
    fields, key = ["project", "code", "name", "source"], ["project", "code"]
    named = ((project, code, name, source) for code, name in names.items() if name)
    unnamed = ((project, code, commonest.get(code, code), source) for code, name in names.items() if not name)
    organs = ((project, code, organ[:MAX_PHRASE_LENGTH]) for code, organ in vocabulary.organs.items())
    votes = ((project, phrase, code, source, count) for (phrase, code), count in sorted(vocabulary.votes.items()))
    _upsert(work, Concept, fields, named, key, ["name"])
    _upsert(work, Concept, fields, unnamed, key, [])
    _upsert(work, Concept, [*key, "organ"], organs, key, ["organ"])
    key = ["project", "phrase", "code", "source"]
    _upsert(work, Synonym, [*key, "votes"], votes, key, ["votes"])


def _store_sider(work: Work, vocabulary: Vocabulary) -> None:
    project, listed, key = work.project.pk, vocabulary.listed, ["project", "sider_id"]
    listed = listed and {"": set().union(*listed.values()), **listed}
    effects = ((project, sider_id, sorted(names)) for sider_id, names in listed.items())
    drugs = ((project, sider_id, drug_of(name, respell=False)) for sider_id, name in vocabulary.drugs.items())
    _upsert(work, SiderDrug, [*key, "effects"], effects, key, ["effects"])
    _upsert(work, SiderDrug, [*key, "drug"], drugs, key, ["drug"])


def _upsert(
    work: Work,
    model: type[models.Model],
    fields: list[str],
    rows: Iterable[tuple],
    unique: list[str],
    update: list[str],
) -> None:
    for batch in batches(rows, _BATCH):
        with work.commit():
            insert_rows(model, fields, batch, unique=unique, update=update)


def vocabulary_sources(project: Project) -> list[Source]:
    concepts = dict(Concept.objects.filter(project=project).values_list("source").annotate(Count("pk")))
    synonyms = dict(Synonym.objects.filter(project=project).values_list("source").annotate(Count("pk")))
    return [Source(name, concepts.get(name, 0), synonyms.get(name, 0)) for name in sorted({*concepts, *synonyms})]


def remove_source(project: Project, source: str) -> None:
    """Remove what a source added. A concept stays if someone has coded with it or another source names it."""
    if not source or source not in (each.name for each in vocabulary_sources(project)):
        raise UserError(f"The project has no vocabulary “{source}”.")
    labelled = Annotation.objects.filter(project=project).values_list("spans", flat=True)
    used = {span.code for rows in labelled.iterator() for span in rows}
    used.update(Coding.objects.filter(project=project).exclude(decision="").values_list("decision", flat=True))
    synonyms, concepts = Synonym.objects.filter(project=project), Concept.objects.filter(project=project, source=source)
    heirs = dict.fromkeys(used, "") | dict(synonyms.exclude(source=source).values_list("code", "source"))
    kept = [(project.pk, code, heirs[code]) for code in concepts.values_list("code", flat=True) if code in heirs]
    with transaction.atomic():
        insert_rows(Concept, ["project", "code", "source"], kept, unique=["project", "code"], update=["source"])
        concepts.delete()
        synonyms.filter(source=source).delete()
        if source == SIDER:
            SiderDrug.objects.filter(project=project).delete()
    _changed(project)


def _changed(project: Project) -> None:
    Coding.objects.filter(project=project, decided=None).delete()
    codes_changed.send(Concept, project_id=project.pk)
