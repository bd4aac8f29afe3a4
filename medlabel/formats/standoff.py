"""The lines of brat's .ann files, read and written, and the zip that we export.

brat puts attributes on entities and not on relations. So each statement has an entity of its own for its effect,
which carries its attributes, and a relation named for its kind joins that to the drug's entity.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import quote, unquote

from medlabel.errors import UserError
from medlabel.formats import credit, limits, offsets
from medlabel.formats.jsonl import dumped
from medlabel.formats.records import Record, Relation, details
from medlabel.text.classes import LABELS
from medlabel.text.drugs import drug_of
from medlabel.text.spans import IMPORTED, Span
from medlabel.text.statements import KINDS, OTHER, SELF, Statement

# What brat's files cannot say about each post that we export: its exact id, who labelled it, whether it is done.
INDEX = "medlabel.jsonl"

_EFFECT, _DRUG = "Statement_effect", "Statement_drug"  # longer than a class's code can be
_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d{1,9} \d{1,9}(?:; ?\d{1,9} \d{1,9})*)(?:\s+(.*))?")
_REFERENCE = re.compile(r"N\S*\t\S+ (T\S*) ([^:\s]*):(\S+)(?:\t(.*))?")
_RELATION = re.compile(r"(R\S*)\t(\S+) [^:\s]+:(\S+) [^:\s]+:(\S+)\s*")
_EVENT = re.compile(r"(E\S*)\t[^:\s]+:(T\S*)")
_ATTRIBUTE = re.compile(r"[AM]\S*\t(\S+) (\S+)(?: (\S+))?\s*")
_NEGATED = re.compile(r"(negated|negation|neg)( (true|yes|negated))?|(assertion|polarity) (negated|absent|neg\w*)")
_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")


@dataclass
class _Entity:
    line: int
    label: str
    pieces: list[Span]
    words: str
    attributes: dict[str, str] = field(default_factory=dict)
    references: dict[str, tuple[str, str]] = field(default_factory=dict)  # an id and a name, by "Drug" or "Concept"

    @property
    def whole(self) -> Span:
        return Span(self.pieces[0].start, max(piece.end for piece in self.pieces), self.label, IMPORTED)


def pieces_of(typed: str) -> list[Span]:
    return sorted(Span(int(start), int(end), "", IMPORTED) for start, end in map(str.split, typed.split(";")))


def joined(text: str, pieces: list[Span]) -> list[Span]:
    """Join pieces that only white space parts: that is how brat writes a span across a line break."""
    result = pieces[:1]
    for piece in pieces[1:]:
        if text[result[-1].end : piece.start].strip():
            result.append(piece)
        else:
            result[-1] = replace(result[-1], end=max(piece.end, result[-1].end))
    return result


def read_standoff(record: Record, content: str) -> None:
    """Give a record the spans, statements and relations of an .ann file."""
    lines = re.split(r"\r\n?|\n", content)
    entities = _entities(lines)
    _align(record, list(entities.values()))
    attributes: dict[str, dict[str, str]] = defaultdict(dict, {key: e.attributes for key, e in entities.items()})
    triggers = {match[1]: match[2] for match in map(_EVENT.match, lines) if match}  # a denied event denies its words
    links, others = [], False
    for line in lines:
        if (match := _REFERENCE.fullmatch(line)) and match[1] in entities:
            kind = "Drug" if match[2] == "Drug" and entities[match[1]].label == _EFFECT else "Concept"
            entities[match[1]].references.setdefault(kind, (unquote(match[3]).strip(), match[4] or ""))
        elif match := _ATTRIBUTE.fullmatch(line):
            attributes[triggers.get(match[2], match[2])][match[1]] = match[3] or ""
            is_ours = match[2] in entities and entities[match[2]].label == _EFFECT
            others |= not is_ours and not _is_negated({match[1]: match[3] or ""})
        elif (match := _RELATION.fullmatch(line)) and match[3] in entities and match[4] in entities:
            links.append((match[1], match[2], entities[match[3]], entities[match[4]]))
        else:
            others |= bool(line.strip()) and not line.lstrip().startswith("T")
    record.note("Posts whose events, notes or other attributes were left out", others)
    record.note("Relations left out, as they are negated", sum(_is_negated(attributes[key]) for key, *_ in links))
    links = [link for link in links if not _is_negated(attributes[link[0]])]
    _read_spans(record, [entity for entity in entities.values() if entity.label not in (_EFFECT, _DRUG)])
    record.relations = [
        Relation(kind, a.whole, b.whole) for _, kind, a, b in links if _EFFECT not in (a.label, b.label)
    ]
    drugs = defaultdict(list)
    for _, kind, first, second in links:
        drugs[first.line].append((kind, second))
        drugs[second.line].append((kind, first))
    effects = [entity for entity in entities.values() if entity.label == _EFFECT]
    record.statements = [each for one in effects for each in _statements(record, one, drugs[one.line])] or None


def _entities(lines: Sequence[str]) -> dict[str, _Entity]:
    found = {}
    for number, line in enumerate(lines, 1):
        if match := _ENTITY.fullmatch(line.strip()):
            key = match[1] if match[1] not in found else f"line {number}"
            found[key] = _Entity(number, match[2], pieces_of(match[3]), match[4] or "")
        elif line.strip() and not re.match(r"[REAMN#*]\S*\s", line):
            raise UserError(f"Line {number} is not a brat annotation, such as “T1<tab>SD 0 4<tab>rash”.")
    return found


def _holds(text: str, entity: _Entity) -> bool:
    """The quote lists an entity's pieces in any order."""
    if any(not piece.start < piece.end <= len(text) for piece in entity.pieces):
        return False
    found = [text[piece.start : piece.end] for piece in entity.pieces]
    in_order = "".join("".join(found).split()) == "".join(entity.words.split())
    return not entity.words or in_order or sorted(" ".join(found).split()) == sorted(entity.words.split())


