import datetime
import json
import random
from collections import Counter, defaultdict

import pytest
from django.core.management import CommandError, call_command
from scipy.stats.contingency import odds_ratio

from annotate.models import Post
from findings.counts.crosstab import SPLITTABLE, crosstab
from findings.counts.findings import Findings
from findings.counts.query import Query
from findings.mentions.columns import column_values
from findings.scope.models import DrugDecision
from tests.findings.conftest import unmarked

NAUSEA = ("sertraline", "Nausea", "side_effect")


def test_posts_are_counted_once_under_generic_and_concept_names(say, update, api):
    say("Zoloft: [nausea], more [nausea], felt [queasy].", author="a")
    say("Sertraline made me [nauseous].", author="a")
    say("Severe [nausea].", drug="zoloft oral", author="b")
    say("No [nausea|0.1].", drug="Zoloft")
    update()
    [row] = api()
    assert (row["drug"], row["effect"], row["kind"]) == NAUSEA
    assert (row["posts"], row["people"], row["strong"], row["drug_posts"]) == (3, 2, 1, 4)
    assert (row["confirmed"], row["status"]) == (0, "unchecked")


def test_equal_texts_count_apart_only_for_another_drug_or_author(say, update, counts):
    say("[Nausea].", drug="Zoloft", author="a")
    say("[Nausea].", drug="sertraline", author="a", duplicate=True)
    say("[Nausea].", drug="Zoloft", author="b", duplicate=True)
    say("[Nausea|fluoxetine].", drug="Prozac", author="a", duplicate=True)
    update()
    assert counts() == {NAUSEA: 2, ("fluoxetine", "Nausea", "side_effect"): 1}


def test_a_retweet_is_not_counted_and_does_not_make_its_original_a_copy(say, update, api):
    say("Zoloft: [nausea]", secondhand="retweet")
    original = say("Zoloft: [nausea]", duplicate=True)
    update()
    assert [(row["posts"], row["drug_posts"]) for row in api()] == [(1, 1)]
    assert [post["id"] for post in api("sentences")] == [original.pk]


def test_gold_statements_are_exactly_what_a_post_says(say, update, counts, api):
    _, gold = unmarked("Mum's Zoloft: rash, [nausea|Zoloft|other]. [It works|improved|overall].")
    say("Mum's Zoloft: [rash], nausea. It works.", gold_statements=gold)
    say("Zoloft: [rash]", gold_statements=[])
    say("Zoloft: more [nausea]")
    update()
    assert counts() == {NAUSEA: 2, ("sertraline", "Overall", "improved"): 1}
    assert [(row["confirmed"], row["status"]) for row in api()] == [(1, "partly confirmed"), (1, "confirmed")]
    assert counts(confirmed=True)[NAUSEA] == counts(gold=True)[NAUSEA] == counts(who="other")[NAUSEA] == 1
    assert api(confirmed=True)[0]["drug_posts"] == 3
    assert api("update")["posts"] == {"gold": 2, "model": 1, "dictionary": 0}
    assert api("update")["statements"] == {"counted": 3, "confirmed": 2, "unchecked": 1}


def test_gold_spans_bind_the_reader_in_every_copy_but_confirm_nothing(say, update, api):
    say("Zoloft: [rash], nausea", [(0, 6, "D"), (14, 20, "SD")], author="a")
    say("Zoloft: [rash], nausea", author="b", duplicate=True)
    update()
    assert [(row["effect"], row["posts"], row["confirmed"]) for row in api()] == [("Nausea", 2, 0)]


def test_filters_and_trend(say, update, counts, api):
    say("Zoloft: [nausea] 1", date=datetime.date(2024, 1, 31), source="forum")
    say("Zoloft: [nausea] 2", date=datetime.date(2024, 3, 1), source="reviews")
    say("Zoloft: [nausea] 3")
    update()
    assert counts(since="2024-01-31") == {NAUSEA: 2}
    assert counts(until="2024-01-31") == counts(source="reviews") == {NAUSEA: 1}
    assert counts(source="elsewhere") == {}
    assert [(row["period"], row["side_effect"]) for row in api("trend", drug="Zoloft")] == [
        ("2024-01", 1),
        ("2024-03", 1),
    ]
    assert [row["text"] for row in api("sentences", period="2024-03")] == ["Zoloft: nausea 2"]
    say("Zoloft: [nausea] 4", date=datetime.date(2019, 1, 1))
    update()
    assert [(row["period"], row["posts"]) for row in api("trend", drug="Zoloft")] == [("2019", 1), ("2024", 2)]


