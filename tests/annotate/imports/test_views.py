import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotate.models import Blob, Import, Post, Role
from medlabel.formats import limits

CSV = b"Review,start,end,label\nrash <b>,0,4,ADR\nitch,0,4,Skin\n"
API = "/api/projects/trial/imports/"


@pytest.fixture
def client(manager, client_of):
    return client_of(manager)


def upload(client, url, data=CSV, **fields):
    return client.post(url, {"files": [SimpleUploadedFile("posts.csv", data)], **fields}, format="multipart")


def test_the_preview_shows_guesses_and_problems_and_stores_no_post(client):
    page = client.get(upload(client, "/projects/trial/imports/").url).text
    assert 'value="review" checked' in page and '<option value="SD" selected>' in page
    assert "row 3: “Skin” is not a class" in page and "&lt;b&gt;" in page
    assert not Post.objects.exists()


def test_a_failed_import_can_be_tried_again_and_then_its_upload_goes(client, run_jobs):
    url = upload(client, "/projects/trial/imports/").url
    client.post(url, {"start": "", "class:ADR": "SD"}, format="multipart")
    run_jobs()
    assert "Nothing was imported" in client.get(url).text
    client.post(url, {"start": "", "class:ADR": "SD", "class:Skin": "SYM"}, format="multipart")
    run_jobs()
    assert (Post.objects.gold().count(), Blob.objects.count()) == (2, 0)
    assert "Undo this import" in client.get(url).text


def test_discarding_removes_the_upload(client):
    client.post(upload(client, "/projects/trial/imports/").url + "discard/")
    assert not Blob.objects.exists() and not Import.objects.exists()


def test_one_api_call_imports_and_another_undoes(client, run_jobs):
    reply = upload(client, API, map=["ADR=SD"], skip_bad_rows=True)
    assert (reply.status_code, reply.data["status"]) == (202, "running")
    run_jobs()
    url = f"{API}{reply.data['id']}/"
    report = client.get(url).data["report"]
    assert (report["added"], report["bad_rows"], Blob.objects.count()) == (1, 1, 0)
    assert client.post(f"{url}start/").status_code == client.delete(url).status_code == 409
    assert client.post(f"{url}undo/").status_code == 202
    run_jobs()
    assert (client.get(API).data["results"][0]["status"], Post.objects.count()) == ("undone", 0)


@pytest.mark.parametrize(("fields", "text"), [({}, "XXXXXXX"), ({"mask": False}, "@jo_lee")])
def test_the_api_masks_unless_told_not_to(client, run_jobs, fields, text):
    upload(client, API, b"text\n@jo_lee\n", **fields)
    run_jobs()
    assert Post.objects.get().text == text


def test_the_api_previews_before_it_starts(client, run_jobs):
    url = f"{API}{upload(client, API, start=False).data['id']}/"
    seen = client.post(f"{url}preview/", {"map": ["ADR=SD"]}).data
    assert (seen["chosen"], seen["foreign"]) == ({"text": "review"}, {"ADR": 1, "Skin": 1})
    assert seen["posts"][0]["label"] == [(0, 4, "SD")]
    client.post(f"{url}start/", {"map": ["ADR=SD", "Skin=O"]})
    run_jobs()
    assert Post.objects.count() == 2


def test_a_failed_api_import_keeps_no_upload(client, run_jobs):
    upload(client, API)
    run_jobs()
    assert (Import.objects.get().status, Blob.objects.count()) == ("failed", 0)


@pytest.mark.parametrize("fields", [{"map": ["ADR"]}, {"map": ["ADR=XX"]}, {"format": "pdf"}])
def test_bad_options_are_refused_before_anything_is_kept(client, fields):
    assert (upload(client, API, **fields).status_code, Blob.objects.count()) == (400, 0)


