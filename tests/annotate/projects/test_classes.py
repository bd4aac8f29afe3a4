import json

import pytest
from django.core.management import CommandError, call_command

from annotate.models import Annotation, Project, Suggestion
from annotate.projects.classes import add_class, change_class, delete_class
from medlabel.errors import UserError
from medlabel.text.spans import Span
from training.readers.models import LanguageModelReading
from training.review.models import ReviewSentence

API = "/api/projects/trial/classes/"


def test_a_new_class_is_active_and_earlier_annotations_do_not_cover_it(project, add_post, manager, client_of):
    post = add_post("rash", [(0, 4, "SD")])
    added = client_of(manager).post(API, {"code": "wd", "name": " Withdrawal ", "key": "W"})
    project.refresh_from_db(), post.refresh_from_db()
    assert (added.status_code, added.json()["code"], added.json()["name"]) == (201, "WD", "Withdrawal")
    assert (project.classes[-1], "WD" in post.gold_covers) == ("WD", False)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"code": "SD"}, "code SD is taken by “Side effect”"),
        ({"code": "o"}, "code O is taken"),
        ({"code": "wd"}, "code WD is taken by “Withdrawal”"),
        ({"code": "off-label"}, "cannot be a code"),
        ({"code": "X}*{"}, "cannot be a code"),
        ({"code": "sosy_dsyn"}, "taken by a dictionary"),
        ({"code": "symptom"}, "code “SYMPTOM” is taken by SYM"),
        ({"name": "symptom"}, "name “symptom” is taken by SYM"),
        ({"key": "WW"}, "not a free key"),
        ({"key": "d"}, "key d is taken by D"),
        ({"key": "W"}, "key W is taken by WD"),
        ({"key": "u"}, "not a free key"),
        ({"colour": "red; x: y"}, "not a colour"),
    ],
)
def test_a_clash_or_a_bad_value_is_named(project, given, cause):
    add_class(project, "WD", "Withdrawal", key="W")
    with pytest.raises(UserError, match=cause):
        add_class(project, **{"code": "OL", "name": "Off-label use", **given})
    assert len(Project.objects.get().own_classes) == 1


def test_a_project_can_have_forty_classes(project, manager, client_of):
    for number in range(27):
        add_class(project, f"C{number}", f"Class {number}")
    assert len(client_of(manager).get(API).json()) == 40
    with pytest.raises(UserError, match="at most 40"):
        add_class(project, "MORE", "One more")


def test_two_managers_add_a_class_each(project):
    stale = Project.objects.get()
    add_class(project, "WD", "Withdrawal")
    add_class(stale, "OL", "Off-label use")
    assert Project.objects.get().classes[-2:] == ["OL", "WD"]


def test_a_class_with_labels_can_be_switched_off_but_not_deleted(project, add_post, manager, client_of):
    add_class(project, "WD", "Withdrawal")
    add_post("zaps", [(0, 4, "WD")], covers=["WD"])
    client = client_of(manager)
    assert client.delete(f"{API}WD/").status_code == 409
    assert client.patch(f"{API}WD/", {"active": False}).json()["active"] is False
    assert Annotation.objects.get().spans[0].label == "WD"


def test_a_deleted_class_is_no_longer_covered(project, add_post):
    add_class(project, "END", "Ending")
    post = add_post("rash", [(0, 4, "SD")], covers=["SD", "END"])
    delete_class(project, "END")
    post.refresh_from_db()
    assert (post.gold_covers, Annotation.objects.get().covers, project.own_classes) == (["SD"], ["SD"], [])


