from io import StringIO

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from annotate.models import Member, Role
from medlabel.site.accounts.models import Token

PASSWORD = "correct horse battery"


@pytest.fixture
def ann(db):
    return User.objects.create_user("Ann", password=PASSWORD)


def sign_in(name, password, address="127.0.0.1"):
    return Client().post("/login/", {"username": name, "password": password}, REMOTE_ADDR=address).status_code


def user_command(*arguments):
    out = StringIO()
    call_command("user", *arguments, stdout=out, stderr=StringIO())
    return out.getvalue().strip()


def test_letter_case_does_not_matter_in_a_name(ann):
    assert sign_in("ann", PASSWORD) == 302


def test_five_wrong_passwords_lock_that_name_at_that_address(ann):
    assert [sign_in(name, "wrong") for name in ("ann", "Ann", "ANN", "aNn", "anN")][-1] == 429
    assert sign_in("Ann", PASSWORD) == 429
    assert sign_in("Ann", PASSWORD, "192.0.2.7") == 302


def test_guessing_the_old_password_counts_too(ann, client):
    client.force_login(ann, "django.contrib.auth.backends.ModelBackend")
    change = {"old_password": "wrong", "new_password": "another good one"}
    codes = [client.post("/api/account/password/", change, "application/json").status_code for _ in range(5)]
    assert (codes[0], codes[-1]) == (400, 429)


def test_a_failed_change_stores_no_password(ann, client):
    client.force_login(ann, "django.contrib.auth.backends.ModelBackend")
    client.post("/account/password/", {"old_password": "horse typo", "password1": PASSWORD, "password2": PASSWORD})
    assert "horse" not in str(AccessAttempt.objects.values().get())


def test_changing_a_password_keeps_this_session(ann, client):
    client.force_login(ann, "django.contrib.auth.backends.ModelBackend")
    new = "another good one"
    client.post("/account/password/", {"old_password": PASSWORD, "password1": new, "password2": new})
    assert client.get("/").status_code == 200
    assert (sign_in("Ann", PASSWORD), sign_in("Ann", new)) == (200, 302)


def test_a_token_is_stored_hashed_and_works_until_revoked(db):
    secret = user_command("ann", "--project", "New One", "--role", "curator", "--token")
    client = Client(headers={"Authorization": f"Token {secret}"})
    assert secret not in str(Token.objects.values().get())
    assert [each["slug"] for each in client.get("/api/projects/").json()["results"]] == ["new-one"]
    assert client.delete(f"/api/account/tokens/{Token.objects.get().pk}/").status_code == 204
    assert client.get("/api/projects/").status_code == 401


def test_the_command_keeps_a_role_unless_told_otherwise(manager):
    user_command("MANAGER", "--project", "trial", "--token")
    assert Member.objects.get().role == Role.MANAGER


def test_the_command_does_not_make_an_account_from_a_typo(db):
    with pytest.raises(CommandError, match="--project"):
        user_command("nobody", "--link")
