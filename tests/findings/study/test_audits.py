import datetime
import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotate.gold import refresh_gold
from annotate.models import Annotation, ListedPost, Post
from findings.audits.models import Audit, DrugFlags, Frame
from findings.mentions.models import Edition
from medlabel.statistics.estimates import estimate
from medlabel.statistics.tallies import Stratum, Tally


@pytest.fixture
def zoloft(reviews):
    """Of 100 posts, 30 report nausea. The reader finds 20 of those and 5 false ones."""
    reviews.add(20, "Zoloft", ["nausea"])
    reviews.add(10, "Zoloft", ["nausea"], flagged=[])
    reviews.add(5, "Zoloft", [], flagged=["nausea"])
    reviews.add(65, "Zoloft")
    reviews.add(10, "Prozac", ["headache"])
    reviews.count()


def order(audit=None):
    return Frame.objects.get(audit=audit["id"] if audit else Audit.objects.latest("pk")).order


def draw(call, drug="Zoloft", posts=40, seed=1):
    return order(call("post", "audits/", drug=drug, posts=posts, seed=seed))


@pytest.fixture
def nausea(call):
    def nausea(drug="sertraline", **query):
        row = call("get", "findings/", drug=drug, effect="Nausea", **query)[0]
        return tuple(row.get(key) for key in ("estimate", "low", "high", "frame"))

    return nausea


