import gzip
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotate.dictionaries.changes import add_terms, move_terms, remove_terms, withdraw_terms
from annotate.dictionaries.search import Listing, summaries
from annotate.dictionaries.store import dictionary_spans, has_term, project_dictionaries, published_dictionaries
from annotate.imports import terms as importing
from annotate.imports.pipeline import receive, start
from annotate.jobs.queue import cancel_job
from annotate.models import Blob, Job, Project, Term
from annotate.projects.classes import add_class


@pytest.fixture
def imported(manager, run_jobs):
    def imported(content, label="SD", name="terms.csv"):
        job = start(
            manager, receive(manager, "terms", [SimpleUploadedFile(name, content.encode())], {"label": label})
        ).job
        run_jobs()
        job.refresh_from_db()
        manager.project.refresh_from_db()
        return job

    return imported


def counts(job):
    return {key: job.result[key] for key in ("added", "known", "left_out")}


def own_terms():
    return set(Term.objects.filter(removed=False).values_list("label", "text"))


def command(*arguments):
    out = io.StringIO()
    call_command("dictionary", *map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def conso(concept, name, term_type="BN"):
    return f"{concept}|ENG|||||||||| SRC|{term_type}|1|{name}||N||\n"


def test_an_import_counts_what_it_added_knew_and_left_out(project, imported):
    job = imported(f"wobbles\nWOBBLES\nnausea\n{'word ' * 11}\n")
    assert counts(job) == {"added": {"SD": 1}, "known": 1, "left_out": 1}
    assert list(Term.objects.values_list("label", "text", "source")) == [("SD", "wobbles", "terms.csv")]
    assert not Blob.objects.exists()


def test_a_file_imported_twice_adds_nothing(imported):
    imported("wobbles\n")
    assert counts(imported("wobbles\n")) == {"added": {}, "known": 1, "left_out": 0}


def test_no_import_or_undo_overrides_a_removal_or_a_move(project, imported, undo):
    imported("aaa\nbbb\n")
    remove_terms(project, "SD", ["nausea", "aaa"])
    move_terms(project, "SD", ["rash", "bbb"], "SYM")
    for undone_first in (False, True):
        if undone_first:
            undo(0), undo(1)
        result = imported("nausea\nrash\naaa\nbbb\n").result
        assert (result["added"], result["known"], result["kept_out"]) == ({}, 0, 4)
        assert not project_dictionaries(project).terms["SD"] & {"nausea", "rash", "aaa", "bbb"}
        assert own_terms() >= {("SYM", "bbb")}
    assert [entry.term for entry in Listing(project, "SD", removed=True)] == ["aaa", "bbb", "nausea", "rash"]
    assert summaries(project)[1].terms == len(project_dictionaries(project).terms["SD"])


def test_a_withdrawn_term_can_be_imported_and_a_removed_one_stays_removed(project, imported):
    remove_terms(project, "SD", ["nausea"])
    add_terms(project, "SD", ["aaa", "nausea"])
    assert withdraw_terms(project, "SD", ["aaa", "nausea"]) == ["aaa", "nausea"]
    imported("aaa\nnausea\n")
    assert [has_term(project, "SD", term) for term in ("aaa", "nausea")] == [True, False]


@pytest.mark.parametrize(("first", "left", "source"), [(0, {"bbb", "ccc"}, "b.csv"), (1, {"aaa", "bbb"}, "a.csv")])
def test_a_term_goes_with_the_last_list_that_holds_it(imported, undo, first, left, source):
    imported("aaa\nbbb\n", name="a.csv"), imported("bbb\nccc\n", name="b.csv")
    plan = undo(first)
    assert (plan.goes, plan.stays) == ({"Terms in SD": 1}, {"Terms that another import holds": 1})
    assert ({text for _, text in own_terms()}, Term.objects.get(text="bbb").source) == (left, source)
    undo(1 - first)
    assert not Term.objects.exists()


def test_a_class_of_the_projects_own_has_a_dictionary(project, imported):
    add_class(project, "WD", "Withdrawal")
    assert imported("term,label\nbrain zaps galore,withdrawal\nmadeupine,Drug\n", "").result["added"] == {
        "D": 1,
        "WD": 1,
    }
    assert [span.label for span in dictionary_spans(project, "brain zaps galore")] == ["WD"]
    assert "brain zaps galore,WD,terms.csv" in command("trial", "--export", "--label", "wd")


@pytest.mark.parametrize(
    ("content", "message"),
    [("term,label\nwobbles,SD\nitch,ADR\n", "row 3"), ("term,label\n", "holds no terms"), ("a\nb\nc\n", "the limit")],
)
def test_a_bad_file_adds_nothing(imported, monkeypatch, content, message):
    monkeypatch.setattr(importing, "MAX_TERMS", 2)
    job = imported(content)
    assert job.status == Job.Status.FAILED and message in job.message
    assert not Term.objects.exists() and not Blob.objects.exists()


def test_a_cancelled_import_takes_its_terms_out_again(project, imported, monkeypatch):
    add_terms(project, "SD", ["aaa"])
    insert_rows = importing.insert_rows

    def insert_then_cancel(*arguments, **options):
        insert_rows(*arguments, **options)
        cancel_job(Job.objects.get(kind="dictionary"))

    monkeypatch.setattr(importing, "BATCH", 2)
    monkeypatch.setattr(importing, "insert_rows", insert_then_cancel)
    assert imported("aaa\nbbb\nccc\nddd\n").status == Job.Status.CANCELLED
    assert list(Term.objects.values_list("text", flat=True)) == ["aaa"]


def test_an_import_that_was_cut_off_resumes_with_the_same_result(manager, run_jobs):
    record = receive(manager, "terms", [SimpleUploadedFile("terms.txt", b"aaa\nbbb\n")], {"label": "SD"})
    job = start(manager, record).job
    Term.objects.create(project=manager.project, label="SD", text="aaa", cause=record)
    run_jobs()
    job.refresh_from_db()
    assert job.result["added"] == {"SD": 2} and Term.objects.count() == 2


def test_undoing_an_import_leaves_what_people_added_before_or_since(project, imported, undo):
    add_terms(project, "SD", ["aaa"])
    imported("aaa\nbbb\nccc\nddd\nnausea\n")
    move_terms(project, "SD", ["ccc"], "SYM")
    add_terms(project, "SD", ["ddd"])
    assert undo().goes == {"Terms in SD": 1}
    assert own_terms() == {("SD", "aaa"), ("SYM", "ccc"), ("SD", "ddd")}


def test_experiments_get_imported_terms_and_nothing_learnt_from_posts(project, imported, add_post):
    imported("aaa\n")
    add_terms(project, "SD", ["bbb"])
    add_post("anxiety", [(0, 7, "SD")])
    published = published_dictionaries(project)
    assert published.terms["SD"] & {"aaa", "bbb", "nausea"} == {"aaa", "nausea"}
    assert published.preferred["anxiety"] == "SYM"


def test_rxnorms_everyday_words_are_left_out(imported):
    job = imported("".join(conso(1, name) for name in ("Madeupex", "Today", "water", "Z")), "", "RXNCONSO.RRF")
    assert counts(job) == {"added": {"D": 1}, "known": 0, "left_out": 3}


def test_the_command_makes_the_project_and_finds_mrsty_beside_mrconso(db, tmp_path):
    (tmp_path / "MRCONSO.RRF").write_text(conso("C0000001", "Wobbles"))
    (tmp_path / "MRSTY.RRF.gz").write_bytes(gzip.compress(b"C0000001|T184|A2|Sign or Symptom|AT1||\n"))
    assert command("New", tmp_path / "MRCONSO.RRF") == "Added 1 to SOSY_DSYN.\n"
    assert has_term(Project.objects.get(slug="new"), "SOSY_DSYN", "wobbles")


def test_an_export_imports_into_the_same_dictionaries(project, tmp_path):
    add_terms(project, "SD", ["=1+1", "Smith's twitch", 'a "buzz", of sorts', "# 1 fan", "side effect", "😩"])
    add_terms(project, "UMLS_BPOC", ["liver"])
    (tmp_path / "all.csv").write_text(command("trial", "--export"), newline="")
    command("copy", tmp_path / "all.csv")
    copy = Project.objects.get(slug="copy")
    assert project_dictionaries(copy, umls=True) == project_dictionaries(project, umls=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["missing.txt"], "No such file"), ([], "Give either"), ([__file__, "--label", "ADR"], "not a class")],
)
def test_the_command_says_what_is_wrong_and_makes_no_project(db, arguments, message):
    with pytest.raises(CommandError, match=message):
        command("new", *arguments)
    assert not Project.objects.exists()
