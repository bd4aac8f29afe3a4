"""spaCy's DocBin. We write it with our tokens and sentences."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.formats import credit, limits
from medlabel.formats.records import Record
from medlabel.formats.sources import OpenFile
from medlabel.formats.tables import cell_text
from medlabel.text.spans import IMPORTED, Span
from medlabel.text.tokens import sentences, tokenise

ATTRIBUTES = ("ORTH", "SENT_START", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID")
_ARRAYS = ("tokens", "spaces", "lengths")
_LISTS = ("cats", "flags", "span_groups", "user_data")
_BINARY, _LIST = 0xC6, 0xDD  # msgpack's marks, each followed by a 32-bit length


def read(file: OpenFile) -> Iterator[Record]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    file.stream.seek(0)
    packed = file.stream.read()
    try:
        _check_unpacked_size(packed, file.name)
        docs = DocBin(store_user_data=True).from_bytes(packed).get_docs(Vocab())
        for number, doc in enumerate(docs, 1):
            about = {key: list(cell) if isinstance(cell, tuple) else cell for key, cell in doc.user_data.items()}
            record = Record(cell_text(about.get("id")), doc.text.replace("\0", "\ufffd"), file=file.name, row=number)
            found = doc.ents or doc.spans.get("sc", ())
            if found or doc.has_annotation("ENT_IOB"):
                record.spans = [Span(s.start_char, s.end_char, s.label_, IMPORTED, s.kb_id_) for s in found]
            record.by_model = bool(about.get("by_model"))
            credit.read(record, about)
            yield record
    except (zlib.error, ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise UserError(f"{file.name} is not a spaCy DocBin, or is damaged.") from error


def _check_unpacked_size(packed: bytes, name: str) -> None:
    """Refuse a file that is too large once unpacked, since spaCy unpacks it all in memory."""
    unpacker, size = zlib.decompressobj(), 0
    for start in range(0, len(packed), 1 << 14):
        size += len(unpacker.decompress(packed[start : start + (1 << 14)]))
        if size > limits.MAX_UNPACKED_BYTES:
            raise limits.unpacks_too_far(name, limits.MAX_UNPACKED_BYTES)


def write(records: Iterable[Record]) -> Iterator[bytes]:
    packer = zlib.compressobj(1)
    yield from map(packer.compress, _message(record for record in records if record.spans is not None))
    yield packer.flush()


def _message(records: Iterator[Record]) -> Iterator[bytes]:
    """A DocBin is one msgpack map, which spaCy builds in memory. This joins those of small batches on disk.

    `benchmarks/files.py docbin` measures what that saves the web process.
    """
    import srsly
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocabulary, strings, count = Vocab(), set(), 0
    with ExitStack() as stack:
        parts = {key: stack.enter_context(TemporaryFile()) for key in (*_ARRAYS, *_LISTS)}
        for batch in batches(records, 500):
            docs = DocBin(ATTRIBUTES, store_user_data=True, docs=(as_doc(vocabulary, record) for record in batch))
            message = srsly.msgpack_loads(zlib.decompress(docs.to_bytes()))
            strings.update(message["strings"])
            count += len(batch)
            list_header = 1 if len(batch) < 16 else 3  # bytes, before a list's items
            for key, part in parts.items():
                part.write(message[key] if key in _ARRAYS else srsly.msgpack_dumps(message[key])[list_header:])
        whole = srsly.msgpack_loads(zlib.decompress(DocBin(ATTRIBUTES, store_user_data=True).to_bytes()))
        whole["strings"] = sorted(strings)
        yield bytes([0x80 + len(whole)])
        for key, value in whole.items():
            yield srsly.msgpack_dumps(key)
            if key in parts:
                yield struct.pack(">BI", *((_BINARY, parts[key].tell()) if key in _ARRAYS else (_LIST, count)))
                parts[key].seek(0)
                yield from iter(partial(parts[key].read, 1 << 16), b"")
            else:
                yield srsly.msgpack_dumps(value)


def as_doc(vocabulary: Any, record: Record) -> Any:
    from spacy.tokens import Doc

    text, spans = record.text, record.spans or []
    tokens = tokenise(text, spans)
    firsts = {tokens[sentence.start][0] for sentence in sentences(text, tokens, spans)[1:]}
    words, spaces, starts, position = [], [], [], 0
    for start, end in [*tokens, (len(text), len(text))]:
        if start > position:  # spaCy keeps any white space beyond one blank as a token
            words.append(text[position:start])
            spaces.append(False)
            starts.append(position == 0)
        if end > start:
            words.append(text[start:end])
            spaces.append(text[end : end + 1] == " ")
            starts.append(start == 0 or start in firsts)
            position = end + spaces[-1]
    doc = Doc(vocabulary, words=words, spaces=spaces, sent_starts=starts)
    doc.ents = [doc.char_span(span.start, span.end, span.label, kb_id=span.code) for span in spans]
    doc.user_data.update(id=record.id, annotator=record.annotator, origins=[span.origin for span in spans])
    doc.user_data.update(by_model=record.by_model, adjudicated=record.adjudicated)
    doc.user_data.update(covers=list(record.covers), guessed_codes=list(record.guessed))
    return doc
