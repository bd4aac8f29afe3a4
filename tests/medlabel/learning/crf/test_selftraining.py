import json
from dataclasses import replace

import numpy as np
import pytest

from medlabel.errors import UserError
from medlabel.learning.crf.corpus import encode
from medlabel.learning.model import load_tagger
from medlabel.learning.selftraining.rounds import _Record, _sort_sentences, run, run_round, tokens_a_round
from medlabel.learning.selftraining.sentences import Offered, doubtful
from medlabel.learning.selftraining.settings import METHODS, RoundState, settings_for, split_for_tuning
from medlabel.learning.selftraining.tagged_pool import TaggedPool
from medlabel.learning.selftraining.terms import learn_terms, wald, wilson
from medlabel.learning.selftraining.train import Workspace, train_base
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import Span
from tests.corpus import LEARNT

both_methods = pytest.mark.parametrize("method", METHODS)


def first_round(data, method):
    return run_round(data, settings_for(method), RoundState(), Workspace())


def test_one_use_proves_a_term_to_wald_and_it_takes_four_for_wilson():
    uses = np.array([1, 3, 4])
    assert wald(uses, uses).tolist() == [1, 1, 1]
    assert wilson(uses, uses) == pytest.approx([0.2065, 0.4385, 0.5101], abs=1e-4)
    assert wilson(np.array([8]), np.array([10])) == pytest.approx(0.4902, abs=1e-4)


@both_methods
def test_a_round_proposes_terms_with_their_uses(data, method, no_encoder):
    report = first_round(data, method)[1]
    assert {(term.term, term.label) for term in report.terms} == {(word, "SD") for word in LEARNT}
    for term in report.terms:
        assert term.count == sum(term.term in text for text in data.pool.values())
        assert 0.5 < term.lower_bound <= term.share
        assert {data.pool[key][start:end] for key, start, end in term.contexts} == {term.term}


@both_methods
def test_a_sentence_is_flagged_where_a_term_got_another_tag_unless_review_has_seen_it(data, method, no_encoder):
    sentence = next(sentence for sentence in first_round(data, method)[1].flagged if sentence.term)
    text = data.pool[sentence.place.key]
    assert text == f"We walked to the {sentence.term} in town." and "left it unmarked" in sentence.why
    assert [(text[span.start : span.end], span.label) for span in sentence.spans] == [(sentence.term, "SD")]
    again = first_round(replace(data, settled=[sentence.place]), method)[1]
    assert sentence.place not in [other.place for other in again.flagged]


@both_methods
def test_rejected_and_waiting_terms_are_not_proposed(data, method, no_encoder):
    report = first_round(replace(data, rejected=[(LEARNT[0], "SD")], waiting=[(LEARNT[1], "SD")]), method)[1]
    assert [term.term for term in report.terms] == [LEARNT[2]]
    assert LEARNT[0] not in [sentence.term for sentence in report.flagged]


def test_only_the_papers_method_uses_its_terms_at_once(data, no_encoder):
    paper, default = (load_tagger(first_round(data, method)[0].model) for method in ("paper", "default"))
    assert paper.dictionaries.terms["SD"] == set(LEARNT)
    assert "SD" not in default.dictionaries.terms and "SD" not in data.dictionaries.terms


def test_a_listed_symptom_is_not_proposed_as_a_side_effect(data, no_encoder):
    lists = replace(data.dictionaries, terms={"SYM": frozenset(LEARNT[:1]), "N": frozenset(LEARNT[1:2])})
    assert {term.term for term in first_round(replace(data, dictionaries=lists), "default")[1].terms} == {*LEARNT[1:]}


@pytest.mark.parametrize(("tokens", "proposed"), [(1000, ["zib"]), (1_000_000, [])])
def test_a_large_pool_asks_for_more_uses(tokens, proposed):
    corpus = encode(["zib"] * 5 + ["so " * tokens])
    path = (corpus.word_ids == corpus.vocabulary["zib"]).astype(np.uint8)
    pool = TaggedPool(corpus, np.arange(6), ["SD"], path, *np.ones((2, len(corpus.bounds) - 1)))
    assert [term.term for term in learn_terms(pool, Dictionaries({}), settings_for())] == proposed


def ending_in(word, data):
    """Return the data with one more word in each span."""
    gold = [
        replace(post, text=post.text.replace("again", word), spans=(replace(span, end=span.end + 1 + len(word)),))
        for post in data.gold
        for span in post.spans[:1]
    ]
    return replace(data, gold=gold, pool={key: text.replace("again", word) for key, text in data.pool.items()})


