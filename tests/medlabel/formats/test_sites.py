"""Reddit's and Twitter's files, packed files and Parquet."""

import bz2
import datetime
import gzip
import io
import json
import lzma

import pyarrow as pa
import pytest
from pyarrow import parquet

from medlabel.errors import UserError
from medlabel.formats import limits
from medlabel.formats.sources import zstd

SUBMISSION = {"id": "s1", "subreddit": "gout", "author": "a", "title": "Week one", "selftext": "Sore &amp; tired"}
COMMENT = {"id": "c1", "subreddit": "gout", "author": "b", "parent_id": "t3_s1", "body": "&gt; Sore\n\nMe too"}
THREAD = [("s1", "Week one\nSore & tired", ""), ("c1", "> Sore\n\nMe too", "s1")]
DUMP = "".join(json.dumps(row) + "\n" for row in (SUBMISSION, COMMENT)).encode()


def thread(loaded):
    return [(post.id, post.text, post.parent) for post in loaded.posts]


def long_window(data):
    """Pack as Reddit's dumps are: as a stream, with a window that zstd does not take by default."""
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    return packer.compress(data) + packer.flush()


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("RS_2024", bytes),
        ("gout_comments.zst", long_window),
        ("a.jsonl.gz", gzip.compress),
        ("a.bz2", bz2.compress),
        ("a.xz", lzma.compress),
        ("unpacked by a browser.jsonl.gz", bytes),
    ],
)
def test_a_reddit_dump_keeps_titles_and_parents(load, name, pack):
    assert thread(load({name: pack(DUMP)})) == THREAD


@pytest.mark.parametrize("order", [1, -1])
def test_submissions_and_comments_may_lie_far_apart(load, order):
    first, last = [SUBMISSION, COMMENT][::order]
    assert thread(load({"a.jsonl": [first] * 300 + [last]})) == THREAD[::order]


def test_reddits_own_listing_is_read_with_its_replies(load):
    def listing(*children):
        return {"kind": "Listing", "data": {"after": None, "children": list(children)}}

    reply = {"kind": "t1", "data": {**COMMENT, "id": "c2", "parent_id": "t1_c1", "replies": ""}}
    comment = {"kind": "t1", "data": {**COMMENT, "replies": listing(reply, {"kind": "more", "data": {"count": 3}})}}
    pages = [listing({"kind": "t3", "data": SUBMISSION}), listing(comment)]
    assert [(post.id, post.parent) for post in load({"a.json": json.dumps(pages)}).posts] == [
        ("s1", ""), ("c1", "s1"), ("c2", "c1"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("author", "text", "secondhand"),
    [
        ("AutoModerator", "Read the rules", "bot"),
        ("pill_facts_bot", "Nausea is common", "bot"),
        ("helper", "Nausea is common. I am a bot, and this action was performed automatically.", "bot"),
        ("jo", "RT @sam: it gave me a rash", "retweet"),
        ("Talbot", "I feel like a robot", ""),
    ],
)
def test_bots_and_retweets_are_marked(load, author, text, secondhand):
    assert load({"a.csv": f'author,text\n{author},"{text}"\n'}).posts[0].secondhand == secondhand


def test_packed_input_stops_at_the_limit_or_names_its_damage(load, monkeypatch):
    with pytest.raises(UserError, match=r"a.zst is damaged or cut short"):
        load({"a.zst": zstd.compress(DUMP)[:-9]})
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(UserError, match="unpacks to more than the limit of 1 MB"):
        load({"a.csv.gz": gzip.compress(b"text\n" + b"rash\n" * 300_000)})


WHOLE = "Three weeks in and the worst part is the nausea"
V1 = {"id": 1.2e18, "id_str": "1200000000000000001", "text": "Three weeks…", "in_reply_to_status_id_str": "7"}
V1 |= {"user": {"id": 5, "name": "Jo Lee"}, "place": {"name": "Leeds"}, "source": "<a>App</a>", "lang": "en"}
V2 = {"id": V1["id_str"], "author_id": "5", "text": "Three weeks…", "note_tweet": {"text": WHOLE}, "lang": "en"}
V2 |= {"referenced_tweets": [{"type": "replied_to", "id": "7"}], "geo": {"place_id": "x"}}
USERS = {"users": [{"id": "5", "username": "jo"}]}


@pytest.mark.parametrize(
    "files",
    [
        {"stream.jsonl": [{**V1, "extended_tweet": {"full_text": WHOLE}}, {"limit": {"track": 3}}]},
        {"search.json": json.dumps({"statuses": [{**V1, "full_text": WHOLE}], "search_metadata": {}}, indent=1)},
        {"tweets.js": "window.YTD.tweets.part0 = " + json.dumps([{"tweet": {**V1, "full_text": WHOLE}}], indent=1)},
        {"pages.jsonl": [{"data": [V2], "includes": USERS}, {"meta": {"result_count": 0}}]},
        {"stream.jsonl": [{"data": V2, "matching_rules": []}]},
        {"flat.jsonl": [{**V2, "author": {"id": "5", "username": "jo"}}]},
    ],
)
def test_a_tweet_comes_whole_and_without_its_writers_details(load, files):
    (post,) = load(files).posts
    assert (post.id, post.text, post.parent, post.author) == (V1["id_str"], WHOLE, "7", "5")
    assert (post.source, post.extra) == ("twitter", {"lang": "en"})


@pytest.mark.parametrize(
    "row",
    [
        {"id_str": "2", "text": "RT @jo: Three…", "retweeted_status": {"extended_tweet": {"full_text": WHOLE}}},
        {
            "data": [
                {"id": "2", "text": "RT @jo: Three…", "referenced_tweets": [{"type": "retweeted", "id": V2["id"]}]}
            ],
            "includes": {"tweets": [V2]},
        },
    ],
)
def test_a_retweet_has_the_whole_of_its_original(load, row):
    (post,) = load({"a.jsonl": [row]}).posts
    assert (post.text, post.secondhand) == (f"RT XXX: {WHOLE}", "retweet")


def as_parquet(columns, **metadata):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns).replace_schema_metadata(metadata), file)
    return file.getvalue()


