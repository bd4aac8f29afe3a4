import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotate.concepts.lookup import (
    concept_names,
    current_codes,
    imported_vocabulary,
    phrase_codes,
    search_concepts,
    with_codes,
)
from annotate.jobs.work import run_here
from annotate.models import Blob, Concept
from findings.mentions.jobs import UPDATE
from medlabel.formats.records import Record
from medlabel.text.spans import Span
from training.concepts.codebook import phrase_uses, store_guesses
from training.concepts.coding import code_records

API = "/api/projects/trial/"


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch, tmp_path):
    monkeypatch.setenv("MEDLABEL_ENCODER", str(tmp_path))


@pytest.fixture
def run(project, tmp_path, capsys):
    """Run a command on a file of these rows, and return what it prints."""

    def run(command, *rows):
        (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        call_command(command, "trial", tmp_path / "rows.jsonl")
        return capsys.readouterr().out.splitlines()

    return run


def codes(run, *texts):
    return [json.loads(line)["code"] for line in run("code", *({"text": text} for text in texts))]


def test_the_starter_vocabulary_serves_until_there_is_another(run, project):
    assert codes(run, "Up all night", "", "insomnia") == ["ml:insomnia", "", "ml:insomnia"]
    assert search_concepts(project, "up all night") == [("ml:insomnia", "Insomnia")]
    run("vocabulary", {"text": "awake all night", "code": 7, "name": "Sleeplessness"})
    assert codes(run, "up all night", "anything else") == ["7", "7"]
    assert search_concepts(project, "awake") == search_concepts(project, "7") == [("7", "Sleeplessness")]


def test_a_file_imported_twice_votes_once(run, project):
    for _ in range(2):
        run("vocabulary", {"text": "sick", "code": "V"}, *[{"text": "sick", "code": "N"}] * 2)
    assert imported_vocabulary(project).votes == {("sick", "V"): 1, ("sick", "N"): 2}
    assert codes(run, "sick") == ["N"]


def test_a_name_adds_no_vote_to_its_own_row(run):
    run(
        "vocabulary",
        {"text": "cold", "code": "A", "name": "Cold"},
        *[{"text": "cold", "code": "B", "name": "Chills"}] * 2,
    )
    assert codes(run, "cold") == ["B"]


def test_a_bad_row_imports_nothing(run):
    with pytest.raises(CommandError, match="row 2"):
        run("vocabulary", {"text": "sick", "code": "N"}, {"text": "rash"})
    assert not Concept.objects.exists()


def test_the_codes_on_spans_teach_the_coder(run):
    run("import", {"text": "green about the gills", "label": [[0, 21, "SD"]], "concepts": [[0, 21, "C1", "Gills"]]})
    assert codes(run, "green around the gills", "rashes") == ["C1", "ml:rash"]


def test_new_spans_are_coded_only_where_sure(project):
    spans = [Span(0, 10, "SD"), Span(11, 16, "SYM"), Span(17, 23, "D")]
    [post] = code_records(project, [Record("", "headachess xqzzy Zoloft", spans)])
    coded, names = post.spans, post.names
    assert [span.code for span in coded] == ["ml:headache", "", ""]
    assert names == {"ml:headache": "Headache"}


def test_one_decision_codes_every_occurrence_and_can_be_undone(project, add_post, manager, client_of):
    def effects():
        run_here(project, UPDATE)
        return [(row["effect"], row["posts"]) for row in client.get(API + "findings/").json()["results"]]

    client = client_of(manager)
    for text in ("xqzzy 1", "Xqzzy 2", "XQZZY 3"):
        add_post(text, [(0, 5, "SD")], drug="Zoloft", held_out=text.endswith("3"))
    assert effects() == [("xqzzy", 3)]
    [waiting] = client.get(API + "review/phrases/").json()["results"]
    assert (waiting["phrase"], waiting["posts"], waiting["example"]) == ("xqzzy", 2, "xqzzy 1")
    assert "xqzzy 1" in client.get("/projects/trial/review/phrases/").text

    client.post(f"/projects/trial/review/phrases/{waiting['id']}/", {"concept": "tremor"}, format="multipart")
    assert with_codes(project, [("Xqzzy", [Span(0, 5, "SD")])])[1] == {"ml:tremor": "Tremor"}
    assert effects() == [("Tremor", 3)]
    assert client.get(API + "review/phrases/").json()["count"] == 0

    decision = f"{API}review/phrases/{waiting['id']}/decision/"
    assert client.put(decision, {"concept": "no such thing"}, format="json").status_code == 400
    client.delete(decision)
    assert effects() == [("xqzzy", 3)]
    assert client.get(API + "review/phrases/").json()["count"] == 1


def test_a_vocabulary_is_uploaded_and_removed_but_codes_in_use_stay(project, add_post, manager, client_of, run_jobs):
    client = client_of(manager)
    file = SimpleUploadedFile("ours.csv", b"code,name,synonyms\n1,Nausea,queasy\n2,Rash,\n")
    assert client.post(API + "vocabulary/", {"files": [file]}, format="multipart").status_code == 202
    run_jobs()
    assert client.get(API + "vocabulary/").json() == [{"name": "ours.csv", "concepts": 2, "synonyms": 1}]
    assert client.get(API + "concepts/", {"q": "Queasy"}).json() == [{"code": "1", "name": "Nausea"}]
    assert not Blob.objects.exists()
    add_post("rash", [(0, 4, "SD", "drawn", "2")])
    client.delete(API + "vocabulary/?name=ours.csv")
    assert list(Concept.objects.values_list("name", flat=True)) == ["Rash"]
    assert "The codes on spans" in client.get("/projects/trial/findings/vocabulary/").text


def test_a_vocabulary_of_medical_names_understands_patients(run, project):
    run("vocabulary", *({"code": code, "name": name} for code, name in [("1", "Myalgia"), ("2", "Weight increased")]))
    assert codes(run, "Muscle aches", "put on weight") == ["1", "2"]
    assert search_concepts(project, "sore musc") == [("1", "Myalgia")]
    assert current_codes(project, ["ml:muscle-pain", "ml:rash"]) == {"ml:muscle-pain": "1", "ml:rash": "ml:rash"}


def test_two_concepts_with_one_name_are_told_apart(run, project):
    run("vocabulary", {"code": "1", "name": "Cold"}, {"code": "2", "name": "Cold"})
    assert concept_names(project, ["1", "2"]) == {"1": "Cold", "2": "Cold (2)"}


def test_a_lowest_level_term_counts_as_its_parent_and_an_old_one_codes_nothing(project, tmp_path):
    rows = ["1$Nausea$1$$$$$$$Y$$", "2$Collywobbles$1$$$$$$$Y$$", "3$Mulligrubs$1$$$$$$$N$$"]
    (tmp_path / "llt.asc").write_text("\n".join(rows))
    call_command("vocabulary", "trial", tmp_path / "llt.asc")
    assert current_codes(project, ["1", "2", "3"]) == {"1": "1", "2": "1", "3": "1"}
    assert phrase_codes(project, ["collywobbles", "mulligrubs"]) == {"collywobbles": "1"}


def test_guesses_are_stored_once_and_made_again_when_the_coder_has_learnt(project, add_post, run):
    post = add_post("headachess")
    uses = phrase_uses([(post.pk, post.text, [Span(0, 10, "SD")], None)])
    store_guesses(project, uses, whole=True)
    assert phrase_codes(project, ["headachess"]) == {"headachess": "ml:headache"}
    add_post("headachess!", [Span(0, 10, "SD", code="ml:migraine")])
    store_guesses(project, uses)
    assert phrase_codes(project, ["headachess"]) == {"headachess": "ml:headache"}
    store_guesses(project, {}, whole=True)
    assert phrase_codes(project, ["headachess"]) == {"headachess": "ml:migraine"}
