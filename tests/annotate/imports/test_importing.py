import datetime
import sqlite3

import pytest
from django.core.management import CommandError, call_command

from annotate.imports import pipeline
from annotate.imports.posts import store
from annotate.jobs.queue import release
from annotate.jobs.work import Work
from annotate.labelling.save import save_annotation
from annotate.models import Annotation, Concept, Job, Post, Project, State, Suggestion, Version
from medlabel.errors import UserError
from medlabel.formats import post_store
from medlabel.formats.limits import MAX_POST_LENGTH
from medlabel.text.spans import Span

RASH = {"id": "1", "text": "rash and itch", "label": [[0, 4, "SD"]]}


def notices(report):
    return {notice["message"].split()[0]: notice["count"] for notice in report["notices"]}


def marks(spans):
    return [tuple(span.mark) for span in spans]


def test_a_labelled_line_is_gold_and_covers_the_classes_in_its_file(load):
    load(RASH, {"id": "2", "text": "Zoloft", "label": [[0, 6, "d"]]}, {"text": "fine", "label": []}, {"text": "new"})
    rash, _, empty, unlabelled = Post.objects.order_by("pk")
    assert (rash.gold_spans, rash.gold_covers) == ([Span(0, 4, "SD", "imported")], ["D", "SD"])
    assert (empty.state, empty.gold, unlabelled.state, unlabelled.gold) == (State.GOLD, [], State.OPEN, None)
    assert Version.objects.count() == Annotation.objects.count() == 3


def test_each_file_covers_only_its_own_classes(project, tmp_path):
    (tmp_path / "a.csv").write_text("text,start,end,label\nrash,0,4,SD\n")
    (tmp_path / "b.csv").write_text("text,start,end,label\nZoloft,0,6,D\n")
    pipeline.import_paths(project, "posts", [tmp_path], {})
    assert dict(Post.objects.values_list("text", "gold_covers")) == {"rash": ["SD"], "Zoloft": ["D"]}


def test_importing_again_adds_nothing(load):
    rows = RASH, {"text": "no id"}, {"text": "itch", "label": [[0, 4, "SD"]], "origin": "model"}
    load(*rows)
    report = load(*rows)
    assert [report[key] for key in ("added", "known", "annotations", "suggestions")] == [0, 3, 0, 0]
    assert (Post.objects.count(), Version.objects.count()) == (3, 1)


@pytest.mark.parametrize("together", [True, False])
def test_a_post_is_its_id_and_its_text(load, together):
    first, *rest = (
        {"id": "1", "text": "a"},
        {"id": "1", "text": "b"},
        {"id": "2", "text": "a"},
        {"id": "1", "text": "a"},
    )
    report = load(first, *rest) if together else load(first) and load(*rest)
    assert list(Post.objects.order_by("pk").values_list("key", "text", "duplicate")) == [
        ("1", "a", False), ("1", "b", False), ("2", "a", True),
    ]  # fmt: skip
    assert (report["duplicates"], notices(report)) == (1, {"Posts": 1})


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(("second", "state"), [([[0, 4, "SD"]], State.GOLD), ([[9, 13, "SD"]], State.DISPUTED)])
def test_further_annotators_join_their_post(load, together, second, state):
    rows = {**RASH, "annotator": "model-a"}, {**RASH, "annotator": "model-b", "label": second}
    for batch in [rows] if together else [rows[:1], rows[1:]]:
        load(*batch)
    assert list(Post.objects.values_list("state", "finished")) == [(state, 2)]


def test_changed_labels_are_a_new_version_and_keep_classes_that_the_file_lacks(load):
    load({**RASH, "label": [[0, 4, "SD"], [5, 8, "INT"]]})
    report = load({**RASH, "label": [[9, 13, "SD"]]})
    assert marks(Post.objects.get().gold) == [(5, 8, "INT"), (9, 13, "SD")]
    assert (Version.objects.count(), notices(report)) == (2, {"Annotations": 1})


