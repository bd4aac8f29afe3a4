import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotate.dictionaries import store
from annotate.dictionaries.changes import add_terms, move_terms, publish, remove_terms
from annotate.dictionaries.search import Listing, spelt, summaries
from annotate.dictionaries.store import (
    dictionary_spans,
    has_term,
    project_dictionaries,
    starter_terms,
)
from annotate.models import Project, Term
from medlabel.errors import UserError
from medlabel.text.dictionary import normalise


@pytest.fixture(params=["in memory", "in the database"])
def labelled(request, project, monkeypatch):
    """Label as the page does, and check that a job would label the same."""
    if request.param == "in the database":
        monkeypatch.setattr(store, "KEPT_IN_MEMORY", 0)
        add_terms(project, "D", ["madeupine"])

    def labelled(text):
        spans = dictionary_spans(project, text)
        assert spans == project_dictionaries(project).label(text)
        return [(text[span.start : span.end], span.label) for span in spans]

    return labelled


def test_changes_label_the_next_post(project, labelled):
    text = "Jelly  legs, nausea and a rash on day 3"
    assert labelled(text)[:3] == [("legs", "BPOC"), ("nausea", "SD"), ("rash", "SD")]
    add_terms(project, "SD", ["jelly legs"])
    remove_terms(project, "SD", ["Nausea"])
    move_terms(project, "SD", ["rash"], "SYM")
    assert labelled(text) == [("Jelly  legs", "SD"), ("rash", "SYM"), ("day", "TMCO"), ("3", "CD")]


def test_gold_settles_a_term_that_is_in_both(project, labelled, add_post):
    assert labelled("anxiety, insomnia") == [("anxiety", "SYM"), ("insomnia", "SD")]
    add_post("Anxiety", [(0, 7, "SD")])
    add_post("insomnia, Insomnia, insomnia", [(0, 8, "SYM"), (10, 18, "SYM"), (20, 28, "SD")])
    assert labelled("anxiety, insomnia") == [("anxiety", "SD"), ("insomnia", "SYM")]


def test_held_out_and_disputed_posts_have_no_say(project, labelled, add_post, add_labels):
    add_post("anxiety", [(0, 7, "SD")], held_out=True)
    add_labels(add_post("anxiety!", [(0, 7, "SD")]), "model-b", [])
    assert labelled("anxiety") == [("anxiety", "SYM")]


def test_a_remembered_preference_follows_growing_gold(project, add_post, monkeypatch):
    monkeypatch.setattr(store, "ALWAYS_FRESH", 0)
    for label, posts in (("SD", 1), ("SYM", 2)):
        for _ in range(posts):
            add_post("anxiety", [(0, 7, label)])
        assert dictionary_spans(project, "anxiety")[0].label == label


def test_no_words_of_a_post_travel_with_the_dictionaries(project, add_post):
    add_post("a private complaint", [(0, 19, "SYM")])
    assert "a private complaint" not in project_dictionaries(project).preferred


def test_the_umls_is_read_only_for_training(project, labelled):
    add_terms(project, "SOSY_DSYN", ["wobbles"])
    assert labelled("wobbles") == []
    assert "SOSY_DSYN" not in project_dictionaries(project).terms
    assert project_dictionaries(project, umls=True).terms["SOSY_DSYN"] == {"wobbles"}


def test_training_gets_only_the_umls_phrases_that_could_match(project, add_post):
    add_post("Ménière’s (disease), and pain.")
    add_terms(project, "SOSY_DSYN", ["Ménière's disease", "pain disease", "rare disease", "rare"])
    kept = project_dictionaries(project, umls=True).terms["SOSY_DSYN"]
    assert kept == {"ménière 's disease", "pain disease", "rare"}


def test_another_project_keeps_its_own_dictionaries(project):
    other = Project.objects.create(slug="other", name="Other")
    add_terms(project, "SD", ["wobbles"])
    remove_terms(project, "SD", ["nausea"])
    assert [has_term(other, "SD", term) for term in ("wobbles", "nausea")] == [False, True]


def test_a_change_returns_what_changed_and_training_hears_of_it(project, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks() as announced:
        assert add_terms(project, "SD", ["nausea", " "]) == []
    assert not announced
    with django_capture_on_commit_callbacks() as announced:
        assert add_terms(project, "SD", ["nausea", "Wobbles", "wobbles"]) == ["wobbles"]
    assert len(announced) == 1


@pytest.mark.parametrize("term", ["word " * 11, "x" * 256, "nul\0"])
def test_one_unfit_term_refuses_the_whole_change(project, term):
    with pytest.raises(UserError, match="cannot be a term"):
        add_terms(project, "SD", ["wobbles", term])
    assert not Term.objects.exists()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from(["hardly", "barely", "just about", "nigh on"])))))
def test_any_changes_give_what_a_set_would(project, changes):
    Term.objects.all().delete()
    publish(project)
    expected = set(starter_terms("PRE"))
    for adding, terms in changes:
        changed = (add_terms if adding else remove_terms)(project, "PRE", terms)
        assert set(changed) == (terms - expected if adding else terms & expected)
        expected = expected | terms if adding else expected - terms
    listing = Listing(project, "PRE")
    assert project_dictionaries(project).terms["PRE"] == expected == {entry.term for entry in listing}
    assert [entry for start in range(0, len(listing), 3) for entry in listing[start : start + 3]] == list(listing)
    assert {each.label: each.terms for each in summaries(project)}["PRE"] == len(expected)
    assert Term.objects.filter(removed=False).count() == len(expected - starter_terms("PRE"))


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["Crohn", "’s ", "'s-", "B", "12", "-", "/", " ", ".", "é", "'"])).map("".join))
def test_a_term_as_shown_is_the_same_term(typed):
    term = normalise(typed)
    assert normalise(term) == term == normalise(spelt(term))