def _align(record: Record, entities: list[_Entity]) -> None:
    """Put entities on their quotes. Offsets may count a byte-order mark, or line ends that were since rewritten."""
    text = record.text
    if all(_holds(text, entity) for entity in entities):
        return
    limits.check_post(text)
    unix = text.replace("\r\n", "\n")
    for counted in (f"\ufeff{text}", unix, f"\ufeff{unix}", unix.replace("\n", "\r\n")):
        if all(_holds(counted, entity) for entity in entities):
            pieces = iter(offsets.moved([piece for entity in entities for piece in entity.pieces], counted, text))
            for entity in entities:
                entity.pieces = [next(pieces) for _ in entity.pieces]
            record.originals = (text, unix) if unix != text else ()
            return
    for entity in (entity for entity in entities if not _holds(text, entity)):
        whole, entity.pieces = entity.whole, offsets.from_utf16(text, entity.pieces)
        try:
            if not _holds(text, entity):
                entity.pieces = [offsets.on_quote(record, whole, entity.words)]
        except UserError as error:
            message = f"The span on line {entity.line} does not hold the words quoted for it. Was the text edited?"
            raise UserError(message) from error


def _is_negated(attributes: Mapping[str, str]) -> bool:
    return any(_NEGATED.fullmatch(f"{name} {value}".strip().casefold()) for name, value in attributes.items())


def _read_spans(record: Record, entities: list[_Entity]) -> None:
    spans: list[Span] = []
    negated: list[Span] = []
    names: dict[str, str] = {}
    for entity in entities:
        code, name = entity.references.get("Concept", ("", ""))
        pieces = [replace(piece, label=entity.label, code=code) for piece in joined(record.text, entity.pieces)]
        record.note("Discontinuous spans split into their pieces", len(pieces) > 1)
        spans += pieces
        negated += [*pieces, entity.whole] if _is_negated(entity.attributes) else []
        names |= {code: name} if code else {}
    record.spans, record.negated, record.names = spans, {span.mark for span in negated}, names


