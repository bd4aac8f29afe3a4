import json

from django.core.management import call_command

from annotate.agreement.report import agreement
from annotate.labelling.save import save_annotation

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
