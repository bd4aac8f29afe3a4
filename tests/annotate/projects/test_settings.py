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
    form = {"name": "Trial", "classes": ["D"], "double_percent": 25, "order": "random", "coder": "nearest"}
    client_of(manager).post("/projects/trial/settings/", form, "multipart")
    assert Project.objects.values_list("double_percent", "auto_train", "mask_identifiers").get() == (25, False, False)
