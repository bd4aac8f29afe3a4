import json
import os
import random
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow
import pytest

import medlabel
from medlabel import Record, Span, SpanClass, UserError
from medlabel.batches import BATCH_CHARACTERS
from medlabel.learning.train import _reader_data
from tests import corpus

ROOT = Path(__file__).parents[2]
WITHDRAWAL = SpanClass("WD", "Withdrawal", definition="What follows from stopping a drug.")

pytestmark = pytest.mark.filterwarnings("ignore:.*encoder")


def marks(post):
    return [(post.text[span.start : span.end], span.label) for span in post.spans]


def own_posts():
    gold = [
        Record(str(n), text, [Span(a, b, "WD") for a, b, _ in spans])
        for n, (text, spans) in enumerate(corpus.labelled(30))
    ]
    return [*gold, *corpus.pool()]


def test_the_manuals_examples_run(tmp_path, monkeypatch, no_encoder, capsys):
    """Each `# →` comment is what its line prints."""
    import medlabel.learning.spacy_component  # noqa: F401 - an installed medlabel's entry point does this

    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"`([\w.]+)`:\n\n```jsonl\n(.*?)```", manual, re.DOTALL):
        Path(name).write_text(content, encoding="utf-8")
    blocks, names = re.findall(r"```python\n(.*?)```", manual, re.DOTALL), {}
    assert len(blocks) > 4
    for block in blocks:
        exec(block, names)
        printed = capsys.readouterr().out.splitlines()
        assert all(line in printed for line in re.findall(r"# → (.*)", block)), printed


