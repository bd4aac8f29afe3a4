import json
from contextlib import nullcontext
from urllib.parse import urlencode

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotate.blobs import read_blob
from annotate.dictionaries.changes import add_terms, remove_terms
from annotate.dictionaries.store import has_term
from annotate.labelling.terms import add_to_dictionary
from annotate.models import Post, Project, Role
from annotate.projects.classes import add_class, change_class, delete_class
from annotate.projects.erase import erase_post
from medlabel.errors import Conflict, UserError
from medlabel.learning.model import load_tagger
from medlabel.text.spans import Span
from tests import corpus
from training.review.decisions import correct_sentence, decide_sentences, decide_terms, find_terms
from training.review.models import ReviewSentence, ReviewTerm, Use
from training.review.queue import sentences_in, terms_in
from training.training_data import training_data

API = "/api/projects/trial/review"


@pytest.fixture
def decide(project):
    return lambda term, status, label="": decide_terms(project, find_terms(project, [term]), status, label)


@pytest.fixture
def sentence(trained):
    return ReviewSentence.objects.get(term="zorbles")


def waiting(project):
    return sorted(term.term for term in terms_in(project))


def test_a_run_offers_terms_with_their_figures_and_uses_and_adds_none_to_a_dictionary(project, trained, capsys):
    call_command("review", "trial", "--json")
    printed = json.loads(capsys.readouterr().out)
    assert sorted(term["term"] for term in printed["terms"]) == sorted(corpus.LEARNT)
    for term in printed["terms"]:
        assert term["label"] == "SD" and term["count"] > 10 and 0.5 < term["lower_bound"] < term["share"]
        assert {use["words"] for use in term["uses"]} == {term["term"]}
        assert not has_term(project, "SD", term["term"])
    flagged = next(sentence for sentence in printed["sentences"] if sentence["term"] == "zorbles")
    assert flagged["text"] == "We walked to the zorbles in town."
    assert flagged["spans"] == [{"start": 17, "end": 24, "label": "SD"}]


def test_the_next_run_uses_approved_terms_and_offers_nothing_twice(project, trained, train):
    call_command("review", "trial", "--approve", "Zorbles")
    call_command("review", "trial", "--reject", "quindle")
    model = load_tagger(read_blob(train().trained_model.file_id))
    assert set(corpus.LEARNT) & model.dictionaries.terms["SD"] == {"zorbles"}
    assert (waiting(project), ReviewTerm.objects.count()) == (["mibbets"], 3)
    assert Use.objects.filter(term__term="mibbets").count() == 5


def test_a_moved_term_joins_the_other_dictionary_and_is_not_offered_again(project, trained, train):
    call_command("review", "trial", "--approve", "zorbles", "--label", "symptom")
    train()
    assert (has_term(project, "SYM", "zorbles"), has_term(project, "SD", "zorbles")) == (True, False)
    assert "zorbles" not in waiting(project)


@pytest.mark.parametrize("decision", [("approved",), ("approved", "D"), ("rejected",)])
def test_each_decision_can_be_undone(project, trained, decide, decision):
    before = waiting(project), list(sentences_in(project))
    decide("zorbles", *decision)
    decide("zorbles", "waiting")
    assert (waiting(project), list(sentences_in(project))) == before
    assert not has_term(project, "SD", "zorbles") and not has_term(project, "D", "zorbles")


def test_undoing_leaves_a_term_that_the_dictionary_had_before(project, trained, decide):
    add_terms(project, "SD", ["zorbles"])
    decide("zorbles", "approved")
    decide("zorbles", "waiting")
    assert has_term(project, "SD", "zorbles")


def test_one_unknown_term_changes_nothing(project, trained):
    with pytest.raises(CommandError, match="“dry” is not in the review queue"):
        call_command("review", "trial", "--approve", "zorbles", "dry")
    assert len(waiting(project)) == 3


def test_rejecting_a_term_withdraws_the_sentences_that_it_flagged(project, sentence, decide):
    decide("zorbles", "approved")
    assert sentence in sentences_in(project)
    decide("zorbles", "rejected")
    assert sentence not in sentences_in(project)


