"""What a user can choose about how files are read."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass, field

from medlabel.errors import UserError
from medlabel.formats import dates
from medlabel.formats.limits import MAX_ANNOTATOR_LENGTH
from medlabel.formats.records import FIELDS

FORMATS = {
    "csv": "CSV",
    "tsv": "TSV",
    "excel": "Excel",
    "parquet": "Parquet",
    "text": "Plain text, a post on each line",
    "jsonl": "JSONL",
    "json": "JSON list",
    "reddit": "Reddit's submissions or comments",
    "twitter": "Twitter's JSON",
    "doccano": "doccano's JSONL",
    "label-studio": "Label Studio's JSON",
    "prodigy": "Prodigy's JSONL",
    "brat": "brat, or a post in each text file",
    "conll": "CoNLL",
    "pubtator": "PubTator",
    "webanno": "WebAnno TSV",
    "bioc": "BioC",
    "spacy": "spaCy's DocBin",
}
_OTHER_NAMES = {"labelstudio": "label-studio", "docbin": "spacy", "xlsx": "excel", "txt": "text", "ndjson": "jsonl"}

# Those that a page offers. A command takes any that Python knows.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
}


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left blank is guessed. Every value is plain JSON, so that a job can store them."""

    format: str = ""
    encoding: str = ""
    sheet: str = ""  # its name, or its number from 1
    header_row: int = 0  # as a spreadsheet numbers it
    columns: dict[str, str] = field(default_factory=dict)  # by field; blank for none; several texts as "title+body"
    keep: list[str] = field(default_factory=list)  # other columns to store; a nested one as "user.followers_count"
    classes: dict[str, str] = field(default_factory=dict)  # a file's class or relation type to ours, or to O
    annotator: str = ""  # for labels that name nobody
    dates: str = ""  # one of dates.ORDERS, for a file that does not show which
    by_model: bool = False
    mask: bool = True
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if self.format and format_name(self.format) not in FORMATS:
            raise UserError(f"“{self.format}” is not an import format. Use one of {', '.join(FORMATS)}.")
        if self.encoding and not _is_encoding(self.encoding):
            raise UserError(f"“{self.encoding}” is not an encoding. Use one such as {', '.join(ENCODINGS)}.")
        if self.header_row < 0:
            raise UserError(f"The header cannot be row {self.header_row}. The first row is 1.")
        for name in self.columns:
            if name not in FIELDS:
                raise UserError(f"“{name}” is not something that a column can hold. Use one of {', '.join(FIELDS)}.")
        if self.dates not in ("", *dates.ORDERS):
            raise UserError(f"“{self.dates}” is not an order of dates. Use {' or '.join(dates.ORDERS)}.")
        if len(self.annotator) > MAX_ANNOTATOR_LENGTH:
            raise UserError(f"An annotator's name can have up to {MAX_ANNOTATOR_LENGTH} characters.")


def format_name(typed: str) -> str:
    name = typed.strip().casefold().replace("_", "-").replace(" ", "-")
    return _OTHER_NAMES.get(name, name)


def _is_encoding(typed: str) -> bool:
    try:
        "a".encode(codecs.lookup(typed).name)  # which refuses codecs such as base64
    except (LookupError, ValueError):
        return False
    return True


def pairs(typed: Iterable[str], example: str) -> dict[str, str]:
    """Read options that are typed as NAME=VALUE."""
    result = {}
    for pair in typed:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise UserError(f"“{pair}” needs a name, = and a value, such as {example}.")
        result[name.strip()] = value.strip()
    return result
