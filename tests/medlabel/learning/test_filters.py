from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from medlabel.errors import UserError
from medlabel.learning.filter import evidence, filters, linear
from medlabel.learning.filter.examples import FilterExample
from medlabel.learning.filter.filters import cleaned, load_filter, train_filter
from medlabel.learning.reader.model import load_reader
from medlabel.progress import silent
from medlabel.text.dictionary import Dictionaries
from medlabel.text.starter import starter_dictionaries

DICTIONARIES = Dictionaries({"SD": frozenset(["nausea", "hives", "rash", "cramps"]), "D": frozenset(["zoloft"])})
EFFECTS, ERRANDS = ["nausea", "hives", "cramps"], ["shopping", "walking", "fishing", "swimming"]
REPORTS = [
    *(FilterExample(f"Zoloft gave me {effect} on day {day}", True) for effect in EFFECTS for day in range(3)),
    *(FilterExample(f"We went {errand} on day {day}", False) for errand in ERRANDS for day in range(20)),
]


def answers(found, *texts):
    return [score >= found.threshold for score in found.scores(texts)]


@pytest.fixture(scope="module", params=["svm", "default"])
def found(request):
    return train_filter(request.param, REPORTS, DICTIONARIES)


def test_it_finds_the_rare_reports_and_says_no_to_an_empty_post(found):
    assert found.note == ""
    assert answers(found, "Zoloft gave me a rash", "We went home", "", "@ann_b") == [True, False, False, False]


def test_links_mentions_and_rt_count_for_nothing(found):
    assert cleaned("RT @ann_b: bad rash https://example.org/a XXXXXX") == "bad rash"
    assert found.scores(["RT @ann_b bad rash"]) == found.scores(["bad rash"])


def test_its_files_give_the_same_scores_and_hold_no_word_of_a_post(found):
    files, texts = found.files(), ["Zoloft gave me a rash", "half an emoji \ud83d"]
    stored = load_filter(files)
    assert (stored.scores(texts), stored.threshold) == (found.scores(texts), found.threshold)
    assert not any(b"fishing" in content for content in files.values())


def test_the_same_posts_in_any_order_give_the_same_filter(found):
    assert train_filter(found.kind, REPORTS[::-1], DICTIONARIES).files() == found.files()


def test_the_threshold_comes_from_posts_that_the_scorer_never_saw():
    """Words seen once can be learnt by heart, which would promise an F1 of 1 and so a threshold of a half."""
    noise = [
        FilterExample("".join(chr(97 + int(digit)) for digit in str(7919 * n)), n % 10 == 0) for n in range(1, 300)
    ]
    assert train_filter("svm", noise, DICTIONARIES).threshold < 0.15


def test_copies_of_one_post_are_too_few():
    assert train_filter("svm", [*[REPORTS[0]] * 9, *REPORTS[9:]], DICTIONARIES) is None


def test_sampling_down_one_answer_keeps_the_scores_true_to_the_stream(monkeypatch):
    alike = [FilterExample(f"post {n}", n % 10 == 0) for n in range(400)]
    monkeypatch.setattr(filters, "MOST", 40)
    assert train_filter("svm", alike, DICTIONARIES).scores(["post"])[0] == pytest.approx(0.1, abs=0.05)


def test_without_the_encoder_the_default_goes_on_and_says_so(no_encoder):
    found = train_filter("default", REPORTS, DICTIONARIES)
    assert "words alone" in found.note
    assert answers(load_filter(found.files()), "Zoloft gave me a rash", "We went home") == [True, False]


@pytest.fixture(scope="module")
def by_meaning():
    """No word stands twice, so only the encoder can tell these apart."""
    ills = "dizziness vomiting insomnia fatigue migraine diarrhea itching tremor sweating bloating fever seizure"
    things = "bicycle football guitar holiday museum airport garden laptop concert castle painting railway"
    sides = ((ills, True), (things, False))
    return train_filter(
        "default", [FilterExample(word, flag) for side, flag in sides for word in side.split()], DICTIONARIES
    )


def test_the_encoder_settles_what_the_words_leave_in_doubt(by_meaning):
    assert answers(load_filter(by_meaning.files()), "vertigo", "piano") == [True, False]


def test_the_encoder_does_not_read_what_the_words_settle(by_meaning, monkeypatch):
    sure = replace(by_meaning.scorer, second=replace(by_meaning.scorer.second, band=np.array([-0.1, 0.1])))
    encoder, read = sure.second.encoder, []
    text_vectors = encoder.text_vectors
    monkeypatch.setattr(encoder, "text_vectors", lambda texts, *rest: read.extend(texts) or text_vectors(texts, *rest))
    sure.margins(["vomiting fever", "vertigo", "guitar castle"], None, silent)
    assert read == ["vertigo"]


def test_an_encoder_that_adds_nothing_is_left_out():
    noise = [FilterExample(f"post {n}", n % 3 == 0) for n in range(60)]
    assert train_filter("default", noise, DICTIONARIES).files()["encoder.json"] == b"null"


def test_another_encoder_is_refused(by_meaning):
    with pytest.raises(UserError, match="trained with the encoder “other”"):
        load_filter(by_meaning.files() | {"encoder.json": b'["other", "0"]'})


def test_the_readers_evidence_is_used_where_it_helps_and_is_stored_with_the_filter(monkeypatch):
    """The words are numbers and say nothing. A stand-in for the reader knows the answer."""

    def knowing(reader, texts, dictionaries, progress=None):
        return np.array([[int(text.split()[1]) % 3 == 0] * evidence.EVIDENCE for text in texts], np.float32)

    for module in (evidence, linear):
        monkeypatch.setattr(module, "evidence", knowing)
    found = train_filter("default", [FilterExample(f"post {n}", n % 3 == 0) for n in range(60)], DICTIONARIES)
    assert answers(load_filter(found.files()), "post 300", "post 301") == [True, False]


def test_the_readers_evidence_tells_a_side_effect_from_an_indication():
    texts = ["Zoloft gave me a rash.", "I take Zoloft for my depression."]
    harm, use = evidence.evidence(load_reader(), texts, starter_dictionaries())
    assert harm[0] > 0.5 > use[0]


def test_a_filter_of_the_first_release_gives_the_margins_that_it_gave(by_meaning):
    files, stage = by_meaning.files(), by_meaning.scorer.second
    arrays, random = safetensors.numpy.load(files["linear.safetensors"]), np.random.default_rng(0)
    waves, before = random.normal(size=3072).astype(np.float32), len(arrays["weights"]) - 1 + stage.encoder.width
    old = {"second": np.concatenate([np.zeros(before), waves, [0.5]], dtype=np.float32), "band": np.float32([-99, 99])}
    stored = safetensors.numpy.save({"rarity": arrays["rarity"], "weights": arrays["weights"], **old})
    files = {path: content for path, content in files.items() if not path.startswith("reader/")}
    margins = load_filter(files | {"linear.safetensors": stored}).scorer.margins(["vertigo"], None, silent)
    phases = stage.encoder.text_vectors(["vertigo"]) @ (1.2 * np.random.RandomState(0).standard_normal((384, 1536)))
    expected = np.hstack([np.cos(phases), np.sin(phases)]) * (2 / 1536) ** 0.5 @ waves + 0.5
    assert margins == pytest.approx(expected, abs=1e-3)
