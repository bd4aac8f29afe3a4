from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.models import Annotation, Post, Project, Suggestion


def add_posts(add_post, count, name="post", **fields):
    return [add_post(f"{name} {number}", **fields) for number in range(count)]


def at_random(posts):
    return [post.pk for post in sorted(posts, key=lambda post: post.digest)]


def test_the_public_call_needs_no_body_and_ends_with_204(ann, add_post):
    post = add_post("plain words")
    sheet = ann.client.post("/api/projects/trial/next/").json()
    assert {name: sheet[name] for name in ("id", "text", "version", "spans")} == {
        "id": post.pk,
        "text": "plain words",
        "version": 0,
        "spans": [],
    }
    assert ann.save(post.pk).status_code == 200
    assert ann.client.post("/api/projects/trial/next/").status_code == 204


def test_ten_people_get_ten_posts(person, add_post):
    add_posts(add_post, 10)
    assert len({person(f"p{number}").next()["id"] for number in range(10)}) == 10
    assert person("late").next() is None


def test_callers_who_share_a_token_get_different_posts_until_none_is_left(ann, add_post):
    add_posts(add_post, 10)
    given = [ann.post("next/").json()["id"] for _ in range(10)]
    assert len(set(given)) == 10
    for pk in given[1:]:
        ann.save(pk)
    assert ann.post("next/").json()["id"] == given[0]


def test_asking_again_gives_the_same_post_even_after_fetching_one_ahead(ann, add_post):
    add_posts(add_post, 5)
    first = ann.next()["id"]
    second = ann.next([first])["id"]
    assert second != first
    assert [ann.next()["id"], ann.next()["id"], ann.next([first])["id"]] == [first, first, second]


def test_a_lapsed_claim_frees_the_post_unless_it_has_a_draft(ann, bob, add_post):
    add_posts(add_post, 2)
    drafted = ann.next()["id"]
    idle = ann.next([drafted])["id"]
    ann.save(drafted, [(0, 4, "D")], "draft")
    Post.objects.update(claimed_until=timezone.now() - timedelta(seconds=1))
    assert bob.work(5) == [idle]
    assert [span["label"] for span in ann.next()["spans"]] == ["D"]
    Annotation.objects.update(updated=timezone.now() - timedelta(days=8))
    assert bob.next()["id"] == drafted
    assert ann.next() is None


def test_a_skipped_post_goes_to_someone_else(ann, bob, add_post):
    post = add_post("one")
    ann.save(ann.next()["id"], status="skipped")
    assert ann.next() is None
    assert bob.next()["id"] == post.pk


def test_saving_a_post_leaves_another_persons_claim_alone(ann, bob, person, add_post):
    post = add_post("one")
    ann.next()
    bob.save(post.pk, status="skipped")
    assert person("cy").next() is None


@pytest.mark.parametrize(("order", "score"), [("model", "priority"), ("side_effect", "side_effect")])
def test_ranked_posts_come_first_and_duplicates_last(ann, project, add_post, order, score):
    Project.objects.update(order=order)
    ranked, unranked = add_posts(add_post, 4), add_posts(add_post, 3, "other")
    copy, finished = add_post("post 0", duplicate=True), add_post("gold", [])
    for value, post in enumerate([*ranked, copy, finished], 1):
        Suggestion.objects.create(project=project, post=post, **{score: value / 10})
    assert ann.work(20) == [*(post.pk for post in ranked[::-1]), *at_random(unranked), copy.pk]


def test_random_order_ignores_the_model(ann, project, add_post):
    Project.objects.update(order="random")
    posts = add_posts(add_post, 6)
    for value, post in enumerate(posts, 1):
        Suggestion.objects.create(project=project, post=post, priority=value)
    assert ann.work(6) == at_random(posts)


def test_held_out_and_double_posts_keep_their_share_and_their_random_order(ann, project, add_post):
    Project.objects.update(order="model")
    held, double = add_posts(add_post, 12, "held", held_out=True), add_posts(add_post, 12, "twice", double=True)
    for value, post in enumerate([*held, *double, *add_posts(add_post, 60)], 1):
        Suggestion.objects.create(project=project, post=post, priority=value)
    done = ann.work(60)
    for lane in (held, double):
        served = [pk for pk in done if pk in at_random(lane)]
        assert 4 <= len(served) <= 7
        assert served == at_random(lane)[: len(served)]


def test_a_double_post_goes_to_exactly_two_people(ann, bob, person, add_post):
    post, third = add_post("twice", double=True), person("cy")
    assert [ann.next()["id"], bob.next()["id"], third.next()] == [post.pk, post.pk, None]
    assert ann.work(2) == [post.pk]
    assert third.next() is None
    assert bob.work(2) == [post.pk]
    assert third.next() is None


def test_second_opinions_come_early(ann, bob, add_post):
    waiting = [add_post(f"twice {number}", [], annotator="ann", double=True) for number in range(3)]
    add_posts(add_post, 20)
    assert {post.pk for post in waiting} <= set(bob.work(6))
    assert not {post.pk for post in waiting} & set(ann.work(30))
