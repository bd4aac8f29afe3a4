"""Settings, classes and guidelines: a write names the version that it saw, and what it replaces is kept."""

import pytest

from annotate.labelling.guidelines import set_guidelines
from annotate.projects.classes import add_class, change_class
from annotate.projects.erase import erase_post

API, PAGES = "/api/projects/trial", "/projects/trial"


@pytest.fixture
def client(project, manager, client_of):
    add_class(project, "WD", "Withdrawal")
    return client_of(manager)


@pytest.mark.parametrize(
    ("method", "path", "field", "first", "second"),
    [
        ("patch", "", "double_percent", 20, 30),
        ("patch", "classes/WD/", "definition", "On stopping", "On tapering"),
        ("put", "guidelines/", "guidelines", "Mark brands.", "Mark generics."),
    ],
)
def test_a_stale_write_is_refused_and_a_repeat_does_nothing(client, method, path, field, first, second):
    seen = client.get(f"{API}/").json()["version"]
    answers = [
        getattr(client, method)(f"{API}/{path}", {field: value, "version": seen}) for value in (first, first, second)
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 409]
    assert "manager changed" in answers[-1].json()["detail"]
    latest, added = client.get(f"{API}/history/").json()["results"]
    assert (latest["by"], str(first) in str(latest["after"]), added["topic"]) == ("manager", True, "class WD")


def test_changes_to_different_things_do_not_conflict(client):
    seen = client.get(f"{API}/").json()["version"]
    client.patch(f"{API}/", {"double_percent": 20, "version": seen})
    assert client.patch(f"{API}/", {"order": "random", "version": seen}).json()["double_percent"] == 20


def test_an_old_page_cannot_delete_a_class_that_was_changed_since(project, client):
    seen = client.get(f"{PAGES}/settings/classes/").context["version"]
    client.patch(f"{API}/classes/WD/", {"name": "Discontinuation"})
    form = {"code": "WD", "action": "delete", "version": seen}
    assert (
        "from “Withdrawal” to “Discontinuation”"
        in client.post(f"{PAGES}/settings/classes/change/", form, "multipart").text
    )
    project.refresh_from_db()
    assert "WD" in project.span_classes


def test_erasing_a_post_takes_its_quotes_out_of_the_guidelines_the_definitions_and_their_history(
    project, manager, client, add_post
):
    post = add_post("My left hand shook all through the wedding, sadly.")
    for text in (
        "Mark brands, as in “Left hand shook all through the wedding”.",
        "See: hand shook all through the wedding",
    ):
        set_guidelines(project, text, manager.name, None)
    change_class(project, "WD", definition="Not “my left hand shook all through the wedding”.")
    assert "wedding" in client.get(f"{PAGES}/settings/history/").text
    assert "Its words in the guidelines" in client.get(f"{PAGES}/posts/{post.pk}/erase/").text
    erase_post(manager, post)
    assert client.get(f"{API}/guidelines/").json()["guidelines"] == "See: [erased]"
    client.put(f"{API}/guidelines/", {"guidelines": "Mark generics."})
    assert "wedding" not in client.get(f"{API}/history/").text + client.get(f"{API}/classes/").text
    assert "Mark brands, as in “[erased]”." in client.get(f"{PAGES}/settings/history/").text


@pytest.mark.parametrize("text", ["Nausea", "No side effects!"])
def test_erasing_a_post_leaves_words_that_anyone_writes(project, manager, client, add_post, text):
    add_post("I have had no side effects so far.")
    for guidelines in ("Mark nausea, but not “no side effects”.", "Mark generics."):
        set_guidelines(project, guidelines, manager.name, None)
    erase_post(manager, add_post(text))
    assert "Mark nausea, but not “no side effects”." in client.get(f"{PAGES}/settings/history/").text
