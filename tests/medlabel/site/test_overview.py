from annotate.models import Job, Post
from findings.drugs.decisions import save_group
from findings.mentions.models import Edition, Mention


def next_step(client):
    return client.get("/projects/trial/").context["advice"].page


def next_url(client):
    return client.get("/projects/trial/").context["advice_url"]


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
    assert client.get("/projects/trial/").context["advice"].title == "Read the findings and choose your drugs"
    [item] = client.post(f"{api}/checks/next/").json()["items"]
    client.post(f"{api}/checks/", {"post": item["post"], "seen": item["statement"], "right": item["statement"]})
    assert next_step(client) == "check"
    Mention.objects.update(confirmed=True)
    assert next_step(client) == "audits"
    audit = client.post(f"{api}/audits/", {"drug": "Zoloft", "posts": 1}).json()["id"]
    assert next_url(client) == f"/projects/trial/audits/{audit}/"
    client.put(f"{api}/posts/{post.pk}/annotation/", {"version": 0, "status": "done", "spans": [], "statements": []})
    Mention.objects.update(confirmed=True)
    assert next_step(client) == "study-details"
    client.put(f"{api}/study/", {"question": "What does Zoloft do?", "version": 0})
    assert next_step(client) == "reports"


def test_it_leads_through_the_checks_and_the_audit_of_each_group_that_has_posts(
    project, manager, client_of, add_post, run_jobs, no_encoder
):
    client, api = client_of(manager), "/api/projects/trial"
    for number in range(25):
        add_post(f"rash {number}", [(0, 4, "SD")])
    posts = [add_post(f"{drug} gave me terrible nausea.") for drug in ("Zoloft", "Mirapex", "Lipitor")]
    Job.objects.create(project=project, kind="run", status="done")
    for title in ("Opioids", "SSRIs", "Dopamine agonists"):
        save_group(project, title, [], "manager", None)
    client.post(f"{api}/findings/update/")
    run_jobs()
    assert next_url(client) == "/projects/trial/check/?drug=SSRIs"
    Post.objects.filter(pk=posts[0].pk).update(double=True)  # the queue has nothing from a blind post
    assert next_url(client) == "/projects/trial/check/?drug=Dopamine+agonists"
    Post.objects.update(double=False)
    Mention.objects.filter(drug="sertraline").update(confirmed=True)
    assert next_url(client) == "/projects/trial/check/?drug=Dopamine+agonists"
    Mention.objects.filter(drug="pramipexole").update(confirmed=True)
    assert next_url(client) == "/projects/trial/audits/?drug=SSRIs"
    client.post(f"{api}/audits/", {"drug": "SSRIs", "posts": 1})
    client.put(f"{api}/posts/{posts[0].pk}/annotation/", {"version": 0, "status": "done", "statements": []})
    assert next_url(client) == "/projects/trial/audits/?drug=Dopamine+agonists"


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


def test_checking_that_was_passed_over_for_an_audit_is_not_ticked(
    project, manager, client_of, add_post, run_jobs, no_encoder
):
    client = client_of(manager)
    for number in range(3):
        add_post(f"Zoloft gave me terrible nausea in week {number}.")
    client.post("/api/projects/trial/findings/update/")
    run_jobs()
    assert client.post("/api/projects/trial/audits/", {"drug": "Zoloft", "posts": 1}).status_code == 200
    [step] = [step for step in client.get("/projects/trial/").context["steps"] if step.title == "Check"]
    assert (step.done, step.advice) == (False, None)
