"""Which format a file is in, from its name and its start."""

import re
from pathlib import PurePosixPath

from medlabel.errors import UserError
from medlabel.formats import columns, conll, encoding
from medlabel.formats.corpora import PUBTATOR_TEXT
from medlabel.formats.headers import column_name
from medlabel.formats.json_rows import SCRIPT_START
from medlabel.formats.sources import PACKED_SUFFIX, OpenFile
from medlabel.formats.tables import WORKBOOKS

ZIP = "zip"
BY_SUFFIX = {
    **{".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"},
    **{".parquet": "parquet", ".spacy": "spacy", ".pubtator": "pubtator", ".xml": "bioc", ".bioc": "bioc"},
    **dict.fromkeys(WORKBOOKS, "excel"),
    **dict.fromkeys((".conll", ".conll2003", ".iob", ".iob2", ".bio", ".bioes"), "conll"),
}
_BINARY = ("excel", "parquet", "spacy")
_START = 1 << 14
_TOKEN_AND_TAG = re.compile(r'\S+[\s,;|]+"?(O|[BI](?:-[^\s"]+)?)"?')

# Files that would otherwise pass for a post on each line, by how they start.
_UNREAD = {
    r"#FORMAT=WebAnno|\s*# (de\.tudarmstadt|webanno\.custom)\.": "an old WebAnno TSV. Export it as WebAnno TSV 3",
    r"(#.*\n)*1\t(\S+\t){8}\S+\r?\n": "CoNLL-U, which holds grammar and no spans",
    r"T+\d+\t\S+ (\| )?\S+ .*\t": "brat's annotations. Name it .ann, and import it with its .txt file",
    r"c=\".*\" \d+:\d+ \d+:\d+\|\|": "i2b2's annotations. Convert it to brat or JSONL",
    r"(\S+[|/](O|[BI]-\w+)\s+){4}": "tagged text with a sentence on each line. Save it as CoNLL, a token on each line",
    r"\s*<(\?xml|!DOCTYPE|html)": "XML or HTML. Of those only BioC is read, so save its posts as CSV or JSONL",
}


def suffix_of(name: str) -> str:
    return PurePosixPath(PACKED_SUFFIX.sub("", name)).suffix.lower()


def detect(file: OpenFile) -> str:
    """Return the file's format, or nothing if it is empty, and note its encoding in its account."""
    suffix, chosen = suffix_of(file.name), file.options.format
    file.stream.seek(0)
    mark = file.stream.read(2048)
    if not mark:
        return ""
    if suffix == ".zip" or (mark.startswith(b"PK\3\4") and suffix not in WORKBOOKS and chosen != "excel"):
        return "excel" if suffix != ".zip" and re.search(rb"\[Content_Types\]|xl/|docProps/", mark) else ZIP
    if mark.startswith(b"PAR1\x15"):
        return "parquet"
    if mark[257:262] == b"ustar":
        raise UserError(f"{file.name} is a tar archive. Unpack it, and import its folder or a zip of it.")
    if binary := next((kind for kind in (chosen, BY_SUFFIX.get(suffix)) if kind in _BINARY), ""):
        return binary
    file.account.encoding = file.options.encoding or encoding.detect(file.stream, file.name)
    with encoding.opened(file.stream, file.name, file.account.encoding) as text:
        start = text.read(_START)
    if not start.strip():
        return "text" if len(start) == _START else ""
    return _text_format(file, start, suffix)


def _text_format(file: OpenFile, start: str, suffix: str) -> str:
    by_suffix, head = BY_SUFFIX.get(suffix), start.strip().splitlines()
    head = head[:50] if len(head) < 2 or len(start) < _START else head[:-1][:50]
    if re.match(r'\s*(\[\s*(\{|\[\s*"|\]\s*$)|\{[ \t]*[\r\n]\s*")', start) or SCRIPT_START.match(start):
        return "json"
    if re.match(r'\s*\{\s*"', start):
        return "json" if by_suffix == "json" and len(head) == 1 else "jsonl"
    if head[0].startswith("#FORMAT=WebAnno TSV 3"):
        return "webanno"
    if (title := PUBTATOR_TEXT.fullmatch(head[0])) and title[2] == "t":
        return "pubtator"
    if re.match(r"\s*<", start) and re.search(r"<collection[\s>]", start):
        return "bioc"
    if not file.options.format:
        for sign, what in _UNREAD.items():
            if re.match(sign, start[:2000]):
                raise UserError(f"{file.name} is {what}.")
    if by_suffix in (None, "tsv") and (conll.tag_column(head) is not None or _is_mostly_tagged(head)):
        return "conll"
    return by_suffix or ("csv" if _is_table(head) else "text")


def _is_mostly_tagged(head: list[str]) -> bool:
    """Tell whether it is CoNLL with a title or an unusual separator, so that its reader names the bad lines."""
    filled = [line.strip() for line in head if line.strip()]
    tags = [match[1] for line in filled if (match := _TOKEN_AND_TAG.fullmatch(line[:200]))]
    return "O" in tags and 3 * len(tags) >= 2 * len(filled)


def _is_table(head: list[str]) -> bool:
    names = [column_name(cell.strip('" ')) for cell in re.split("[\t,;|]", head[0][:500])]
    if "text" in names or sum(name in columns.HEADERS for name in names) > 1:
        return True
    filled = [line.strip() for line in head if line.strip()]
    return len(filled) > 1 and any(all(sign in line for line in filled) for sign in "\t|")
