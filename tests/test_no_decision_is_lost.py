"""Two people, with two tabs each, work in any order. No acknowledged decision goes unless they name it."""

import json
import shutil
from dataclasses import dataclass, field
from itertools import count

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from rest_framework.test import APIClient

from annotate.dictionaries.store import has_term
from annotate.jobs.work import run_task
from annotate.models import Annotation, Job, Member, Post, Project, Role, Version
from findings.audits.models import Frame
from medlabel.home import home
from training.review.models import ReviewTerm

WORDS = ["zorbles", "quindle", "mibbets"]
TEXTS = {f"p{number}": f"Zoloft gave me {' and '.join(WORDS)} on day {number}." for number in range(3)}
PLACES = [(TEXTS["p0"].index(word), TEXTS["p0"].index(word) + len(word)) for word in WORDS]
NUMBERS = count()

people = st.sampled_from(["ann", "bob"])
tabs = st.tuples(people, st.integers(1, 2))
keys = st.sampled_from(sorted(TEXTS))
words = st.sampled_from(WORDS)
places = st.sampled_from(PLACES)
marks = st.frozensets(places)
picks = st.integers(0, 9)


@dataclass
class Tab:
    """What a tab saw when it last looked. Others may have changed it since."""

    annotations: dict = field(default_factory=dict)
    review: dict = field(default_factory=dict)
    dictionaries: int = 0


def as_spans(marked):
    return [{"start": start, "end": end, "label": "SD"} for start, end in sorted(marked)]


def as_statement(place):
    return {"start": place[0], "end": place[1], "drug": "sertraline", "kind": "side_effect"}


def edges(items):
    return frozenset((each.start, each.end) for each in items or ())


def whose(labels):
    """A post has one adjudication, whoever works on it."""
    return labels.post_id, None if labels.adjudicated else labels.annotator


