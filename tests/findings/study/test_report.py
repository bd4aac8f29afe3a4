import base64
import csv
import io
import json
import re
import zipfile
from html import unescape

import pytest
from django.core.management import CommandError, call_command
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from annotate.models import Post
from annotate.projects.erase import erase_post
from findings.audits.models import Frame
from findings.reports.models import StudyReport
from findings.reports.study import FEW_HELD_OUT, ReportOptions, Study
from findings.reports.subgroups import hidden_cells
from training.registry.models import TrainedReader


@pytest.fixture
def report(tmp_path):
    """Make a report, and return its HTML and its tables by name."""

    def report(*arguments):
        call_command("report", "trial", "-o", tmp_path / "study.html", *arguments, stderr=io.StringIO())
        html = (tmp_path / "study.html").read_text(encoding="utf-8")
        links = re.findall(r'download="table-\d+-([\w-]+)\.csv" href="data:text/csv;charset=utf-8;base64,(.*?)"', html)
        files = {name: base64.b64decode(content).decode("utf-8-sig") for name, content in links}
        return html, {name: list(csv.DictReader(io.StringIO(content))) for name, content in files.items()}

    return report


@pytest.fixture
def posts(reviews):
    reviews.add(12, "Zoloft", ["nausea"], extra={"sex": "female"})
    reviews.add(2, "Zoloft", ["nausea"], extra={"sex": "male"})
    reviews.add(6, "Zoloft", ["headache"], extra={"sex": "male"})
    reviews.add(6, "Zoloft", ["headache"], extra={"sex": "female"})
    reviews.add(9, "Prozac", ["insomnia"])
    reviews.add(1, "Quuxamil", ["seizures"])
    odd = reviews.add(1, "Zoloft", ["zorbling qwx"], extra={"sex": "xyzzy"})
    reviews.count()
    return odd


def test_an_empty_project_gets_a_report_that_says_what_it_lacks(project, report):
    html, _ = report()
    assert html.count("The authors have not stated this.") == 5
    assert "We analysed 0 posts" in html and "No random sample has been read" in html


def test_the_report_has_the_projects_own_figures_and_loads_nothing(posts, reviews, call, report):
    call("put", "study/", question="Is <b>nausea</b> common?", ethics="Exempt.", version=0)
    call("post", "exclusions/", posts=[Post.objects.earliest("pk").pk], reason="Spam")
    audit = call("post", "audits/", drug="Zoloft", posts=26)
    reviews.read(Frame.objects.get(audit=audit["id"]).order)
    html, tables = report()
    assert "Is &lt;b&gt;nausea&lt;/b&gt; common?" in html
    assert not re.search(r"<script|<link|<img|https?:|@import|url\((?!#)", html)
    text = " ".join(strip_tags(html).split())
    assert "Of 37 posts we left out 1 (1 excluded by a curator)" in text
    assert "People read all of the 26 posts about sertraline" in text
    assert "Nausea (13 posts, 50%)" in text and "13–13" not in text
    assert "on them, the model's counts had precision 100%" in unescape(text)
    assert "Exact: every post was read" in text and "Estimate, with 95% interval" not in text
    flow = {row["stage"] or row["left out"]: int(row["posts"]) for row in tables["flow-of-posts"]}
    assert (flow["posts in the project"], flow["excluded: Spam"], flow["posts analysed"]) == (37, 1, 36)
    rows = [(row["effect"], row["estimate"], row["low"], row["high"]) for row in tables["sertraline-side-effects"]]
    assert rows == [("Nausea", "13", "13", "13"), ("Headache", "12", "12", "12")]


def test_the_summary_says_when_its_figures_are_for_fewer_posts_than_the_drug_now_has(reviews, call, report):
    reviews.add(5, "Zoloft", ["nausea"])
    reviews.add(5, "Zoloft")
    reviews.count()
    reviews.read(Frame.objects.get(audit=call("post", "audits/", drug="Zoloft", posts=10)["id"]).order)
    assert "that the audit was drawn from." not in report()[0]
    reviews.add(30, "Zoloft", ["nausea"])
    reviews.count()
    assert "(5 posts, 50%). These figures are for the 10 posts that the audit was drawn from." in report()[0]


def test_checks_made_before_the_draw_are_not_credited_to_the_model(reviews, call, client, report):
    reviews.add(4, "Zoloft", ["nausea"])
    false = reviews.add(4, "Zoloft", [], flagged=["nausea"])
    reviews.count()
    for post in false:
        at = post.text.index("nausea")
        client.put(f"/api/projects/trial/posts/{post.pk}/correction/", {"start": at, "end": at + 6, "kind": "none"})
    call("delete", f"checks/{false[0].statement_checks.get().pk}/", 204)
    audit = call("post", "audits/", drug="Zoloft", posts=8)["id"]
    call("delete", f"checks/{false[1].statement_checks.get().pk}/", 204)
    reviews.read(Frame.objects.get(audit=audit).order)
    html, tables = report()
    assert [(row["model"], row["precision"]) for row in tables["accuracy"]] == [
        ("the starter reader and 3 checks", "0.8")
    ]
    assert "as checked before the draw" in html and "not the model alone" in html
    assert "Precision after checks" in client.get(f"/projects/trial/audits/{audit}/").text


