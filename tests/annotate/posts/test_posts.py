import pytest

from annotate.labelling.save import save_annotation
from annotate.models import Suggestion
from annotate.projects.classes import add_class


@pytest.fixture
def keys(manager, client_of):
    def keys(member=manager, **query):
        return [post["key"] for post in client_of(member).get("/api/projects/trial/posts/", query).json()["results"]]

    return keys


@pytest.fixture
def posts(add_post, add_labels, manager, project):
    add_post("Dry mouth, 100% sure", [(0, 9, "SD")], key="gold", drug="zoloft", extra={"age": "61"})
    add_labels(add_post("My mouth is dry", [], key="disputed"), "model-b", [(3, 8, "BPOC")])
    save_annotation(manager, add_post("ÉTOURDIE, can’t sleep", key="skipped"), 0, "skipped", [])
    save_annotation(manager, add_post("<b>x</b>", key="draft"), 0, "draft", [])
    add_post("rash", [(0, 4, "SD")], key="blind", double=True)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"q": "MOUTH dry"}, ["gold", "disputed"]),
        ({"q": '"dry mouth"'}, ["gold"]),
        ({"q": "%"}, ["gold"]),
        ({"q": "étourdie can't"}, ["skipped"]),
        ({"q": "draft"}, ["draft"]),
        ({"state": "gold"}, ["gold", "blind"]),
        ({"state": "disputed"}, ["disputed"]),
        ({"state": "skipped"}, ["skipped"]),
        ({"state": "draft"}, ["draft"]),
        ({"annotator": "model-b"}, ["disputed"]),
        ({"label": "SD"}, ["gold"]),
        ({"label": "D"}, []),
    ],
)
def test_filters(posts, keys, query, expected):
    assert keys(**query) == expected


def test_a_models_scores_order_the_posts(project, add_post, keys):
    for key, side_effect, mistake in (("a", 0.2, 0.9), ("b", 0.8, None), ("c", 0.5, 0.95)):
        post = add_post(key, [], key=key)
        Suggestion.objects.create(post=post, project=project, side_effect=side_effect, mistake=mistake)
    assert keys(order="side_effect") == ["b", "c", "a"]
    assert keys(order="mistakes") == ["c", "a"]


def test_an_annotator_sees_neither_blind_labels_nor_the_files_columns(posts, join, client_of):
    client = client_of(join("newcomer"))
    found = {post["key"]: post for post in client.get("/api/projects/trial/posts/").json()["results"]}
    assert (found["blind"]["gold"], found["gold"]["gold"][0]["label"]) == (None, "SD")
    assert not {"drug", "extra"} & set(found["gold"])
    page = client.get("/projects/trial/posts/").text
    assert page.count("<mark") == 1
    assert "&lt;b&gt;x&lt;/b&gt;" in page


def test_progress_is_everyones_for_a_curator_and_ones_own_for_an_annotator(posts, manager, join, client_of):
    progress = client_of(manager).get("/api/projects/trial/progress/").json()
    assert progress["posts"] == {"total": 5, "gold": 2, "disputed": 1, "awaiting_second": 1, "unlabelled": 2}
    assert [(row["annotator"], row["done"], row["drafts"], row["skipped"]) for row in progress["annotators"]] == [
        ("model-a", 3, 0, 0),
        ("model-b", 1, 0, 0),
        ("manager", 0, 1, 1),
    ]
    assert len(client_of(join("newcomer")).get("/api/projects/trial/progress/").json()["annotators"]) == 1


def test_the_order_does_not_give_away_a_blind_posts_score(project, add_post, join, client_of):
    for key, double in (("blind", True), ("plain", False)):
        Suggestion.objects.create(project=project, post=add_post(key, key=key, double=double), side_effect=0.9)
    found = client_of(join("model-b")).get("/api/projects/trial/posts/?order=side_effect").json()["results"]
    assert [post["key"] for post in found] == ["plain"]


@pytest.mark.parametrize("text", ["dry  mouth", "Dry\r\nMOUTH", "dry\u00a0mouth"])
def test_a_phrase_is_found_across_any_spaces(add_post, keys, text):
    add_post(f"a {text} (bad)", key="wanted"), add_post("a mouth (bad) so dry")
    assert keys(q='"dry   mouth (bad"') == ["wanted"]


def test_a_match_far_into_a_post_is_shown(add_post, manager, client_of):
    add_post("Opening. " + "word " * 1000 + "zibzab " + "more " * 1000 + "ending")
    page = client_of(manager).get("/projects/trial/posts/?q=ZIBZAB").text
    assert ("Opening." in page, "word zibzab more" in page, "ending" in page) == (True, True, False)


def test_a_class_of_the_projects_own_filters(project, add_post, keys, manager, client_of):
    add_class(project, "WD", "Withdrawal")
    add_post("zaps", [(0, 4, "WD")], covers=["WD"], key="wanted"), add_post("rash", [(0, 4, "SD")])
    assert keys(label="WD") == ["wanted"]
    assert client_of(manager).get("/api/projects/trial/posts/?label=XX").status_code == 400


def test_the_copy_of_a_blind_post_shows_no_labels(add_post, manager, client_of):
    add_post("rash", double=True), add_post("rash", [(0, 4, "SD")], duplicate=True)
    assert [post["gold"] for post in client_of(manager).get("/api/projects/trial/posts/").json()["results"]] == [
        None
    ] * 2