@pytest.mark.parametrize(("word", "proposed"), [("up", LEARNT), ("in", ())])
def test_a_phrase_that_was_cut_short_is_not_proposed(data, no_encoder, word, proposed):
    terms = first_round(ending_in(word, data), "default")[1].terms
    assert {term.term for term in terms} == {f"{first} {word}" for first in proposed}


def test_only_the_default_method_proposes_phrases(data, no_encoder):
    data = ending_in("fever", data)
    assert {term.term for term in first_round(data, "default")[1].terms} == {f"{word} fever" for word in LEARNT}
    assert {term.term for term in first_round(data, "paper")[1].terms} == {*LEARNT, "fever"}


def test_the_paper_moves_five_sentences_a_round_and_then_flagged_ones_that_are_now_right(data):
    data = replace(data, gold=data.gold * 8)  # enough for it to be sure
    state, reports = run(data, settings_for("paper", 2), Workspace())
    assert [report.sentences_added for report in reports] == [5, 5]
    assert len({tuple(moved[:2]) for moved in state.record["moved"]}) == 10
    right = [[key, 0] for key in data.pool if [key, 0] not in [moved[:2] for moved in state.record["moved"]]][:2]
    state = replace(state, record={**state.record, "flagged": right})
    assert run_round(data, settings_for("paper"), state, Workspace())[1].sentences_added == 7


@both_methods
def test_a_run_resumed_elsewhere_gives_the_same_model(data, method, encoder, tmp_path):
    gold, validation = split_for_tuning(data.gold)
    data, settings = replace(data, gold=gold, validation=validation), settings_for(method, 2)
    state = run_round(data, settings, RoundState(), Workspace(tmp_path))[0]
    stored = replace(state, record=json.loads(json.dumps(state.record)))
    resumed, report = run_round(data, settings, stored, Workspace())
    assert resumed == run(data, settings, Workspace(tmp_path))[0]
    assert report.stop and report.validation_f1 == 1 and not report.terms


@both_methods
def test_a_run_goes_on_when_its_pool_is_gone(data, method, no_encoder):
    report = run_round(replace(data, pool={}), settings_for(method), first_round(data, method)[0], Workspace())[1]
    assert (report.round, report.terms, report.flagged) == (2, (), ())


def test_without_the_encoder_a_run_says_what_it_lacks_and_stops_at_once(data, no_encoder):
    [report] = run(data, settings_for(), Workspace())[1]
    assert "MEDLABEL_ENCODER" in report.notes[0] and report.validation_f1 is None


@both_methods
def test_progress_only_rises_and_can_cancel(data, method, encoder):
    shares = []
    run(replace(data, validation=data.gold[:3]), settings_for(method, 1), Workspace(), shares.append)
    assert shares == pytest.approx(sorted(shares)) and 0 <= shares[0] < shares[-1] <= 1
    with pytest.raises(ZeroDivisionError):
        run(data, settings_for(method), Workspace(), lambda share: 1 / (share < 0.05))


def test_duplicates_fall_on_one_side_of_the_tuning_split(data):
    gold, validation = split_for_tuning([*data.gold, *data.gold])
    assert len(validation) == 10 and set(gold).isdisjoint(validation)


@pytest.mark.parametrize("arguments", [("best",), ("paper", 0), ("paper", 101)])
def test_bad_settings_are_refused(arguments):
    with pytest.raises(UserError):
        settings_for(*arguments)


def test_the_denial_of_a_listed_effect_is_not_proposed(data, no_encoder):
    gold = [
        replace(
            post, text=post.text.replace("me ", "me no "), spans=(replace(post.spans[0], end=post.spans[0].end + 3),)
        )
        for post in data.gold
    ]
    pool = {key: text.replace("me ", "me no ") for key, text in data.pool.items()}
    lists = replace(data.dictionaries, terms={"NG": frozenset({"no"}), "SYM": frozenset(LEARNT[:2])})
    report = first_round(replace(data, gold=gold, pool=pool, dictionaries=lists), "default")[1]
    assert [term.term for term in report.terms] == [f"no {LEARNT[2]}"]


@both_methods
def test_a_term_that_review_moved_keeps_its_new_class(data, method, no_encoder):
    ache = Example("I have an ache.", (Span(10, 14, "SYM"),), frozenset({"SD", "SYM"}))
    data = replace(data, gold=[ache, *(replace(post, covers=ache.covers) for post in data.gold)])
    state, _ = first_round(data, method)
    assert state.record["learnt"][LEARNT[0]] == "SD"
    moved = replace(data, approved=[(LEARNT[0], "SYM")], dictionaries=Dictionaries({"SYM": frozenset(LEARNT[:1])}))
    state, _ = run_round(moved, settings_for(method, 2), state, Workspace())
    terms = load_tagger(state.model).dictionaries.terms
    assert LEARNT[0] in terms["SYM"] and LEARNT[0] not in terms.get("SD", ())
    flagged = next(sentence for sentence in first_round(moved, method)[1].flagged if sentence.term == LEARNT[0])
    assert flagged.label == "SYM" and LEARNT[0] not in state.record["learnt"]


