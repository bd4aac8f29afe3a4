import datetime
import json
import random
from dataclasses import replace

import pytest
from django.utils import timezone

from annotate.checks import checks_of
from annotate.exports.export import export
from annotate.models import Role, StatementCheck
from findings.checks.models import Claim

API = "/api/projects/trial/"
NAUSEA = ("sertraline", "Nausea", "side_effect")


@pytest.fixture
def second(join, client_of):
    return client_of(join("second", Role.CURATOR))


def batch(client, query="", **wanted):
    response = client.post(f"{API}checks/next/?{query}", wanted)
    assert response.status_code == 200, response.content
    return response.json()


def words(answer):
    return [item["text"][item["statement"]["start"] : item["statement"]["end"]] for item in answer["items"]]


def decide(client, item, rejected=False, version=0, concept=None, **change):
    right = None if rejected else item["statement"] | change
    body = {"post": item["post"], "seen": item["statement"], "right": right, "version": version}
    return client.post(f"{API}checks/", body | ({} if concept is None else {"concept": concept}))


def test_serious_events_come_first_then_the_likeliest_then_those_below_the_threshold(say, update, client):
    say("Zoloft: [rash|0.6], [itch|0.1], [nausea|0.9]")
    say("Prozac: [seizure|0.5|fluoxetine], [stroke|0.05|fluoxetine], [sleep|improved|0.7|fluoxetine]")
    update()
    counted = batch(client, count=9)
    assert (words(counted), counted["left"], counted["left_below"]) == (["seizure", "nausea", "sleep", "rash"], 4, 2)
    assert words(batch(client, count=9, below=True))[4:] == ["stroke", "itch"]
    assert words(batch(client, count=2, skip=[counted["items"][0]["key"]])) == ["nausea", "sleep"]
    for query, expected in {
        "drug=Zoloft": ["nausea", "rash"],
        "kind=improved": ["sleep"],
        "serious=1": ["seizure"],
    }.items():
        assert words(batch(client, query, count=9)) == expected


def test_two_curators_get_different_items_until_a_claim_ends(say, update, client, second):
    say("Zoloft: [nausea|0.9]")
    say("Zoloft: [rash]")
    update()
    assert [words(batch(each)) for each in (client, second, client)] == [["nausea"], ["rash"], ["nausea"]]
    client.delete(f"{API}checks/next/")
    assert words(batch(second, count=2)) == ["nausea", "rash"]
    assert words(batch(client)) == []
    Claim.objects.update(until=timezone.now() - datetime.timedelta(seconds=1))
    assert words(batch(client)) == ["nausea"]


def test_checks_count_at_once_and_outlast_a_reader_that_moves_the_edges(say, update, retrain, client, api, reader):
    post = say("Zoloft and Prozac: bad [nausea|0.9], a [rash|0.8], less [pain|0.7], [itch|0.2], cough")
    update()
    nausea, rash, pain, itch = batch(client, count=4, below=True)["items"]
    decide(client, nausea)
    decide(client, rash, rejected=True)
    decide(client, pain, kind="improved", drug="Prozac", stopped=True)
    decide(client, itch, concept="Insomnia")
    missed = {"start": post.text.index("cough"), "end": len(post.text), "drug": "Zoloft", "kind": "worsened"}
    assert client.post(f"{API}checks/", {"post": post.pk, "right": missed}).json()["verb"] == "added"

    def table():
        return {(row["drug"], row["effect"], row["kind"], row["posts"], row["confirmed"]) for row in api()}

    expected = {
        (*NAUSEA, 1, 1),
        ("fluoxetine", "Pain", "improved", 1, 1),
        ("sertraline", "Insomnia", "side_effect", 1, 1),
    }
    assert table() == expected | {("sertraline", "Cough", "worsened", 1, 1)}
    before = table()
    reader.learn("Zoloft and Prozac: [bad nausea|worsened], [a rash], [less pain], itch, [cough]")
    retrain()
    assert table() == before
    assert batch(client, below=True) == {"items": [], "left": 0, "left_below": 0}
    verbs = [each["verb"] for each in client.get(f"{API}checks/").json()["results"]]
    assert verbs == ["added", "changed", "changed", "rejected", "confirmed"]


def test_a_repeat_does_nothing_and_a_stale_check_is_refused_with_who_decided(say, update, client, second, counts):
    say("Zoloft: [nausea]")
    update()
    [item] = batch(client)["items"]
    made = decide(client, item, kind="benefit").json()["id"]
    assert decide(client, item, kind="benefit").json()["id"] == made
    for stale in (decide(second, item, rejected=True), decide(client, item)):
        assert (stale.status_code, stale.json()["detail"][:34]) == (409, "Meanwhile manager changed “nausea”")
    benefit = item | {"statement": item["statement"] | {"kind": "benefit"}}
    later = decide(second, benefit, rejected=True, version=made).json()["id"]
    assert "second rejected" in client.delete(f"{API}checks/{made}/").json()["detail"]
    for pk in (later, made, made):
        assert client.delete(f"{API}checks/{pk}/").status_code == 204
    assert "manager has undone" in decide(second, benefit, version=made).json()["detail"]
    assert (counts(), words(batch(client))) == ({NAUSEA: 1}, ["nausea"])
    assert [each["undone_by"] for each in client.get(f"{API}checks/").json()["results"]] == ["manager"] * 2