def test_parquet_is_read_like_any_table(load):
    columns = {"id": [7], "Text": ["rash"], "date": [datetime.datetime(2024, 1, 31, 9)], "rating": [float("nan")]}
    data = as_parquet({**columns, "spans": [[{"start": 0, "end": 4, "label": "SD"}]]})
    loaded = load({"a.parquet": data})
    assert (loaded.posts[0].id, loaded.posts[0].date, loaded.marks) == ("7", "2024-01-31", [[("rash", "SD")]])
    with pytest.raises(UserError, match="cannot be read as Parquet"):
        load({"a.parquet": data[:-20]})


def test_parquet_from_hugging_face_names_its_own_tags(load):
    features = {"ner_tags": {"feature": {"names": ["O", "B-SD", "I-SD"]}}, "tokens": {"feature": {"dtype": "string"}}}
    columns = {"tokens": [["a", "dry", "mouth"]], "ner_tags": [[0, 1, 2]]}
    data = as_parquet(columns, huggingface=json.dumps({"info": {"features": features}}))
    assert load({"a.parquet": data}).marks == [[("dry mouth", "SD")]]


def test_a_forums_posts_are_not_taken_for_tweets(load):
    row = {"id": "7", "author_id": "5", "created_at": "2024-01-31", "text": "rash", "source": "a forum"}
    assert load({"a.jsonl": [row]}).posts[0].source == "a forum"


def test_reviews_listed_under_their_drug_keep_it(load):
    pages = [{"drug": drug, "reviews": [{"review": "Dizzy."}]} for drug in ("Zoloft", "Prozac")]
    assert [post.drug for post in load({"a.json": json.dumps(pages)}).posts] == ["Zoloft", "Prozac"]


def test_comments_inside_their_submission_are_not_lost_unsaid(load):
    assert load({"a.jsonl": [{**SUBMISSION, "comments": [COMMENT]}]}).noticed("holds further posts")


def test_a_bot_on_twitter_is_known_by_its_handle(load):
    old = {"id_str": "1", "text": "Recall of lot 7", "user": {"id": 5, "screen_name": "recall_bot"}}
    tweets = [{"id": f"150000000000000000{n}", "author_id": str(n), "text": "Recall"} for n in (1, 2)]
    page = {
        "data": tweets,
        "includes": {"users": [{"id": "1", "username": "recall_bot"}, {"id": "2", "username": "jo"}]},
    }
    posts = load({"a.jsonl": [old], "b.jsonl": [page]}).posts
    assert [(post.secondhand, post.author, post.extra) for post in posts] == [
        ("bot", "5", {}),
        ("bot", "1", {}),
        ("", "2", {}),
    ]


def test_a_tweet_whose_full_text_is_missing_gets_a_notice(load):
    assert load({"a.jsonl": [{"id_str": "1", "text": "It gave me…", "truncated": True}]}).noticed("cut short") == 1
