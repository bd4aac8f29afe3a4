"""Which column of a file is which."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from medlabel.errors import UserError
from medlabel.formats.headers import column_name
from medlabel.formats.records import FIELDS

# The usual names, the likeliest first.
KNOWN = {
    field: names.split()
    for field, names in {
        "text": "text full_text post_text review_text comment_text tweet_text selftext body content message review "
        "comment tweet post sentence narrative posts reviews comments tweets",
        "id": "id post_id id_str tweet_id review_id comment_id message_id doc_id document_id uid uniqueid unique_id",
        "drug": "drug drug_name drugname medication medicine treatment product",
        "date": "date post_date review_date posted posted_at posted_on date_posted date_added created_at created_utc "
        "created timestamp datetime",
        "source": "source forum site subreddit platform website",
        "parent": "parent parent_id reply_to in_reply_to",
        "author": "author author_name author_id username user_name user screen_name user_id userid reviewer poster "
        "patient patient_id patient_name nickname handle",
    }.items()
}
HEADERS = frozenset(name for names in KNOWN.values() for name in names)


def choose(
    file: str, names: Sequence[str], head: Sequence[Mapping[str, Any]], wanted: Mapping[str, str]
) -> dict[str, str]:
    """Return each field's column: the one that the user wants (none, if blank), or else a guess."""
    chosen = {field: column_name(column) for field, column in wanted.items()}
    for field, column in chosen.items():
        if field not in FIELDS:
            raise UserError(f"“{field}” is not something that a column can hold. Use one of {', '.join(FIELDS)}.")
        if column and column not in names:
            raise UserError(f"{file} has no column “{wanted[field]}”. Its columns are: {listed(names)}.")
    for field in FIELDS:
        if field not in chosen:
            free = [name for name in names if name not in chosen.values()]
            named = next((name for name in KNOWN[field] if name in free), "")
            if field == "text" and named != "text":
                usual = [name for name in KNOWN[field] if name in free]
                # A column called “post” may hold only its number.
                named = _wordiest(usual, head, 1) or _wordiest(free, head, 4) or _wordiest(usual, head, 0)
            if named:
                chosen[field] = named
    return chosen


def _wordiest(names: Sequence[str], head: Sequence[Mapping[str, Any]], least: int) -> str:
    """Return the column with the most words in a cell, if that is more than `least` on average."""
    words = {
        name: fmean([len(cell.split()) for row in head if isinstance(cell := row.get(name), str)] or [0])
        for name in names
    }
    return max((name for name in names if words[name] > least), key=words.__getitem__, default="")


def listed(names: Sequence[str]) -> str:
    return ", ".join(name[:30] for name in names[:20]) or "none"
