import pytest

from annotate.models import Role

API = "/api/projects/trial"


class Person:
    """A member at the labelling API."""

    def __init__(self, member, client):
        self.member, self.client = member, client

    def next(self, besides=()):
        answer = self.client.post(f"{API}/next/", {"besides": list(besides)})
        assert answer.status_code in (200, 204)
        return answer.json() if answer.status_code == 200 else None

    def get(self, path):
        return self.client.get(f"{API}/{path}")

    def post(self, path, body=None):
        return self.client.post(f"{API}/{path}", body or {})

    def open(self, post, what="annotation"):
        return self.get(f"posts/{post.pk}/{what}/").json()

    def save(self, pk, spans=(), status="done", version=0, what="annotation", **more):
        names = ("start", "end", "label", "origin")
        spans = [span if isinstance(span, dict) else dict(zip(names, span, strict=False)) for span in spans]
        return self.client.put(
            f"{API}/posts/{pk}/{what}/", {"version": version, "status": status, "spans": spans, **more}
        )

    def work(self, count):
        """Finish up to `count` posts as they come, and return their ids."""
        done = []
        while len(done) < count and (sheet := self.next()):
            assert self.save(sheet["id"], version=sheet["version"]).status_code == 200
            done.append(sheet["id"])
        return done


@pytest.fixture
def person(join, client_of):
    def person(name, role=Role.ANNOTATOR):
        member = join(name, role)
        return Person(member, client_of(member))

    return person


@pytest.fixture
def ann(person):
    return person("ann")


@pytest.fixture
def bob(person):
    return person("bob")


@pytest.fixture
def curator(person):
    return person("cora", Role.CURATOR)