def test_a_file_past_the_limit_is_refused(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    assert "larger than the limit" in upload(client, API).data["detail"]


@pytest.mark.parametrize("url", [API, "/projects/trial/imports/"])
def test_only_managers_import(join, client_of, url):
    assert upload(client_of(join("curator", Role.CURATOR)), url).status_code == 403


def test_a_files_class_can_become_one_of_the_projects_own(client, project, run_jobs):
    url, chosen = upload(client, "/projects/trial/imports/").url, {"class:ADR": "SD", "class:Skin": "+"}
    page = client.post(url, chosen, format="multipart").text
    assert "2 rows can be imported" in page and '<option value="+" selected>' in page
    project.refresh_from_db()
    assert project.own_classes == []
    client.post(url, {"start": "", **chosen}, format="multipart")
    run_jobs()
    project.refresh_from_db()
    assert (project.span_classes["SKIN"].name, Post.objects.get(text="itch").gold[0].label) == ("Skin", "SKIN")


def test_the_undo_page_says_what_will_go_before_anything_does(client, load, run_jobs):
    load("text\nrash\nitch\n")
    url = f"/projects/trial/imports/{Import.objects.get().pk}/undo/"
    assert "Posts: <strong>2</strong>" in client.get(url).text
    plan = client.get("/api" + url).json()
    assert (plan["goes"], Post.objects.count()) == ({"Posts": 2}, 2)
    client.post(url, {"version": plan["version"]}, format="multipart")
    run_jobs()
    assert not Post.objects.exists()


def test_a_dropped_column_is_gone_and_no_undo_brings_it_back(client, load, undo, add_post):
    add_post("rash", key="1", extra={"rating": 3, "mrn": "77", "user": {"name": "Jo", "followers": 2}})
    load("id,text,drug\n1,rash,zoloft\n")
    url = "/api/projects/trial/columns/"
    assert [row["name"] for row in client.get(url).json()] == ["mrn", "rating", "user.followers", "user.name"]
    assert client.delete(url + "?name=nothing").status_code == 400
    assert client.delete(url + "?name=user.name").status_code == 204
    client.post("/projects/trial/imports/columns/", {"column": "mrn"}, format="multipart")
    undo()
    assert Post.objects.get().extra == {"rating": 3, "user": {"followers": 2}}
    call_command("columns", "trial", "--drop", "User", "Rating")
    assert Post.objects.get().extra is None


def test_any_names_of_a_files_classes_can_be_added(client, project, run_jobs):
    codes = {
        "off-label use": "OFF_LABEL", "Off-label  use": "OFF_LABEL", "off-label dose": "OFF_LABEL2", "戒断": "CLASS",
        "Désaccoutumance": "DESACCOUTUMA", "symptom?": "SYMPTOM2", "sosy dsyn": "SOSY_DSYN2", "other!": "OTHER2",
    }  # fmt: skip
    rows = "".join(f"itch {number},0,4,{name}\n" for number, name in enumerate(codes))
    url = upload(client, "/projects/trial/imports/", f"text,start,end,label\n{rows}".encode()).url
    client.post(url, {"start": "", **{f"class:{name}": "+" for name in codes}}, format="multipart")
    run_jobs()
    assert [post.gold[0].label for post in Post.objects.order_by("pk")] == list(codes.values())


def test_the_preview_does_not_take_withdrawal_for_a_side_effect(client):
    url = upload(client, "/projects/trial/imports/", b"text,start,end,label\nzaps,0,4,WD\n").url
    assert "“WD” is not a class" in client.get(url).text


def test_a_file_may_cover_a_class_that_it_never_marks_and_the_project_lacks(load):
    report = load(
        {"text": "rash", "label": [[0, 4, "SD"]], "covers": ["SD", "WD"]},
        {"text": "itch", "label": [], "covers": ["WD"]},
    )
    assert [post.gold_covers or [] for post in Post.objects.order_by("pk")] == [["SD"], []]
    assert [notice["count"] for notice in report["notices"] if "“WD”" in notice["message"]] == [2]
