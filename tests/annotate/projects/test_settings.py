import pytest

from annotate.models import Annotation, Project, Role


def test_a_manager_makes_a_project_and_manages_it(manager, client_of):
    response = client_of(manager).post("/api/projects/", {"name": "Études 2"})
    assert response.json()["slug"] == "études-2"
    assert manager.user.memberships.get(project__slug="études-2").role == Role.MANAGER


def test_an_annotator_cannot_make_a_project(join, client_of):
    assert client_of(join("ann")).post("/api/projects/", {"name": "Mine"}).status_code == 403


@pytest.mark.parametrize("name", ["TRIAL", "!!!", "", "x" * 81, "ﷺ" * 20])
def test_a_taken_or_unusable_name_is_refused(manager, client_of, name):
    assert client_of(manager).post("/api/projects/", {"name": name}).status_code == 400
    assert Project.objects.count() == 1


def test_renaming_keeps_the_address_and_switching_a_class_off_keeps_its_labels(manager, client_of, add_post):
    add_post("rash", [(0, 4, "SD")])
    changed = client_of(manager).patch("/api/projects/trial/", {"name": "New", "classes": ["SYM", "D", "D"]}).json()
    assert (changed["slug"], changed["name"], changed["classes"]) == ("trial", "New", ["D", "SYM"])
    assert Annotation.objects.get().spans[0].mark == (0, 4, "SD")


def test_the_page_saves_unticked_boxes_as_off(manager, client_of):
    form = {"name": "Trial", "layers": "both", "double_percent": 25, "order": "random", "coder": "nearest"}
    form |= {"initial-auto_train": "True", "initial-mask_identifiers": "True"}
    client_of(manager).post("/projects/trial/settings/", form, "multipart")
    assert Project.objects.values_list("double_percent", "auto_train", "mask_identifiers").get() == (25, False, False)


def test_an_old_tab_saves_only_what_was_changed_in_it(manager, client_of):
    shown = {"name": "Trial", "layers": "both", "double_percent": 10, "order": "random", "coder": "nearest"}
    Project.objects.update(order="model")
    form = shown | {f"initial-{name}": value for name, value in shown.items()} | {"double_percent": 25}
    client_of(manager).post("/projects/trial/settings/", form, "multipart")
    assert Project.objects.values_list("double_percent", "order").get() == (25, "model")


def test_two_projects_never_share_a_name(manager, client_of):
    client = client_of(manager)
    client.post("/api/projects/", {"name": "Other"})
    assert client.patch("/api/projects/trial/", {"name": "other"}).status_code == 400
    assert client.patch("/api/projects/trial/", {"name": "New name"}).status_code == 200
    assert client.post("/api/projects/", {"name": "New name"}).status_code == 400


def test_erasing_takes_the_name_with_a_keyboards_apostrophe(manager, client_of):
    Project.objects.update(name="Parkinson’s demo")
    assert client_of(manager).post("/api/projects/trial/erase/", {"confirm": "Parkinson's demo"}).status_code == 204