def test_an_old_file_does_not_undo_a_correction(load, manager):
    load(RASH, annotator="manager")
    save_annotation(manager, Post.objects.get(), 1, "done", [Span(9, 13, "SD")])
    load(RASH, annotator="manager")
    assert marks(Post.objects.get().gold) == [(9, 13, "SD")]


def test_rows_of_one_post_join_wherever_they_lie(load):
    load("id,text,start,end,label\n1,rash itch,5,9,SD\n2,fine,,,\n1,rash itch,0,4,SD\n")
    assert [marks(post.gold) for post in Post.objects.order_by("pk")] == [[(0, 4, "SD"), (5, 9, "SD")], []]


def test_spans_are_trimmed_and_an_edge_inside_a_word_stays(load):
    load({"text": "headache rash\r\nDay 2", "label": [[4, 8, "SD"], [8, 15, "SD"]]})
    post = Post.objects.get()
    assert (post.text, marks(post.gold)) == ("headache rash\r\nDay 2", [(4, 8, "SD"), (9, 13, "SD")])


def test_changed_spans_are_counted(load):
    report = load({"text": "knee pain", "label": [[0, 4, "BPOC"], [0, 9, "SD"], [0, 9, "SD"]]})
    assert (marks(Post.objects.get().gold), notices(report)) == ([(0, 9, "SD")], {"Repeated": 1, "Overlapping": 1})


@pytest.mark.parametrize("how", [{"origin": "model"}, {}])
def test_a_models_output_becomes_suggestions_only(load, how):
    load({**RASH, **how, "side_effect": 1}, {"text": "fine", "label": [], **how}, by_model=not how)
    suggested = Suggestion.objects.order_by("pk").values_list("spans", flat=True)
    assert [spans and [*spans[0].mark, spans[0].origin] for spans in suggested] == [
        [0, 4, "SD", "model"], [],
    ]  # fmt: skip
    assert set(Post.objects.values_list("state", "side_effect")) == {(State.OPEN, None)}


def test_concepts_and_flags_are_kept(load):
    load({**RASH, "concepts": [[0, 4, 10037844, "Rash"]], "side_effect": 0})
    post = Post.objects.get()
    assert (post.gold_spans[0].code, post.side_effect) == ("10037844", False)
    assert list(Concept.objects.values_list("code", "name")) == [("10037844", "Rash")]


def test_a_later_file_fills_blanks_and_changes_nothing_else(load):
    load({"id": "1", "text": "rash", "drug": "zoloft"})
    load({"id": "1", "text": "rash", "drug": "paxil", "date": "2024-01-31", "side_effect": 1})
    assert Post.objects.values_list("drug", "date", "side_effect").get() == ("zoloft", datetime.date(2024, 1, 31), True)


def test_foreign_classes_are_mapped_or_left_out(load):
    report = load({**RASH, "label": [[0, 4, "ADR"], [5, 8, "PER"]]}, classes={"adr": "SD", "PER": "O"})
    assert (marks(Post.objects.get().gold), notices(report)) == ([(0, 4, "SD")], {"Spans": 1})


def test_identifiers_are_masked_and_the_author_hashed(load):
    row = {"text": "jo@example.org rash", "label": [[15, 19, "SD"]], "author": "jo", "reason": "@jo_lee"}
    report = load(
        {**row, "source": "https://example.org/u/jo"}, {**row, "annotator": "model-b"}, {"text": "itch", "author": "jo"}
    )
    first, second = Post.objects.order_by("pk")
    assert (first.text, first.extra, first.source) == ("X" * 14 + " rash", {"reason": "X" * 7}, "example.org")
    assert (report["masked"], len(first.author), first.author) == ({"e-mail addresses": 1}, 32, second.author)


def test_masking_can_be_turned_off(load):
    load({"text": "jo@example.org"}, mask=False)
    assert Post.objects.get().text == "jo@example.org"