def test_a_check_holds_for_the_same_text_by_another_author_but_not_about_another_drug(say, update, client, counts):
    say("[Nausea|0.9]", drug="Zoloft", author="a")
    say("[Nausea|0.9]", drug="Zoloft", author="b", duplicate=True)
    say("[Nausea|fluoxetine]", drug="Prozac", duplicate=True)
    update()
    first, _ = batch(client, count=9)["items"]
    decide(client, first, kind="improved")
    assert counts() == {("sertraline", "Nausea", "improved"): 2, ("fluoxetine", "Nausea", "side_effect"): 1}


def test_rejected_words_without_a_drug_stay_rejected_when_a_reader_links_them(
    say, update, retrain, client, counts, reader
):
    say("Zoloft, Prozac, [nausea|]")
    update()
    decide(client, batch(client)["items"][0], rejected=True)
    reader.learn("Zoloft, Prozac, [nausea]")
    retrain()
    assert counts() == {}


@pytest.mark.parametrize(
    "body",
    [
        {"right": None},
        {"right": {"start": 8, "end": 99, "drug": "", "kind": "benefit"}},
        {"right": {"start": 8, "end": 14, "drug": "", "kind": "named"}},
        {"right": {"start": 8, "end": 14, "drug": "", "kind": "benefit"}, "concept": "no such thing"},
    ],
)
def test_a_bad_check_is_refused(say, client, body):
    assert client.post(f"{API}checks/", {"post": say("Zoloft: nausea").pk, **body}).status_code == 400
    assert not StatementCheck.objects.exists()


def test_blind_posts_and_those_with_gold_statements_cannot_be_checked(say, update, client):
    say("Zoloft: [nausea]", double=True)
    copy, gold = say("Zoloft: [nausea]", author="b", duplicate=True), say("Prozac: [nausea]", gold_statements=[])
    update()
    assert batch(client) == {"items": [], "left": 0, "left_below": 0}
    right = {"start": 8, "end": 14, "drug": "", "kind": "benefit"}
    assert "blind" in client.post(f"{API}checks/", {"post": copy.pk, "right": right}).json()["detail"]
    assert "Edit its labels" in client.post(f"{API}checks/", {"post": gold.pk, "right": right}).json()["detail"]


def test_a_correction_by_offsets_builds_on_the_last_and_is_undone_whole(say, update, client, counts):
    url, place = f"{API}posts/{say('Zoloft: [nausea]').pk}/correction/", {"start": 8, "end": 14}
    update()
    steps = [
        ({"kind": "benefit", "drug": "Prozac", "concept": "vomiting"}, {("fluoxetine", "Vomiting", "benefit"): 1}),
        ({"kind": "none"}, {}),
        ({"kind": "worsened", "drug": "none"}, {("", "Vomiting", "worsened"): 1}),
        ({"concept": ""}, {("", "nausea", "worsened"): 1}),
    ]
    for change, expected in steps:
        assert client.put(url, place | change).status_code == 204
        assert counts() == expected
    assert client.put(url, place | {"kind": "dose"}).status_code == 400
    assert client.put(url, place | {"kind": "benefit", "version": 0}).status_code == 409
    assert client.put(url, {"start": 1, "end": 2}).status_code == 409
    assert client.delete(f"{url}?start=8&end=14").status_code == 204
    assert counts() == {NAUSEA: 1}


def test_a_dose_is_corrected_too_but_teaches_nothing(project, say, update, client, api):
    url = f"{API}posts/{say('Zoloft 50 mg gave me [nausea]').pk}/correction/"
    update()
    client.put(url, {"start": 7, "end": 12, "drug": "Prozac"})
    assert [(row["dose"], row["confirmed"]) for row in api("doses", drug="fluoxetine")] == [("50 mg", 1)]
    assert api("doses", drug="sertraline") == []
    assert api("sentences", kind="side_effect")[0]["statements"][0]["dose"] == ""
    assert checks_of(project.pk) == {}


