"""Every URL, by every method, as a stranger, a member of another project and each role."""

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from rest_framework.test import APIClient

from annotate.models import Member, Project
from tests.medlabel.site.url_rules import (
    ANNOTATOR,
    CURATOR,
    LOWEST_TO_WRITE,
    MANAGER,
    PUBLIC,
    RULES,
    SIGNED_IN,
    path_values,
    routes,
)

METHODS = ("get", "post", "put", "patch", "delete")


def address(name, parts, ids, slug):
    return reverse(name, kwargs=path_values(name, parts, ids, slug))


def outcome(client, method, url):
    with transaction.atomic():
        response = getattr(client, method)(url)
        body = response.getvalue()
        transaction.set_rollback(True)
    if response.status_code == 401 or response.get("Location", "").startswith("/login/?next="):
        return "sign in", body
    return response.status_code, body


@pytest.fixture
def outsider(db):
    other = Project.objects.create(slug="other", name="Other")
    return Member.objects.create(project=other, user=User.objects.create_user("outsider"), role=MANAGER)


def test_every_url_has_a_rule():
    assert sorted(name for name, _ in routes()) == sorted(RULES)


def test_every_url_keeps_its_rule(fill, join, manager, outsider, client_of):
    ids = fill()
    inside = {ANNOTATOR: client_of(join("ann")), CURATOR: client_of(join("cy", CURATOR)), MANAGER: client_of(manager)}
    outside, faults = client_of(outsider), []

    def check(who, client, url, allowed):
        status, body = outcome(client, method, url)
        if not allowed(status) or (who in ("stranger", "outsider") and (b"Trial" in body or b"the pills" in body)):
            faults.append(f"{name}: {method.upper()} {url} as {who} gave {status}")

    for name, parts in routes():
        for method in METHODS:
            lowest = RULES[name][0] if method == "get" else LOWEST_TO_WRITE.get(name, RULES[name][0])
            url = address(name, parts, ids, "trial")
            if lowest == PUBLIC:
                check("stranger", APIClient(), url, lambda status: status in (200, 302, 404, 405))
                continue
            check("stranger", APIClient(), url, lambda status: status == "sign in")
            if lowest > SIGNED_IN:
                check("outsider", outside, url, lambda status: status == 404)
            if method not in METHODS[:2] and not name.startswith("api-"):
                continue  # a page knows only these two
            if "pk" in parts:  # our object under their own project
                check("outsider", outside, address(name, parts, ids, "other"), lambda status: status in (400, 404, 405))
            for role, client in inside.items():
                if role < lowest:
                    check(role.name, client, url, lambda status: status in (403, 405))
                elif role == MANAGER:  # and the object exists, or the 404s above would prove nothing
                    check(role.name, client, url, lambda status: status in (200, 201, 202, 204, 302, 400, 405, 409))
                else:
                    check(role.name, client, url, lambda status, n=name: status not in refusals(n))
    assert not faults, "\n".join(faults)


def refusals(name):
    # Only a manager makes projects, and only a curator restores another's version.
    return ("sign in", 500, 503) if name.endswith(("projects", "restore")) else ("sign in", 403, 500, 503)