@pytest.mark.parametrize(
    ("last", "options", "month"), [("31/01/2024", {}, 2), ("01/31/2024", {}, 1), ("", {"dates": "month-first"}, 1)]
)
def test_the_whole_column_decides_the_order_of_dates(load, last, options, month):
    load(f"text,date\na,01/02/2024\nb,{last}\n", **options)
    assert Post.objects.get(text="a").date.month == month


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"text": "rash", "label": [[0, 99, "SD"]]}, "row 2: The span 0–99 does not fit"),
        ({"text": "rash", "label": [[0, 4, "ADR"]]}, "row 2: “ADR” is not a class"),
        ({"text": "a" * (MAX_POST_LENGTH + 1)}, "row 2: The post is longer than the limit of 50,000"),
        ({"text": "rash", "id": "1" * 256}, "row 2: Its id is longer"),
        ({"text": "rash", "date": "soon"}, "row 2: “soon” is not a date"),
    ],
)
def test_one_bad_row_refuses_all_unless_it_is_to_be_skipped(load, bad, message):
    with pytest.raises(UserError, match=message):
        load(RASH, bad)
    assert not Post.objects.exists()
    report = load(RASH, bad, skip_bad_rows=True)
    assert (report["added"], report["bad_rows"], message in report["problems"][0]) == (1, 1, True)


def test_the_refusal_names_every_class_that_needs_a_map(load):
    with pytest.raises(UserError, match=r"such as ADR=SD: ADR, Skin\. ADR=\+ adds"):
        load({**RASH, "label": [[0, 4, "ADR"], [5, 8, "SD"], [9, 13, "Skin"]]})


def test_dates_that_never_show_their_order_are_not_guessed(load):
    with pytest.raises(UserError, match="row 2: The date “01/02/2024” is 2024-02-01 or 2024-01-02"):
        load("text,date\na,01/02/2024\n", skip_bad_rows=True)


def test_empty_rows_are_reported_and_an_empty_file_refused(load):
    assert load("id,text\n1,a\n\n2, \n")["notices"][0]["places"] == ["posts.csv, row 3", "posts.csv, row 4"]
    with pytest.raises(UserError, match="There are no posts"):
        load()


