"""How the files beside this one were made. Run it in a checkout of commit 1a2045a, once on each database:

    MEDLABEL_HOME=EMPTY_FOLDER python manage.py demo
    MEDLABEL_HOME=THAT_FOLDER python manage.py shell -c "exec(open('make.py').read(), {})"

It works in the demo as a team would, and writes what the API then answers to answers.json in the data folder.
"""

import json

from annotate.jobs.running import run_task
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from medlabel.accounts.tokens import make_token
from rest_framework.test import APIClient

from annotate.models import Job, Member, Post, Project

project = Project.objects.get()
user = User.objects.create_user("model-c", password="correct horse battery")
Member.objects.create(project=project, user=user, role=3)
token = make_token(user, "script")[1]
client = APIClient(HTTP_HOST="localhost", HTTP_AUTHORIZATION=f"Token {token}")


def call(method, path, data=None, kind="json", status=300):
    response = getattr(client, method)(f"/api/projects/demo/{path}", data, format=kind)
    assert response.status_code <= status, (path, response.content)
    return response.json() if response.content else None


def run_jobs():
    while job := Job.objects.filter(status="queued").order_by("pk").first():
        run_task(job.pk)


def upload(path, name, text):
    call("post", path, {"files": [SimpleUploadedFile(name, text.encode())]}, "multipart")
    run_jobs()


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


run_jobs()
upload(
    "imports/",
    "a.csv",
    "id,text,drug,Reviewer name,rating\nu1,I didn&#039;t sleep on it.,Requip,Someone,2\n"
    "u2,Requip gave me a rash.,Requip,Else,1\n",
)
upload(
    "imports/",
    "b.jsonl",
    lines(
        {"id": "u2", "text": "Requip gave me a rash.", "label": [[17, 21, "SD"]]},
        {"id": "u3", "text": "Azilect helped my tremor."},
    ),
)
upload("dictionaries/imports/", "terms.csv", "term,label\nfizzy knees,SD\nwobbly gait,SYM\n")
call("post", "dictionaries/terms/", {"action": "add", "label": "SD", "terms": ["purple toes"]})
call("post", "dictionaries/terms/", {"action": "remove", "label": "SD", "terms": ["hiccups"]})

first, second = Post.objects.filter(state="open", double=False).order_by("pk")[:2]
span = {"start": 0, "end": first.text.index(" "), "label": "SYM"}
call("put", f"posts/{first.pk}/annotation/", {"version": 0, "status": "done", "spans": [span]})
call("put", f"posts/{first.pk}/annotation/", {"version": 1, "status": "done", "spans": [{**span, "label": "SD"}]})
call("put", f"posts/{first.pk}/annotation/", {"version": 1, "status": "done", "spans": []}, status=409)
draft = {"start": 0, "end": second.text.index(" "), "label": "D"}
call("put", f"posts/{second.pk}/annotation/", {"version": 0, "status": "draft", "spans": [draft]})

terms, sentences = (call("get", f"review/{name}/")["results"] for name in ("terms", "sentences"))
call("post", "review/terms/", {"ids": [terms[0]["id"]], "status": "approved"})
call("post", "review/terms/", {"ids": [term["id"] for term in terms[1:2]] or [0], "status": "rejected"}, status=400)
call("post", "review/sentences/", {"ids": [sentences[0]["id"]], "status": "accepted"})
call("put", f"review/sentences/{sentences[1]['id']}/", {"spans": sentences[1]["spans"][:1]})
upload(
    "vocabulary/",
    "concepts.csv",
    "code,name,synonyms\nX1,Nausea,queasy\nX2,Dizziness,dizzy\nX3,Somnolence,sleepy\nX4,Rash,\n",
)
for phrase, concept in zip(call("get", "review/phrases/")["results"], ("X2", ""), strict=False):
    call("put", f"review/phrases/{phrase['id']}/decision/", {"concept": concept})
call("put", "findings/serious-events/", {"events": ["Nausea", "X3"]})
call_command("findings", "demo", "--json")

corrections = []
changes = [{"kind": "none"}, {"kind": "benefit"}, {"drug": "amantadine"}, {"drug": ""}, {"concept": "X4"}]
for post, change in zip(call("get", "findings/sentences/?kind=side_effect")["results"], changes, strict=False):
    corrections.append({"post": post["id"], "seen": post["statements"][0], "change": change})
dosed = call("get", "findings/sentences/?kind=dose")["results"][0]
corrections.append({"post": dosed["id"], "seen": dosed["statements"][0], "change": {"kind": "none"}})
for each in corrections:
    place = {edge: each["seen"][edge] for edge in ("start", "end")}
    call("put", f"posts/{each['post']}/correction/", place | each["change"])
run_jobs()

model = call("get", "models/")["results"][0]["id"]
experiment = call("get", "experiments/")["results"][0]["id"]
run = call("get", "runs/")["results"][0]["id"]
paths = f"""
    . members/ guidelines/ imports/ flags/ progress/ agreement/ posts/?page_size=1000 posts/{first.pk}/
    posts/{first.pk}/annotation/ posts/{first.pk}/history/ posts/{second.pk}/annotation/
    dictionaries/ dictionaries/imports/ dictionaries/terms/?label=SD&q=toes dictionaries/terms/?label=SD&q=fizzy
    dictionaries/terms/?label=SD&removed=true vocabulary/ concepts/?q=rash review/terms/ review/terms/?decided=true
    review/sentences/ review/sentences/?decided=true review/phrases/?decided=true runs/ runs/{run}/ models/
    models/{model}/ experiments/ experiments/{experiment}/ experiments/{experiment}/cells/ jobs/ findings/
    findings/drugs/ findings/serious/ findings/signals/ findings/outcomes/?drug=ropinirole
    findings/doses/?drug=ropinirole findings/trend/?drug=ropinirole findings/sentences/?kind=side_effect
    findings/heat-map/ findings/update/ findings/serious-events/
"""
answers = {path: call("get", path.strip(".")) for path in paths.split()}
texts = list(Post.objects.filter(state="open").order_by("pk").values_list("text", flat=True)[:30])
call_command("export", "demo", "--format", "jsonl", "--labels", "all", "-o", settings.HOME / "all.jsonl")
recorded = {
    "token": token,
    "corrections": corrections,
    "answers": answers,
    "export": [json.loads(line) for line in (settings.HOME / "all.jsonl").read_text().splitlines()],
    "texts": texts,
}
(settings.HOME / "answers.json").write_text(json.dumps(recorded))
