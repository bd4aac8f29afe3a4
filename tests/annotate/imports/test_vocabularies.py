import pytest

from annotate.concepts.lookup import (
    concept_names,
    has_vocabulary,
    imported_vocabulary,
    phrase_codes,
    search_concepts,
    sider_effects,
)
from annotate.concepts.phrases import phrase_history, phrase_versions, recode_phrase, undo_recode
from annotate.imports.pipeline import import_paths
from annotate.models import Concept
from medlabel.errors import Conflict

OURS = "code,name,synonyms\n1,Sleeplessness,up all night\n2,Skin eruption,spots\n"


@pytest.fixture
def vocabulary(project, tmp_path):
    def vocabulary(content, name="ours.csv"):
        (tmp_path / name).write_text(content)
        return import_paths(project, "vocabulary", [tmp_path / name], {})

    return vocabulary


def name_of(project, phrase):
    code = phrase_codes(project, [phrase])[phrase]
    return concept_names(project, [code]).get(code, "")


def test_a_concept_goes_with_the_last_import_that_holds_it(project, vocabulary, undo):
    vocabulary(OURS), vocabulary("code,name,synonyms\n2,Eruption,spots\n3,Thirst,\n")
    assert concept_names(project, ["2"]) == {"2": "Eruption"}
    plan = undo()
    assert (plan.goes, list(plan.stays.values())) == ({"Concepts": 1}, [1])
    assert imported_vocabulary(project).names == {"1": "Sleeplessness", "2": "Skin eruption"}
    undo(0)
    assert not Concept.objects.exists()


def test_decisions_hold_when_a_vocabulary_comes(project, vocabulary):
    recode_phrase(project, "The Wobbles", "Tremor", "ann"), recode_phrase(project, "spots", "", "ann")
    vocabulary(OURS)
    assert [name_of(project, phrase) for phrase in ("the wobbles", "spots")] == ["Tremor", ""]


def test_decisions_hold_when_their_vocabulary_goes_and_the_starter_is_back(project, vocabulary, undo):
    vocabulary(OURS)
    recode_phrase(project, "owl hours", "Sleeplessness", "ann")
    undo()
    assert not has_vocabulary(project)
    assert [name_of(project, phrase) for phrase in ("owl hours", "tiredness")] == ["Sleeplessness", "Fatigue"]
    undo_recode(project, "owl hours", "ann")
    assert not Concept.objects.exists()


def test_a_coded_span_adds_to_the_starter_vocabulary_and_lends_it_no_words(project, load):
    load({"text": "blotchy elbows", "label": [[0, 14, "SD"]], "concepts": [[0, 14, "X9"]]})
    assert name_of(project, "tiredness") == "Fatigue"
    assert (search_concepts(project, "X9"), search_concepts(project, "blotchy elbows")) == ([("X9", "X9")], [])


def test_siders_two_files_may_come_one_by_one(project, vocabulary, undo):
    vocabulary("CID100000001\tCID000000001\tC0000001\tPT\tC0000001\tRash\n", "meddra_all_se.tsv")
    vocabulary("CID100000001\tsertraline\n", "drug_names.tsv")
    assert sider_effects(project, ["sertraline"]) == {"": {"rash"}, "sertraline": {"rash"}}
    undo()
    assert sider_effects(project, ["sertraline"]) == {"": {"rash"}}


def test_a_stale_decision_is_refused_a_repeat_does_nothing_and_the_history_keeps_all(project):
    [seen] = phrase_versions(project, ["zaps"]).values()
    latest = recode_phrase(project, "zaps", "Tremor", "ann", seen)
    assert recode_phrase(project, "zaps", "tremor", "ann", seen) == latest
    for stale in (
        lambda: recode_phrase(project, "zaps", "", "bo", seen),
        lambda: undo_recode(project, "zaps", "bo", 0),
    ):
        with pytest.raises(Conflict, match="ann coded “zaps” as Tremor"):
            stale()
    undo_recode(project, "zaps", "bo", recode_phrase(project, "zaps", "", "bo", latest))
    assert list(map(str, phrase_history(project))) == [
        "bo undid the decision on “zaps”", "bo left “zaps” uncoded", "ann coded “zaps” as Tremor",
    ]  # fmt: skip
