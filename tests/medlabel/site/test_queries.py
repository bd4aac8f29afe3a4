"""No page or API call asks the database more often as a project grows."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotate.models import Coding, Post, State
from tests.medlabel.site.url_rules import path_values, routes

MOST = 30  # a page that is full at both sizes would hide a query a row from the comparison


def queries(client, ids):
    counts = {}
    for name, parts in routes():
        if "slug" in parts or name.endswith(("projects", "tokens")):
            url = reverse(name, kwargs=path_values(name, parts, ids))
            if client.get(url).status_code == 200:  # which also fills the caches
                with CaptureQueriesContext(connection) as made:
                    client.get(url).getvalue()
                counts[name] = len(made)
    return counts


def test_three_times_the_work_takes_the_same_queries(fill, manager, client_of):
    client = client_of(manager)
    ids = fill()
    # Hiding blind posts takes one query, however many there are, and so few posts may have none by chance.
    assert Post.objects.filter(pk=Post.objects.filter(state=State.OPEN).earliest("pk").pk).update(double=True)
    # An empty list takes fewer queries than one of any other length.
    unsure = {"phrase": "all swimmy", "guess": "ml:dizziness", "posts": 2, "example": Post.objects.earliest("pk")}
    Coding.objects.create(project=manager.project, **unsure)
    small = queries(client, ids)
    fill()
    large = queries(client, fill())
    assert {"project", "posts", "review", "findings", "api-posts", "api-runs"} <= small.keys() == large.keys()
    assert not {name: (small[name], count) for name, count in large.items() if count > min(small[name], MOST)}