def test_an_organ_class_counts_a_post_once(say, update, counts, api):
    say("Zoloft: [nausea], [vomiting], [xqzzy] and a [rash].")
    update()
    organs = {effect: posts for (_, effect, _), posts in counts(organs=True).items()}
    assert organs == {"Digestion": 1, "Skin and hair": 1, "No organ class": 1}
    [post] = api("sentences", organs=True, effect="No organ class")
    assert [said["words"] for said in post["statements"]] == ["xqzzy"]


def test_why_people_stop(say, update, api):
    say("I quit Zoloft for the [nausea|stopped], not the [rash].")
    say("Zoloft [did nothing|no_effect|overall|stopped], so I came off it.")
    update()
    assert {(row["effect"], row["kind"]) for row in api("stops")} == {
        ("Nausea", "side_effect"),
        ("Overall", "no_effect"),
    }
    assert [row["stopped"] for row in api("drugs")] == [2]


def test_doses_and_where_a_drug_came_from(say, update, api):
    say("I take Zoloft.", key="first")
    say("Me too: [nausea].", parent="first")
    say("50 mg gave me [nausea].", drug="Zoloft")
    update()
    reply, review = api("sentences", kind="side_effect")
    assert (reply["parent"], reply["statements"][0]["drug_from"]) == ("I take Zoloft.", "parent")
    assert (review["statements"][0]["dose"], review["statements"][0]["drug_from"]) == ("50 mg", "column")
    assert [(row["dose"], row["posts"], row["side_effect"]) for row in api("doses", drug="zoloft")] == [("50 mg", 1, 1)]


@pytest.mark.parametrize(
    ("extra", "values"),
    [
        ({"Age": "67", "sex": "F", "rating": 4.0}, {"Age": "60–74", "sex": "female", "rating": "4"}),
        ({"user_age": 17.5, "dosage": "20", "age": "45-54"}, {"user_age": "0–17", "dosage": "20", "age": "45-54"}),
        ({"sex": " N/A ", "notes": "x" * 80, "nested": {"a": 1}}, {}),
    ],
)
def test_a_column_value_has_one_spelling_and_an_age_its_band(extra, values):
    assert column_values(extra) == values


def test_any_table_splits_by_a_kept_column_or_by_whose_experience(project, say, update, api, client):
    say("Zoloft: [nausea] 1", extra={"sex": "F"})
    say("Zoloft: fine", extra={"sex": "female"})
    say("Zoloft: [nausea|other] 2", extra={"sex": "M"})
    say("Zoloft: [nausea] 3")
    update()
    assert [(row["split"], row["posts"], row["drug_posts"]) for row in api(split="sex")] == [
        ("female", 1, 2),
        ("male", 1, 1),
        ("", 1, 1),
    ]
    assert [(row["split"], row["posts"]) for row in api("drugs", split="who")] == [("self", 2), ("other", 1)]
    by_who = Findings(project, Query(split="who"))
    assert crosstab(by_who, SPLITTABLE["side-effects"]).columns == [("self", 2), ("other", 1)]
    assert [post["text"] for post in api("sentences", split="sex", value="")] == ["Zoloft: nausea 3"]
    assert "split by who, sex" in client.get("/api/projects/trial/findings/?split=age").json()["detail"]


@pytest.fixture
def drawn(project, say, update):
    """Sixty posts about one or two drugs, each as the effects of each drug. Two of the drugs form a group."""
    draw, posts = random.Random(1), []
    drugs, effects = ["sertraline", "fluoxetine", "metformin"], ["Nausea", "Rash", "Headache"]
    for number in range(60):
        said = {drug: draw.sample(effects, draw.randrange(3)) for drug in draw.sample(drugs, draw.choice([1, 1, 2]))}
        parts = (f"{drug}: {', '.join(f'[{effect}|{drug}]' for effect in own)}." for drug, own in said.items())
        say(" ".join(parts) + f" #{number}")
        posts.append(said)
    DrugDecision.objects.create(
        project=project, topic="group", action="group", name="mood", target="Mood", members=drugs[:2]
    )
    update()
    return posts


def test_every_page_of_a_table_matches_a_plain_count(drawn, api, counts):
    expected = Counter((drug, effect, "side_effect") for said in drawn for drug in said for effect in said[drug])
    paged = [row for page in (1, 2, 3) for row in api(page=page, page_size=4)]
    assert [row["posts"] for row in paged] == sorted(expected.values(), reverse=True)
    assert counts() == expected
    grouped = defaultdict(int)
    for said in drawn:
        for effect in {*said.get("sertraline", ()), *said.get("fluoxetine", ())}:
            grouped["Mood", effect, "side_effect"] += 1
    assert counts(drug="mood") == grouped


