import json
import random
from importlib import import_module
from pkgutil import iter_modules

import pytest
from django.apps import apps
from django.core.management import call_command

from annotate import migrations
from annotate.agreement.report import agreement
from annotate.labelling.save import save_annotation
from annotate.models import Role, Version
from annotate.projects.classes import add_class
from medlabel.text.spans import Span
from medlabel.text.statements import Statement

RASH = (0, 4, "SD")


def reported(capsys):
    call_command("agreement", "trial", "--json")
    return json.loads(capsys.readouterr().out)


def test_only_posts_that_both_finished_count(add_post, add_labels, join, capsys):
    posts = [add_post(f"rash and fever {number}", [RASH]) for number in range(10)]
    for post in posts[:4]:
        add_labels(post, "model-b", [RASH, (9, 14, "SD")])
    save_annotation(join("model-b"), posts[4], 0, "skipped", [])
    (pair,) = reported(capsys)["pairs"]
    assert (pair["annotators"], pair["posts"], pair["kappa"]) == (["model-a", "model-b"], 4, 0.5)


def test_no_shared_post_is_undefined_with_its_reason(add_post, capsys):
    add_post("rash", [RASH])
    add_post("itch", [RASH], annotator="model-b")
    (pair,) = reported(capsys)["pairs"]
    assert (pair["kappa"], pair["undefined"]) == (None, "they have finished no post in common")


def test_the_report_follows_new_labels(add_post, add_labels, manager, client_of):
    post, client = add_post("rash and fever", [RASH]), client_of(manager)
    assert "undefined" in client.get("/projects/trial/agreement/").text
    add_labels(post, "=model-b", [(9, 14, "SD")])
    assert client.get("/api/projects/trial/agreement/").json()["disagreements"][0]["id"] == post.pk
    assert "Settle 1 disputed post" in client.get("/projects/trial/agreement/").text
    assert b"pair kappa,'=model-b,model-a,1,-0.5" in client.get("/projects/trial/agreement/report.csv").getvalue()


def test_a_pair_has_the_same_kappa_alone_as_among_everyone(project, add_post, add_labels):
    post = add_post("rash and headache", [RASH])
    add_labels(post, "model-b", [RASH, (9, 17, "SD")])
    add_labels(post, "model-c", [(13, 17, "SD")])
    assert agreement(project, ["model-a", "model-b"]).pairs == agreement(project).pairs[:1]


@pytest.fixture
def finish(join):
    members = {name: join(name, Role.CURATOR if name == "cora" else Role.ANNOTATOR) for name in ("ann", "bob", "cora")}

    def finish(name, post, *spans, **more):
        post.refresh_from_db()
        save_annotation(members[name], post, None, "done", [Span(*span) for span in spans], **more)

    return finish


def blindness(report):
    return report.posts, report.left_out, report.annotations_left_out, report.earlier_version


def test_a_change_after_seeing_the_others_labels_does_not_raise_kappa(project, add_post, finish):
    post = add_post("rash and fever", double=True)
    finish("ann", post)
    finish("ann", post, RASH)  # nobody else has finished, so this one counts
    finish("bob", post, (9, 14, "SD"))
    finish("bob", post, RASH)
    report = agreement(project)
    assert (report.mean.value, blindness(report)) == (-0.5, (1, 0, 0, 1))


def test_a_second_opinion_on_an_open_post_or_its_copy_is_left_out(project, add_post, finish, manager, client_of):
    post, copy = add_post("rash and fever"), add_post("rash and fever", duplicate=True)
    for name, labelled in (("ann", post), ("bob", post), ("bob", copy), ("ann", copy)):
        finish(name, labelled, RASH)
    assert blindness(agreement(project)) == (0, 2, 3, 0)
    assert "Posts left out for that reason: 2" in client_of(manager).get("/projects/trial/agreement/").text


def test_a_curator_who_could_see_both_is_no_third_annotator(project, add_post, finish):
    post = add_post("rash and fever", double=True)
    for name in ("ann", "bob", "cora"):
        finish(name, post, RASH)
    assert blindness(agreement(project)) == (1, 0, 1, 0)


def test_imported_labels_count_as_they_are(project, add_post, finish, tmp_path):
    post, file = add_post("rash and fever"), tmp_path / "labels.jsonl"
    finish("ann", post, RASH)
    finish("bob", post)
    file.write_text(json.dumps({"id": post.key, "text": post.text, "annotator": "model-a", "label": [RASH]}))
    call_command("import", "trial", str(file))
    assert agreement(project, ["ann", "model-a"]).mean.value == 1


def test_a_class_of_the_projects_own_has_its_kappa(project, add_post, finish):
    add_class(project, "WD", "Withdrawal")
    post = add_post("rash and fever", double=True)
    finish("ann", post, (0, 4, "WD"))
    finish("bob", post, (0, 4, "WD"))
    assert {row.label: row.kappa.value for row in agreement(project).classes}["WD"] == 1


def test_statements_alone_are_reported(add_post, finish, manager, client_of, capsys):
    post, rash = add_post("rash and fever", double=True), Statement(0, 4, "a", "side_effect")
    finish("ann", post, classes=[], statements=[rash])
    finish("bob", post, classes=[], statements=[rash, Statement(9, 14, "a", "improved")])
    stated = reported(capsys)["statements"]
    assert (stated["posts"], stated["f1"], stated["kappa"]) == (1, pytest.approx(2 / 3), pytest.approx(1 / 3))
    assert "Statement F1" in client_of(manager).get("/projects/trial/agreement/").text


def test_the_upgrade_marks_old_versions_as_saving_would_have(add_post, finish):
    chance = random.Random(0)
    posts = [add_post(f"rash and fever {number}", double=number % 2 == 0) for number in range(8)]
    for _ in range(40):
        finish(chance.choice(["ann", "bob", "cora"]), chance.choice(posts), (0, chance.randint(1, 4), "SD"))
    marks = Version.objects.order_by("pk").values_list("saw_others", flat=True)
    recorded = list(marks.all())
    Version.objects.update(saw_others=False)
    [name] = [each.name for each in iter_modules(migrations.__path__) if each.name.endswith("mark_drafts_and_versions")]
    import_module(f"annotate.migrations.{name}").mark_what_others_could_see(apps, None)
    assert (list(marks.all()), set(recorded)) == (recorded, {False, True})