class Team(RuleBasedStateMachine):
    @initialize()
    def begin(self):
        number = next(NUMBERS)
        self.project = Project.objects.create(slug=f"trial-{number}", name=f"Trial {number}", double_percent=0)
        self.names, self.clients, self.tabs = {}, {}, {}
        for person in ("ann", "bob"):
            user = User.objects.create_user(f"{person}-{number}")
            Member.objects.create(project=self.project, user=user, role=Role.MANAGER)
            self.names[person], self.clients[person] = user.username, APIClient()
            self.clients[person].force_authenticate(user)
        for word in WORDS:
            ReviewTerm.objects.create(project=self.project, term=f"{word} attack", label="SD")
        self.saved = set()  # (post, name, marks): all that the server took, or refused and said that it kept
        self.finished = {}  # by post, name and whether it is the adjudication: the marks that must be in force
        self.terms, self.reviewed, self.checks, self.imports = {}, {}, {}, {}
        self.excluded, self.audited = set(), set()
        self.import_posts("ann", frozenset(TEXTS), None)

    def call(self, person, method, path, data=None, kind="json"):
        response = getattr(self.clients[person], method)(f"/api/projects/{self.project.slug}/{path}", data, format=kind)
        assert response.status_code < 300 or response.status_code == 409, (path, response.content)
        return response

    def post(self, key):
        return Post.objects.filter(project=self.project, key=key).values_list("pk", flat=True).first()

    def tab(self, tab):
        return self.tabs.setdefault(tab, Tab())

    def work(self, *kinds):
        while job := Job.objects.filter(project=self.project, status="queued", queue__in=kinds).order_by("pk").first():
            run_task(job.pk)
        assert not self.project.jobs.filter(message__startswith="An unexpected error").values_list("kind", "message")

    @rule(tab=tabs)
    def look(self, tab):
        seen, person = self.tab(tab), tab[0]
        for pk in filter(None, map(self.post, TEXTS)):
            seen.annotations[pk, "annotation"] = self.call(person, "get", f"posts/{pk}/annotation/").json()["version"]
        seen.dictionaries = self.call(person, "get", "dictionaries/").json()[0]["version"]
        for query in ("", "?decided=true"):
            seen.review |= {
                t["id"]: t["version"] for t in self.call(person, "get", f"review/terms/{query}").json()["results"]
            }

    @rule(tab=tabs, key=keys, marked=marks, status=st.sampled_from(["done", "draft"]), as_gold=st.booleans())
    def save(self, tab, key, marked, status, as_gold):
        if not (pk := self.post(key)):
            return
        person, seen, page = tab[0], self.tab(tab).annotations, "adjudication" if as_gold else "annotation"
        labels = {"spans": as_spans(marked), "statements": [as_statement(place) for place in sorted(marked)]}
        answer = self.call(
            person, "put", f"posts/{pk}/{page}/", {"version": seen.get((pk, page), 0), "status": status, **labels}
        )
        name = None if as_gold else self.names[person]
        self.saved.add((pk, name, marked))
        if answer.status_code != 409:
            seen[pk, page] = answer.json()["version"]
            if status == "done":
                self.finished[pk, name] = marked

    @rule(tab=tabs, key=keys, pick=picks)
    def restore(self, tab, key, pick):
        person, pk, name = tab[0], self.post(key), self.names[tab[0]]
        own = list(
            Version.objects.filter(post=pk, annotator=name, adjudicated=False).exclude(kind="imported").order_by("pk")
        )
        if own:
            version, seen = own[pick % len(own)], self.tab(tab).annotations.get((pk, "annotation"), 0)
            if (
                self.call(person, "post", f"posts/{pk}/history/{version.pk}/restore/", {"version": seen}).status_code
                != 409
            ):
                self.finished[pk, name] = edges(version.spans)

    @rule(tab=tabs, word=words, action=st.sampled_from(["add", "remove"]))
    def change_a_term(self, tab, word, action):
        change = {"action": action, "label": "SD", "terms": [word], "version": self.tab(tab).dictionaries}
        answer = self.call(tab[0], "post", "dictionaries/terms/", change)
        if answer.status_code != 409 and (action == "add" or answer.json()["changed"]):
            self.terms[word] = action == "add"

    @rule(tab=tabs, word=words, status=st.sampled_from(["approved", "rejected", "waiting"]))
    def review(self, tab, word, status):
        pk = ReviewTerm.objects.get(project=self.project, term=f"{word} attack").pk
        decision = {"ids": [pk], "status": status, "versions": [self.tab(tab).review.get(pk, 0)]}
        if self.call(tab[0], "post", "review/terms/", decision).status_code != 409:
            self.reviewed[pk], self.terms[f"{word} attack"] = status, status == "approved"

    @rule(person=people, key=keys, place=places, right=st.booleans())
    def check(self, person, key, place, right):
        if pk := self.post(key):
            said = as_statement(place)
            answer = self.call(person, "post", "checks/", {"post": pk, "seen": said, "right": said if right else None})
            if answer.status_code != 409:
                self.checks[answer.json()["id"]] = pk

    @rule(person=people, key=keys)
    def exclude(self, person, key):
        if (pk := self.post(key)) and self.call(
            person, "post", "exclusions/", {"posts": [pk], "reason": "Spam"}
        ).status_code != 409:
            self.excluded.add(pk)

    @rule(person=people)
    def draw_an_audit(self, person):
        if self.clients[person].post(f"/api/projects/{self.project.slug}/audits/", {"posts": 1}).status_code < 300:
            frame = Frame.objects.get(audit__project=self.project).order
            self.audited |= set(self.project.posts.filter(pk__in=frame).values_list("pk", flat=True))

    @rule(person=people, brought=st.frozensets(keys, min_size=1), marked=st.none() | marks)
    def import_posts(self, person, brought, marked):
        labels = (
            {}
            if marked is None
            else {"label": [[*place, "SD"] for place in sorted(marked)], "annotator": self.names[person]}
        )
        lines = "\n".join(json.dumps({"id": key, "text": TEXTS[key], **labels}) for key in sorted(brought))
        self.upload(person, "imports/", "posts.jsonl", lines, brought)

    @rule(person=people, listed=st.frozensets(words, min_size=1))
    def import_terms(self, person, listed):
        self.upload(
            person,
            "dictionaries/imports/",
            "terms.csv",
            "term,label\n" + "".join(f"{w},SD\n" for w in sorted(listed)),
            (),
        )

    def upload(self, person, path, name, content, brought):
        answer = self.call(person, "post", path, {"files": [SimpleUploadedFile(name, content.encode())]}, "multipart")
        self.work("files")
        self.imports[f"{path}{answer.json()['id']}/"] = {self.post(key) for key in brought}
        assert None not in map(self.post, brought)

    @rule(person=people, pick=picks)
    def undo_an_import(self, person, pick):
        if self.imports:
            path = list(self.imports)[pick % len(self.imports)]
            plan = self.call(person, "get", f"{path}undo/").json()
            assert self.call(person, "post", f"{path}undo/", {"version": plan["version"]}).status_code != 409
            self.work("files")
            del self.imports[path]

    @rule(person=people, key=keys)
    def erase(self, person, key):
        if pk := self.post(key):
            self.call(person, "post", f"posts/{pk}/erase/", {"confirm": str(pk)})
            self.saved = {each for each in self.saved if each[0] != pk}
            self.finished = {place: marked for place, marked in self.finished.items() if place[0] != pk}
            self.checks = {check: post for check, post in self.checks.items() if post != pk}
            self.excluded, self.audited = self.excluded - {pk}, self.audited - {pk}
            self.imports = {path: posts - {pk} for path, posts in self.imports.items()}

    @rule(person=people)
    def retrain_and_recount(self, person):
        if any(self.finished.values()):
            self.clients[person].post(f"/api/projects/{self.project.slug}/runs/", {"rounds": 1, "method": "paper"})
        self.call(person, "post", "findings/update/")
        self.work("models", "live", "findings")

    @invariant()
    def all_saved_work_is_there_or_in_a_history(self):
        annotations = Annotation.objects.filter(project=self.project)
        versions = Version.objects.filter(post__project=self.project)
        held = {(*whose(each), edges(each.spans), edges(each.statements)) for each in versions}
        drafts = annotations.filter(draft__isnull=False)
        held |= {(*whose(each), edges(each.draft), edges(each.draft_statements)) for each in drafts}
        assert not {(pk, name, marked, marked) for pk, name, marked in self.saved} - held
        standing = {whose(each): edges(each.spans) for each in annotations.filter(status="done")}
        assert not self.finished.items() - standing.items()

    @invariant()
    def every_decision_stands(self):
        self.project.refresh_from_db()
        assert {term: has_term(self.project, "SD", term) for term in self.terms} == self.terms
        assert self.reviewed.items() <= set(ReviewTerm.objects.filter(project=self.project).values_list("pk", "status"))
        assert self.excluded <= set(self.project.post_exclusions.filter(undone=None).values_list("post", flat=True))
        assert self.checks.keys() <= set(
            self.project.statement_checks.filter(undone_by="").values_list("pk", flat=True)
        )

    @invariant()
    def a_post_stays_while_an_import_or_an_audit_holds_it(self):
        assert self.audited.union(*self.imports.values()) <= set(self.project.posts.values_list("pk", flat=True))


@pytest.mark.django_db(transaction=True)
def test_no_acknowledged_decision_disappears(no_encoder):
    thorough = settings(
        settings(),
        max_examples=15,
        stateful_step_count=40,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Team, settings=thorough)
    shutil.rmtree(home() / "cache" / "projects", ignore_errors=True)