@pytest.mark.parametrize(
    "query", [{}, {"against": ["metformin"]}, {"drug": "Zoloft"}, {"drug": "mood"}, {"against": ["mood"]}]
)
def test_odds_ratios_match_a_plain_count_and_scipy(drawn, api, query):
    def members(*names):
        return {drug for name in names for drug in (("sertraline", "fluoxetine") if name.lower() == "mood" else [name])}

    others = members(*query.get("against", ["mood", "metformin"]))
    signals = [row for row in api("signals", **query) if row["ratio"]]
    assert len(signals) >= 3
    for row in signals:
        own, effect = members(row["drug"]), row["effect"]
        ours = [any(effect in said.get(drug, ()) for drug in own) for said in drawn if said.keys() & own]
        rest = [said for said in drawn if not said.keys() & own and said.keys() & others]
        theirs = [any(effect in said.get(other, ()) for other in others) for said in rest]
        table = [[sum(ours), len(ours) - sum(ours)], [sum(theirs), len(theirs) - sum(theirs)]]
        assert [[row["a"], row["b"]], [row["c"], row["d"]]] == table
        expected = odds_ratio(table, kind="sample")
        assert [row["ratio"], row["low"], row["high"]] == pytest.approx(
            [expected.statistic, *expected.confidence_interval()], rel=1e-3
        )
    for cell in "abcd":
        assert len(api("sentences", **query | {"drug": row["drug"], "effect": effect, "cell": cell})) == row[cell]


def test_a_single_serious_report_surfaces_and_the_list_can_be_edited(say, update, api, client):
    say("Zoloft gave me a [seizure] and a [rash].")
    say("Zoloft stopped my [seizures|improved].")
    update()
    assert [(row["effect"], row["posts"]) for row in api("serious")] == [("Seizure", 1)]
    url = "/api/projects/trial/findings/serious-events/"
    seen = client.get(url).json()["version"]
    assert client.put(url, {"events": ["rash"], "version": seen}).status_code == 200
    assert [row["effect"] for row in api("serious")] == ["Rash"]
    assert client.put(url, {"events": ["rash"], "version": seen}).status_code == 200
    assert "manager has changed" in client.put(url, {"events": [], "version": seen}).json()["detail"]
    client.put(url, {"events": []})
    assert api("serious") == []


def test_sider_marks_only_effects_that_it_knows_and_does_not_list(say, update, api, tmp_path):
    rows = [("CID100000001", "C0000001", "Nausea"), ("CID100000002", "C0000002", "Rash")]
    lines = [
        f"{drug}\tCID000000009\t{code}\t{kind}\t{code}\t{name}\n" for drug, code, name in rows for kind in ("LLT", "PT")
    ]
    (tmp_path / "meddra_all_se.tsv").write_text("".join(lines))
    (tmp_path / "drug_names.tsv").write_text("CID100000001\tsertraline\n")
    for name in ("drug_names.tsv", "meddra_all_se.tsv"):
        call_command("vocabulary", "trial", tmp_path / name)
    say("Zoloft: [nausea], [rash], [yawning].")
    say("Prozac: [nausea|fluoxetine].")
    update()
    assert len(api()) == 4
    assert [(row["drug"], row["effect"]) for row in api() if row["unlisted"]] == [("sertraline", "Rash")]


def test_the_command_works_right_after_an_import(db, tmp_path, capsys):
    (tmp_path / "posts.csv").write_text("text,drug\nIt gave me nausea.,Zoloft\nIt didn't help my anxiety.,Zoloft\n")
    call_command("import", "fresh", tmp_path / "posts.csv")
    capsys.readouterr()
    call_command("findings", "fresh", "--json")
    rows = json.loads(capsys.readouterr().out)
    assert {(row["drug"], row["effect"], row["kind"], row["posts"], row["confirmed"]) for row in rows} == {
        (*NAUSEA, 1, 0),
        ("sertraline", "Anxiety", "no_effect", 1, 0),
    }
    call_command("findings", "fresh", "--split", "who")
    assert capsys.readouterr().out.count("unchecked") == 2
    with pytest.raises(CommandError, match="No post is about blorvex"):
        call_command("findings", "fresh", "--signals", "--drug", "Blorvex")
    Post.objects.all().delete()
    call_command("findings", "fresh", "--json")
    assert json.loads(capsys.readouterr().out) == []
