"""Writing a post's mentions: what its reader found, with gold and checks laid over it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from django.db import transaction

from annotate.bulk import insert_rows
from annotate.jobs.work import Commit
from annotate.locks import locking
from annotate.models import Post, Project
from annotate.posts.parents import parent_texts
from findings.mentions.columns import column_values
from findings.mentions.effects import Effects, Wording
from findings.mentions.models import BOTH, DOSE, NAMED, UNCODED, ColumnValue, Mention, Reading
from findings.mentions.sources import POST_FIELDS, PostInputs, sources_of
from findings.scope.drugs import drug_rules, plain_name
from medlabel.learning.reader.details import Dose, NamedDrug, StatementDetails, post_details
from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.gold_spans import bound
from medlabel.text.digest import digest
from medlabel.text.drugs import drug_of, drugs_listed, generic_of
from medlabel.text.layers import layered_statements
from medlabel.text.spans import overlaps
from medlabel.text.statements import HARMS, Statement
from medlabel.text.vocabulary import phrase_of
from training.readers.reading import current_dictionaries

Values = dict[str, Any]  # of one mention, by column
_DEFAULTS = {field.name: field.get_default() for field in Mention._meta.concrete_fields if not field.primary_key}
_FROM_GOLD = {"origin": Mention.Origin.GOLD.value, "confirmed": True, "version": 0}
_READING = ["edition", "post", "read_from", "stale", "left_out", "gold", "date", "source", "counted_from"]


@dataclass(frozen=True)
class _Layered:
    reading: Reading
    source: PostInputs
    passage: Passage
    statements: list[Statement]
    wordings: list[Wording]  # one for each statement


class MentionWriter:
    def __init__(self, project: Project) -> None:
        self._project, self._rules = project, drug_rules(project.pk)
        self._dictionaries = current_dictionaries(project)
        self._effects = Effects(project)
        self.met_new_phrases = False

    def write(self, readings: Sequence[Reading], commit: Commit = transaction.atomic) -> None:
        """Replace the mentions of these readings. The work is done before the transaction, so that no save waits."""
        layered = self._layered(readings)
        self._effects.look_up(wording for each in layered for wording in each.wordings)
        rows = {each.reading.pk: self._rows(each) for each in layered}
        with commit():
            now = dict(locking(Reading.objects.filter(pk__in=list(rows))).values_list("pk", "changed"))
            # A post that has changed again stays stale, and one that was erased is gone.
            fresh = [each for each in layered if now.get(each.reading.pk) == each.reading.changed]
            for edition in {each.reading.edition_id for each in fresh}:
                posts = [each.reading.post_id for each in fresh if each.reading.edition_id == edition]
                Mention.objects.filter(edition=edition, post__in=posts).delete()
            insert_rows(Mention, list(_DEFAULTS), (row for each in fresh for row in rows[each.reading.pk]))
            self._store_posts(fresh)

    def _layered(self, readings: Sequence[Reading]) -> list[_Layered]:
        posts = list(Post.objects.filter(pk__in=[each.post_id for each in readings]).only("text", *POST_FIELDS))
        parents = parent_texts(self._project.pk, (post.parent for post in posts))
        sources = {source.post.pk: source for source in sources_of(self._project.pk, posts)}
        result = []
        for reading in readings:
            if source := sources.get(reading.post_id):
                passage = Passage(source.post.text, source.post.drug, parents.get(source.post.parent, ""), source.spans)
                said = self._statements(reading, source, passage)
                result.append(_Layered(reading, source, passage, said, [_wording(passage.text, each) for each in said]))
        return result

    def _statements(self, reading: Reading, source: PostInputs, passage: Passage) -> list[Statement]:
        if source.left_out:
            return []
        read = bound(passage, reading.statements, self._dictionaries) if source.statements is None else []
        checks = [check.decision for check in source.checks if not check.of_dose]
        said = layered_statements(passage.text, source.statements, checks, read)
        return said if source.statements is None else [_as_counted(each) for each in said]

    def _rows(self, layered: _Layered) -> list[tuple[Any, ...]]:
        source, post = layered.source, layered.source.post
        if source.left_out:
            return []
        details = post_details(layered.passage, layered.statements, self._dictionaries)
        doses = _checked_doses(source, details.doses)
        said = self._under_counted_drugs(post, list(self._said(layered, details.statements, doses)))
        named = [*details.drugs, *self._found_by_reader(layered)]
        others = self._under_counted_drugs(post, [*_names(named), *_dose_rows(source, doses)])
        rows = [*said, *_of_drugs(source, others, [each for each in said if each["counted"]])]
        shared: Values = {
            "edition": layered.reading.edition_id,
            "post": post.pk,
            "gold": source.gold,
            "date": post.date,
        }
        shared |= {"source": post.source, "person": digest(post.author) if post.author else None}
        shared = _DEFAULTS | shared
        return [tuple((shared | row).values()) for row in rows]

    def _found_by_reader(self, layered: _Layered) -> Iterator[NamedDrug]:
        """A post stays about a real drug that only the reader saw in it, though people reject what it read of it."""
        source = layered.source
        if (source.checks or source.statements is not None) and not (source.spans and "D" in source.spans.covers):
            for each in (*layered.reading.statements, *(check.seen for check in source.checks if check.seen)):
                is_real = each.drug in self._rules.merged or generic_of(each.drug, respell=False)
                if each.counted and each.drug_end and is_real:
                    yield NamedDrug(each.drug, each.drug_start, each.drug_end)

    def _said(self, layered: _Layered, details: list[StatementDetails], doses: list[Statement]) -> Iterator[Values]:
        text, source = layered.passage.text, layered.source
        doses_checked = any(check.of_dose for check in source.checks)
        for said, wording, found in zip(layered.statements, layered.wordings, details, strict=True):
            (phrase, own_code), effect, counted, dose = wording, self._effects[wording], said.counted, found.dose
            self.met_new_phrases |= counted and phrase in self._effects.unknown
            if doses_checked:
                own = {each.name for each in doses if each.drug == said.drug}
                dose = dose if dose in own else own.pop() if len(own) == 1 else ""
            row = _placed(said, source) | {
                "phrase": phrase,
                "own_code": own_code,
                "effect": effect.name,
                "code": effect.code,
                "organ": effect.organ,
                "serious": effect.serious and said.kind in HARMS,
                "who": said.who,
                "stopped": said.stopped,
                "dose": dose,
                "strength": found.strength,
                "timing": text[slice(*found.timing)][:255] if found.timing else "",
                "confidence": said.confidence,
                "counted": counted,
            }
            yield row if source.statements is None else row | _FROM_GOLD

    def _under_counted_drugs(self, post: Post, rows: list[Values]) -> list[Values]:
        """Name each row's drug as the curators have decided, and leave out those of excluded drugs."""
        listed = drugs_listed(post.drug)

        @cache
        def names(read_as: str, start: int | None, end: int | None) -> tuple[str, str | None]:
            written = plain_name((post.text[start:end] if end else "") or (post.drug if listed == (read_as,) else ""))
            return written[:255], read_as and self._rules.counted_as(read_as, written[:255])

        for row in rows:
            row["written"], row["drug"] = names(row["read_as"], row["drug_start"], row["drug_end"])
        return [row for row in rows if row["drug"] is not None]

    def _store_posts(self, fresh: Sequence[_Layered]) -> None:
        rows = []
        for each in fresh:
            reading, source, post = each.reading, each.source, each.source.post
            own = (False, source.left_out, source.gold, post.date, post.source, source.digest)
            rows.append((reading.edition_id, post.pk, reading.read_from, *own))
        insert_rows(Reading, _READING, rows, unique=["post", "edition"], update=_READING[3:])
        posts = {each.source.post.pk: column_values(each.source.post.extra) for each in fresh}
        ColumnValue.objects.filter(post__in=list(posts)).delete()
        values = [(self._project.pk, pk, *pair) for pk, own in posts.items() for pair in own.items()]
        insert_rows(ColumnValue, ["project", "post", "column", "value"], values, unique=["post", "column"])