def command(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue()


def test_an_estimate_is_that_of_the_strata_counted_by_hand(zoloft, reviews, call, nausea):
    posts = draw(call)
    assert nausea() == (None, None, None, None)
    reviews.read(posts[:40])
    strata = []
    for flagged in (False, True):
        read, unread = (
            [pk for pk in part if bool(reviews.flagged[pk]) == flagged] for part in (posts[:40], posts[40:])
        )
        strata.append(Stratum(len(unread), len(read), sum(bool(reviews.truth[pk]) for pk in read)))
    found = sum(stratum.found for stratum in strata)
    value, low, high = estimate(Tally(tuple(strata), least=found, most=found + 60))
    assert nausea() == (round(value), low, high, 100)
    assert low <= 30 <= high
    assert "estimate" not in call("get", "findings/", drug="Prozac")[0]
    assert nausea(gold=True)[0] is None


def test_a_wholly_read_frame_gives_the_truth_and_the_readers_accuracy(zoloft, reviews, call, nausea, client):
    reviews.read(draw(call, posts=500))
    assert nausea() == (30, 30, 30, 100)
    summary = call("get", f"audits/{Audit.objects.get().pk}/")
    assert summary["accuracy"]["precision"]["value"] == pytest.approx(20 / 25)
    assert summary["accuracy"]["recall"]["value"] == pytest.approx(20 / 30)
    assert (summary["unread"], summary["more_posts"]) == (0, None)
    assert call("get", "findings/drugs/", drug="Zoloft")[0]["estimates"]["side_effect"]["share"] == 0.3
    for page in ("", "drug/?drug=Zoloft", "split/?drug=Zoloft", "files/findings.csv", "files/drugs.csv"):
        shown = client.get(f"/projects/trial/findings/{page}").getvalue().decode()
        assert (",30,30,30," if page.endswith("csv") else "30 by the audit") in shown, page


def test_only_the_read_start_counts(zoloft, reviews, call, nausea, client):
    posts = draw(call)
    reviews.read(posts[:20])
    before = nausea()
    reviews.read([pk for pk in posts[21:40] if reviews.truth[pk]])
    assert nausea()[0] == before[0]
    summary = call("get", f"audits/{Audit.objects.get().pk}/")
    assert (summary["read"], summary["first_unread"]) == (20, posts[20])
    assert 0 < summary["more_posts"] <= 80
    assert "comes first and is not read" in client.get(f"/projects/trial/audits/{Audit.objects.get().pk}/").text


def test_a_dispute_or_lost_gold_ends_the_read_start(zoloft, reviews, call):
    posts, path = draw(call), f"audits/{Audit.objects.get().pk}/"
    reviews.read(posts[:40])
    disputed = next(pk for pk in posts[10:40] if reviews.truth[pk])
    reviews.read([disputed], by="model-b", truth=[])
    assert call("get", path)["read"] == posts.index(disputed)
    Annotation.objects.filter(post=posts[4]).delete()
    refresh_gold([posts[4]])
    assert call("get", path)["read"] == 4


def test_a_new_reader_and_later_posts_change_no_estimate(zoloft, reviews, call, nausea):
    reviews.read(draw(call)[:40])
    before = nausea()
    reviews.flagged = dict.fromkeys(reviews.flagged, ())
    reviews.add(50, "Zoloft", ["nausea"])
    Edition.objects.all().delete()
    reviews.count()
    assert nausea() == before
    assert call("get", f"audits/{Audit.objects.get().pk}/")["outside"] == 50


def test_posts_read_before_the_draw_are_counted_exactly(zoloft, reviews, call, nausea):
    reviews.read([pk for pk, true in reviews.truth.items() if true == ["nausea"]])
    reviews.read(draw(call)[:40])
    assert nausea()[:2] == (30, 30)
    assert call("get", f"audits/{Audit.objects.get().pk}/")["read_before"] == 30


def test_a_wider_audit_with_the_same_seed_samples_the_earlier_ones_drug_too(reviews, call):
    zoloft = {post.pk for post in reviews.add(100, "Zoloft")}
    reviews.add(100, "Prozac")
    reviews.count()
    read = set(draw(call, seed=1)[:40])
    reviews.read(read)
    fresh = set(draw(call, drug="SSRIs", posts=60, seed=1)[:60]) - read
    assert 8 <= len(fresh & zoloft) <= 28  # 18 are expected


def test_excluded_and_erased_posts_keep_their_places_and_report_nothing(zoloft, reviews, call, nausea):
    posts = draw(call, posts=100)
    first, second = [pk for pk in posts if reviews.truth[pk]][:2]
    call("post", "exclusions/", posts=[first], reason="Spam")
    Post.objects.filter(pk=second).delete()
    assert ListedPost.objects.count() == 98
    reviews.read(set(posts) - {first, second})
    assert nausea() == (28, 28, 28, 98)
    call("post", f"exclusions/{call('get', 'exclusions/')[0]['id']}/undo/")
    assert call("get", f"audits/{Audit.objects.get().pk}/")["first_unread"] == first
    assert ListedPost.objects.filter(post=first, position=posts.index(first)).exists()


def test_an_audit_stores_no_words(reviews, call):
    reviews.add(3, "Quuxamil", ["zorbling"])
    reviews.count()
    draw(call, drug="")
    stored = str([*Frame.objects.values(), *DrugFlags.objects.values(), *Audit.objects.values()]).lower()
    assert "side_effect" in stored and "zorbling" not in stored and "quuxamil" not in stored


def test_an_audit_follows_its_drug_into_a_merge(zoloft, reviews, call, nausea):
    reviews.read(draw(call)[:40])
    before = nausea()
    call("post", "drugs/decisions/", action="merge", name="sertraline", into="drug one")
    assert nausea("drug one") == before


def test_an_audit_of_a_group_or_the_project_serves_its_drugs(zoloft, reviews, call, nausea):
    reviews.read(draw(call, drug="ssris", posts=110))
    assert (nausea("SSRIs"), nausea()) == ((30, 30, 30, 110), (30, 30, 30, 100))
    assert nausea("antidepressants")[0] is None
    draw(call, drug="", posts=5)
    assert nausea("antidepressants") == (30, 30, 30, 110)


def test_filters_and_splits_narrow_the_frame(reviews, call, nausea):
    reviews.add(6, "Zoloft", ["nausea"], date=datetime.date(2024, 1, 1), extra={"sex": "f"})
    reviews.add(4, "Zoloft", ["nausea"], flagged=[], date=datetime.date(2020, 1, 1), extra={"sex": "m"})
    reviews.add(5, "Zoloft", extra={"sex": "m"})
    reviews.count()
    reviews.read(draw(call))
    assert nausea(since="2023-01-01") == (6, 6, 6, 6)
    rows = call("get", "findings/", drug="Zoloft", split="sex")
    assert [(row["split"], row["estimate"], row["frame"]) for row in rows] == [("female", 6, 6), ("male", 4, 9)]


def test_a_repeat_does_nothing_and_more_goes_on_down_the_order(zoloft):
    first = command("audit", "trial", "--drug", "Zoloft", "--posts", "10")
    assert command("audit", "trial", "--drug", "sertraline", "--posts", "10") == first
    more = command("audit", "trial", "--drug", "Zoloft", "--posts", "25")
    assert more.startswith(first)
    lines = [json.loads(line) for line in more.splitlines()]
    assert [Post.objects.get(key=line["id"], text=line["text"]).pk for line in lines] == order()[:25]
    assert command("audit", "trial", "--drug", "Zoloft", "--posts", "10") == first
    assert (Audit.objects.get().size, len(Audit.objects.get().history), ListedPost.objects.count()) == (25, 2, 25)


def test_a_seed_fixes_the_sample_and_a_new_one_takes_over_once_it_is_begun(zoloft, reviews, call):
    def serving():
        return call("get", "findings/", drug="Zoloft")[0].get("audit")

    mistaken = call("post", "audits/", drug="Zoloft", posts=20, seed=1)
    call("patch", f"audits/{mistaken['id']}/", withdrawn=True)
    old = call("post", "audits/", drug="Zoloft", posts=20, seed=1)
    assert old["id"] != mistaken["id"] and order(old) == order(mistaken)
    reviews.read(order(old)[:20])
    new = call("post", "audits/", drug="Zoloft", posts=20, seed=2)
    assert order(new) != order(old) and serving() == old["id"]
    reviews.read(order(new)[:10])
    assert serving() == new["id"]
    for audit in (new, old):
        call("patch", f"audits/{audit['id']}/", withdrawn=True)
    assert (serving(), ListedPost.objects.count()) == (None, 0)


def test_gold_that_arrives_by_import_counts(zoloft, reviews, tmp_path):
    lines = []
    for line in map(json.loads, command("audit", "trial", "--drug", "Zoloft", "--posts", "100").splitlines()):
        at, true = line["text"].find("nausea"), reviews.truth[Post.objects.get(key=line["id"]).pk]
        said = [{"start": at, "end": at + 6, "drug": "Zoloft", "kind": "side_effect"}] * bool(true)
        lines.append(json.dumps(line | {"statements": said}))
    (tmp_path / "read.jsonl").write_text("\n".join(lines))
    command("import", "trial", tmp_path / "read.jsonl")
    (row,) = json.loads(command("findings", "trial", "--drug", "Zoloft", "--json"))
    assert [row[key] for key in ("posts", "confirmed", "estimate", "low", "high")] == [30] * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--drug", "Lipitor"], "No post is about"), (["--posts", "0"], "from 1 to"), (["--seed", "-1"], "The seed")],
)
def test_a_bad_draw_is_refused_and_stores_nothing(zoloft, arguments, message):
    with pytest.raises(CommandError, match=message):
        command("audit", "trial", *arguments)
    assert not Audit.objects.exists()


