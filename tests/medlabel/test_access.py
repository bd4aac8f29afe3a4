"""Every URL, by every method, as a stranger, a member of another project and each role."""

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import get_resolver, reverse
from rest_framework.test import APIClient

from annotate.models import Member, Project, Role

PUBLIC, SIGNED_IN = -1, 0
ANNOTATOR, CURATOR, MANAGER = Role

# A new URL needs a place here. After a colon comes the kind of object that its `pk` names.
LOWEST = {
    PUBLIC: "health link login logout",
    SIGNED_IN: """
        projects password tokens token-revoke:token docs api-projects api-password api-tokens api-token:token api-schema
    """,
    ANNOTATOR: """
        project posts dictionaries label post:post post-history:post post-restore:post
        guidelines flags api-project api-posts api-post:post api-progress api-dictionaries api-dictionary-terms
        api-next api-annotation:post api-history:post api-restore:post api-flag-post:post
        api-add-term:post api-flags api-span-concept api-guidelines
    """,
    CURATOR: """
        agreement agreement-csv api-agreement api-agreement-csv post-details:post
        dictionary-export api-dictionary-export dictionary-change dictionary-imports dictionary-undo:term-import
        api-dictionary-imports api-dictionary-undo:term-import
        job-progress:job job-cancel:job api-jobs api-job:job api-job-cancel:job
        flag-resolve:flag disputes adjudicate:post api-flag:flag api-next-dispute api-adjudication:post
        api-take-version:post
        exports export-file api-export
        runs run:run run-chart:run retrain learning-curve learning-curve-chart
        api-runs api-run:run api-retrain api-learning-curve
        models model:model model-file:model api-models api-model:model api-model-file:model api-tag
        review review-sentences api-review-terms api-review-sentences api-review-sentence:sentence
        experiments experiment:experiment experiment-change:experiment experiment-file:experiment
        api-experiments api-experiment-estimate api-experiment:experiment api-experiment-cells:experiment
        api-experiment-cancel:experiment api-experiment-resume:experiment api-experiment-file:experiment
    """,
    MANAGER: """
        project-settings project-erase post-erase:post api-project-erase api-post-erase:post
        members member-role:member member-remove:member member-password-link:member invitation-withdraw:invitation
        api-members api-member:member api-member-password-link:member api-invitations api-invitation:invitation
        imports import:import import-discard:import import-undo:import
        api-imports api-import:import api-import-preview:import api-import-start:import api-import-undo:import
        model-choose:model api-model-choose:model
    """,
}
# Where writing needs more than reading.
LOWEST_TO_WRITE = {"api-project": MANAGER, "guidelines": MANAGER, "api-guidelines": MANAGER}
LOWEST_TO_WRITE |= {"api-dictionary-terms": CURATOR}

METHODS = ("get", "post", "put", "patch", "delete")
RULES = {
    entry.partition(":")[0]: (level, entry.partition(":")[2])
    for level, entries in LOWEST.items()
    for entry in entries.split()
}


def routes(patterns=None, parts=()):
    """Yield each URL's name, and the names of its variable parts."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        own = (*parts, *each.pattern.converters)
        yield from routes(each.url_patterns, own) if hasattr(each, "url_patterns") else [(each.name, own)]


def address(name, parts, ids, slug):
    values = {"slug": slug, "pk": ids.get(RULES[name][1]), "version": ids["version"], "name": "report.csv"}
    return reverse(name, kwargs={part: values.get(part, "unknown") for part in parts})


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