def test_the_figures_of_a_partly_read_frame_agree_with_each_other(reviews, call, report):
    known = reviews.add(10, "Zoloft", ["nausea"])
    reviews.add(7, "Zoloft", ["nausea"], flagged=[])
    reviews.add(13, "Zoloft")
    reviews.add(5, "Prozac", ["headache"])
    reviews.count()
    reviews.read([post.pk for post in known])
    sample = Frame.objects.get(audit=call("post", "audits/", drug="Zoloft", posts=20, seed=1)["id"]).order[:20]
    reviews.read(sample)
    fresh = len(set(sample) - {post.pk for post in known})
    html, tables = report()
    assert f"a simple random sample of 20 was read; on the {fresh} of them that were first read for the audit" in html
    assert f"rest on 10 known beforehand and a random sample of {fresh} of the others" in html
    [nausea] = tables["sertraline-side-effects"]
    assert float(nausea["share"]) == pytest.approx(int(nausea["estimate"]) / 30)
    sure = nausea["confirmed"]
    assert f"{sure} of the {sure} statements about this report's drugs, and {sure} of the" in unescape(html)


def test_a_file_of_labels_for_stored_posts_masks_nothing_twice(project, tmp_path, report):
    post = {"id": "a", "text": "Write to ann@example.com about Zoloft."}
    for row in (post, post | {"statements": []}):
        (tmp_path / "posts.jsonl").write_text(json.dumps(row))
        call_command("import", "trial", tmp_path / "posts.jsonl", stderr=io.StringIO())
    assert "On import, 1 identifier was masked." in report()[0]


def test_without_an_audit_only_what_nobody_confirmed_is_called_unchecked(reviews, report):
    posts = [post.pk for post in reviews.add(4, "Zoloft", ["nausea"])]
    reviews.count()
    for read, words in ((0, "counts are unchecked"), (2, "counts are partly unchecked"), (4, "People confirmed these")):
        reviews.read(posts[:read])
        html, _ = report()
        assert words in html and f"People have confirmed {read} of its 4 statements" in html
    assert "counts are unchecked" not in html


@pytest.mark.parametrize(("held_out", "printed"), [(FEW_HELD_OUT - 1, 0), (FEW_HELD_OUT, 1)])
def test_a_score_on_few_held_out_posts_is_not_printed(project, posts, held_out, printed):
    study, overall = Study(project, ReportOptions()), {"support": 40, "precision": 0.5, "recall": 0.4}
    study.reader = TrainedReader(number=1, report={"overall": overall, "trained_on": {"held_out_posts": held_out}})
    assert len(study.held_out_scores) == printed


def test_a_count_is_exact_only_once_the_whole_frame_is_read(reviews, call):
    reviews.add(12, "Zoloft", ["nausea"])
    reviews.add(92, "Zoloft")
    reviews.count()
    audit = call("post", "audits/", drug="Zoloft", posts=100, seed=1)["id"]
    order = Frame.objects.get(audit=audit).order
    for posts, exact in ((order[:100], False), (order[100:], True)):
        reviews.read(posts)
        assert call("get", f"audits/{audit}/")["findings"][0]["exact"] is exact


def test_one_report_that_fell_into_the_sample_does_not_outrank_an_effect_that_is_known_to_be_commoner(
    reviews, call, report
):
    known = reviews.add(3, "Zoloft", ["nausea"])
    reviews.add(60, "Zoloft")
    reviews.count()
    reviews.read([post.pk for post in known])
    audit = call("post", "audits/", drug="Zoloft", posts=10, seed=1)
    sample = [pk for pk in Frame.objects.get(audit=audit["id"]).order[:10] if not reviews.truth[pk]]
    reviews.read(sample[:1], truth=["little"])
    reviews.read(sample[1:])
    html, tables = report("--quotes")
    nausea, single = tables["sertraline-side-effects"]
    assert nausea["effect"] == "Nausea" and int(single["estimate"]) > int(nausea["estimate"])
    assert "a simple random sample of 10 was read" in html


def test_by_default_nothing_in_it_can_be_searched_for(posts, report):
    html, tables = report()
    assert not re.search("zorbling|quuxamil|xyzzy|tells of|manager", html + str(tables), re.IGNORECASE)
    assert [row["drug"] for row in tables["serious-events"]] == ["(an unlisted drug)"]
    assert "unchecked" in html and 'signal"' not in html
    split = {row["effect"]: (row["female: posts"], row["male: posts"]) for row in tables["sertraline-by-sex"]}
    assert (split["Nausea"], split["Headache"]) == (("hidden", "hidden"), ("6", "6"))