def _as_counted(said: Statement) -> Statement:
    """A file's gold may say Zoloft, and may carry the confidence of the model that wrote it."""
    return replace(said, drug=said.drug and drug_of(said.drug, respell=False), confidence=1.0)


def _wording(text: str, said: Statement) -> Wording:
    if said.overall:
        return "", ""
    words = text[said.start : said.end]
    return phrase_of(words) or words[:20], said.code or (UNCODED if said.name == UNCODED else "")


def _placed(said: Statement, source: PostInputs) -> Values:
    """Return where a statement or a dose stands, and the check that it comes from."""
    row = {"kind": said.kind, "start": said.start, "end": said.end, "read_as": said.drug}
    row["drug_start"], row["drug_end"] = said.drug_start, said.drug_end
    if not source.checks:
        return row
    made = [check.pk for check in source.checks if check.right and check.right.claim == said.claim]
    return row | {"origin": Mention.Origin.CHECK.value, "confirmed": True, "version": made[-1]} if made else row


def _checked_doses(source: PostInputs, doses: Sequence[Dose]) -> list[Statement]:
    """Return the doses as statements whose `name` is the dose, with the curators' corrections over them."""
    checks = [check.decision for check in source.checks if check.of_dose]
    read = [Statement(dose.start, dose.end, dose.drug, DOSE, name=dose.dose[:64]) for dose in doses]
    # Unlike an effect, a dose has only one drug, so a correction holds whichever drug a later reading gives it.
    decided = [own for check in checks for own in (check.seen, check.right) if own]
    undecided = [dose for dose in read if not any(overlaps(dose, own) for own in decided)]
    return layered_statements(source.post.text, None, checks, undecided)


def _dose_rows(source: PostInputs, doses: Sequence[Statement]) -> Iterator[Values]:
    return (_placed(dose, source) | {"dose": dose.name} for dose in doses)


def _names(drugs: Sequence[NamedDrug]) -> Iterator[Values]:
    for drug in drugs:
        place = {"start": drug.start or 0, "end": drug.end or 0, "drug_start": drug.start, "drug_end": drug.end}
        yield {"kind": NAMED, "read_as": drug.name[:255], **place}


def _of_drugs(source: PostInputs, rows: list[Values], said: list[Values]) -> list[Values]:
    """Return the doses, and one name for each drug that the post is about, with what its statements tell of them."""
    doses = [row for row in rows if row["kind"] == DOSE]
    names = {row["drug"]: row for row in reversed(rows) if row["kind"] == NAMED}
    for row in (*said, *doses):
        named = {column: row[column] for column in ("drug", "read_as", "written", "drug_start", "drug_end")}
        if row["drug"] or row["kind"] != DOSE:
            place = {"start": row["drug_start"] or 0, "end": row["drug_end"] or 0}
            names.setdefault(row["drug"], named | place | {"kind": NAMED})
    whose: dict[str, str] = {}
    for row in said:
        whose[row["drug"]] = row["who"] if whose.get(row["drug"], row["who"]) == row["who"] else BOTH
    confirmed = {row["drug"] for row in said if row.get("confirmed")}
    for drug, row in names.items():
        row["confirmed"] = source.statements is not None or drug in confirmed
    return [row | {"who": whose.get(row["drug"], "")} for row in (*doses, *names.values())]