def test_accepted_and_corrected_sentences_train_but_are_not_gold(project, sentence):
    def taught():
        return [
            [(*span.mark, span.origin) for span in example.spans] for example in training_data(project).data.reviewed
        ]

    decide_sentences(project, [sentence.pk], "accepted")
    assert taught() == [[(17, 24, "SD", "accepted")]]
    assert correct_sentence(project, sentence.pk, [Span(3, 9, "SD")]).status == "corrected"
    assert taught() == [[(3, 9, "SD", "drawn")]]
    correct_sentence(project, sentence.pk, [])
    assert taught() == [[]]
    decide_sentences(project, [sentence.pk], "dismissed")
    assert taught() == []
    assert Post.objects.get(pk=sentence.post_id).gold is None


def test_a_correction_says_nothing_of_a_class_that_is_switched_off(project, sentence):
    change_class(project, "SD", active=False)
    correct_sentence(project, sentence.pk, [Span(3, 9, "D")])
    change_class(project, "SD", active=True)
    [example] = training_data(project).data.reviewed
    assert ("D" in example.covers, "SD" in example.covers) == (True, False)


def test_a_correction_must_fit_its_sentence(project, sentence):
    with pytest.raises(UserError, match="does not fit"):
        correct_sentence(project, sentence.pk, [Span(3, 99, "SD")])


def test_gold_overrules_a_reviewed_sentence(project, sentence, add_labels):
    decide_sentences(project, [sentence.pk], "accepted")
    add_labels(sentence.post, "model-a", [])
    assert training_data(project).data.reviewed == []


def test_the_queue_shows_nothing_of_posts_that_the_viewer_must_label_blind(sentence, manager, client_of):
    Post.objects.filter(text__contains="zorbles").update(double=True)
    client = client_of(manager)
    uses = {term["term"]: len(term["uses"]) for term in client.get(f"{API}/terms/").json()["results"]}
    assert uses == {"zorbles": 0, "quindle": 5, "mibbets": 5}
    assert "zorbles" not in client.get(f"{API}/sentences/").text + client.get("/projects/trial/review/sentences/").text
    assert client.post(f"{API}/sentences/", {"ids": [sentence.pk], "status": "accepted"}).status_code == 400
    assert client.put(f"{API}/sentences/{sentence.pk}/", {"spans": []}).status_code == 400


def test_the_api_decides_in_bulk_and_lists_past_decisions(project, trained, manager, client_of):
    client = client_of(manager)
    ids = [term["id"] for term in client.get(f"{API}/terms/").json()["results"]]
    assert client.post(f"{API}/terms/", {"ids": ids[:2], "status": "approved", "label": "SYM"}).status_code == 200
    past = client.get(f"{API}/terms/?decided=true").json()["results"]
    assert [(term["approved_label"], term["decided_by"]) for term in past] == [("SYM", "manager")] * 2
    assert len(waiting(project)) == 1


def test_another_projects_items_are_out_of_reach(trained, manager, client_of):
    ReviewTerm.objects.update(project=Project.objects.create(slug="other", name="Other"))
    body = {"ids": [ReviewTerm.objects.first().pk], "status": "rejected"}
    assert client_of(manager).post(f"{API}/terms/", body).status_code == 400


def test_a_term_goes_when_the_last_post_that_holds_it_is_erased(project, sentence, manager):
    posts = list(Post.objects.filter(text__contains="zorbles"))
    erase_post(manager, Use.objects.filter(term__term="zorbles").first().post)
    assert "zorbles" in waiting(project)
    for post in Post.objects.filter(pk__in=[post.pk for post in posts]):
        erase_post(manager, post)
    assert waiting(project) == ["mibbets", "quindle"]
    assert not ReviewSentence.objects.filter(why__contains="zorbles").exists()


@pytest.mark.parametrize("page", ["review/", "review/sentences/"])
def test_a_page_takes_as_many_queries_for_one_item_as_for_several(trained, manager, client_of, page):
    client = client_of(manager)

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert "zorbles" in client.get(f"/projects/trial/{page}").text
        return len(made)

    queries()  # fills the caches
    several = queries()
    for items in (ReviewTerm, ReviewSentence):
        assert items.objects.exclude(term="zorbles").delete()[0]
    assert queries() == several


