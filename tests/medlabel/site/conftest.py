import itertools
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.models import Coding, Flag, Import, Job, Post, ReadingList, Role, StatementCheck, Version
from medlabel.site.accounts.links import invite
from medlabel.site.accounts.tokens import make_token
from medlabel.text.statements import Statement
from tests import corpus
from training.registry.models import TrainedModel, TrainedReader
from training.review.models import ReviewSentence

API = "/api/projects/trial"
SMALL_EXPERIMENT = {"repeats": 1, "folds": 2, "subsets": 1, "training_shares": [100], "dictionary_shares": [100]}


@pytest.fixture
def fill(project, manager, join, client_of, run_jobs, django_capture_on_commit_callbacks, monkeypatch, tmp_path):
    """Use every feature of the project once, and return the id of one object of each kind. Each call adds as much."""
    monkeypatch.setenv("MEDLABEL_ENCODER", str(tmp_path))  # no teacher: quick, and nothing is downloaded
    client, calls = client_of(manager), itertools.count()

    def call(method, path, data, format="json"):
        with django_capture_on_commit_callbacks(execute=True):
            response = getattr(client, method)(f"{API}/{path}", data, format)
        assert response.status_code < 300, (path, response.text)
        with django_capture_on_commit_callbacks(execute=True):
            run_jobs()
        return response.json()

    def upload(path, name, text):
        return call("post", path, {"files": [SimpleUploadedFile(name, text.encode())]}, "multipart")["id"]

    def exclude(post):
        call("post", "exclusions/", {"posts": [post.pk], "reason": "Spam"})
        return post.exclusions.get().pk

    def fill(*first_rows):
        again, earlier = next(calls), list(Post.objects.values_list("pk", flat=True))
        more = " And again." * again
        rows = [*first_rows, *({**row, "text": row["text"] + more} for row in corpus.rows(30))]
        ids = {"import": upload("imports/", "a.jsonl", "\n".join(map(json.dumps, rows)))}
        ids["post"] = post = Post.objects.exclude(pk__in=earlier).earliest("pk").pk
        spans = [span.as_json() for span in Post.objects.get(pk=post).gold_spans]
        call("put", f"posts/{post}/annotation/", {"version": 0, "status": "done", "spans": spans})
        call("post", f"posts/{post}/flags/", {"note": "Have a look."})
        return ids | {
            "term-import": upload("dictionaries/imports/", "terms.csv", f"term,label\nzaps on day {again},SD\n"),
            "term-record": Import.objects.filter(kind="terms").latest("pk").pk,
            "vocabulary-import": upload("vocabulary/", "names.tsv", "CID100000001\tsertraline\n"),
            "run": call("post", "runs/", {"rounds": 1, "reader": "default"})["id"],
            "experiment": call("post", "experiments/", {**SMALL_EXPERIMENT, "rounds": 1})["id"],
            "job": Job.objects.earliest("pk").pk,
            "model": TrainedModel.objects.get(current=True).pk,
            "reader": TrainedReader.objects.latest("pk").pk,
            "sentence": ReviewSentence.objects.earliest("pk").pk,
            "phrase": Coding.objects.earliest("pk").pk,
            "audit": call("post", "audits/", {"posts": 2 + again})["id"],
            "drug-decision": call("post", "drugs/decisions/", {"action": "group", "name": "SSRIs"})["id"],
            "exclusion": exclude(Post.objects.latest("pk")),
            "report": Job.objects.get(pk=call("post", "reports/", {})["id"]).result["report"],
            "flag": Flag.objects.get(post=post).pk,
            "reading-list": ReadingList.objects.create(project=project, title="A sample").pk,
            "check": StatementCheck.objects.create(
                project=project, post_id=post, right=Statement(0, 1, "", "benefit")
            ).pk,
            "version": Version.objects.filter(post=post).latest("pk").pk,
            "member": join(f"colleague-{again}").pk,
            "invitation": invite(manager, Role.ANNOTATOR)[0].pk,
            "token": make_token(manager.user, "script")[0].pk,
        }

    return fill