def test_odds_are_checked_only_when_both_sides_are_audited(reviews, call, client):
    for drug, sick in (("Zoloft", 45), ("Prozac", 6)):
        reviews.add(sick, drug, ["nausea"])
        reviews.add(12, drug, ["headache"])
        reviews.add(78 - sick, drug)
    reviews.count()

    def odds(**query):
        return {row["effect"]: row for row in call("get", "findings/signals/", drug="Zoloft", **query)}

    unchecked = odds()["Nausea"]
    reviews.read(draw(call, posts=60)[:60])
    assert not any(row["checked"] or row["signal"] for row in odds().values())
    assert "raised" not in client.get("/projects/trial/findings/signals/").text
    reviews.read(draw(call, "Prozac", posts=60)[:60])
    rows = odds()
    assert [(row["checked"], row["signal"]) for row in rows.values()] == [(True, True), (True, False)]
    assert rows["Nausea"]["estimated_a"] + rows["Nausea"]["estimated_b"] == 90
    assert rows["Nausea"]["high"] / rows["Nausea"]["low"] > unchecked["high"] / unchecked["low"]
    assert odds(effect="Headache")["Headache"]["q"] == rows["Headache"]["q"]
    assert client.get("/projects/trial/findings/signals/").text.count("raised") == 1
    reviews.add(3, "Paxil")
    reviews.count()
    assert not odds()["Nausea"]["checked"] and odds(against="Prozac")["Nausea"]["signal"]


def test_the_pages_draw_extend_and_withdraw(zoloft, client):
    def post(path, **form):
        return client.post(path, form, format="multipart", follow=True)

    page = post("/projects/trial/audits/", drug="sertraline", posts=10)
    assert "10 of 10 posts are left to read" in page.text
    path = page.request["PATH_INFO"]
    assert "30 of 30 posts" in post(path, posts=30).text
    assert len(client.get(f"{path}sample.jsonl").getvalue().splitlines()) == 30
    assert "is withdrawn" in post(path, withdraw="").text
    assert "30 of 30 posts" in post(path, restore="").text


def test_a_large_frame_is_drawn_by_one_job_and_in_the_same_order(zoloft, call, client, run_jobs, monkeypatch):
    at_once = draw(call)
    Audit.objects.all().delete()
    monkeypatch.setattr("findings.audits.samples.LARGE_FRAME", 99)
    call("post", "audits/", status=400, drug="Zoloft", posts=0)
    job, again = (call("post", "audits/", status=202, drug=drug, posts=40, seed=1) for drug in ("Zoloft", "sertraline"))
    page = client.post("/projects/trial/audits/", {"drug": "Zoloft", "posts": 40, "seed": 1}, "multipart", follow=True)
    assert job["id"] == again["id"] and "Drawing the sample" in page.text and not Audit.objects.exists()
    run_jobs()
    audit = call("post", "audits/", drug="Zoloft", posts=50)
    assert call("get", f"jobs/{job['id']}/")["result"] == {"audit": audit["id"]}
    assert (order(audit), audit["size"], audit["by"]) == (at_once, 50, "manager")
