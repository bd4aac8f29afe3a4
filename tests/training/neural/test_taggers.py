import itertools
import json
import shutil

import pytest

from medlabel.errors import UserError
from medlabel.learning import model_file
from medlabel.learning.model import load_tagger
from medlabel.learning.neural.choices import TAGGERS, has_extra
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import MODEL, Span
from medlabel.text.tokens import tokenise

if not has_extra():
    pytest.skip("needs the neural extra: pip install '.[neural]'", allow_module_level=True)

import torch

from medlabel.learning.neural import train_loop
from medlabel.learning.neural.network import Network
from medlabel.learning.neural.taggers import allowed_tags, feature_columns, train_tagger, word_features

DICTIONARIES = Dictionaries({"SD": frozenset(["dry mouth", "rash"]), "D": frozenset(["zoloft"])})


def example(effect, covers=("SD",)):
    return Example(f"It gave me {effect} today.", (Span(11, 11 + len(effect), "SD"),), frozenset(covers))


EXAMPLES = [*map(example, ["nausea", "dry mouth", "hives", "leg cramps"]), Example("I slept.", (), frozenset(["SD"]))]


@pytest.fixture(scope="module", autouse=True)
def small_batches():
    """A few sentences would make one batch, and so too few steps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(train_loop, "BATCH_PIECES", 24)
        yield


@pytest.fixture(scope="module", params=TAGGERS)
def tagger(request, encoder):
    return train_tagger(request.param, EXAMPLES, DICTIONARIES, encoder=encoder)


def edges(tagged):
    return [[span.mark for span in spans] for spans in tagged]


def test_it_learns_its_examples(tagger):
    tagged = tagger.tag([post.text for post in EXAMPLES])
    assert edges(tagged) == edges(post.spans for post in EXAMPLES)
    assert all(span.origin == MODEL and 0.3 < span.confidence < 1 for spans in tagged for span in spans)


def test_its_file_holds_no_code_and_tags_alike(tagger):
    texts = ["It gave me hives today.", "", " ", "😩 \ud83d nausea"]
    assert {name.rpartition(".")[2] for name in tagger.files()} == {"json", "safetensors"}
    assert load_tagger(model_file.pack(tagger)).tag(texts) == tagger.tag(texts)


def test_a_long_post_is_read_to_its_end(tagger):
    text = "It gave me nausea today. " * 150
    assert max(span.start for span in tagger.tag([text])[0]) > len(text) - 100


def test_padding_changes_nothing(tagger):
    text = "It gave me dry mouth today."
    [alone], [beside, _] = tagger.tag([text]), tagger.tag([text, "I slept. " * 30])
    assert edges([alone]) == edges([beside])
    assert alone[0].confidence == pytest.approx(beside[0].confidence, abs=0.02)


def test_a_class_that_nothing_covers_comes_from_its_dictionary(tagger):
    assert tagger.classes == {"SD"}
    assert (2, 8, "D") in edges(tagger.tag(["I Zoloft slept."]))[0]


def test_an_unmarked_word_may_be_of_a_class_that_the_example_leaves_out():
    post = example("nausea")
    allowed = allowed_tags(post, tokenise(post.text), ["D", "SD"]).int().tolist()
    assert (allowed[0], allowed[3]) == ([1, 1, 1, 0, 0], [0, 0, 0, 1, 0])


def test_posts_that_never_mark_drugs_do_not_unteach_them(encoder):
    marked = [Example("Zoloft is fine.", (Span(0, 6, "D"),), frozenset(["D", "SD"]))]
    silent = [Example("Zoloft is fine.", (), frozenset(["SD"]))] * 4
    tagger = train_tagger("bert-crf", marked + silent, Dictionaries({}), encoder=encoder)
    assert edges(tagger.tag(["Zoloft is fine."])) == [[(0, 6, "D")]]


def test_dictionary_matches_become_b_and_i_flags():
    text = "a Dry mouth"
    rows = word_features(text, tokenise(text), DICTIONARIES)
    column = feature_columns(Dictionaries({}))["SD"]
    assert rows[:, column : column + 2].astype(int).tolist() == [[0, 0], [1, 0], [0, 1]]


def test_the_crf_gradient_is_that_of_summing_every_path():
    torch.manual_seed(0)
    network, scores = Network("lstm", torch.nn.Embedding(2, 2), 0, 3), torch.randn(3, 3, requires_grad=True)
    network.steps.data.normal_(std=0.1)
    allowed = torch.tensor([[1, 1, 0], [0, 1, 1], [1, 0, 0]], dtype=torch.bool)
    paths, steps = list(itertools.product(range(3), repeat=3)), network.transitions()
    totals = torch.stack([scores[[0, 1, 2], path].sum() + steps[path[:-1], path[1:]].sum() for path in paths])
    fitting_paths = [bool(allowed[[0, 1, 2], path].all()) for path in paths]
    by_word = (scores.logsumexp(1) - scores.masked_fill(~allowed, -torch.inf).logsumexp(1)).mean()
    exact = (totals.logsumexp(0) - totals[fitting_paths].logsumexp(0)) / 3 + by_word / 2
    gradients = (
        torch.autograd.grad(loss, [scores, network.steps]) for loss in (exact, network.loss([scores], [allowed]))
    )
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_seeds_differ_and_each_is_repeatable(encoder):
    shares = []
    vote = train_tagger("lstm", EXAMPLES[:1], DICTIONARIES, encoder=encoder, seeds=2, progress=shares.append)
    second = train_tagger("lstm", EXAMPLES[:1], DICTIONARIES, encoder=encoder, seed=1).files()["seed-0.safetensors"]
    assert [vote.files()[f"seed-{seed}.safetensors"] == second for seed in (0, 1)] == [False, True]
    assert edges(load_tagger(model_file.pack(vote)).tag([EXAMPLES[0].text])) == [[(11, 17, "SD")]]
    assert shares == sorted(shares) and shares[-1] == 1


def test_a_folder_without_an_encoder_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match=f"{tmp_path}” could not be loaded"):
        train_tagger("bert", EXAMPLES, DICTIONARIES, encoder=str(tmp_path))


def test_a_stored_configuration_cannot_name_code_to_run(tagger):
    files = tagger.files()
    described = json.loads(files["encoder.json"])
    described["config"] |= {"auto_map": {"AutoModel": "absent.Model"}, "_attn_implementation": "absent"}
    stored = model_file.with_part(
        model_file.pack(tagger), "tagger", files | {"encoder.json": json.dumps(described).encode()}
    )
    assert load_tagger(stored).tag(["It gave me hives."]) == tagger.tag(["It gave me hives."])


def test_missing_weights_are_refused(tagger):
    damaged = model_file.with_part(model_file.pack(tagger), "tagger", tagger.files() | {"seed-0.safetensors": b""})
    with pytest.raises(UserError, match="damaged"):
        load_tagger(damaged)


def test_a_checkpoint_that_lacks_weights_is_refused_and_not_drawn_at_random(encoder, tmp_path):
    shutil.copytree(encoder, tmp_path, dirs_exist_ok=True)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(UserError, match=r"lack encoder\.layer\.1"):
        train_tagger("bert", EXAMPLES, DICTIONARIES, encoder=str(tmp_path))


def test_more_seeds_than_a_file_holds_are_refused_before_training(encoder):
    with pytest.raises(UserError, match="has room for"):
        train_tagger("bert", EXAMPLES, DICTIONARIES, encoder=encoder, seeds=1000)


def test_a_projects_own_classes_are_learnt_or_come_from_their_dictionary(encoder):
    examples = [
        Example(post.text, tuple(Span(span.start, span.end, "WD") for span in post.spans), frozenset(["WD"]))
        for post in EXAMPLES
    ]
    dictionaries = Dictionaries({"WD": frozenset(["hives"]), "OFF": frozenset(["today"])})
    tagger = load_tagger(model_file.pack(train_tagger("lstm", examples, dictionaries, encoder=encoder)))
    assert edges(tagger.tag(["It gave me hives today."])) == [[(11, 16, "WD"), (17, 22, "OFF")]]
