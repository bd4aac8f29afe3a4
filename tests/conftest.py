import random
import shutil
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from hypothesis import settings
from rest_framework.test import APIClient

from annotate.gold import refresh_gold
from annotate.jobs.work import run_task
from annotate.models import Annotation, Job, Member, Post, Project, Role, Status
from medlabel.home import home
from medlabel.learning.encoder import EncoderMissing, load_encoder
from medlabel.text.classes import LABELS
from medlabel.text.digest import digest
from medlabel.text.spans import Span

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_audits(monkeypatch):
    """A sampled post is served differently, so a test that draws an audit must draw the same one each time."""
    monkeypatch.setattr("findings.audits.samples.secrets", SimpleNamespace(randbelow=random.Random(0).randrange))


@pytest.fixture
def project(db):
    yield Project.objects.create(slug="trial", name="Trial")
    shutil.rmtree(home() / "cache" / "projects", ignore_errors=True)  # the next test's project has the same id


@pytest.fixture
def join(project):
    """Add a member by name and role."""

    def join(name, role=Role.ANNOTATOR):
        return Member.objects.create(project=project, user=User.objects.create_user(name), role=role)

    return join


@pytest.fixture
def manager(join):
    return join("manager", Role.MANAGER)


@pytest.fixture
def client_of():
    """Return a client, for pages and API alike, that is signed in as the member."""

    def client_of(member):
        client = APIClient()
        client.force_login(member.user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return client_of


@pytest.fixture
def add_post(project):
    """Add a post, and with `spans` such as [(0, 4, "SD")] one finished annotation."""

    def add_post(text, spans=None, annotator="model-a", covers=LABELS, **fields):
        fields.setdefault("key", str(Post.objects.count() + 1))
        post = Post.objects.create(project=project, text=text, digest=digest(text), **fields)
        return post if spans is None else label(post, annotator, spans, covers)

    return add_post


def as_spans(spans):
    return [span if isinstance(span, Span) else Span(*span) for span in spans]


def label(post, annotator, spans, covers=LABELS, adjudicated=False):
    Annotation.objects.create(
        project=post.project,
        post=post,
        annotator=annotator,
        adjudicated=adjudicated,
        status=Status.DONE,
        spans=as_spans(spans),
        covers=list(covers),
        version=1,
    )
    refresh_gold([post.pk])
    post.refresh_from_db()
    return post


@pytest.fixture
def add_labels():
    """Add a further finished annotation to a post."""
    return label


@pytest.fixture
def run_jobs(db):
    """Do what the workers would, until no job waits."""

    def run_jobs():
        while job := Job.objects.filter(status=Job.Status.QUEUED).order_by("pk").first():
            run_task(job.pk)

    return run_jobs


@pytest.fixture
def no_encoder(monkeypatch, tmp_path):
    """Runs go on without their teacher, so they are quick and download nothing."""
    monkeypatch.setenv("MEDLABEL_ENCODER", str(tmp_path))


@pytest.fixture
def encoder():
    try:
        return load_encoder()
    except EncoderMissing as missing:
        pytest.skip(str(missing))
