"""Flags, guidelines, terms and concepts: what an annotator reads and sends besides labels."""

from annotate.dictionaries.store import has_term
from annotate.models import ProposedTerm

BLARG = {"start": 0, "end": 5, "label": "SD"}


def notes(person, query=""):
    return [flag["note"] for flag in person.get(f"flags/{query}").json()["results"]]


def test_a_flag_waits_for_a_curator_and_not_for_other_annotators(ann, bob, curator, add_post):
    flag = ann.post(f"posts/{add_post('odd').pk}/flags/", {"note": "<b>Spam?</b>"}).json()
    assert (notes(ann), notes(curator), notes(bob)) == (["<b>Spam?</b>"], ["<b>Spam?</b>"], [])
    assert "&lt;b&gt;Spam?" in curator.client.get("/projects/trial/label/flags/").text
    path = f"/api/projects/trial/flags/{flag['id']}/"
    assert ann.client.put(path, {"resolved": True}).status_code == 403
    assert curator.client.put(path, {"resolved": True}).json()["resolved_by"] == "cora"
    assert (notes(curator, "?resolved=false"), notes(curator, "?resolved=true")) == ([], ["<b>Spam?</b>"])


def test_a_note_on_a_blind_post_waits_until_the_curator_may_see_its_labels(ann, curator, add_post):
    post = add_post("odd", double=True)
    ann.post(f"posts/{post.pk}/flags/", {"note": "I marked it SD"})
    assert notes(curator) == []
    curator.save(post.pk)
    assert notes(curator) == ["I marked it SD"]


def test_only_a_manager_edits_the_guidelines(ann, curator, manager, client_of):
    path, body = "/api/projects/trial/guidelines/", {"guidelines": "Mark <all> drugs."}
    assert curator.client.put(path, body).status_code == 403
    assert curator.client.post("/projects/trial/label/guidelines/", body, format="multipart").status_code == 403
    assert client_of(manager).put(path, body).status_code == 200
    assert ann.get("guidelines/").json()["guidelines"] == body["guidelines"]
    assert "Mark &lt;all&gt; drugs." in ann.client.get("/projects/trial/label/").text


def test_an_annotators_term_waits_for_review_and_a_curators_goes_in(ann, curator, project, add_post):
    path = f"posts/{add_post('Blarg again').pk}/terms/"
    assert [ann.post(path, BLARG).json()["outcome"] for _ in range(2)] == ["proposed"] * 2
    assert list(ProposedTerm.objects.values_list("text", "label", "annotator")) == [("blarg", "SD", "ann")]
    assert not has_term(project, "SD", "blarg")
    assert [curator.post(path, BLARG).json()["outcome"] for _ in range(2)] == ["added", "known"]
    assert has_term(project, "SD", "blarg")


def test_no_term_comes_from_a_held_out_post(curator, add_post):
    assert curator.post(f"posts/{add_post('Blarg', held_out=True).pk}/terms/", BLARG).status_code == 400


def test_a_spans_own_concept_wins_over_its_phrases(ann):
    answer = ann.post("span-concept/", {"phrase": "Nausea", "search": "headache"}).json()
    assert (answer["current"]["name"], answer["found"][0]["name"]) == ("Nausea", "Headache")
    chosen = answer["found"][0]
    assert ann.post("span-concept/", {"phrase": "Nausea", "code": chosen["code"]}).json()["current"] == chosen


def test_the_same_flag_twice_is_one(ann, add_post):
    path = f"posts/{add_post('odd').pk}/flags/"
    assert len({ann.post(path, {"note": "Spam?"}).json()["id"] for _ in range(2)}) == 1


def test_stale_guidelines_are_refused_and_stay_in_the_form(manager, client_of, project):
    client, path = client_of(manager), "/api/projects/trial/guidelines/"
    seen = client.get(path).json()["version"]
    assert [client.put(path, {"guidelines": text, "version": seen}).status_code for text in "aab"] == [200, 200, 409]
    page = client.post("/projects/trial/label/guidelines/", {"guidelines": "mine", "version": seen}, format="multipart")
    project.refresh_from_db()
    assert (project.guidelines, ">mine</textarea>" in page.text) == ("a", True)