def test_a_deleted_class_leaves_drafts_and_all_that_models_said(project, add_post):
    add_class(project, "END", "Ending")
    post, rash = add_post("rash ends", [(0, 4, "SD")], covers=["SD"]), Span(0, 4, "SD", "model")
    said = {"project": project, "post": post, "spans": [rash, Span(5, 9, "END", "model")], "covers": ["SD", "END"]}
    Annotation.objects.update(draft=[rash], draft_covers=["SD", "END"])
    Suggestion.objects.create(**said)
    ReviewSentence.objects.create(**said, start=0, end=9)
    LanguageModelReading.objects.create(**said, statements=[])
    delete_class(project, "END")
    assert Annotation.objects.get().draft_covers == ["SD"]
    for model in Suggestion, ReviewSentence, LanguageModelReading:
        assert model.objects.values_list("spans", "covers").get() == ([rash], ["SD"])


def test_a_starter_class_can_only_be_switched_off(project):
    for change in (lambda: delete_class(project, "CD"), lambda: change_class(project, "CD", name="Digits")):
        with pytest.raises(UserError, match="only be switched off"):
            change()


def test_the_page_adds_and_edits_a_class_and_every_page_colours_it(project, manager, client_of):
    client, page = client_of(manager), "/projects/trial/settings/classes/"
    form = {"code": "WD", "name": "Withdrawal", "colour": "#112233"}
    assert "taken by D" in client.post(page, {**form, "key": "d"}, "multipart").text
    client.post(page, form, "multipart")
    client.post(f"{page}?edit=WD", {"name": "Coming off", "colour": "#445566"}, "multipart")
    assert Project.objects.get().span_classes["WD"].name == "Coming off"
    assert '<span class="chip WD" title="Coming off">' in client.get("/projects/trial/dictionaries/").text
    assert "classes.css" in client.get("/projects/trial/posts/").text
    assert "#445566" in client.get("/projects/trial/classes.css").text


def test_an_old_tab_saves_only_what_was_changed_in_it(project, manager, client_of):
    add_class(project, "WD", "Withdrawal", "As another manager has put it since.", colour="#112233")
    shown = {"code": "WD", "name": "Withdrawal", "definition": "", "colour": "#112233"}
    form = shown | {f"initial-{name}": value for name, value in shown.items()} | {"name": "Coming off"}
    client_of(manager).post("/projects/trial/settings/classes/?edit=WD", form, "multipart")
    saved = Project.objects.get().span_classes["WD"]
    assert (saved.name, saved.definition) == ("Coming off", "As another manager has put it since.")


def test_an_old_tab_is_told_that_its_class_was_deleted_and_can_add_it_again(project, manager, client_of):
    client, page = client_of(manager), "/projects/trial/settings/classes/?edit=WD"
    form = {"name": "Coming off", "colour": "#112233"}
    shown = client.post(page, form, "multipart").text
    assert "has been deleted" in shown and 'value="Coming off"' in shown
    assert "has been deleted" not in client.post(page, {**form, "code": "WD"}, "multipart", follow=True).text
    assert Project.objects.get().span_classes["WD"].name == "Coming off"


def test_the_command_makes_its_project_unless_the_class_is_refused(db, capsys):
    with pytest.raises(CommandError):
        call_command("classes", "new", "--add", "SD", "Other")
    assert not Project.objects.exists()
    call_command("classes", "new", "--add", "WD", "Withdrawal", "--key", "7", "--json")
    listed = json.loads(capsys.readouterr().out)
    assert (len(listed), listed[-1]["code"], listed[-1]["key"]) == (14, "WD", "7")


def test_the_command_renames_a_class(project):
    add_class(project, "WD", "Withdrawl")
    call_command("classes", "trial", "--change", "wd", "--name", "Withdrawal")
    assert Project.objects.get().span_classes["WD"].name == "Withdrawal"


def test_the_key_that_settles_a_dispute_as_unmarked_is_no_classs(project):
    with pytest.raises(UserError, match="not a free key"):
        add_class(project, "ZERO", "Zero", key="0")


def test_a_new_class_gets_a_colour_that_no_other_has(project):
    for code in "ABC":
        add_class(project, code, f"Class {code}")
    delete_class(project, "A")
    add_class(project, "E", "Class E")
    assert len({own["colour"] for own in project.own_classes}) == 3
