"""What erasing a post or a column, and undoing an import, do to drug decisions, audits and reports."""

import pytest

from annotate.imports.pipeline import plan_undo, start_undo
from annotate.imports.posts.columns import drop_columns
from annotate.models import Import, ImportedPost, Post
from findings.audits.models import Audit
from findings.reports.models import StudyReport
from findings.scope.models import DrugDecision
from tests.medlabel.site.test_erasing import WORD, tables_with_word


def erase(call, post):
    named = call("get", f"posts/{post.pk}/erase/")["phrases"]
    call("post", f"posts/{post.pk}/erase/", 204, confirm=str(post.pk))
    return named


def test_an_unlisted_drug_goes_with_the_last_post_that_has_it(reviews, call, client, run_jobs):
    (first, last), (known,) = reviews.add(2, WORD.title(), ["nausea"]), reviews.add(1, "Prozac", ["rash"])
    reviews.add(2, "Zoloft", ["nausea"])
    reviews.count()
    for path, data in (
        ("drugs/decisions/", {"action": "group", "name": "Mine", "drugs": [WORD, "Zoloft"]}),
        *(("audits/", {"drug": drug, "posts": 1}) for drug in (WORD, "Mine")),
        *(("reports/", options) for options in ({"drugs": ["Mine"]}, {"drugs": ["Prozac"], "against": [WORD.title()]})),
        *(("drugs/decisions/", {"action": "exclude", "name": drug}) for drug in (WORD, "Prozac")),
    ):
        assert client.post(f"/api/projects/trial/{path}", data).status_code < 300
        run_jobs()
    assert (erase(call, first), erase(call, known), DrugDecision.objects.count()) == ([], [], 3)
    assert StudyReport.objects.count() == 2
    assert erase(call, last) == [WORD]
    run_jobs()
    assert tables_with_word() == set() and not StudyReport.objects.exists()
    assert dict(DrugDecision.objects.values_list("name", "members")) == {"mine": ["sertraline"], "fluoxetine": []}
    audit = Audit.objects.get()
    assert (audit.drug, audit.members, call("get", f"audits/{audit.pk}/")["removed"]) == ("Mine", ["sertraline"], 2)


def test_a_dropped_column_leaves_the_findings_and_their_reports_at_once(project, reviews, client, run_jobs):
    for ward, sex in ((WORD, "f"), ("west", "m")):
        reviews.add(5, "Zoloft", ["nausea"], extra={"ward": ward, "sex": sex})
    reviews.count()
    for column in ("ward", "sex"):
        client.post("/api/projects/trial/reports/", {"splits": [column]})
        run_jobs()
    assert {"findings.ColumnValue", "findings.StudyReport"} <= tables_with_word()
    drop_columns(project, ["ward"])
    assert (tables_with_word(), StudyReport.objects.get().options["splits"]) == (set(), ["sex"])


@pytest.mark.parametrize("withdrawn", [False, True])
def test_an_undo_leaves_the_frame_of_an_audit_whole_unless_that_is_withdrawn(
    project, manager, reviews, call, client, run_jobs, withdrawn
):
    record = Import.objects.create(project=project, name="a.csv", stored=project.created)
    posts = [*reviews.add(20, "Zoloft", ["nausea"]), *reviews.add(3, "Prozac")]
    ImportedPost.objects.bulk_create(ImportedPost(cause=record, post=post) for post in posts)
    reviews.count()
    client.post("/api/projects/trial/audits/", {"drug": "Zoloft", "posts": 5})
    audit = f"audits/{Audit.objects.get().pk}/"
    call("patch", audit, withdrawn=withdrawn)
    plan = plan_undo(record)
    start_undo(manager, record, plan.version)
    run_jobs()
    assert (plan.goes, Post.objects.count()) == (({"Posts": 23}, 0) if withdrawn else ({"Posts": 3}, 20))
    call("patch", audit, 400 if withdrawn else 200, withdrawn=False)
