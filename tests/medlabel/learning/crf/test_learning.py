import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from medlabel.errors import UserError
from medlabel.learning import model_file
from medlabel.learning.model import load_tagger
from medlabel.learning.selftraining.settings import METHODS, Settings
from medlabel.learning.selftraining.train import Workspace, out_of_fold, train, train_base
from medlabel.text.gold import Example
from medlabel.text.spans import Span

TEXT = "The pills gave me zorbles again."
both_methods = pytest.mark.parametrize("settings", METHODS.values(), ids=METHODS)


def found(model, text):
    return [(text[span.start : span.end], span.label) for span in model.tag([text])[0]]


def marking(text, word, label, covers):
    return Example(text, (Span(text.index(word), text.index(word) + len(word), label),), frozenset(covers))


@both_methods
def test_a_class_that_nothing_covers_is_tagged_by_its_dictionary(data, settings, no_encoder):
    model = train_base(data, settings)
    assert model.classes == {"SD"}
    assert found(model, TEXT) == [("pills", "D"), ("zorbles", "SD")]
    assert model.tag([]) == [] and model.tag(["", " \n"]) == [[], []]


@both_methods
def test_posts_that_do_not_cover_drugs_do_not_teach_that_a_drug_is_outside(data, settings, no_encoder):
    silent = [marking(f"I take fooxil for {n} days, with a rash.", "rash", "SD", {"SD"}) for n in range(40)]
    drugs = [marking(f"I take fooxil for {n} days.", "fooxil", "D", {"D", "SD"}) for n in range(10)]
    text = "I take fooxil for 3 days, with a rash."
    assert found(train_base(replace(data, gold=silent + drugs), settings), text) == [("fooxil", "D"), ("rash", "SD")]
    denying = [replace(post, covers=frozenset({"D", "SD"})) for post in silent]
    assert found(train_base(replace(data, gold=denying + drugs), settings), text) == [("rash", "SD")]


def test_a_reviewed_sentence_does_not_make_a_class_trained(data, no_encoder):
    assert train_base(replace(data, reviewed=[marking(TEXT, "pills", "D", {"D"})]), Settings()).classes == {"SD"}


def test_training_without_a_span_is_refused(data):
    with pytest.raises(UserError, match="no labels to train on"):
        train_base(replace(data, gold=[replace(post, spans=()) for post in data.gold]), Settings())


def test_a_strange_text_is_expected_to_have_more_wrong_tokens(data, no_encoder):
    known, strange = train_base(data, Settings()).predict([data.gold[0].text, "me dlorbex, gave 7 krumtul again?"])
    assert known.priority < strange.priority < 1
    assert 0.9 < known.spans[-1].confidence < 1


def test_the_strongest_features_are_in_words(data, no_encoder):
    assert "1 before: “me”" in dict(train_base(data, Settings()).strongest_features()["SD"])


def test_a_post_with_a_missing_or_spurious_span_is_doubted(data, no_encoder):
    gold = [replace(data.gold[0], spans=()), marking(data.gold[1].text, "shop", "SD", {"SD"}), *data.gold[2:]]
    opinions = out_of_fold(replace(data, gold=gold))
    assert [index for index, opinion in enumerate(opinions) if opinion.doubt > 0.8] == [0, 1]
    assert [span.mark for span in opinions[0].spans] == [span.mark for span in data.gold[0].spans]


def test_the_frozen_teacher_gives_the_same_model_from_a_cold_and_a_warm_cache(data, encoder, tmp_path):
    cold, warm = (train(data, Settings(), Workspace(tmp_path), taught_tokens=300) for _ in range(2))
    assert cold.taught > 0 and not cold.lacks
    assert model_file.pack(cold.model) == model_file.pack(warm.model)
    assert load_tagger(model_file.pack(cold.model)).tag([TEXT]) == cold.model.tag([TEXT])
    assert found(cold.model, TEXT)[-1] == ("zorbles", "SD")


def test_any_tagger_can_teach(data, no_encoder):
    teacher = train_base(
        replace(data, gold=[marking(post.text, "town", "SD", {"SD"}) for post in data.gold]), Settings()
    )
    pupil = train(replace(data, gold=data.gold[:1]), Settings(), Workspace(), taught_tokens=1000, teacher=teacher).model
    assert found(pupil, "We walked to the shop in town.") == [("town", "SD")]


def test_the_encoder_gives_a_row_for_each_token_and_like_vectors_to_like_texts(encoder, tmp_path):
    texts = ["I didn't sleep \ud83d. 20MG", "", "a b " * 300]
    assert [len(rows) for rows in encoder.token_vectors(texts, tmp_path)] == [7, 0, 600]
    insomnia, sleepless, rash = encoder.text_vectors(["insomnia", "can't sleep", "a rash"], tmp_path)
    assert insomnia @ sleepless > insomnia @ rash
    for file in tmp_path.iterdir():
        assert b"insomnia" not in file.read_bytes()
        file.write_bytes(b"damaged")
    assert np.allclose(encoder.text_vectors(["insomnia"], tmp_path), insomnia, atol=0.03)


def test_a_texts_vector_does_not_depend_on_its_neighbours(encoder):
    assert (encoder.text_vectors(["dry mouth"])[0] == encoder.text_vectors(["dry mouth", "bad dreams"])[0]).all()


@both_methods
def test_a_model_survives_its_file(data, settings, no_encoder):
    model = train_base(data, settings)
    packed = model_file.with_part(model_file.pack(model), "filter", {"a.json": b"1"})
    assert load_tagger(packed).tag([TEXT]) == model.tag([TEXT])
    assert model_file.part(packed, "filter") == {"a.json": b"1"}
    assert all(name.endswith((".json", ".safetensors")) for name in zipfile.ZipFile(io.BytesIO(packed)).namelist())


@pytest.mark.parametrize("change", [{"labels": ["SD", "D"]}, {"classes": ["X"]}, {"channels": {}}, {"channels": 7}])
def test_a_model_whose_parts_do_not_fit_is_refused(data, change, no_encoder):
    model = train_base(data, Settings())
    files = model.files()
    files["crf.json"] = json.dumps(json.loads(files["crf.json"]) | change).encode()
    with pytest.raises(UserError, match="damaged"):
        load_tagger(model_file.with_part(model_file.pack(model), "tagger", files))


@pytest.mark.parametrize("content", [b"", b"id,text\n", model_file.pack(None)[:-30], model_file.pack(None)])
def test_a_file_that_holds_no_tagger_is_refused(content):
    with pytest.raises(UserError, match="model"):
        load_tagger(content)
