"""Which column of a file is which, and which of the others are safe to keep."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from medlabel.errors import UserError
from medlabel.formats.headers import column_name
from medlabel.formats.records import FIELDS

AND = "+"  # between the columns of a post that is made of several
EVERY = "*"  # among the columns to keep: all that do not name a person

# The usual names, the likeliest first.
KNOWN = {
    field: names.split()
    for field, names in {
        "text": "text full_text post_text review_text comment_text tweet_text selftext body content message review "
        "comment tweet post sentence narrative posts reviews comments tweets sentences raw_content",
        "id": "id post_id id_str tweet_id review_id comment_id message_id doc_id document_id uid uniqueid unique_id",
        "drug": "drug post_drug drug_name url_drug_name medication medication_name medicine "
        "medicine_name treatment product",
        "date": "date post_date review_date posted posted_at posted_on date_posted date_added created_at created_utc "
        "created timestamp datetime",
        "source": "source forum site subreddit platform website",
        "author": "author author.id author.name author_name author_id username user_name user user.id user.name "
        "screen_name user_id reviewer poster patient patient_id patient_name nickname handle reviewer_id "
        "reviewer_name user.username user.screen_name author.username",
        "parent": "parent parent_id reply_to in_reply_to in_reply_to_id in_reply_to_status_id in_reply_to_tweet_id",
    }.items()
}
_TITLES = ("title", "post_title", "review_title", "subject", "headline")
# Review sites ask several questions, and each answer has a column.
_ANSWERS = (
    *("benefits_review", "side_effects_review", "comments_review"),
    *("benefits", "side_effect", "side_effects", "pros", "cons", "comment", "comments"),
)
HEADERS = frozenset(
    spelling
    for name in (*(name for names in KNOWN.values() for name in names), "title", *_ANSWERS[:3])
    for spelling in (name, name.replace("_", ""))
)
_WRAPPERS = re.compile(r"^(meta|metadata)\.")

_HARMLESS = re.compile(
    r"(\w*(rating|ratings|stars)|score|satisfaction|effectiveness|ease_?of_?use|side_?effects|sentiment|split|"
    r"(useful|helpful|like|favou?rite|retweet|reply|quote|comment|view)s?_?(count|votes)|useful|helpful|likes|ups|"
    r"upvotes|upvote_ratio|num_comments|comms_num|sex|gender|age|age_?(group|range|band|years)|reviewer_?type|"
    r"conditions?|indication|reason|disorder|disease|diagnosis|dose|dosage|duration|dosage.duration|duration.dosage|"
    r"time_?on_?(drug|medication)|route|drug_?class|category|topic|flair|link_flair_text|lang|language|country|year)"
)
_PERSONAL = re.compile(
    r"(^|[_.])(author|user|username|reviewer|patient|e_?mail|phone|address|(full|first|last|sur|screen|real)_?name|"
    r"dob|birth\w*|mrn|ssn|ip|zip|post_?code|coordinates|geo|lat|latitude|lon|longitude|place|location)([_.]|$)|^name$"
)


def choose(
    file: str, names: Sequence[str], head: Sequence[Mapping[str, Any]], wanted: Mapping[str, str], labelled: bool
) -> dict[str, list[str]]:
    """Return each field's columns: those that the user wants (none, if blank), or else a guess.

    Only the text can have several. The offsets in a `labelled` file count in one column, so its text is not joined.
    """
    chosen = {field: _typed(file, field, typed, names) for field, typed in wanted.items()}
    for field in (*FIELDS[1:], "text"):
        if field not in chosen:
            free = [name for name in names if not any(name in columns for columns in chosen.values())]
            if found := _text(free, head, labelled) if field == "text" else usual(KNOWN[field], free)[:1]:
                chosen[field] = found
    return chosen


def _typed(file: str, field: str, typed: str, names: Sequence[str]) -> list[str]:
    several = field == "text" and column_name(typed) not in names
    parts = [part for part in (re.split(rf"[{AND},]", typed) if several else [typed]) if part.strip()]
    for part in parts:
        if column_name(part) not in names:
            raise UserError(f"{file} has no column “{part}”. Its columns are: {listed(names)}.")
    return [column_name(part) for part in parts]


def usual(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the columns that have these names, however their words are joined: `drugName` is `drug_name`."""
    spelt = {_WRAPPERS.sub("", name).replace("_", ""): name for name in sorted(names, key=len, reverse=True)}
    return list(dict.fromkeys(spelt[key] for name in wanted if (key := name.replace("_", "")) in spelt))


def _text(names: Sequence[str], head: Sequence[Mapping[str, Any]], labelled: bool) -> list[str]:
    known = usual(KNOWN["text"], names)
    titles = [name for name in usual(_TITLES, names) if "selftext" in names or _varies(name, head)][:1]
    others = [name for name in names if name not in titles]
    # A column called “post” may hold only its number.
    main = "text" if "text" in names else wordiest(known, head, 1) or wordiest(others, head, 4)
    main = main or wordiest(known, head, 0) or next((name for name in known if name in ("selftext", "body")), "")
    if labelled:
        return [main] if main else titles
    answers = usual(_ANSWERS[:3], names) or [n for n in usual(_ANSWERS[3:], names) if _varies(n, head)]
    if main in answers or not main:
        return titles + answers
    return titles + (["selftext", "body"] if {"selftext", "body"} <= set(names) else [main])


def _varies(name: str, head: Sequence[Mapping[str, Any]]) -> bool:
    """Tell whether a column holds people's own words, and not a flag, a category or the title of their thread."""
    cells = [cell for row in head if isinstance(cell := row.get(name), str) and cell.strip()]
    worded = [cell for cell in cells if re.search(r"[^\W\d]{2}", cell) and not is_flag(cell)]
    return 2 * len(worded) > len(cells) and (len(cells) < 4 or 3 * len(set(cells)) > len(cells))


def is_flag(cell: str) -> bool:
    return cell.strip().casefold() in ("true", "false", "yes", "no", "y", "n")


def wordiest(names: Sequence[str], head: Sequence[Mapping[str, Any]], least: int) -> str:
    """Return the column with the most words in a cell, if that is more than `least` on average."""
    words = {
        name: fmean([len(cell.split()) for row in head if isinstance(cell := row.get(name), str)] or [0])
        for name in names
    }
    return max((name for name in names if words[name] > least), key=words.__getitem__, default="")


def why_left_out(name: str, keep: Sequence[str]) -> str:
    """Say why a column that is read as nothing is not stored either, or return nothing if it is."""
    if any(name == wanted or name.startswith(f"{wanted}.") for wanted in map(column_name, keep)):
        return ""
    parent, _, last = name.rpartition(".")
    bare = re.sub(r"^(patient|reviewer|user)_|_?\(.*\)$", "", last)
    if _HARMLESS.fullmatch(bare) and parent in ("", "meta", "metadata", "public_metrics", "patient", "reviewer"):
        return ""
    if _PERSONAL.search(name):
        return "it may identify a person"
    return "" if EVERY in keep and not parent else "it is not known to be harmless"


def listed(names: Sequence[str]) -> str:
    return ", ".join(name[:30] for name in names[:20]) or "none"
