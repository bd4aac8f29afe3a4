from annotate.models import Job
from findings.mentions.models import Edition, Mention


def next_step(client):
    return client.get("/projects/trial/").context["advice"].page


def test_the_next_step_follows_the_loop(manager, client_of, add_post, add_labels):
    client = client_of(manager)
    assert next_step(client) == "imports"
    post = add_post("rash")
    assert next_step(client) == "label"
    for number in range(25):
        add_post(f"rash {number}", [(0, 4, "SD")])
    assert next_step(client) == "runs"
    add_labels(add_labels(post, "model-a", []), "model-b", [(0, 4, "SD")])
    assert next_step(client) == "disputes"


def test_an_annotator_is_only_ever_sent_to_label(join, client_of, add_post):
    client = client_of(join("newcomer"))
    assert next_step(client) == ""
    add_post("rash", [(0, 4, "SD")])
    assert next_step(client) == "label"


def test_after_a_run_it_leads_through_checking_and_the_audit_to_the_report(
    project, manager, client_of, add_post, run_jobs, no_encoder
):
    client, api = client_of(manager), "/api/projects/trial"
    for number in range(25):
        add_post(f"rash {number}", [(0, 4, "SD")])
    post = add_post("Zoloft gave me terrible nausea.")
    Job.objects.create(project=project, kind="run", status="done")
    assert next_step(client) == "findings"
    client.post(f"{api}/findings/update/")
    run_jobs()
    assert next_step(client) == "check"
    Mention.objects.update(confirmed=True)
    assert next_step(client) == "audits"
    assert client.post(f"{api}/audits/", {"drug": "Zoloft", "posts": 1}).json()["id"]
    assert client.get("/projects/trial/").context["advice"].title == "Finish the audit"
    client.put(f"{api}/posts/{post.pk}/annotation/", {"version": 0, "status": "done", "spans": [], "statements": []})
    Mention.objects.update(confirmed=True)
    assert next_step(client) == "reports"


def test_findings_are_neither_done_nor_empty_while_the_first_posts_are_read(
    project, manager, client_of, add_post, run_jobs, no_encoder
):
    client = client_of(manager)
    add_post("Hello, everyone.")
    client.post("/api/projects/trial/findings/update/")
    run_jobs()

    def seen():
        done = {step.title for step in client.get("/projects/trial/").context["steps"] if step.done}
        return done, "None of these posts names a drug" in client.get("/projects/trial/findings/").text

    assert seen() == ({"Import", "Findings", "Check"}, True)
    Edition.objects.update(updated=None)
    assert seen() == ({"Import"}, False)