def _statements(record: Record, effect: _Entity, drugs: list[tuple[str, _Entity]]) -> Iterator[Statement]:
    given, (code, name) = effect.attributes, effect.references.get("Concept", ("", ""))
    if _is_negated(given) or not (drugs or "Kind" in given):
        record.note("Effects left out, as they are negated or have neither a relation nor a Kind")
        return
    bare = Statement(
        *effect.whole.edges, effect.references.get("Drug", ("", ""))[0], given.get("Kind", ""),
        who=OTHER if "Other_person" in given else SELF, overall="Overall" in given, stopped="Stopped" in given,
        code=code, name=name, origin=IMPORTED,
    )  # fmt: skip
    if not drugs:
        yield bare
    for kind, drug in drugs:
        start, end = drug.whole.edges
        # The name is kept only while it was given for these words, since the relation may have been moved in brat.
        same = "Drug" in effect.references and effect.references["Drug"][1].split() == record.text[start:end].split()
        name = bare.drug if same else drug_of(record.text[start:end], respell=False)
        yield replace(bare, kind=kind, drug=name, drug_start=start, drug_end=end)


class _Pipe(io.RawIOBase):
    """Holds what zipfile has written until it is sent."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self.chunks = b"".join(self.chunks), []
        return data


def write(records: Iterable[Record], classes: Sequence[str] = LABELS) -> Iterator[bytes]:
    pipe = _Pipe()
    with TemporaryFile() as index, zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("annotation.conf", _configuration(classes))
        for number, record in enumerate(records, 1):
            stem = f"{number:06}-{re.sub(r'[^A-Za-z0-9._-]', '_', record.id)[:60]}"
            # Readers strip one byte-order mark, so a text that starts with its own needs a second.
            archive.writestr(f"{stem}.txt", "\ufeff" * record.text.startswith("\ufeff") + record.text)
            archive.writestr(f"{stem}.ann", "".join(f"{line}\n" for line in _lines(record)))
            index.write(dumped({"file": f"{stem}.txt", "id": record.id} | credit.stamped(record) | details(record)))
            yield pipe.drain()
        index.seek(0)
        with archive.open(INDEX, "w") as entry:
            entry.writelines(index)
    yield pipe.drain()


def _configuration(classes: Sequence[str]) -> str:
    return "\n".join(
        [
            *("[entities]", *classes, _EFFECT, _DRUG, "[relations]"),
            *(f"{kind}\tArg1:D|{_DRUG}, Arg2:{_EFFECT}" for kind in KINDS),
            *("<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>", "[events]", "[attributes]"),
            *(f"{name}\tArg:{_EFFECT}" for name in ("Other_person", "Overall", "Stopped")),
            f"Kind\tArg:{_EFFECT}, Value:{'|'.join(KINDS)}\n",
        ]
    )


def _lines(record: Record) -> list[str]:
    lines: list[str] = []
    counts: dict[str, int] = defaultdict(int)

    def add(letter: str, rest: str) -> str:
        counts[letter] += 1
        lines.append(f"{letter}{counts[letter]}\t{rest}")
        return f"{letter}{counts[letter]}"

    def entity(label: str, start: int, end: int, code: str = "", name: str = "") -> str:
        pieces = list(_LINE.finditer(record.text, start, end))
        edges = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        key = add("T", f"{label} {edges}\t{' '.join(piece[0] for piece in pieces)}")
        if code:
            add("N", f"Reference {key} Concept:{quote(code, safe=':')}\t{' '.join(name.split())}")
        return key

    keys = {s.mark: entity(s.label, *s.edges, s.code, record.names.get(s.code, "")) for s in record.spans or ()}
    for each in record.statements or ():
        effect = entity(_EFFECT, each.start, each.end, each.code, each.name)
        start, end = each.drug_start or 0, each.drug_end or 0
        if words := " ".join(record.text[start:end].split()):
            mark = (start, end, "D")
            keys[mark] = keys.get(mark) or entity(_DRUG, start, end)
            add("R", f"{each.kind} Arg1:{keys[mark]} Arg2:{effect}")
        else:
            add("A", f"Kind {effect} {each.kind}")
        add("N", f"Reference {effect} Drug:{quote(each.drug or ' ')}\t{words or each.drug}")
        for name, holds in (("Other_person", each.who == OTHER), ("Overall", each.overall), ("Stopped", each.stopped)):
            if holds:
                add("A", f"{name} {effect}")
    return lines
