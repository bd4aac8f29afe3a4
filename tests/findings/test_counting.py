import datetime
import json
import math
import random

import numpy as np
import pytest
from django.core.management import call_command
from scipy.stats.contingency import odds_ratio

from annotate.models import Coding, Job, Post, Suggestion
from findings.models import Name, Reading
from medlabel.home import project_cache
from medlabel.statistics.odds import reporting_odds
from medlabel.text.spans import Span

NAUSEA = ("sertraline", "Nausea", "side_effect")


def test_posts_are_counted_once_under_generic_and_concept_names(add_post, update, api):
    add_post("Zoloft: nausea, more nausea, felt queasy.", author="a")
    add_post("Zoloft: nausea, more nausea, felt queasy.", author="z", duplicate=True)
    add_post("Sertraline made me nauseous.", author="a")
    add_post("Severe nausea.", drug="zoloft oral", author="b")
    add_post("No nausea.", drug="Zoloft")
    update()
    [row] = api()
    assert (row["drug"], row["effect"], row["kind"]) == NAUSEA
    assert (row["posts"], row["people"], row["strong"], row["drug_posts"]) == (3, 2, 1, 4)


def test_one_text_under_two_drugs_counts_for_each(add_post, update, counts):
    add_post("Nausea.", drug="Zoloft")
    add_post("Nausea.", drug="Prozac", duplicate=True)
    update()
    assert counts() == {NAUSEA: 1, ("fluoxetine", "Nausea", "side_effect"): 1}


def test_gold_comes_before_the_model_and_the_model_before_dictionaries(project, add_post, update, counts, api):
    def suggest(post):
        Suggestion.objects.create(
            post=post, project=project, spans=[Span(8, 12, "SD")], covers=["SD", "SYM"], model="m1"
        )

    suggest(add_post("Zoloft: rash, nausea, headache", [(14, 20, "SD")], covers=["SD", "SYM"]))
    suggest(add_post("Zoloft: rash, nausea, headache", duplicate=True))
    suggest(add_post("Zoloft: rash and acne"))
    add_post("Zoloft: insomnia")
    update()
    assert {effect for _, effect, _ in counts()} == {"Nausea", "Rash", "Insomnia"}
    assert set(counts().values()) == {1}
    assert counts(gold=True) == {NAUSEA: 1}
    assert api("update")["posts"] == {"gold": 1, "model": 1, "dictionary": 1}


def test_filters_and_trend(add_post, update, counts, api):
    add_post("Zoloft: nausea 1", date=datetime.date(2024, 1, 31), source="forum")
    add_post("Zoloft: nausea 2", date=datetime.date(2024, 3, 1), source="reviews")
    add_post("Zoloft: nausea 3")
    update()
    assert counts(since="2024-01-31") == {NAUSEA: 2}
    assert counts(until="2024-01-31") == counts(source="reviews") == {NAUSEA: 1}
    assert counts(source="elsewhere") == {}
    assert [(row["period"], row["side_effect"]) for row in api("trend", drug="Zoloft")] == [
        ("2024-01", 1),
        ("2024-03", 1),
    ]
    assert [row["text"] for row in api("sentences", period="2024-03")] == ["Zoloft: nausea 2"]


def test_an_organ_class_counts_a_post_once(add_post, update, counts):
    add_post("Zoloft: nausea, vomiting and a rash.")
    update()
    assert {effect: posts for (_, effect, _), posts in counts(organs=True).items()} == {
        "Digestion": 1,
        "Skin and hair": 1,
    }


def test_odds_ratios_match_a_plain_count_and_scipy(add_post, update, api):
    draw, posts = random.Random(1), []
    drugs, effects = ["sertraline", "fluoxetine", "metformin"], ["Nausea", "Rash", "Headache"]
    for number in range(60):
        said = {drug: draw.sample(effects, draw.randrange(3)) for drug in draw.sample(drugs, draw.choice([1, 1, 2]))}
        add_post(" ".join(f"{drug}: {', '.join(own)}." for drug, own in said.items()) + f" #{number}")
        posts.append(said)
    update()
    for against in ([], ["metformin"]):
        signals = [row for row in api("signals", against=against) if [row["drug"]] != against]
        assert len(signals) >= 6
        for row in signals:
            drug, effect, others = row["drug"], row["effect"], against or drugs
            ours = [effect in said[drug] for said in posts if drug in said]
            rest = [said for said in posts if drug not in said and said.keys() & others]
            theirs = [any(effect in said.get(other, ()) for other in others) for said in rest]
            table = [[sum(ours), len(ours) - sum(ours)], [sum(theirs), len(theirs) - sum(theirs)]]
            assert [[row["a"], row["b"]], [row["c"], row["d"]]] == table
            expected = odds_ratio(table, kind="sample")
            assert [row["ratio"], row["low"], row["high"]] == pytest.approx(
                [expected.statistic, *expected.confidence_interval()], rel=1e-3
            )
        for cell in "abcd":
            assert len(api("sentences", drug=drug, effect=effect, cell=cell, against=against)) == row[cell]


