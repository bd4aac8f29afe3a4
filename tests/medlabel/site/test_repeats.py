import re

import pytest

from medlabel.site.accounts.models import Link, Token

MEMBERS = "/projects/trial/settings/members/"


def form_of(client, path, **fields):
    return {
        "csrfmiddlewaretoken": re.search('name="csrfmiddlewaretoken" value="(.*?)"', client.get(path).text)[1],
        **fields,
    }


@pytest.mark.parametrize(
    ("path", "fields", "model"), [(MEMBERS, {"role": 1}, Link), ("/account/tokens/", {"name": "script"}, Token)]
)
def test_a_reload_makes_nothing_more_and_a_fresh_page_does(manager, client_of, path, fields, model):
    client = client_of(manager)
    form = form_of(client, path, **fields)
    client.post(path, form, "multipart")
    again = client.post(path, form, "multipart", follow=True)
    assert (model.objects.count(), "sent already" in again.text) == (1, True)
    client.post(path, form_of(client, path, **fields), "multipart")
    assert model.objects.count() == 2


def test_a_repeat_goes_where_the_first_led(manager, client_of):
    client = client_of(manager)
    form = form_of(client, "/", name="Second")
    assert [client.post("/", form, "multipart").url for _ in range(2)] == ["/projects/second/"] * 2


def test_a_change_can_be_taken_back_and_made_again(project, manager, client_of):
    client, path = client_of(manager), "/projects/trial/settings/classes/"
    form = form_of(client, path, code="CD")
    for action in ("off", "on", "off"):
        client.post(f"{path}change/", {**form, "action": action}, "multipart")
    project.refresh_from_db()
    assert "CD" not in project.classes


def test_a_refusal_after_a_password_link_leads_back_to_the_members(manager, join, client_of):
    shown_at = f"{MEMBERS}{join('ann').pk}/password-link/"
    client = client_of(manager)
    assert client.post(shown_at).status_code == 200
    refused = client.post(f"{MEMBERS}{manager.pk}/role/", {"role": 9}, "multipart", follow=True, HTTP_REFERER=shown_at)
    assert (refused.status_code, "Choose annotator" in refused.text) == (200, True)
