"""Statements through the labelling API: suggestions, saving, layers, adjudication and reading lists."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.labelling.differences import statement_differences
from annotate.models import Annotation, ListedPost, Project, ReadingList, StatementCheck, Suggestion
from medlabel.text.gold import Labelled, agreed
from medlabel.text.statements import Statement, checked_statements

TEXT = "Zoloft gave me nausea but helped my panic."
NAUSEA = {"start": 15, "end": 21, "drug": "sertraline", "kind": "side_effect"}
PANIC = {"start": 36, "end": 41, "drug": "sertraline", "kind": "improved"}
DRUG = (0, 6, "D")


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    """The tests write the suggestions themselves."""
    monkeypatch.setattr("annotate.labelling.editor_payload.refresh_suggestions", lambda *args, **options: None)


@pytest.fixture
def read_post(project, add_post):
    def read_post(*labels, text=TEXT, **fields):
        post = add_post(text, *labels, **fields)
        read = [
            Statement(**NAUSEA, origin="model", confidence=0.9),
            Statement(**PANIC, origin="model", confidence=0.01),
        ]
        Suggestion.objects.create(project=project, post=post, statements=read)
        return post

    return read_post


@pytest.fixture
def listed(project):
    def listed(*posts):
        made = ReadingList.objects.create(project=project, title="A sample")
        ListedPost.objects.bulk_create(ListedPost(list=made, post=post, position=at) for at, post in enumerate(posts))
        return made.pk

    return listed


def kinds(statements):
    return (
        None if statements is None else [each["kind"] if isinstance(each, dict) else each.kind for each in statements]
    )


def gold(post):
    post.refresh_from_db()
    return kinds(post.gold_statements)


def put(person, post, what="annotation", **body):
    return person.client.put(f"/api/projects/trial/posts/{post.pk}/{what}/", {"version": 0, "status": "done", **body})


def test_counted_suggestions_are_shown_and_accepted(ann, read_post):
    post = read_post()
    shown = ann.next()
    assert (kinds(shown["statements"]), shown["awaiting"]) == (["side_effect"], False)
    ann.save(post.pk, statements=[NAUSEA, PANIC])
    post.refresh_from_db()
    assert post.gold_statements == [Statement(**NAUSEA, origin="accepted"), Statement(**PANIC)]


def test_a_post_that_no_model_has_read_says_so(ann, add_post):
    add_post(TEXT)
    assert ann.next()["awaiting"]


def test_checks_lie_over_the_suggestions(ann, project, read_post):
    post, seen = read_post(), Statement(**NAUSEA, origin="model")
    StatementCheck.objects.create(project=project, post=post, seen=seen, right=replace(seen, kind="worsened"), by="c")
    assert [(each["kind"], each["origin"]) for each in ann.open(post)["statements"]] == [("worsened", "accepted")]


@pytest.mark.parametrize("fields", [{"double": True}, {"held_out": True}])
def test_blind_and_held_out_posts_get_none(ann, read_post, fields):
    shown = ann.open(read_post(**fields))
    assert (shown["statements"], shown["awaiting"]) == ([], False)


def test_a_blind_post_does_not_name_the_drugs_that_are_to_be_marked(ann, read_post):
    assert ann.open(read_post(double=True, drug="Prozac"))["drugs"] == [{"drug": "fluoxetine", "found_in": "column"}]


def test_a_second_opinion_gets_none_unless_the_first_left_statements_alone(ann, bob, read_post):
    post = read_post([DRUG], annotator="ann")
    assert kinds(bob.open(post)["statements"]) == ["side_effect"]
    put(ann, post, version=1, statements=[NAUSEA])
    assert bob.open(post)["statements"] == []


def test_a_reply_comes_with_its_parent_and_the_parents_drugs(ann, add_post):
    add_post("Anyone on Zoloft?", key="question")
    shown = ann.open(add_post("It made me sick.", parent="question"))
    assert (shown["parent"], shown["drugs"]) == ("Anyone on Zoloft?", [{"drug": "sertraline", "found_in": "parent"}])


def test_each_layer_stays_as_it_was_when_a_save_leaves_it_out(ann, add_post):
    post = add_post(TEXT)
    ann.save(post.pk, [DRUG])
    assert gold(post) is None
    put(ann, post, version=1, statements=[NAUSEA])
    assert (gold(post), len(post.gold)) == (["side_effect"], 1)
    ann.save(post.pk, [], version=2)
    assert (gold(post), post.gold) == (["side_effect"], [])
    put(ann, post, version=3, statements=[])
    assert gold(post) == []


def test_a_draft_keeps_its_statements_and_counts_for_nothing(ann, read_post):
    post = read_post()
    ann.save(post.pk, [], "draft", statements=[PANIC])
    ann.save(post.pk, [DRUG], "draft", version=1)
    assert (kinds(ann.open(post)["statements"]), gold(post)) == (["improved"], None)


def test_a_drug_given_by_its_words_gets_its_generic_name(ann, add_post):
    post = add_post(TEXT)
    put(ann, post, statements=[{"start": 15, "end": 21, "kind": "side_effect", "drug_start": 0, "drug_end": 6}])
    assert Annotation.objects.get().statements[0].drug == "sertraline"


@pytest.mark.parametrize(
    "statement",
    [
        {**NAUSEA, "end": 99},
        {**NAUSEA, "kind": "ADR"},
        {**NAUSEA, "drug_start": 3},
        {**NAUSEA, "drug": "", "drug_start": 50, "drug_end": 60},
        {"start": 15, "end": 21, "kind": "side_effect"},
    ],
)
def test_a_bad_statement_is_refused(ann, add_post, statement):
    assert put(ann, add_post(TEXT), statements=[statement]).status_code == 400
    assert not Annotation.objects.exists()


def test_a_project_asks_only_for_its_layers(ann, read_post):
    post = read_post()
    Project.objects.update(layers="spans")
    assert ann.open(post)["statements"] is None
    Project.objects.update(layers="statements")
    shown = ann.open(post)
    assert (shown["spans"], shown["classes"], shown["drugs"][0]["drug"]) == ([], [], "sertraline")
    ann.save(post.pk, shown["spans"], statements=shown["statements"])
    assert (gold(post), post.gold_covers) == (["side_effect"], [])


def test_a_project_of_statements_goes_on_to_posts_that_have_only_spans(ann, add_post):
    first, second = add_post(TEXT, [DRUG]), add_post(TEXT + "!", [DRUG])
    assert ann.next() is None
    Project.objects.update(layers="statements")
    put(ann, first, status="skipped")
    assert ann.next()["id"] == second.pk
    put(ann, second, statements=[NAUSEA])
    assert (gold(second), len(second.gold), ann.next()) == (["side_effect"], 1, None)


def test_differing_statements_are_a_dispute_that_adjudication_settles(ann, bob, curator, add_post):
    post = add_post(TEXT, double=True)
    ann.save(post.pk, [DRUG], statements=[NAUSEA, PANIC])
    bob.save(post.pk, [DRUG], statements=[NAUSEA, {**PANIC, "kind": "indication"}])
    shown = curator.post("disputes/next/").json()
    [difference] = shown["statement_differences"]
    assert (kinds(shown["statements"]), shown["differences"]) == (["side_effect"], [])
    assert [kinds(reading) for reading in difference["readings"]] == [["improved"], ["indication"]]
    curator.post(f"posts/{post.pk}/adjudication/take/", {"annotator": "bob"})
    assert gold(post) == ["side_effect", "indication"]


def test_an_adjudication_of_spans_leaves_agreed_statements_in_the_gold(ann, bob, curator, add_post):
    post = add_post(TEXT, double=True)
    ann.save(post.pk, [DRUG], statements=[NAUSEA])
    bob.save(post.pk, [], statements=[NAUSEA])
    curator.save(post.pk, [DRUG], what="adjudication")
    assert (gold(post), len(post.gold)) == (["side_effect"], 1)


def test_history_shows_and_restores_statements(ann, add_post):
    post = add_post(TEXT)
    put(ann, post, statements=[NAUSEA])
    put(ann, post, version=1, statements=[PANIC])
    latest, first = ann.get(f"posts/{post.pk}/history/").json()["results"]
    assert (kinds(latest["statements_added"]), kinds(latest["statements_removed"])) == (["improved"], ["side_effect"])
    assert "</span> → panic" in ann.client.get(f"/projects/trial/label/{post.pk}/history/").text
    ann.post(f"posts/{post.pk}/history/{first['id']}/restore/")
    assert gold(post) == ["side_effect"]


def test_a_reading_list_goes_in_order_whatever_the_layers_and_the_spans(ann, bob, read_post, listed):
    Project.objects.update(layers="spans")
    posts = [read_post(text=TEXT + "!"), read_post([DRUG]), read_post(text=TEXT + "?")]
    asking = {"list": listed(*posts[::-1]), "besides": []}
    given = [person.post("next/", asking).json() for person in (ann, bob, ann)]
    assert [shown["id"] for shown in given] == [posts[2].pk, posts[1].pk, posts[2].pk]
    assert all((shown["statements"], shown["classes"]) == ([], []) for shown in given)
    bob.save(posts[1].pk, [], classes=[], statements=[NAUSEA])
    assert (gold(posts[1]), len(posts[1].gold)) == (["side_effect"], 1)
    assert bob.post("next/", asking).json()["id"] == posts[0].pk


def test_a_listed_post_has_no_suggested_statements_wherever_it_is_opened(ann, curator, read_post, listed):
    post = read_post()
    listed(post)
    assert [
        ann.next()["statements"],
        ann.open(post)["statements"],
        curator.open(post, "adjudication")["statements"],
    ] == [[]] * 3


def test_another_projects_list_is_not_found(ann):
    other = ReadingList.objects.create(project=Project.objects.create(slug="other", name="Other"), title="")
    assert ann.post("next/", {"list": other.pk}).status_code == 404


STATEMENTS = st.builds(
    Statement, st.integers(0, 2), st.integers(3, 4), st.sampled_from("ab"), st.sampled_from(["improved", "benefit"])
)


@given(st.lists(st.lists(STATEMENTS, max_size=3), min_size=1, max_size=3))
def test_the_agreed_statements_and_one_annotators_readings_are_their_version(every):
    versions = [Labelled((), (), checked_statements("abcd", own)) for own in every]
    merged, differences = statement_differences(versions)
    for index, version in enumerate(versions):
        assert {*merged, *(each for place in differences for each in place.readings[index])} == set(version.statements)
    assert (agreed(versions) is None) == bool(differences)