def test_a_failure_while_storing_leaves_nothing(load, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(store, "set_aside", fail)
    with pytest.raises(UserError, match="disk is full"):
        load(RASH)
    assert not Post.objects.exists() and not Annotation.objects.exists()


def test_a_job_that_runs_again_after_storing_only_reports(load):
    report = load(RASH)
    assert pipeline.run(Work(Job.objects.get(kind="import"))) == report


def test_a_post_that_another_import_adds_meanwhile_is_not_doubled(load, add_post, monkeypatch):
    match = store.match

    def match_then_race(*arguments):
        extent = match(*arguments)
        if not Post.objects.exists():
            add_post(RASH["text"], key="1")
        return extent

    monkeypatch.setattr(store, "match", match_then_race)
    assert (load(RASH)["known"], Post.objects.get().state) == (1, State.GOLD)


def test_labels_reach_their_own_posts_across_batches(load, monkeypatch):
    monkeypatch.setattr(post_store, "BATCH", 3)
    rows = [{"text": "a" * size, **({"label": [[0, size, "SD"]]} if size % 3 else {})} for size in range(1, 20)]
    load(*rows[::4])
    load(*rows)
    assert {(len(a.post.text), a.spans[0].end) for a in Annotation.objects.all()} == {
        (n, n) for n in range(20) if n % 3
    }


def test_the_command_makes_its_project_unless_it_fails(db, tmp_path, capsys):
    path = tmp_path / "a b.csv"
    path.write_text("Story,start,end,label\nrash,0,4,ADR\n")
    with pytest.raises(CommandError, match="“ADR” is not a class"):
        call_command("import", "New", path, "--column", "text=Story")
    assert not Project.objects.exists()
    call_command("import", "New", path, "--column", "text=Story", "--map", "ADR=SD", "--annotator", "model-a")
    assert capsys.readouterr().out.startswith("Posts added: 1\nAnnotations added: 1\nSpans added: 1\nRows: 1 in all")
    assert Annotation.objects.values_list("project__slug", "annotator").get() == ("new", "model-a")


def texts():
    return list(Post.objects.order_by("pk").values_list("text", flat=True))


@pytest.mark.parametrize(
    "table",
    [
        ",kind,text\n0,post,{}\n1,comment,{}\n",
        "kind,text,\npost,{},seen\npost,{},seen\n",
        "kind,experience\npost,{}\npost,{}\n",
        "kind,where,text\npost,forum,{}\ncomment,website,{}\n",
        "Source,WebMD\nid,text\n1,{}\n2,{}\n",
        "id,text\n1,{}\nid,text\n2,{}\n",
    ],
)
def test_no_post_is_taken_for_the_header_nor_a_header_for_a_post(load, table):
    posts = ["a rash on both my arms", "sick all day and all night"]
    load(table.format(*posts))
    assert texts() == posts


def test_a_short_first_post_is_kept_and_an_unknown_header_is_reported(load):
    long = "my head hurts all day and all of the night"
    load(f"I feel sick\n{long}\n")
    assert texts() == ["I feel sick", long]
    assert notices(load(f"Erfahrung\n{long}\n")) == {"Row": 1}


@pytest.mark.parametrize("names", ["start_offset,end_offset,label", "Begin,End,Type", "start_char,end_char,entity"])
def test_a_span_table_may_name_its_columns_as_other_tools_do(load, names):
    load(f"text,{names}\nrash and itch,0,4,SD\n")
    assert (marks(Post.objects.get().gold), Post.objects.get().extra) == ([(0, 4, "SD")], None)


def test_the_start_end_and_type_of_a_treatment_are_no_span(load):
    load("text,start,end,type\nrash,2019,2021,tablet\n")
    assert Post.objects.get().gold is None


def test_spans_are_found_under_a_key_that_the_first_rows_lack(load):
    load(*({"text": f"post {n}"} for n in range(300)), {"text": "rash", "entities": [[0, 4, "SD"]]})
    assert [(marks(post.gold), post.extra) for post in Post.objects.gold()] == [([(0, 4, "SD")], None)]


def test_deleted_and_anonymous_authors_are_not_one_person(load):
    load("text,author\na,[deleted]\nb,Anonymous\nc,jo\n")
    assert [bool(post.author) for post in Post.objects.order_by("pk")] == [False, False, True]


def test_an_annotator_that_the_file_overrules_is_reported(load):
    assert notices(load({**RASH, "annotator": "ann"}, annotator="bo")) == {"Rows": 1}


@pytest.mark.parametrize("order", ["F --map ADR=SD X=D", "--map ADR=SD X=D F", "--annotator ann F --map ADR=SD"])
def test_options_may_come_before_the_files(project, tmp_path, order):
    path = tmp_path / "posts.jsonl"
    path.write_text('{"text": "rash", "label": [[0, 4, "ADR"]]}')
    call_command("import", project.slug, *(str(path) if word == "F" else word for word in order.split()))
    assert marks(Post.objects.get().gold) == [(0, 4, "SD")]


def test_an_import_that_dies_just_after_its_commit_is_still_taken_in(load, django_capture_on_commit_callbacks):
    load({"id": "1", "text": "rash"})  # in a test's transaction nothing is announced, as if it had died
    Job.objects.update(status=Job.Status.RUNNING)
    with django_capture_on_commit_callbacks(execute=True):
        release(Job.objects.get().worker, died=True)
    assert {("import", "done"), ("findings-follow", "queued")} <= set(Job.objects.values_list("kind", "status"))
