"""Reviews whose truth is known, and a reader that errs as a test tells it to."""

import pytest

from annotate.gold import announce, refresh_gold
from annotate.jobs.work import run_here
from annotate.models import Annotation, Post, Status
from findings.mentions.jobs import UPDATE
from medlabel.text.drugs import drug_of
from medlabel.text.spans import MODEL
from medlabel.text.statements import Statement
from training.readers.reading import ProjectReader

API = "/api/projects/trial"


def statements(post, effects, **fields):
    places = [(post.text.index(effect), len(effect)) for effect in effects]
    return [Statement(start, start + size, drug_of(post.drug), "side_effect", **fields) for start, size in places]


class Reviews:
    def __init__(self, project, add_post, commit):
        self.project, self.add_post, self.commit = project, add_post, commit
        self.truth, self.flagged = {}, {}

    def add(self, count, drug, true=(), flagged=None, **fields):
        """Add posts that report the `true` side effects, and in which the reader finds the `flagged` ones."""
        flagged, posts = true if flagged is None else flagged, []
        for _ in range(count):
            text = f"Review {len(self.truth)} tells of {' and '.join(dict.fromkeys([*true, *flagged])) or 'little'}."
            posts.append(self.add_post(text, drug=drug, key=f"r{len(self.truth)}", **fields))
            self.truth[posts[-1].pk], self.flagged[posts[-1].pk] = true, flagged
        return posts

    def count(self):
        run_here(self.project, UPDATE)

    def read(self, post_ids, by="model-a", truth=None):
        """Give the posts their true statements as gold."""
        with self.commit(execute=True):
            for post in Post.objects.filter(pk__in=post_ids):
                said = statements(post, self.truth[post.pk] if truth is None else truth)
                fields = {"status": Status.DONE, "statements": said, "version": 1}
                Annotation.objects.update_or_create(project=self.project, post=post, annotator=by, defaults=fields)
            refresh_gold(post_ids)
            announce(self.project.pk, list(post_ids))


@pytest.fixture
def reviews(project, add_post, monkeypatch, django_capture_on_commit_callbacks):
    reviews = Reviews(project, add_post, django_capture_on_commit_callbacks)

    def known(self, posts, bound):
        return [statements(post, reviews.flagged.get(post.pk, ()), origin=MODEL, confidence=0.9) for post in posts]

    monkeypatch.setattr(ProjectReader, "_known", known)
    return reviews


@pytest.fixture
def client(manager, client_of):
    return client_of(manager)


@pytest.fixture
def call(client):
    """Call the project's API, and return its answer or its list of results."""

    def call(method, path, status=200, **data):
        response = getattr(client, method)(f"{API}/{path}", data)
        assert response.status_code == status, response.content
        answer = response.json() if response.content else None
        return answer.get("results", answer) if isinstance(answer, dict) else answer

    return call
