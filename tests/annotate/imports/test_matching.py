"""An old file matches the posts that the first release stored from it."""

import pytest

from annotate.imports.pipeline import import_paths
from annotate.models import Post
from medlabel.text.digest import digest, stand_in_id


@pytest.fixture
def stored(add_post):
    return lambda text, key="", **fields: add_post(text, key=key or stand_in_id(digest(text)), **fields)


@pytest.mark.parametrize("key", ["7", ""])
@pytest.mark.parametrize(
    ("row", "old"),
    [
        ({"text": "It didn&#039;t help"}, "It didn&#039;t help"),
        ({"text": "Ask Dr. Okafor or jo@example.org about it"}, "Ask Dr. Okafor or XXXXXXXXXXXXXX about it"),
        ({"text": "@jo_lee cafÃ© helps"}, "XXXXXXX cafÃ© helps"),
        ({"title": "A week on it", "selftext": "No rash so far, and I sleep"}, "No rash so far, and I sleep"),
    ],
)
def test_an_old_file_doubles_nothing(load, stored, key, row, old):
    stored(old, key, drug="Zoloft")
    report = load({**row, "drug": "Zoloft", **({"id": key} if key else {})})
    assert (report["known"], list(Post.objects.values_list("text", flat=True))) == (1, [old])


def test_labels_land_on_their_words_in_the_stored_text(load, stored):
    text = "It didn&#039;t stop the rash"
    stored(text, "7")
    load({"id": "7", "text": text, "label": [[3, 14, "NG"], [24, 28, "SYM"]]})
    assert [text[span.start : span.end] for span in Post.objects.get().gold] == ["didn&#039;t", "rash"]


def test_rows_that_were_stored_as_one_come_apart_and_stay_on_its_side(load, stored):
    stored("Can&#039;t fault it", drug="Paxil", held_out=True)
    for _ in range(2):
        load("text,drug\n" + "".join(f"Can&#039;t fault it,{drug}\n" for drug in ("Zoloft", "Paxil", "Prozac")))
    assert list(Post.objects.order_by("pk").values_list("drug", "duplicate", "held_out")) == [
        ("Paxil", False, True), ("Zoloft", True, True), ("Prozac", True, True),
    ]  # fmt: skip


def test_equal_texts_by_different_authors_are_different_posts_that_train_once(load):
    load("text,author\nWorks well,ann\nWorks well,bo\nWorks well,ann\n")
    assert list(Post.objects.order_by("pk").values_list("duplicate", flat=True)) == [False, True]


def test_labels_without_an_id_or_a_drug_reach_the_post_that_had_no_id(load):
    load("text,drug\nrash,Zoloft\n")
    load({"text": "rash", "label": [[0, 4, "SD"]]})
    assert Post.objects.gold().get() == Post.objects.get()


def test_a_post_that_is_all_filler_is_not_taken_for_any_of_its_length(load, stored):
    stored("XXXXXXX")
    assert load({"text": "so sick"})["added"] == 1


def test_a_reply_keeps_its_parent_and_a_retweet_its_mark(load):
    load({"id": "1", "text": "rash"}, {"id": "2", "text": "me too"})
    load({"id": "2", "text": "me too", "parent": "1"}, {"id": "3", "text": "RT @jo_lee: rash"})
    assert list(Post.objects.order_by("key").values_list("parent", "secondhand")) == [
        ("", ""), ("1", ""), ("", "retweet"),
    ]  # fmt: skip


def test_a_post_that_was_stored_in_the_wrong_encoding_is_not_doubled(project, stored, tmp_path):
    text = "После таблеток кружится голова"
    stored(text.encode("cp1251").decode("cp1252"), "7")
    (tmp_path / "posts.csv").write_text(f"id,text\n7,{text}\n", encoding="cp1251")
    assert import_paths(project, "posts", [tmp_path / "posts.csv"], {"encoding": "cp1251"})["known"] == 1


def test_a_comment_that_was_stored_under_its_threads_id_is_not_doubled(project, load):
    table = "post_id,comment_id,body\np1,c1,Same here\np1,c2,It made me sick\n"
    load(table, columns={"id": "post_id"})
    load(table)
    assert project.posts.count() == 2


def test_a_post_with_a_masked_name_is_not_doubled_by_an_import_without_masking(project, load):
    row = {"text": "I told Dr. Patel about the rash on my arms"}
    load(row)
    load(row, mask=False)
    assert project.posts.get().text == "I told Dr. XXXXX about the rash on my arms"