def test_an_annotators_term_comes_first_and_stays_rejected(project, trained, join, add_post, decide):
    post, annotator = add_post("So Woggy Headed today"), join("ann")
    add_to_dictionary(annotator, post, Span(3, 15, "SD"))
    first = terms_in(project).first()
    assert (first.term, first.proposed_by) == ("woggy headed", "ann")
    assert list(first.uses.values_list("post", "start", "end")) == [(post.pk, 3, 15)]
    decide("woggy headed", "rejected")
    add_to_dictionary(annotator, post, Span(3, 15, "SD"))
    assert "woggy headed" not in waiting(project)


def test_a_term_that_the_model_now_gives_another_class_waits_once(project, trained, train):
    ReviewTerm.objects.filter(term="zorbles").update(label="SYM")
    ReviewSentence.objects.filter(term="zorbles").update(label="SYM")
    train()
    assert [term.label for term in terms_in(project).filter(term="zorbles")] == ["SD"]
    assert not sentences_in(project).filter(label="SYM")


def test_the_command_asks_which_class_to_approve_where_two_are_proposed(project):
    for label in ("SYM", "SD"):
        ReviewTerm.objects.create(project=project, term="zorbles", label=label, proposed_by="model-a")
    with pytest.raises(CommandError, match="several classes"):
        call_command("review", "trial", "--approve", "zorbles")
    call_command("review", "trial", "--approve", "zorbles", "--label", "SD")
    assert (has_term(project, "SYM", "zorbles"), has_term(project, "SD", "zorbles")) == (False, True)


def test_a_duplicates_gold_overrules_a_sentence_too(project, sentence, add_post):
    add_post(sentence.post.text, [], covers=["SD"])
    assert sentence not in sentences_in(project)
    decide_sentences(project, [sentence.pk], "accepted")
    assert not training_data(project).data.reviewed


@pytest.fixture
def curators(join, client_of):
    return [client_of(join(name, Role.CURATOR)) for name in ("ann", "bea")]


def test_a_decision_on_an_older_page_is_refused_with_who_decided_what(project, trained, curators):
    (ann, bea), (pk, other) = curators, find_terms(project, ["zorbles", "quindle"])
    assert ann.post(f"{API}/terms/", {"ids": [pk], "versions": [0], "status": "rejected"}).status_code == 200
    refused = bea.post(f"{API}/terms/", {"ids": [other, pk], "versions": [0, 0], "status": "approved"})
    assert (refused.status_code, refused.json()["detail"][:39]) == (409, "Meanwhile “zorbles” was rejected by ann")
    assert not has_term(project, "SD", "zorbles") and "quindle" in waiting(project)
    (seen,) = bea.get(f"{API}/terms/?id={pk}").json()["results"]
    answer = bea.post(f"{API}/terms/", {"ids": [pk], "versions": [seen["version"]], "status": "approved"}).json()
    assert [(past["status"], past["by"]) for past in answer["terms"][0]["history"]] == [
        ("rejected", "ann"),
        ("approved", "bea"),
    ]


def test_a_correction_is_not_replaced_from_an_older_page_and_outlives_any_that_replaces_it(sentence, curators):
    (ann, bea), spans = curators, [{"start": 3, "end": 9, "label": "SYM"}]
    ann.put(f"{API}/sentences/{sentence.pk}/", {"spans": spans, "version": 0})
    accepting = {"ids": [sentence.pk], "status": "accepted"}
    assert "corrected by ann" in bea.post(f"{API}/sentences/", {**accepting, "versions": [0]}).json()["detail"]
    assert bea.put(f"{API}/sentences/{sentence.pk}/", {"spans": [], "version": 0}).status_code == 409
    assert bea.post(f"{API}/sentences/", accepting).json()["sentences"][0]["history"][0]["spans"] == spans


def test_a_repeated_decision_does_nothing(project, sentence, curators):
    for client in curators:
        body = {"ids": find_terms(project, ["zorbles"]), "versions": [0], "status": "approved"}
        (term,) = client.post(f"{API}/terms/", body).json()["terms"]
        corrected = client.put(f"{API}/sentences/{sentence.pk}/", {"spans": [], "version": 0}).json()
        assert [(item["version"], item["decided_by"]) for item in (term, corrected)] == [(1, "ann")] * 2