@pytest.mark.parametrize("seed", range(3))
def test_any_checks_and_undoings_count_as_a_fresh_reading_would(say, update, retrain, client, api, seed):
    draw = random.Random(seed)
    for number in range(4):
        say(f"Zoloft, Prozac: [nausea], [rash|fluoxetine|0.2], [pain|improved] {number % 3}", author=str(number))
    update()
    untouched, made = api(), []
    for _ in range(14):
        items = batch(client, count=9, below=True)["items"]
        if made and (not items or draw.random() < 0.3):
            client.delete(f"{API}checks/{made.pop(draw.randrange(len(made)))}/")
        else:
            change = draw.choice([{}, {"rejected": True}, {"kind": "benefit"}, {"drug": "metformin"}])
            made.append(decide(client, draw.choice(items), **change).json()["id"])
    followed = api(), api("drugs")
    retrain()
    assert (api(), api("drugs")) == followed
    for pk in made:
        client.delete(f"{API}checks/{pk}/")
    assert api() == untouched


def test_a_phrase_is_recoded_everywhere_at_once(
    say, update, client, second, counts, django_capture_on_commit_callbacks
):
    say("Zoloft: [xqzzy]")
    say("Zoloft: more [Xqzzy]")
    update()
    [item] = batch(client)["items"]
    recoding = {"phrase": item["phrase"], "concept": "Seizure", "version": item["phrase_version"]}
    with django_capture_on_commit_callbacks(execute=True):
        answer = client.put(f"{API}checks/phrase/", recoding).json()
    assert (answer["concept"], counts(serious=True)) == ("Seizure", {("sertraline", "Seizure", "side_effect"): 2})
    assert second.put(f"{API}checks/phrase/", recoding | {"concept": "Rash"}).status_code == 409
    with django_capture_on_commit_callbacks(execute=True):
        client.put(f"{API}checks/phrase/", recoding | {"concept": None, "version": answer["version"]})
    assert counts() == {("sertraline", "xqzzy", "side_effect"): 2}


def test_a_check_reaches_the_editor_and_the_export_of_a_copy(say, update, client):
    say("Zoloft: [nausea]", author="a")
    copy = say("Zoloft: [nausea]", author="b", duplicate=True)
    update()
    decide(client, batch(client)["items"][0], kind="improved")
    assert [each["kind"] for each in client.get(f"{API}posts/{copy.pk}/annotation/").json()["statements"]] == [
        "improved"
    ]
    exported = b"".join(export(copy.project, "jsonl", "model").chunks).splitlines()
    assert [each["kind"] for line in exported for each in json.loads(line)["statements"]] == ["improved"] * 2


@pytest.mark.parametrize(("drug", "source"), [("sertraline", "parent"), ("Prozac", "person")])
def test_a_checked_drug_is_the_parents_only_if_the_parent_names_it(say, update, client, api, drug, source):
    say("I take Zoloft.", key="first")
    say("Me too: [nausea].", parent="first")
    update()
    decide(client, batch(client)["items"][0], drug=drug)
    assert api("sentences", kind="side_effect")[0]["statements"][0]["drug_from"] == source


def test_rejecting_a_statement_takes_its_repeats_out_of_the_count_until_that_is_undone(say, update, client, counts):
    say("Zoloft: [nausea|0.9]? I only feared [nausea|0.8].")
    update()
    made = decide(client, batch(client)["items"][0], rejected=True).json()["id"]
    assert (words(batch(client)), words(batch(client, below=True)), NAUSEA in counts()) == ([], ["nausea"], False)
    client.delete(f"{API}checks/{made}/")
    assert words(batch(client, count=5)) == ["nausea", "nausea"]


def test_a_second_curator_can_check_the_other_statement_in_the_same_words(say, reader, update, client, second, counts):
    say("Zoloft eased the [pain|improved|0.9], for a while.")
    [read] = reader.values()
    read += [replace(read[0], kind="no_effect", confidence=0.5), replace(read[0], start=13, confidence=0.4)]
    update()
    helped, failed, twin = batch(client, count=5)["items"]
    assert decide(client, helped).status_code == 201
    assert [item["key"] for item in batch(client, count=5)["items"]] == [failed["key"]]
    assert decide(second, twin, rejected=True).status_code == 409
    assert decide(second, failed, rejected=True).status_code == 201
    assert counts() == {("sertraline", "Pain", "improved"): 1}


@pytest.mark.parametrize(("written", "drug", "stays"), [("Zxoloft", "sertraline", True), ("Rock", "rock", False)])
def test_a_rejection_leaves_a_post_among_those_about_a_real_drug_that_only_the_reader_saw(
    say, reader, update, retrain, client, api, written, drug, stays
):
    post = say(f"{written} gave me [nausea|{drug}].")
    reader[post.text, ""] = [replace(reader[post.text, ""][0], drug_start=0, drug_end=len(written))]
    update()
    assert [row["drug"] for row in api("drugs")] == [drug]
    decide(client, batch(client)["items"][0], rejected=True)
    assert [(row["drug"], row["posts"], row["side_effect"]) for row in api("drugs")] == [(drug, 1, 0)] * stays
    reader[post.text, ""] = []
    retrain()
    assert [row["drug"] for row in api("drugs")] == [drug] * stays
