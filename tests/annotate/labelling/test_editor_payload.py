import pytest

from annotate.labelling.editor_payload import editor_data
from annotate.models import Project, Suggestion
from medlabel.text.spans import Span

TEXT = "Zoloft blarg nausea"
BY_DICTIONARY = [(0, 6, "D", "model"), (13, 19, "SD", "model")]


def shown(sheet):
    return [(span["start"], span["end"], span["label"], span["origin"]) for span in sheet["spans"]]


@pytest.fixture
def suggested(project, add_post):
    def suggested(*labels, **fields):
        post = add_post(TEXT, *labels, **fields)
        spans = [Span(7, 12, "SD", "model", "", 0.4)]
        Suggestion.objects.create(project=project, post=post, spans=spans, covers=["SD", "SYM"])
        return post

    return suggested


def test_dictionaries_suggest_before_there_is_a_model(ann, add_post):
    add_post(TEXT)
    assert shown(ann.next()) == BY_DICTIONARY


def test_the_model_speaks_for_its_classes_and_dictionaries_for_the_rest(ann, suggested):
    suggested()
    sheet = ann.next()
    assert shown(sheet) == [(0, 6, "D", "model"), (7, 12, "SD", "model")]
    assert sheet["spans"][1]["confidence"] == 0.4


def test_dictionaries_add_doubtful_spans_only_while_the_model_is_young(ann, suggested, add_post, monkeypatch):
    monkeypatch.setattr("annotate.labelling.editor_payload.YOUNG_MODEL_POSTS", 1)
    post = suggested()
    Suggestion.objects.update(priority=0.1)
    assert [span["confidence"] for span in ann.open(post)["spans"]] == [1, 0.4, 0]
    add_post("one", []), add_post("two", [])
    assert [span["confidence"] for span in ann.open(post)["spans"]] == [1, 0.4]


def test_dictionaries_add_doubtful_spans_beside_a_language_models(ann, suggested):
    post = suggested()
    Suggestion.objects.update(model="llama", tagged_with="0123456789ab")
    assert [span["confidence"] for span in ann.open(post)["spans"]] == [1, 0.4, 0]


def test_a_held_out_post_gets_only_the_dictionaries(ann, suggested):
    assert shown(ann.open(suggested(held_out=True))) == BY_DICTIONARY


def test_a_double_post_gets_nothing_even_when_the_other_has_finished(ann, suggested):
    post = suggested([(0, 6, "D")], double=True)
    assert ann.next()["spans"] == ann.open(post)["spans"] == []


def test_a_second_opinion_starts_empty(ann, suggested):
    sheet = ann.open(suggested([(0, 6, "D")]))
    assert sheet["spans"] == []
    assert "second opinion" in sheet["notice"]


def test_own_labels_are_filled_in_only_where_they_cover_nothing(ann, suggested):
    post = suggested([(13, 19, "SYM", "imported")], annotator="ann", covers=["SD", "SYM"])
    assert shown(ann.open(post)) == [(0, 6, "D", "model"), (13, 19, "SYM", "imported")]


def test_a_class_that_is_off_is_not_suggested(ann, suggested):
    Project.objects.update(classes=["D"])
    assert shown(ann.open(suggested())) == [(0, 6, "D", "model")]


def test_a_curator_who_opens_someones_gold_corrects_it(curator, add_post):
    post = add_post(TEXT, [(0, 6, "D")])
    assert curator.client.get(f"/projects/trial/label/{post.pk}/").url == f"/projects/trial/label/disputes/{post.pk}/"
    assert curator.client.get(f"/projects/trial/label/{post.pk}/?own").status_code == 200


def test_tokens_bend_to_a_span_inside_a_word(project):
    assert editor_data(project, "😩 headache", [Span(6, 10, "SD")])["tokens"] == [(0, 1), (2, 6), (6, 10)]


def test_another_projects_post_is_not_found(ann, add_post):
    post = add_post(TEXT)
    post.project = Project.objects.create(slug="other", name="Other")
    post.save()
    assert ann.get(f"posts/{post.pk}/annotation/").status_code == ann.save(post.pk).status_code == 404
