"""What Reddit, Twitter and other APIs put round a post, and which posts are not their writer's own words."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from medlabel.formats.columns import KNOWN
from medlabel.formats.json_rows import Row, json_row, transposed

RETWEET, BOT = "retweet", "bot"

# The keys under which a reply lists its posts.
_LISTS = ("data", "statuses", "children", "results", "posts", "tweets", "comments", "reviews", "items", "documents")
_TEXTS = frozenset({"text", "full_text", "body", "selftext", "title", "review", "content", "passages"})
_OF_A_TWEET = frozenset({"id_str", "edit_history_tweet_ids", "referenced_tweets", "note_tweet", "public_metrics"})
_OF_A_PAGE = frozenset({"includes", "matching_rules", "__twarc"})
_TWITTER_NOTICES = frozenset({"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "errors", "meta"})

_SHARED = frozenset({*KNOWN["drug"], "drugname", "condition"})  # what a wrapper can say of all its posts
_TWEET_ID = re.compile(r"\d{17,20}")
_RETWEET = re.compile(r"RT @\w+:? ")
_BOT_NAME = re.compile(
    r"(?i:automoderator|remindmebot|totesmessenger|sneakpeekbot|wikitextbot|wikisummarizerbot|autotldr|autowikibot|"
    r"converter-bot|savevideo|reputatorbot|.*[_-]bot[\d_-]*|bot[_-].*|.*-modteam)|.*[a-z]Bot[\d_-]*"
)
_BOT_SIGNATURE = re.compile(r"I am a bot, and this action was performed|[Bb]eep,? boop\W+I(?:'m| am) a bot")


def secondhand(text: str, author: str) -> str:
    if text.startswith("RT @") and _RETWEET.match(text):
        return RETWEET
    is_bot = (author and _BOT_NAME.fullmatch(author[:100])) or (" a bot" in text and _BOT_SIGNATURE.search(text))
    return BOT if is_bot else ""


def is_reddit(cells: Mapping[str, Any]) -> bool:
    return "subreddit" in cells and ("selftext" in cells or "body" in cells)


def is_tweet(cells: Mapping[str, Any]) -> bool:
    has_its_ids = "author_id" in cells and bool(_TWEET_ID.fullmatch(str(cells.get("id"))))
    signs = has_its_ids or not _OF_A_TWEET.isdisjoint(cells)
    labelled = "label" in cells or "spans" in cells or "statements" in cells
    return signs and ("text" in cells or "full_text" in cells) and not labelled


def is_twitter_notice(cells: Mapping[str, Any]) -> bool:
    return _TEXTS.isdisjoint(cells) and not _TWITTER_NOTICES.isdisjoint(cells)


def lists_posts(cell: Any) -> bool:
    return any(not {"body", "review", "selftext"}.isdisjoint(each) for each in _listed(cell)[:1])


def is_envelope(cells: Mapping[str, Any]) -> bool:
    return _inside(cells) is not None


def _inside(cells: Mapping[str, Any]) -> list[Any] | None:
    """Return the posts that an object wraps, or None if it is no wrapper."""
    if table := transposed(cells):
        return table
    if not _TEXTS.isdisjoint(cells):
        return None
    if isinstance(cells.get("tweet"), dict) and len(cells) == 1:
        return [cells["tweet"]]
    data = cells.get("data")
    if isinstance(data, dict) and "annotations" not in cells and "predictions" not in cells:
        is_ours = "kind" in cells or not _OF_A_PAGE.isdisjoint(cells) or is_tweet(data)
        return [data] if is_ours else None  # or else it is Label Studio's task
    lists = (cell for key in _LISTS if isinstance(cell := cells.get(key), list))
    return next((cell for cell in lists if cell and all(isinstance(each, dict) for each in cell)), None)


def unwrapped(rows: Iterable[Row]) -> Iterator[Row]:
    """Give a row for each post in an API's replies. They are numbered from 1, since a line holds many."""
    number = 0
    for row in rows:
        for cells in _posts(row.cells, 0):
            number += 1
            yield Row(number, cells, row.problem)


def _posts(cells: dict[str, Any], depth: int) -> Iterator[dict[str, Any]]:
    inside = _inside(cells) if depth < 100 else None
    if inside is None:
        replies = cells.pop("replies") if is_reddit(cells) and isinstance(cells.get("replies"), dict) else None
        yield cells
        yield from _posts(replies, depth + 1) if replies else ()
    elif cells.get("kind") != "more":  # Reddit's stub for comments that were not fetched
        included = _listed(_get(cells, "includes", "tweets"))
        users = {str(user.get("id")): user for user in _listed(_get(cells, "includes", "users"))}
        shared = {key: cell for key, cell in cells.items() if key in _SHARED}
        for post in inside:
            for link in _listed(post.get("referenced_tweets")):  # as twarc does when it flattens a page
                link.update(next((tweet for tweet in included if tweet.get("id") == link.get("id")), {}))
            if user := users.get(str(post.get("author_id"))):
                post.setdefault("author", {"id": user.get("id"), "username": user.get("username")})
            yield from _posts(shared | json_row(0, post).cells, depth + 1)


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _listed(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


# The columns that `whole_tweet` reads, and what it reads them as.
TWEET_COLUMNS = {
    **dict.fromkeys(("full_text", "extended_tweet.full_text", "note_tweet.text"), "text"),
    **dict.fromkeys(("retweeted_status.text", "retweeted_status.full_text"), "text"),
    "retweeted_status.extended_tweet.full_text": "text",
    **dict.fromkeys(("in_reply_to_status_id_str", "in_reply_to_status_id", "referenced_tweets"), "parent"),
    "id_str": "id",
}


def whole_tweet(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Return a tweet of the API's version 1.1 or 2 with its full text, its exact id and its parent."""
    links = {str(link.get("type")): link for link in _listed(cells.get("referenced_tweets"))}
    text, original = _full_text(cells), cells.get("retweeted_status") or links.get("retweeted")
    if isinstance(original, dict) and _full_text(original):
        text = (start[0] if (start := _RETWEET.match(text)) else "") + _full_text(original)
    parent = cells.get("in_reply_to_status_id_str") or cells.get("in_reply_to_status_id")
    handle = _get(cells, "user", "screen_name") or _get(cells, "author", "username")
    return {
        **cells,
        "id": cells.get("id_str") or cells.get("id"),  # JavaScript rounds the number
        "text": text,
        "source": "twitter",  # and not the app that it was written in
        "parent": parent or _get(links, "replied_to", "id"),
        "secondhand": RETWEET if original else secondhand("", str(handle or "")),
    }


def is_cut_short(tweet: Mapping[str, Any]) -> bool:
    return tweet.get("truncated") is True and not (tweet.get("extended_tweet") or tweet.get("full_text"))


def _full_text(tweet: Mapping[str, Any]) -> str:
    get = partial(_get, tweet)
    texts = (get("note_tweet", "text"), get("extended_tweet", "full_text"), get("full_text"), get("text"))
    return next((text for text in texts if isinstance(text, str) and text), "")