def test_single_reports_stay_out_of_the_summary_and_no_table_is_wholly_hidden(reviews, report):
    for sex in ("female", "male"):
        reviews.add(3, "Zoloft", ["nausea"], extra={"sex": sex})
        reviews.add(3, "Zoloft", [], extra={"sex": sex})
    reviews.add(1, "Zoloft", ["headache"], extra={"sex": "male"})
    reviews.add(1, "Prozac", ["insomnia"])
    reviews.count()
    html, tables = report()
    assert "The side effect reported most is Nausea (6 posts)." in html
    assert "No side effect was found in more than one post." in html
    assert "too few to split by sex" in html and "sertraline-by-sex" not in tables


def test_quotes_and_small_cells_are_printed_when_asked_for(posts, report):
    html, tables = report("--quotes", "--small-cells")
    assert "tells of zorbling qwx." in html and "Review 0 tells of nausea." in html
    assert [row["male: posts"] for row in tables["sertraline-by-sex"] if row["effect"] == "Nausea"] == ["2"]


def test_a_post_that_is_being_labelled_blind_is_not_quoted(posts, report):
    Post.objects.update(double=True)
    assert "tells of" not in report("--quotes")[0]


def test_nor_is_its_copy(posts, report, add_post):
    for post in list(Post.objects.all()):
        add_post(post.text, double=True, secondhand="retweet")
    assert "tells of" not in report("--quotes")[0]


@given(st.lists(st.integers(0, 12), min_size=2, max_size=6))
def test_no_small_cell_shows_or_follows_from_the_total(counts):
    hidden = hidden_cells(counts)
    assert all(count >= 5 for at, count in enumerate(counts) if at not in hidden)
    assert len(hidden) != 1 and bool(hidden) == (min(counts) < 5)


def test_erasing_a_post_deletes_only_the_reports_that_quote_it(posts, report, manager):
    report()
    report("--quotes", "--drug", "Prozac")
    report("--quotes")
    erase_post(manager, posts[0])
    assert StudyReport.objects.count() == 2
    assert "zorbling" not in str(list(StudyReport.objects.values()))


def test_imported_rows_and_agreement_are_accounted_for(project, tmp_path, report):
    said = [{"start": 15, "end": 21, "drug": "sertraline", "kind": "side_effect"}]
    rows = [{"id": key, "text": f"Zoloft gave me nausea, {key}.", "statements": said} for key in "abc"]
    for name, own in (("model-a", [*rows, {"id": "d", "text": "[deleted]"}]), ("model-b", rows[:2])):
        (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, own)))
        call_command("import", "trial", tmp_path / "posts.jsonl", "--annotator", name, stderr=io.StringIO())
    html, tables = report()
    assert [int(row["posts"]) for row in tables["flow-of-posts"]] == [4, 1, 3, 3, 3]  # the second file is only labels
    assert "On 2 posts labelled twice, F1 on statements was 1.00." in html
    assert "model-a" not in html


def test_a_stored_report_is_frozen_and_a_repeat_stores_nothing(posts, reviews, call, client, run_jobs):
    def make():
        job = call("post", "reports/", 202)
        assert call("post", "reports/", 202)["id"] == job["id"]
        run_jobs()
        return call("get", f"jobs/{job['id']}/")["result"]["report"]

    first = make()
    html = client.get(f"/api/projects/trial/reports/{first}/").text
    assert make() == first
    reviews.add(5, "Zoloft", ["nausea"])
    reviews.count()
    assert make() != first
    assert client.get(f"/projects/trial/reports/{first}/").text == html
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/projects/trial/reports/{first}/tables.zip").getvalue()))
    assert archive.namelist() == re.findall(r'download="(.*?)"', html)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--drug", "Lipitor"], "No post is about"),
        (["--split", "age"], "cannot be split"),
        (["-o", "/no/such/x"], "folder"),
    ],
)
def test_bad_options_are_refused(posts, report, arguments, message):
    with pytest.raises(CommandError, match=message):
        report(*arguments)
    assert not StudyReport.objects.exists()


def test_a_stale_form_keeps_both_versions_of_the_details(call, client):
    saved = call("put", "study/", question="Theirs", version=0)
    assert call("put", "study/", question="Theirs", version=0) == saved
    assert "manager has changed the question" in call("put", "study/", 409, source="Mine", version=0)["detail"]
    page = client.post("/projects/trial/settings/study/", {"question": "Mine", "version": 0}, format="multipart")
    assert page.status_code == 409 and "Mine</textarea>" in page.text and "<p>Theirs</p>" in page.text
    assert call("put", "study/", source="A forum", version=saved["version"])["question"] == "Theirs"
