import re

import pytest

from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.gold_spans import bound
from medlabel.text.classes import EFFECTS, LABELS
from medlabel.text.gold import Labelled
from medlabel.text.spans import MODEL, Span, filled
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement


def passage(marked, column=""):
    """A post in which a person marked [words|CLASS], and accepted what the dictionaries mark in the other classes."""
    text, spans = "", []
    for plain, words, label in re.findall(r"([^\[]*)(?:\[(.*?)\|(\w+)\])?", marked):
        text += plain + words
        spans += [Span(len(text) - len(words), len(text), label)] * bool(words)
    spans = filled(spans, [], starter_dictionaries().label(text, set(LABELS) - set(EFFECTS if spans else ())))
    return Passage(text, column, gold=Labelled(spans, LABELS))


def read(marked, column=""):
    return bound(passage(marked, column), [])


def kinds(marked):
    return [said.kind for said in read(marked)]


def guess(start, end, drug, kind, confidence=0.8):
    return Statement(start, end, drug, kind, origin=MODEL, confidence=confidence)


@pytest.mark.parametrize(
    "marked",
    [
        "No [nausea|SD].",
        "[No nausea|SD] at all.",
        "I haven't had any [weight gain|SD].",
        "It does [not make me tired|SD].",
        "Works without [drowsiness|SD]",
        "I had [no trouble sleeping|SD].",
        "Hardly any [nausea|SD].",
        "[Weight gain|SD] has not been a problem.",
        "I wouldn't say it was [diarrhea|SD].",
        "I [can still function|SD].",
        "I was afraid of [weight gain|SD].",
        "I read that it can cause [seizures|SD].",
        "Does Zoloft cause [nausea|SD]?",
    ],
)
def test_a_denied_or_feared_side_effect_is_no_report(marked):
    assert kinds(marked) == []


@pytest.mark.parametrize(
    "marked",
    [
        "[No appetite|SD].",
        "I have no [appetite|SD].",
        "I [can't sleep|SD].",
        "I can't [sleep|SD].",
        "I had [no energy|SD] and no [sex drive|SD].",
        "I couldn't stop [crying|SD].",
        "I never had [headaches|SD] before.",
        "I can't eat without [vomiting|SD].",
        "The [nausea|SD] went away.",
        "I am not happy about the [weight gain|SD].",
        "No appetite, no sleep.",
        "I never had [headaches|SD] until I took Zoloft.",
        "I could not [urinate|SD].",
        "I am not happy with the [weight gain|SD].",
        "[Headaches|SD], but I'm not complaining.",
        "[Nausea|SD], but a good side effect is that I sleep.",
    ],
)
def test_a_lack_or_a_past_side_effect_is_a_report(marked):
    assert set(kinds(marked)) == {"side_effect"}


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("No [nausea|SD], [rash|SD] or [headache|SD].", ["none"] * 3),
        ("[No nausea|SD] or [rash|SD].", ["none"] * 2),
        ("No [nausea|SD], [dry mouth|SD], [insomnia|SD].", ["none", "side_effect", "side_effect"]),
        ("No [nausea|SD] but a [rash|SD].", ["none", "side_effect"]),
        ("It helped with [anxiety|SYM], [nausea|SD] was bad.", ["improved", "side_effect"]),
        ("It helped my [anxiety|SYM] but not my [depression|SYM].", ["improved", "no_effect"]),
        ("No [nausea|SD]. [Rash|SD].", ["none", "side_effect"]),
        ("[No appetite|SD], [nausea|SD].", ["side_effect"] * 2),
    ],
)
def test_how_far_a_cue_reaches(marked, expected):
    assert kinds(marked) == [kind for kind in expected if kind != "none"]


@pytest.mark.parametrize(
    ("marked", "kind"),
    [
        ("It helped my [tremor|SYM].", "improved"),
        ("My [tremor|SYM] is much better.", "improved"),
        ("Hardly any [tremor|SYM] now.", "improved"),
        ("No more [tremor|SYM]!", "improved"),
        ("Works great for my [tremor|SYM].", "improved"),
        ("It helped my insomnia.", "improved"),
        ("My [tremor|SYM] got worse.", "worsened"),
        ("It made my [tremor|SYM] worse.", "worsened"),
        ("It didn't help my [tremor|SYM].", "no_effect"),
        ("It hardly works for my [tremor|SYM].", "no_effect"),
        ("It did nothing for my [tremor|SYM].", "no_effect"),
        ("My [tremor|SYM] is no better.", "no_effect"),
        ("I still have [tremor|SYM].", "no_effect"),
        ("I take it for [tremor|SYM].", "indication"),
        ("I was prescribed Ambien for insomnia.", "indication"),
        ("I [lost weight|SD], which is great.", "benefit"),
        ("A welcome side effect was [weight loss|SD].", "benefit"),
        ("[Weight loss|SD] has been a plus.", "benefit"),
        ("I have terrible [tremor|SYM].", "none"),
        ("I hope it helps my [tremor|SYM].", "none"),
        ("It gave me [anxiety|SD].", "side_effect"),
        ("I had a [seizure|SD] on Wellbutrin.", "side_effect"),
        ("I had seizures before Wellbutrin.", "none"),
        ("I had no seizures on Keppra.", "improved"),
        ("It didn't help.", "no_effect"),
        ("It hardly works.", "no_effect"),
        ("It stopped working.", "no_effect"),
        ("It works great.", "improved"),
        ("I feel worse.", "worsened"),
        ("It has not made my [pain|SYM] better.", "no_effect"),
        ("It did not make my [pain|SYM] worse.", "no_effect"),
        ("It [didn't help|N] my [pain|SYM].", "no_effect"),
        ("The [pain|SYM] is [almost|PRE] gone.", "improved"),
        ("My [pain|SYM] is not as bad.", "improved"),
        ("My [anxiety|SYM] on Zoloft is worse.", "worsened"),
        ("I take Zoloft because of my [depression|SYM].", "indication"),
        ("I stopped Zoloft because of my [depression|SYM].", "none"),
        ("For my [depression|SYM] I take Zoloft.", "indication"),
        ("It gave me [weight loss|SD], a welcome side effect.", "benefit"),
        ("A welcome side effect of Topamax is [weight loss|SD].", "benefit"),
        ("I [lost weight|SD], but that is a good thing.", "benefit"),
        ("I [lost weight|SD] and I am happy about it.", "benefit"),
        ("Happy with the [weight loss|SD].", "benefit"),
        ("I [sleep better|SD].", "benefit"),
    ],
)
def test_what_became_of_a_symptom(marked, kind):
    assert kinds(marked) == ([] if kind == "none" else [kind])