def test_a_later_round_learns_new_decisions_even_without_the_encoder(data, no_encoder):
    state, _ = first_round(data, "default")
    data = replace(data, approved=[(LEARNT[0], "SD")], dictionaries=Dictionaries({"SD": frozenset(LEARNT[:1])}))
    state, _ = run_round(data, settings_for("default", 2), state, Workspace())
    assert load_tagger(state.best).dictionaries.terms["SD"] == {LEARNT[0]}


def test_doubt_about_common_words_comes_before_doubt_about_rare_ones():
    corpus = encode(["estas frazo en alia lingvo", *(f"it made me tired {day}" for day in range(20))])
    probabilities = np.array([0.01, 0.2, *[1] * 19], np.float32)
    pool = TaggedPool(
        corpus, np.arange(21), ["SD"], np.zeros(len(corpus), np.uint8), probabilities, -np.log(probabilities)
    )
    first, second = doubtful(pool, np.ones(21, bool), Offered(corpus, np.zeros(21, bool)), 5)
    assert (first.place.key, second.place.key) == (1, 0) and first.usefulness > second.usefulness > 0


def test_a_sentence_that_repeats_another_is_not_offered_in_that_round_or_later(data, no_encoder):
    stock = "My head felt full of blargs and snorfs from the start"
    copies = [f"{stock}.", f"{stock.upper()}!!", f"{stock}, sadly.", f"Hello all. {stock} in 2019."]
    data = replace(data, pool=dict(enumerate([*copies, "Gave me blargs, then it gave me snorfs too."])))
    corpus = encode(list(data.pool.values()))
    unsure = np.full(len(corpus.bounds) - 1, 0.1, np.float32)
    pool = TaggedPool(corpus, np.arange(5), ["SD"], np.zeros(len(corpus), np.uint8), unsure, unsure)

    def offer(record, **changes):
        flagged = _sort_sentences(pool, replace(data, **changes), settings_for(), record)
        return [(data.pool[each.place.key][each.place.start : each.place.end], each.place) for each in flagged]

    first = offer(record := _Record())
    assert (len(first), sum("head" in text.lower() for text, _ in first)) == (3, 1)
    assert offer(record) == offer(_Record(), settled=[place for _, place in first]) == []


@pytest.mark.parametrize(("characters", "tokens"), [(100, 70_000), (105_000, 105_000), (900_000, 140_000)])
def test_the_teacher_tags_more_with_the_gold_up_to_a_limit(data, characters, tokens):
    data = replace(data, gold=[replace(data.gold[0], text="x" * characters)], validation=())
    assert (tokens_a_round(data, settings_for()), tokens_a_round(data, settings_for("paper"))) == (tokens, 0)


def test_a_projects_own_class_is_learnt_and_gets_terms(data, no_encoder):
    gold = [Example(p.text, tuple(replace(s, label="WD") for s in p.spans), frozenset({"WD"})) for p in data.gold]
    _, result = first_round(replace(data, gold=gold), "default")
    assert {(term.term, term.label) for term in result.terms} == {(word, "WD") for word in LEARNT}
    assert any("counts as WD, but" in sentence.why for sentence in result.flagged)


@pytest.mark.parametrize(("span", "proposed"), [((0, 8), ["bad rash"]), ((4, 8), [])])
def test_a_graded_effect_is_a_term_only_where_annotators_mark_the_grade(span, proposed):
    corpus = encode(["bad rash"] * 9)
    pool = TaggedPool(corpus, np.arange(9), ["SD"], np.array([1, 2] * 9, np.uint8), *np.ones((2, 9)))
    lists = Dictionaries({"INT": frozenset({"bad"}), "SD": frozenset({"rash"})})
    gold = [Example("bad itch", (Span(*span, "SD"),), frozenset({"SD"}))]
    assert [term.term for term in learn_terms(pool, lists, settings_for(), gold)] == proposed


def test_texts_with_many_distinct_words_are_tagged_in_parts_and_alike(data, monkeypatch):
    model, texts = train_base(data, settings_for()), list(data.pool.values())[:30]
    whole, sizes, weigh = model.tag(texts), [], type(model).weigh
    monkeypatch.setattr("medlabel.learning.crf.model.WORDS_AT_ONCE", 12)
    monkeypatch.setattr(type(model), "weigh", lambda self, part: sizes.append(len(part.texts)) or weigh(self, part))
    assert model.tag(texts) == whole
    assert len(sizes) > 1 and any(whole)
