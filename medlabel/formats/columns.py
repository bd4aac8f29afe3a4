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
        "comment tweet post sentence narrative posts reviews comments tweets sentences raw_content post_body "
        "comment_body review_body post_content",
        "id": "id post_id id_str tweet_id review_id comment_id message_id doc_id document_id uid uniqueid unique_id",
        "drug": "drug post_drug drug_name url_drug_name medication medication_name medicine "
        "medicine_name treatment product",
        "date": "date post_date review_date posted posted_at posted_on date_posted date_added created_at created_utc "
        "created timestamp datetime",
        "source": "source forum site subreddit platform website",
        "author": "author author.id author.name author_name author_id username user_name user user.id user.name "
        "screen_name user_id reviewer poster patient patient_id patient_name nickname handle reviewer_id "
        "reviewer_name user.username user.screen_name author.username comment_author post_author",
        "parent": "parent parent_id reply_to in_reply_to in_reply_to_id in_reply_to_status_id in_reply_to_tweet_id",
    }.items()
}
TITLES = (
    *("title", "post_title", "review_title", "subject", "headline"),
    *("submission_title", "thread_title", "topic_title"),
)
# What forums and scrapers put in the place of a reply's title.
REPLY_TITLE = re.compile(r"Comment|(?i:re): .*")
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
_ANSWER_FOR_A_DRUG = "side_effects_for_"  # as AskAPatient heads its column
_WRAPPERS = re.compile(r"^(meta|metadata)\.")

_HARMLESS = re.compile(
    r"(\w*(rating|ratings|stars)|score|satisfaction|effectiveness|ease_?of_?use|side_?effects|sentiment|split|"
    r"(useful|helpful|like|favou?rite|retweet|reply|quote|comment|view)s?_?(count|votes)|useful|helpful|likes|ups|"
    r"upvotes|upvote_ratio|num_comments|comms_num|sex|gender|age|age_?(group|range|band|years)|reviewer_?type|"
    r"conditions?|indication|reason|disorder|disease|diagnosis|dose|dosage|duration|dosage.duration|duration.dosage|"
    r"time_?on_?(drug|medication)|route|drug_?class|category|topic|flair|link_flair_text|lang|language|country|year)"
)
_HARMLESS_PARENTS = ("", "meta", "metadata", "public_metrics", "patient", "reviewer")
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
    if "id" not in wanted and (own := usual(["comment_id"], names)) and _is_of_a_thread(chosen, own[0], head):
        chosen["id"] = own
    return chosen


def _is_of_a_thread(chosen: Mapping[str, list[str]], own: str, head: Sequence[Mapping[str, Any]]) -> bool:
    """Tell whether the rows are comments, and their `post_id` is that of the post under which they stand."""
    if not usual(["post_id"], chosen["id"]) or not all(row.get(own) for row in head):
        return False
    posts = {str([row.get(name) for name in (*chosen["id"], *chosen.get("text", ()))]) for row in head}
    return "parent" in chosen or len(posts) > len({str(row.get(chosen["id"][0])) for row in head})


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
    headings = usual(TITLES, names)
    titles = [name for name in headings if "selftext" in names or _varies(name, head)][:1]
    others = [name for name in names if name not in headings]
    # A column called “post” may hold only its number.
    main = "text" if "text" in names else wordiest(known, head, 1) or wordiest(others, head, 4)
    main = main or wordiest(known, head, 0) or next((name for name in known if name in ("selftext", "body")), "")
    if labelled:
        return [main] if main else titles
    asked = [*(name for name in names if name.startswith(_ANSWER_FOR_A_DRUG)), *usual(_ANSWERS[3:], names)]
    answers = usual(_ANSWERS[:3], names) or [name for name in asked if _varies(name, head)]
    if main in answers or not main:
        return titles + answers
    return titles + (["selftext", "body"] if {"selftext", "body"} <= set(names) else [main])


def _varies(name: str, head: Sequence[Mapping[str, Any]]) -> bool:
    """Tell whether a column holds people's own words, and not a flag, a category or the title of their thread."""
    cells = [cell for row in head if isinstance(cell := row.get(name), str) and cell.strip()]
    if name in TITLES:
        cells = [cell for cell in cells if not REPLY_TITLE.fullmatch(cell)]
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


def holds_text(name: str, head: Sequence[Mapping[str, Any]]) -> bool:
    return bool(wordiest([name], head, 0 if name in TITLES else 4))


def why_left_out(name: str, cell: Any, keep: Sequence[str]) -> str:
    """Say why a column that is read as nothing is not stored either, or return nothing if it is.

    A harmless name does not make a list harmless: `likes` may list the people who gave them.
    """
    if any(name == wanted or name.startswith(f"{wanted}.") for wanted in map(column_name, keep)):
        return ""
    parent, _, last = name.rpartition(".")
    bare = re.sub(r"^(patient|reviewer|user)_|_?\(.*\)$", "", last)
    if _HARMLESS.fullmatch(bare) and parent in _HARMLESS_PARENTS and not isinstance(cell, list | dict):
        return ""
    if _PERSONAL.search(name):
        return "it may identify a person"
    return "" if EVERY in keep and not parent else "it is not known to be harmless"


def listed(names: Sequence[str]) -> str:
    return ", ".join(name[:30] for name in names[:20]) or "none"
