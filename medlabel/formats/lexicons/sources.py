"""Telling a lexicon's kind by what it holds, and reading it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from medlabel.errors import UserError
from medlabel.formats.lexicons import lists, mpqa, rrf, sider
from medlabel.formats.lexicons.files import Entry, Lexicon
from medlabel.formats.tables import WORKBOOKS
from medlabel.text.classes import CLASSES, SpanClass

LIST, SIDER, MPQA, RXNORM, UMLS, MRSTY = "list", "SIDER", "MPQA", "RxNorm", "UMLS", "MRSTY"

_RECOGNISERS: dict[str, Callable[[str], bool]] = {
    SIDER: sider.recognises,
    MPQA: mpqa.recognises,
    RXNORM: rrf.is_rxnconso,
    UMLS: rrf.is_mrconso,
    MRSTY: rrf.is_mrsty,
}
_READERS = {SIDER: sider.entries, MPQA: mpqa.entries, RXNORM: rrf.rxnorm_entries}


@dataclass(frozen=True)
class TermFile:
    lexicon: Lexicon
    kind: str
    entries: Iterator[Entry]


def kind_of(lexicon: Lexicon) -> str:
    if lexicon.name.lower().endswith(WORKBOOKS):
        return LIST
    top = [line for _, line in islice(lexicon.lines(), 10)]  # a title or a header may come first
    return next((kind for kind, recognises in _RECOGNISERS.items() if any(map(recognises, top))), LIST)


def term_files(lexicons: Sequence[Lexicon], label: str = "", classes: Sequence[SpanClass] = CLASSES) -> list[TermFile]:
    """Open files that were given together. `label` is the class for a list that names none, or for SIDER's terms."""
    kinds = [(lexicon, kind_of(lexicon)) for lexicon in lexicons]
    mrsty = next((lexicon for lexicon, kind in kinds if kind == MRSTY), None)
    if (mrsty is not None) != any(kind == UMLS for _, kind in kinds):
        raise UserError("The UMLS needs two files together: MRCONSO.RRF for the names and MRSTY.RRF for their types.")

    def read(lexicon: Lexicon, kind: str) -> Iterator[Entry]:
        if kind == LIST:
            return lists.entries(lexicon, label, classes)
        if kind == UMLS and mrsty is not None:
            return rrf.umls_entries(lexicon, mrsty)
        if kind == SIDER and label:
            return (entry._replace(label=label) for entry in sider.entries(lexicon))
        return _READERS[kind](lexicon)

    return [TermFile(lexicon, kind, read(lexicon, kind)) for lexicon, kind in kinds if kind != MRSTY]
