import io

import pytest
from django.core.management import call_command

from findings.scope.models import PostExclusion
from medlabel.text.language import foreign_language


@pytest.fixture
def posts(reviews):
    posts = reviews.add(4, "Zoloft", ["nausea"])
    reviews.count()
    return posts


@pytest.fixture
def counted(call):
    return lambda: [(row["posts"], row["drug_posts"]) for row in call("get", "findings/")]


def test_an_excluded_post_leaves_count_and_denominator_until_it_is_undone(posts, call, counted):
    assert call("post", "exclusions/", posts=[posts[0].pk], reason=" Spam ") == {"changed": 1}
    assert call("post", "exclusions/", posts=[posts[0].pk], reason="Spam") == {"changed": 0}
    assert counted() == [(3, 3)]
    (exclusion,) = call("get", "exclusions/")
    assert [call("post", f"exclusions/{exclusion['id']}/undo/")["changed"] for _ in range(2)] == [1, 0]
    assert counted() == [(4, 4)]
    assert [(each["reason"], each["undone_by"]) for each in call("get", "exclusions/")] == [("Spam", "manager")]


def test_a_copy_does_not_take_the_place_of_an_excluded_post(posts, reviews, add_post, call, counted):
    copy = add_post(posts[0].text, drug="Zoloft", duplicate=True)
    reviews.flagged[copy.pk] = ["nausea"]
    reviews.count()
    assert call("post", "exclusions/", posts=[copy.pk], reason="Spam") == {"changed": 2}
    assert counted() == [(3, 3)]


def test_a_stale_exclusion_or_undo_is_refused(posts, call):
    call("post", "exclusions/", posts=[posts[0].pk], reason="Spam")
    first = PostExclusion.objects.get().pk
    refusal = call("post", "exclusions/", 409, posts=[posts[1].pk, posts[0].pk], reason="Off topic")
    assert "manager has excluded the post “r0” (Spam)" in refusal["detail"]
    assert PostExclusion.objects.count() == 1
    call("post", "exclusions/", posts=[posts[0].pk], reason="Off topic", version=first)
    call("post", f"exclusions/{first}/undo/", 409)
    call("post", "exclusions/undo/", 409, reason="Off topic", version=first)
    assert call("post", "exclusions/undo/", reason="Off topic", version=first + 1) == {"changed": 1}


def test_an_exclusion_needs_a_reason_and_a_post_of_the_project(posts, call):
    assert "1 to 200" in call("post", "exclusions/", 400, posts=[posts[0].pk], reason="x" * 201)["detail"]
    assert "no post" in call("post", "exclusions/", 400, posts=[posts[0].pk, 10**9], reason="Spam")["detail"]
    assert not PostExclusion.objects.exists()


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Esta pastilla me dio mucho sueño y dolor de cabeza.", "es"),
        ("Von Sinemet habe ich starke Übelkeit bekommen.", "de"),
        ("这个药让我头疼", "zh"),
        ("no side affects so far", None),
        ("Sinemet 25/100 tid", None),
        ("ok", None),
        ("👍", None),
    ],
)
def test_only_a_post_that_is_clearly_foreign_is_found(text, language):
    assert foreign_language(text) == language


def test_the_search_excludes_nothing_and_respects_a_post_that_was_taken_back(
    posts, reviews, add_post, call, client, run_jobs, counted
):
    spanish = add_post("Esta pastilla me dio mucho sueño y dolor de cabeza.", drug="Zoloft", key="es")
    reviews.count()
    assert call("post", "exclusions/languages/", 202) == call("post", "exclusions/languages/", 202)
    run_jobs()
    assert call("get", "exclusions/languages/") == [{"post": spanish.pk, "key": "es", "language": "es"}]
    assert "Spanish" in client.get("/projects/trial/exclusions/languages/").text
    assert counted() == [(4, 5)]
    page = client.post("/projects/trial/exclusions/languages/", {"last": spanish.pk}, format="multipart", follow=True)
    assert "1 post is now excluded" in page.text and counted() == [(4, 4)]
    out = io.StringIO()
    for arguments in ([], ["es", "--undo"], ["--not-english"]):
        call_command("exclude", "trial", *arguments, stdout=out, stderr=io.StringIO())
    assert out.getvalue().splitlines() == ["es\tNot in English", "Posts counted again: 1", "Posts excluded: 0"]
