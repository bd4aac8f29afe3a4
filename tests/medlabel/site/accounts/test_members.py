from annotate.models import Annotation, Member, Post, Role


def test_removing_a_member_or_their_account_keeps_their_labels(manager, join, add_post, client_of):
    ann = join("ann")
    add_post("rash", [(0, 4, "SD")], annotator="ann")
    assert client_of(manager).delete(f"/api/projects/trial/members/{ann.pk}/").status_code == 204
    assert client_of(ann).get("/api/projects/trial/").status_code == 404
    ann.user.delete()
    assert Annotation.objects.get().annotator == "ann"


def test_the_last_manager_stays(manager, client_of):
    client, url = client_of(manager), f"/api/projects/trial/members/{manager.pk}/"
    assert "only manager" in client.delete(url).json()["detail"]
    assert "only manager" in client.put(url, {"role": "curator"}).json()["detail"]


def test_a_manager_can_step_down_once_there_is_another(manager, join, client_of):
    join("ann", Role.MANAGER)
    assert client_of(manager).post(f"/projects/trial/settings/members/{manager.pk}/role/", {"role": 2}, "multipart")
    assert Member.objects.get(pk=manager.pk).role == Role.CURATOR


def test_double_labelling_starts_with_the_second_member(project, manager, add_post, client_of, client):
    add_post("rash")
    client_of(manager).patch("/api/projects/trial/", {"double_percent": 100})
    assert not Post.objects.get().double
    url = client_of(manager).post("/api/projects/trial/invitations/", {"role": "annotator"}).json()["url"]
    client.post(url, {"name": "ann", "password1": "a good secret", "password2": "a good secret"})
    assert Post.objects.get().double
