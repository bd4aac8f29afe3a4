from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotate.models import Member, Project, Role
from medlabel.errors import UserError
from medlabel.site.accounts.links import first_account_link, invite, password_link
from medlabel.site.accounts.models import Link
from medlabel.site.accounts.tokens import make_token

PASSWORD = "correct horse battery"


def use(path, name="", password=PASSWORD):
    return Client().post(path, {"name": name, "password1": password, "password2": password})


def has_password(name, password=PASSWORD):
    return User.objects.get(username=name).check_password(password)


def join_elsewhere(member):
    Member.objects.create(project=Project.objects.create(slug="other", name="Other"), user=member.user, role=1)


def test_the_first_link_makes_the_owner_once(join):
    join("scripted")  # a name without a password does not count
    first, second = first_account_link(), first_account_link()
    assert use(first, "ann").status_code == 302
    assert User.objects.get(username="ann").is_superuser
    assert [use(path, "eve").status_code for path in (first, second)] == [404, 404]
    assert first_account_link() == ""


def test_a_weak_password_leaves_the_link_unspent(db):
    path = first_account_link()
    assert "too common" in use(path, "ann", "password").text
    assert use(path, "ann").status_code == 302


def test_an_invitation_gives_its_role_to_one_person(manager):
    link, path = invite(manager, Role.CURATOR)
    assert link.digest not in path
    use(path, "ann")
    assert Member.objects.get(user__username="ann").role == Role.CURATOR
    assert use(path, "bob").status_code == 404


def test_an_invitation_expires(manager):
    _, path = invite(manager, Role.CURATOR)
    Link.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert use(path, "ann").status_code == 404


def test_an_invitation_dies_with_its_makers_role(manager):
    _, path = invite(manager, Role.MANAGER)
    Member.objects.update(role=Role.ANNOTATOR)
    assert use(path, "ann").status_code == 404


@pytest.mark.parametrize("name", ["imported", "scripted", "SCRIPTED", "manager"])
def test_an_open_invitation_cannot_take_a_name_in_use(manager, join, add_post, name):
    add_post("rash", [], annotator="imported")
    join("scripted")
    assert "is taken" in use(invite(manager, Role.ANNOTATOR)[1], name).text


@pytest.mark.parametrize("name", ["imported", "scripted"])
def test_an_invitation_in_a_name_gives_that_name(manager, join, add_post, name):
    add_post("rash", [], annotator="imported")
    join("scripted")
    use(invite(manager, Role.ANNOTATOR, name)[1], "something else")
    assert has_password(name)


def test_an_invitation_never_replaces_a_password(manager):
    User.objects.create_user("ann", password="her own secret")
    assert use(invite(manager, Role.ANNOTATOR, "ann")[1]).url.startswith("/login/")
    assert has_password("ann", "her own secret")


def test_an_invitation_cannot_claim_an_account_from_another_project(manager, join):
    join_elsewhere(join("scripted"))
    assert "reaches beyond" in use(invite(manager, Role.ANNOTATOR, "scripted")[1]).text
    assert not has_password("scripted")


def test_an_existing_account_does_not_inherit_a_namesakes_labels(manager, add_post, client):
    client.force_login(User.objects.create_user("ann"), "django.contrib.auth.backends.ModelBackend")
    add_post("rash", [], annotator="ann")
    assert client.post(invite(manager, Role.ANNOTATOR)[1]).status_code == 400
    assert client.post(invite(manager, Role.ANNOTATOR, "bob")[1]).status_code == 400
    assert client.post(invite(manager, Role.ANNOTATOR, "ann")[1]).status_code == 302


def test_the_owner_stays_when_they_invite_a_manager(project, client):
    owner = User.objects.create_superuser("owner")
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    use(client.post("/projects/trial/settings/members/", {"role": 3}).context["link"], "ann")
    assert client.get("/projects/trial/settings/members/").status_code == 200


def test_a_password_link_ends_sessions_and_tokens(manager, join, client_of):
    ann = join("ann")
    ann.user.set_password("forgotten secret")
    ann.user.save()
    session = client_of(ann)
    make_token(ann.user, "script")
    use(password_link(ann.user, manager.user))
    assert has_password("ann")
    assert session.get("/api/projects/").status_code == 401
    assert not ann.user.tokens.exists()


def test_a_password_link_gives_a_manager_nothing_new(manager, join):
    ann = join("ann")
    made_earlier = password_link(ann.user, manager.user)
    join_elsewhere(ann)
    with pytest.raises(UserError, match="reaches beyond"):
        password_link(ann.user, manager.user)
    use(made_earlier)
    assert not has_password("ann")


def test_no_manager_sets_the_owners_password(manager, join):
    owner = join("owner").user
    owner.is_superuser = True
    with pytest.raises(UserError, match="reaches beyond"):
        password_link(owner, manager.user)