@pytest.mark.parametrize("text", ["Good morning.", "I worked nights.", "I did not go.", "I hope it works."])
def test_polar_words_alone_give_no_verdict(text):
    assert kinds(text) == []


@pytest.mark.parametrize(
    ("text", "column", "drugs"),
    [
        ("Zoloft gave me nausea.", "Prozac", ["sertraline"]),
        ("I tried Zoloft once. Now I have nausea.", "PROZAC 20mg", ["fluoxetine"]),
        ("I take Zoloft. Sertraline is cheap. I have nausea.", "", ["sertraline"]),
        ("I take Zoloft. And Xanax. I have nausea.", "", [""]),
        ("Zoloft and Xanax gave me nausea.", "Zoloft", [""]),
        ("Zoloft gave me nausea but Prozac gave me headaches.", "", ["sertraline", "fluoxetine"]),
        ("This antidepressant gave me nausea.", "effexorxr", ["venlafaxine"]),
        ("Mucinex gave me nausea.", "Mucinex Night oral", ["mucinex night"]),
        ("Metformin gave me nausea.", "Janumet", ["metformin"]),
        ("Statins gave me nausea.", "", ["statin"]),
        ("I have nausea.", "", [""]),
        ("Zoloft gave me nausea and Prozac gave me headaches.", "", ["sertraline", "fluoxetine"]),
        ("Zoloft and Prozac gave me nausea and headaches.", "", ["", ""]),
        ("I take Zoloft. I have nausea.", "N/A", ["sertraline"]),
        ("I take Zoloft. I have nausea.", "Zoloft 50 mg, Prozac", [""]),
        ("I have nausea.", "Zoloft, 50 mg", ["sertraline"]),
        ("I have nausea.", "Sinemet (carbidopa, levodopa)", ["carbidopa/levodopa"]),
    ],
)
def test_linking(text, column, drugs):
    assert [said.drug for said in read(text, column)] == drugs


@pytest.mark.parametrize(
    ("named", "drug"),
    [
        ("The [antibiotic|D] [Flagyl|D]", "metronidazole"),
        ("A [diuretic|D] ([Lasix|D])", "furosemide"),
        ("[Zorquin|D] ([sertraline|D])", "sertraline"),
        ("[Sinemet|D] ([levodopa|D])", "carbidopa/levodopa"),
        ("[Levodopa|D] / [carbidopa|D]", "carbidopa/levodopa"),
        ("[Carbidopa|D] / [levodopa|D] / [entacapone|D]", "carbidopa/entacapone/levodopa"),
        ("[Zoloft|D]/[Xanax|D]", ""),
        ("[Tylenol|D]/[Advil|D]", ""),
        ("[Amlodipine|D] [atorvastatin|D]", ""),
        ("[Zorquin|D] [Xanax|D]", ""),
        ("[Zorquin|D]/[Xanax|D]", ""),
        ("[Zorquin|D] ([Xanax|D] too)", ""),
    ],
)
def test_two_names_side_by_side_can_be_one_drug(named, drug):
    assert [said.drug for said in read(f"{named} gave me [nausea|SD].")] == [drug]


def test_a_lack_takes_in_its_denial():
    assert [(said.start, said.end) for said in read("I have no [appetite|SD].")] == [(7, 18)]


def test_a_marked_symptom_is_never_a_side_effect():
    assert bound(passage("I have [tremor|SYM]."), [guess(7, 13, "levodopa", "side_effect")]) == []


def test_words_that_a_person_left_unmarked_are_no_side_effect():
    said = bound(passage("Long trip. Bad [rash|SD]."), [guess(5, 9, "sertraline", "side_effect")])
    assert [(each.start, each.end) for each in said] == [(15, 19)]


def test_spans_of_other_classes_leave_the_reader_alone():
    said = [guess(0, 4, "sertraline", "side_effect")]
    assert bound(Passage("Rash.", gold=Labelled([], ["D"])), said) == said


def test_the_reader_chooses_among_several_drugs():
    [said] = bound(passage("I quit Zoloft over [rash|SD], for Prozac."), [guess(19, 23, "sertraline", "worsened")])
    assert (said.drug, said.kind) == ("sertraline", "side_effect")


def test_a_quoted_line_is_not_the_writers_report():
    assert kinds("> Zoloft gave me [nausea|SD]\nSorry to hear it.") == []
