import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.learning.rules.kinds import STRENGTHS, Kind
from medlabel.learning.rules.reading import complaints_in, read_post
from medlabel.text.classes import EFFECTS, LABELS
from medlabel.text.spans import Span, filled
from medlabel.text.starter import starter_dictionaries


def read(marked, column=""):
    """Read a post in which a person marked [words|CLASS]. Dictionaries label the classes that are not marked."""
    text, spans = "", []
    for plain, words, label in re.findall(r"([^\[]*)(?:\[(.*?)\|(\w+)\])?", marked):
        text += plain + words
        spans += [Span(len(text) - len(words), len(text), label)] * bool(words)
    dictionaries = starter_dictionaries()
    spans = filled(spans, [], dictionaries.label(text, set(LABELS) - set(EFFECTS if spans else ())))
    return read_post(text, spans, column, complaints_in(dictionaries))


def kinds(marked):
    return [said.kind.slug for said in read(marked) if said.kind not in (Kind.NAMED, Kind.DOSE)]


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
    assert "side_effect" not in kinds(marked)
    assert "none" in kinds(marked)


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


def test_a_plain_denial_counts_where_nobody_marked_it():
    [said] = read_post("I didn't get nausea.", [Span(13, 19, "SD")], "", ())
    assert said.kind == Kind.NONE


def test_each_drug_in_the_column_is_named():
    assert [said.drug for said in read("Fine.", "Zoloft; Xanax")] == ["sertraline", "alprazolam"]


def test_a_lack_is_coded_with_its_denial():
    assert [said.phrase for said in read("I have no [appetite|SD].")] == ["no appetite"]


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
    assert kinds(marked) == expected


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
        ("It gave me anxiety.", "side_effect"),
        ("I had a seizure on Wellbutrin.", "side_effect"),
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
    assert kinds(marked) == [kind]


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
        ("Statins gave me nausea.", "", ["statins"]),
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
    assert [said.drug for said in read(text, column) if said.kind == Kind.SIDE_EFFECT] == drugs


@pytest.mark.parametrize(
    ("text", "dose"),
    [
        ("Zoloft 50MG gave me nausea.", "50 mg"),
        ("I take 50 milligrams of Zoloft. Nausea.", "50 mg"),
        ("Xanax .50 mgs gave me nausea.", "0.5 mg"),
        ("Sinemet 25/100 mg gave me nausea.", "25/100 mg"),
        ("Two tablets of Sinemet gave me nausea.", "2 tablets"),
        ("Zoloft 50 mg at first. Then 100 mg. Nausea.", ""),
        ("Zoloft 50 mg at first. Nausea at 100 mg.", "100 mg"),
    ],
)
def test_a_side_effect_gets_the_dose_that_can_be_told(text, dose):
    assert [said.dose for said in read(text) if said.kind == Kind.SIDE_EFFECT] == [dose]


def test_each_dose_goes_to_the_drug_beside_it():
    doses = {said.drug: said.dose for said in read("Zoloft 50 mg and 1 mg of Xanax.") if said.kind == Kind.DOSE}
    assert doses == {"sertraline": "50 mg", "alprazolam": "1 mg"}


def test_strength_and_timing():
    text = "Severe nausea for 3 weeks. The rash was mild. Headache."
    said = read(text)
    assert [STRENGTHS[each.strength] for each in said] == ["strong", "mild", ""]
    assert [text[slice(*each.timing)] for each in said] == ["3 weeks", "", ""]


@given(
    st.lists(
        st.sampled_from(
            [
                "no",
                "nausea",
                "Zoloft",
                "5",
                "mg",
                "helped",
                ",",
                ".",
                "but",
                "\n",
                "😩",
                "'",
                "worse",
                "for",
                "/",
                "or",
                "tremor",
            ]
        )
    )
)
def test_every_effect_span_gives_one_statement_inside_the_text(words):
    text = " ".join(words)
    effects = [span.edges for span in starter_dictionaries().label(text) if span.label in ("SD", "SYM")]
    said = read(text)
    assert [(each.start, each.end) for each in said if each.phrase] == effects
    assert all(0 <= each.start <= each.end <= len(text) for each in said)