def test_it_imports_at_once_and_works_beside_a_users_own_training_py(tmp_path):
    for name in ("training", "annotate", "findings", "django"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('not ours')")
    code = f"""
import sys; sys.path.append({str(ROOT)!r})
import medlabel
medlabel.load, medlabel.read, medlabel.score
assert not {{"numpy", "spacy", "numba"}} & set(sys.modules)
medlabel.train
print(next(medlabel.load().tag(["Sinemet gave me nausea."])).spans[0].label)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout == "D\n"


def test_the_command_runs_as_a_module_beside_a_users_own_training_py(tmp_path):
    (tmp_path / "training.py").write_text("raise SystemExit('not ours')")
    given = {**os.environ, "PYTHONPATH": str(ROOT), "MEDLABEL_HOME": str(tmp_path / "home")}
    done = subprocess.run([sys.executable, "-m", "medlabel"], cwd=tmp_path, env=given, capture_output=True, text=True)
    assert done.stdout.startswith("usage: medlabel"), done.stderr


def test_a_model_carries_its_own_classes(tmp_path, no_encoder):
    medlabel.train(own_posts(), classes=[WITHDRAWAL], terms={"OFF": ["Off Label"]}).save(tmp_path / "m.medlabel")
    model = medlabel.load(tmp_path / "m.medlabel")
    [post] = model.tag(["Off label, the pills gave me zorbles again."], labels=["WD", "OFF"])
    assert marks(post) == [("Off label", "OFF"), ("zorbles", "WD")]
    assert model.classes["WD"] == WITHDRAWAL
    gold = own_posts()[:30]
    assert medlabel.score(gold, model.tag(gold)).by_class()["WD"].f1 == 1


def test_terms_can_name_their_class_in_any_way(no_encoder):
    terms = {"withdrawal": ["fizzing"], "Side effect": ["purple toes"], "sym": ["wobbles"]}
    lists = medlabel.train(own_posts()[:30], classes=iter([WITHDRAWAL]), terms=terms).tagger.dictionaries.terms
    assert ("fizzing" in lists["WD"], "purple toes" in lists["SD"], "wobbles" in lists["SYM"]) == (True,) * 3
    assert not lists.keys() & terms.keys()


def test_more_classes_than_a_model_can_have_are_refused():
    with pytest.raises(UserError, match="a model can have 40"):
        medlabel.train(Record("", f"word {n}", [Span(0, 4, f"C{n}")]) for n in range(130))


def test_a_models_labels_are_not_learnt_as_gold(no_encoder):
    with pytest.raises(UserError, match="no labels to train on"):
        medlabel.train(medlabel.load().tag(["Sinemet gave me nausea."] * 20))


def test_the_checks_in_a_file_teach_the_reader(tmp_path, no_encoder):
    def confidence(model):
        return max((each.confidence for each in next(model.tag(["Zoloft gave me nausea."])).statements), default=0)

    seen = {"start": 15, "end": 21, "drug": "sertraline", "kind": "side_effect", "drug_start": 0, "drug_end": 6}
    rows = [{"text": f"Zoloft gave me nausea on day {n}.", "checks": [{"seen": seen, "by": "ana"}]} for n in range(40)]
    (path := tmp_path / "checked.jsonl").write_text("".join(json.dumps(row) + "\n" for row in [*rows, {"text": "Hi"}]))
    posts = medlabel.read(path)
    assert [[signed.decision for signed in post.checks] for post in posts] == [["rejected"]] * 40 + [[]]
    assert confidence(medlabel.train(posts)) < confidence(medlabel.load())
    assert not next(medlabel.load().tag(posts)).checks


def test_the_reader_does_not_teach_itself_on_a_copy_of_a_checked_post(tmp_path):
    seen = {"start": 15, "end": 21, "drug": "sertraline", "kind": "side_effect"}
    rows = [{"id": n, "text": "Zoloft gave me nausea.", "checks": [{"seen": seen, "by": "ana"}][:n]} for n in range(2)]
    (path := tmp_path / "checked.jsonl").write_text("".join(json.dumps(row) + "\n" for row in [*rows, {"text": "Hi"}]))
    examples, pool = _reader_data(medlabel.read(path), [None] * 3)
    assert (len(examples), [passage.text for passage in pool]) == (1, ["Hi"])


def test_a_saved_model_holds_no_identifier(no_encoder):
    posts = [replace(post, text=f"{post.text} Ask @zebediah") for post in own_posts()[:30]]
    assert b"zebediah" not in medlabel.train(posts).tagger.files()["crf.json"]


def test_flags_alone_train_a_filter(no_encoder):
    texts = [(f"it gave me {word}", True) for word in corpus.WORDS[:9]] + [
        (f"we saw {w}", False) for w in corpus.WORDS[9:18]
    ]
    model = medlabel.train(Record("", text, side_effect=flag) for text, flag in texts)
    assert [post.side_effect for post in model.tag(["it gave me hives", "we saw Rome"])] == [True, False]


def test_tagging_takes_only_a_batch_of_text_at_a_time():
    taken = []
    texts = (taken.append(n) or "." * 49_000 for n in range(10_000))
    next(medlabel.load().tag(texts, statements=False))
    assert len(taken) <= BATCH_CHARACTERS // 49_000 + 1


def test_a_progress_bar_can_be_asked_for(capsys):
    list(medlabel.load().tag(["a", "b"], statements=False, progress=True))
    assert "2/2" in capsys.readouterr().err


def test_the_bar_counts_posts_that_are_done_and_not_those_that_were_only_taken(capsys, monkeypatch):
    def fail(*arguments):
        raise UserError("It stopped.")

    monkeypatch.setattr(medlabel.Model, "predict", fail)
    with pytest.raises(UserError):
        list(medlabel.load().tag(["a", "b"], statements=False, progress=True))
    assert "2/2" not in capsys.readouterr().err


def test_kappa_compares_two_sets_of_the_same_posts():
    first = [Record("1", "bad dry mouth", [Span(4, 13, "SD")]), Record("2", "no rash here", [Span(3, 7, "SD")])]
    second = [first[0], replace(first[1], spans=[])]
    assert medlabel.kappa(first, second).mean.value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: medlabel.load("nowhere.medlabel"), "could not be read"),
        (lambda: medlabel.load(__file__), "not a medlabel model"),
        (lambda: medlabel.load().save("/nowhere/at/all/m.medlabel"), "could not be saved"),
        (lambda: list(medlabel.load().tag(["a", float("nan")])), "Item 1 is a float"),
        (lambda: medlabel.train("posts.csv"), "medlabel.read"),
        (lambda: medlabel.train([Record("p", "ab", [Span(0, 9, "SD")])]), "Post p: The span 0–9"),
        (lambda: medlabel.train([], tagger="svm"), "not a tagger"),
        (lambda: medlabel.read("a.csv", colums={}), "“colums” is not an option"),
        (lambda: medlabel.read(["a.csv"]), "not a list"),
        (lambda: medlabel.read("a.csv", classes=[WITHDRAWAL]), "classes is a dict"),
        (lambda: medlabel.read("a.csv", classes={"PER": None}), "classes is a dict"),
        (lambda: list(medlabel.load().tag({"text": ["rash"]})), "A dict is not a list of posts"),
        (lambda: list(medlabel.load().tag(pyarrow.table({"text": ["rash"]}))), "A Table is not a list of posts"),
        (lambda: list(medlabel.load().tag([Record("", "a", drug=None)])), "The drug of item 0 is None"),
        (lambda: medlabel.train([Record("p", "ab", [(0, 2, "SD")])]), "Post p: .* is not a span of a class"),
        (lambda: medlabel.train([Record("p", "ab", [Span(0, 2, "O")])]), "Post p: .* is not a span of a class"),
        (lambda: medlabel.train([], classes={"WD": "Withdrawal"}), "'WD' does not describe a class"),
        (lambda: medlabel.train([], terms=["zaps"]), "by their class"),
        (lambda: medlabel.train([], terms={"side efect": ["zaps"]}), "“side efect” is not a class"),
        (lambda: medlabel.train([], terms={f"C{n}": ["zaps"] for n in range(28)}), "a model can have 40"),
        (lambda: medlabel.score(*[[Record("", "a", [])]] * 2).micro("exact"), "“exact” is not a level"),
        (lambda: medlabel.score([Record("", "a", [])], []), "are not the 1 gold posts"),
        (lambda: medlabel.kappa([Record("", "a", [])]), "two annotators"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_read_gives_the_posts_as_often_as_asked(tmp_path):
    (path := tmp_path / "posts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in corpus.rows(3)))
    posts = medlabel.read(path)
    assert [post.text for post in posts] == [post.text for post in posts] == [row["text"] for row in corpus.rows(3)]


def test_what_was_read_can_be_split_as_a_list_can(tmp_path):
    rows = corpus.rows(3)
    (path := tmp_path / "posts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in [rows[0], *rows]))
    posts = medlabel.read(path)
    listed = list(posts)
    assert (len(posts), posts[0], posts[-1], posts[1:9:2]) == (len(rows), listed[0], listed[-1], listed[1:9:2])
    assert random.Random(0).sample(posts, 5) == random.Random(0).sample(listed, 5)
    with pytest.raises(IndexError):
        posts[len(rows)]


def test_a_class_whose_name_is_no_code_is_told_how_to_get_one(tmp_path):
    (path := tmp_path / "posts.jsonl").write_text('{"text": "zaps", "label": [[0, 4, "off-label use"]]}')
    with pytest.raises(UserError, match=re.escape("classes={'off-label use': 'OFF_LABEL'}")):
        medlabel.read(path)
    assert medlabel.read(path, classes={"off-label use": "OFF_LABEL"})[0].spans[0].label == "OFF_LABEL"


def test_one_class_can_be_asked_for_by_itself():
    assert marks(next(medlabel.load().tag("Sinemet gave me nausea.", labels="SD"))) == [("nausea", "SD")]