STEPS = st.tuples(st.integers(0, 1), st.sampled_from(["approved", "rejected", "waiting", "reload"]))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(STEPS, max_size=8))
def test_no_decision_is_replaced_unseen_or_missing_from_the_history(project, steps):
    with transaction.atomic():
        term, seen, made = ReviewTerm.objects.create(project=project, term="zorbles", label="SD"), [0, 0], []
        for tab, status in steps:
            changes, stale = status not in (term.status, "reload"), seen[tab] != term.version
            with pytest.raises(Conflict) if changes and stale else nullcontext():
                if status != "reload":
                    decide_terms(project, [term.pk], status, versions={term.pk: seen[tab]})
                    made += [status] * changes
                term.refresh_from_db()
                seen[tab] = term.version
            assert [past.status for past in term.history.all()] == made
            assert has_term(project, "SD", "zorbles") == (made[-1:] == ["approved"])
        transaction.set_rollback(True)


def test_past_decisions_tell_of_a_term_that_was_removed_and_it_can_be_approved_again(
    project, trained, decide, curators
):
    def removed():
        return curators[0].get(f"{API}/terms/?decided=true").json()["results"][0]["removed"]

    decide("zorbles", "approved")
    assert not removed()
    remove_terms(project, "SD", ["zorbles"])
    assert removed()
    decide("zorbles", "approved")
    assert not removed()


@pytest.mark.parametrize("query", ["?show=waiting", "?decided=1"])
def test_the_next_page_skips_nothing_after_decisions(project, curators, monkeypatch, query):
    monkeypatch.setattr("training.review.views.TERMS_A_PAGE", 2)
    ids = [ReviewTerm.objects.create(project=project, term=f"t{n}", label="SD", usefulness=0.1).pk for n in range(5)]
    before, after = ("rejected", "waiting") if "decided" in query else ("waiting", "rejected")
    decide_terms(project, ids, before)
    met, page = [], {"after": True}
    while page["after"]:
        page = curators[0].get(f"/projects/trial/review/{query}&{urlencode({'after': page['after']})}").context
        met += [item["id"] for item in page["items"]]
        decide_terms(project, met, after)
    assert met == ids


def test_a_link_to_review_opens_the_sentences_if_only_they_wait(project, trained, curators):
    decide_terms(project, find_terms(project, corpus.LEARNT), "approved")
    assert curators[0].get("/projects/trial/review/").url == "/projects/trial/review/sentences/"
    assert "No term waits" in curators[0].get("/projects/trial/review/?show=waiting").text


def test_a_term_from_a_post_that_is_still_blind_is_not_shown(project, join, add_post, add_labels, curators):
    post = add_post("So Woggy Headed today", double=True)
    add_to_dictionary(join("cy"), post, Span(3, 15, "SD"))
    ann, body = curators[0], {"ids": [ReviewTerm.objects.get().pk], "status": "rejected"}
    assert "woggy" not in ann.get(f"{API}/terms/").text + ann.get("/projects/trial/review/").text
    assert (ann.post(f"{API}/terms/", body).status_code, waiting(project)) == (400, [])
    add_labels(post, "ann", [])
    assert "woggy" in ann.get(f"{API}/terms/").text


def test_an_own_class_works_in_review_and_then_cannot_be_deleted(project, sentence, curators):
    add_class(project, "WD", "Withdrawal")
    spans = [{"start": 3, "end": 9, "label": "WD"}]
    assert curators[0].put(f"{API}/sentences/{sentence.pk}/", {"spans": spans}).json()["spans"] == spans
    with pytest.raises(UserError, match="Switch it off"):
        delete_class(project, "WD")
    call_command("review", "trial", "--approve", "zorbles", "--label", "withdrawal")
    assert has_term(project, "WD", "zorbles")
    assert "Withdrawal" in curators[0].get("/projects/trial/review/").text


def test_a_run_learns_an_own_class_and_proposes_its_terms(project, add_post, pool, train, tag_spans, curators):
    add_class(project, "WD", "Withdrawal")
    for text, spans in corpus.labelled(60, 0):
        add_post(text, [(start, end, "WD") for start, end, _ in spans], covers=["WD"], held_out="7" in text)
    model = train().trained_model
    assert {term.label for term in terms_in(Project.objects.get())} == {"WD"}
    assert ("snarfles", "WD") in tag_spans(add_post(corpus.report("snarfles", 1)[0]))
    assert (model.report["classes"][0]["label"], list(model.report["trained_on"]["spans"])) == ("WD", ["WD"])
    assert "WD" in curators[0].get(f"/projects/trial/train/models/{model.pk}/").text
