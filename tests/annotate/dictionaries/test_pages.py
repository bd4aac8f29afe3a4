import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.dictionaries.changes import add_terms
from annotate.dictionaries.store import has_term
from annotate.models import Import, Role, Term

PAGE = "/projects/trial/dictionaries/"
API = "/api" + PAGE


@pytest.fixture
def curator(join, client_of):
    return client_of(join("curator", Role.CURATOR))


def test_a_search_opens_the_first_class_that_has_the_term(curator):
    page = curator.get(PAGE, {"q": "Parkinson’s dis"})
    assert page.context["label"] == "SYM"
    assert [entry.term for entry in page.context["page"]] == ["parkinson's disease"]


def test_a_search_that_finds_nothing_offers_to_add_it(curator):
    assert "required>&lt;wobbles&gt;</textarea>" in curator.get(PAGE, {"q": "<wobbles>"}).text


def test_a_curator_adds_moves_removes_and_puts_back(curator, project):
    page = curator.post(PAGE + "change/", {"label": "SD", "new": "wobbles\r\nnausea"}, "multipart", follow=True)
    assert "1 term added to SD. 1 needed no change." in page.text
    assert page.context["page"][0].source == "curator"
    curator.post(PAGE + "change/", {"label": "SD", "action": "move", "to": "SYM", "term": "wobbles"}, "multipart")
    curator.post(PAGE + "change/", {"label": "SYM", "action": "remove", "term": "parkinson's"}, "multipart")
    assert [entry.term for entry in curator.get(PAGE + "?label=SYM&removed=1").context["page"]] == ["parkinson's"]
    curator.post(PAGE + "change/", {"label": "SYM", "action": "add", "term": "parkinson's"}, "multipart")
    assert list(Term.objects.filter(removed=False).values_list("label", "text")) == [("SYM", "wobbles")]


def test_the_page_imports_a_file_and_takes_it_back(curator, project, run_jobs):
    upload = {"files": SimpleUploadedFile("mine.txt", b"wobbles\n"), "label": "SD"}
    assert "Importing terms" in curator.post(PAGE + "imports/", upload, "multipart", follow=True).text
    run_jobs()
    assert "Added 1 to SD." in curator.get(PAGE + "imports/").text
    curator.post(f"/projects/trial/lexicons/{Import.objects.get().pk}/undo/")
    run_jobs()
    assert "Undone" in curator.get(PAGE + "imports/").text
    assert not has_term(project, "SD", "wobbles")


def test_the_api_pages_through_own_terms_and_then_the_starters(curator):
    assert curator.post(API + "terms/", {"label": "pre", "terms": ["Nigh on", "hardly"]}).json()["changed"] == [
        "nigh on"
    ]
    answer = curator.get(API + "terms/", {"label": "PRE", "page_size": 2}).json()
    assert [(row["term"], row["source"]) for row in answer["results"]] == [
        ("nigh on", "curator"),
        ("almost never", "starter"),
    ]
    assert {"label": "PRE", "name": "Pre-suppositional", "terms": answer["count"]}.items() <= curator.get(API).json()[
        8
    ].items()


def test_the_api_imports_moves_exports_and_undoes(curator, run_jobs):
    upload = {"files": SimpleUploadedFile("mine.csv", b"term,label\nwobbles,SD\nnigh on,SD\n")}
    job = curator.post(API + "imports/", upload, "multipart").json()
    run_jobs()
    assert curator.get(API + "imports/").json()["results"][0]["result"]["added"] == {"SD": 2}
    curator.post(API + "terms/", {"action": "move", "label": "SD", "to": "PRE", "terms": ["nigh on"]})
    assert b"nigh on,PRE,curator" in curator.get(API + "export/?label=PRE").getvalue()
    assert curator.post(f"{API}imports/{job['id']}/undo/").status_code == 202
    run_jobs()
    assert b"wobbles" not in curator.get(PAGE + "export/").getvalue()


@pytest.mark.parametrize(
    "body",
    [
        {"label": "ADR", "terms": ["x"]},
        {"label": "SD", "terms": []},
        {"label": "SD", "terms": ["nausea"], "action": "move"},
        {"label": "SD", "terms": ["nausea"], "action": "move", "to": "SD"},
        ["nausea"],
    ],
)
def test_a_bad_change_is_refused(curator, body):
    assert curator.post(API + "terms/", body).status_code == 400
    assert not Term.objects.exists()


@pytest.mark.parametrize("query", ["\x01", "%", "x" * 300])
def test_an_odd_search_finds_nothing(curator, project, query):
    add_terms(project, "SD", ["wobbles"])
    assert len(curator.get(PAGE, {"q": query}).context["page"]) == 0


def test_an_annotator_reads_and_cannot_change(join, client_of):
    client = client_of(join("annotator"))
    assert "checkbox" not in client.get(PAGE).text
    assert client.get(API + "terms/?label=SD").status_code == 200
    for url in (PAGE + "change/", PAGE + "imports/", API + "terms/", API + "imports/"):
        assert client.post(url).status_code == 403


def test_a_stale_change_is_refused_and_a_repeat_does_nothing(curator, manager, client_of):
    seen = {"label": "SD", "version": curator.get(API).json()[0]["version"]}
    move = {**seen, "action": "move", "to": "SYM", "terms": ["rash"]}
    assert [curator.post(API + "terms/", move).json()["changed"] for _ in range(2)] == [["rash"], []]
    for action in ("add", "remove"):
        reply = client_of(manager).post(API + "terms/", {**seen, "action": action, "terms": ["nausea", "rash"]})
        assert reply.status_code == 409 and "curator moved “rash” from SD to SYM" in reply.json()["detail"]
    assert client_of(manager).post(API + "terms/", {**seen, "terms": ["wobbles"]}).status_code == 200
    assert [row["term"] for row in curator.get(API + "history/").json()["results"]] == ["wobbles", "rash"]
    assert "manager added “wobbles” to SD" in curator.get(PAGE + "history/").text