def test_odds_with_an_empty_cell_too_few_posts_or_no_comparator():
    ratio = reporting_odds(*np.array([[3, 1, 0, 10], [2, 5, 5, 5], [3, 3, 0, 0]]).T).ratio
    assert ratio[0] == pytest.approx(3.5 * 10.5 / (1.5 * 0.5))
    assert math.isnan(ratio[1])
    assert math.isnan(ratio[2])


def test_a_single_serious_report_surfaces_and_the_list_can_be_edited(add_post, update, api, manager, client_of):
    add_post("Zoloft gave me a seizure and a rash.")
    add_post("Zoloft stopped my seizures.")
    update()
    assert [(row["effect"], row["posts"]) for row in api("serious")] == [("Seizure", 1)]
    url = "/api/projects/trial/findings/serious-events/"
    client_of(manager).put(url, {"events": ["rash"]}, format="json")
    assert [row["effect"] for row in api("serious")] == ["Rash"]
    client_of(manager).put(url, {"events": []}, format="json")
    assert api("serious") == []


def test_sider_marks_only_effects_that_it_knows_and_does_not_list(add_post, update, api, tmp_path):
    rows = [("CID100000001", "C0000001", "Nausea"), ("CID100000002", "C0000002", "Rash")]
    lines = [
        f"{drug}\tCID000000009\t{code}\t{kind}\t{code}\t{name}\n" for drug, code, name in rows for kind in ("LLT", "PT")
    ]
    (tmp_path / "meddra_all_se.tsv").write_text("".join(lines))
    (tmp_path / "drug_names.tsv").write_text("CID100000001\tsertraline\n")
    for name in ("drug_names.tsv", "meddra_all_se.tsv"):
        call_command("vocabulary", "trial", tmp_path / name)
    add_post("Zoloft: nausea, rash, yawning.")
    add_post("Prozac: nausea.")
    update()
    assert len(api()) == 4
    assert [(row["drug"], row["effect"]) for row in api() if row["unlisted"]] == [("sertraline", "Rash")]


def test_an_erased_post_leaves_no_words_and_no_count(add_post, update, counts):
    post = add_post("Zoloft: xqzzy wobbles from Blorvex", [(8, 21, "SD"), (27, 34, "D")])
    add_post("Zoloft: nausea")
    update()
    assert ("blorvex", "xqzzy wobbles", "side_effect") in counts()
    post.delete()
    assert counts() == {NAUSEA: 1}
    kept = [*Name.objects.values_list("text", flat=True), *Coding.objects.values_list("phrase", flat=True)]
    assert not {"xqzzy wobbles", "blorvex"} & set(kept)


def test_pages_load_the_last_count_without_reading_its_rows(project, add_post, update, counts, monkeypatch):
    add_post("Zoloft: nausea")
    update()
    add_post("Zoloft: more nausea")
    update()
    monkeypatch.setattr("findings.store.read_ledger", None)
    assert counts() == {NAUSEA: 2}
    assert len(list(project_cache(project.pk).glob("findings-*"))) == 1


@pytest.mark.parametrize("kept", [None, 0, 0.2, 0.6, 0.99])
def test_a_lost_or_cut_snapshot_changes_no_count(project, add_post, update, counts, kept):
    add_post("Zoloft: nausea")
    update()
    [path] = project_cache(project.pk).glob("findings-*")
    whole = path.read_bytes()
    path.unlink() if kept is None else path.write_bytes(whole[: int(kept * len(whole))])
    assert counts() == {NAUSEA: 1}


def test_a_second_pass_changes_nothing_and_new_labels_change_the_counts(add_post, add_labels, update, counts):
    post = add_post("Zoloft: nausea")
    update()
    before = list(Reading.objects.values_list())
    update()
    assert list(Reading.objects.values_list()) == before
    add_labels(post, "model-a", [])
    update()
    assert counts() == {}
    assert not Coding.objects.exists()


def test_new_labels_schedule_one_job(project, add_post, api, django_capture_on_commit_callbacks):
    from annotate.gold import announce

    with django_capture_on_commit_callbacks(execute=True):
        announce(project.pk)
        announce(project.pk)
    assert Job.objects.filter(kind="findings").count() == 1
    assert api("update")["stale"]


def test_the_command_works_right_after_an_import(db, tmp_path, capsys):
    (tmp_path / "posts.csv").write_text("text,drug\nCouldn't sleep.,Zoloft\nIt didn't help my anxiety.,Zoloft\n")
    call_command("import", "fresh", tmp_path / "posts.csv")
    capsys.readouterr()
    call_command("findings", "fresh", "--json")
    rows = json.loads(capsys.readouterr().out)
    assert {(row["drug"], row["effect"], row["kind"], row["posts"]) for row in rows} == {
        ("sertraline", "Insomnia", "side_effect", 1),
        ("sertraline", "Anxiety", "no_effect", 1),
    }
    Post.objects.all().delete()
    call_command("findings", "fresh", "--json")
    assert json.loads(capsys.readouterr().out) == []
