import pytest

from medlabel.text.drugs import drug_of, drugs_listed, generic_of, misspelt_among
from medlabel.text.starter import starter_dictionaries


@pytest.mark.parametrize(
    ("typed", "generic"),
    [
        ("Zoloft", "sertraline"),
        ("zolof", "sertraline"),
        ("xoloft", "sertraline"),
        ("sertralene", "sertraline"),
        ("Effexor XR 75mg", "venlafaxine"),
        ("effexorxr", "venlafaxine"),
        ("clindamycin hcl oral", "clindamycin"),
        ("Sinemet", "carbidopa/levodopa"),
        ("hydroxyzine", "hydroxyzine"),
        ("crestar", "rosuvastatin"),
        ("Namzaric", "donepezil/memantine"),
        ("Soliqua 100/33", "insulin glargine/lixisenatide"),
        ("Tylenol PM", "acetaminophen/diphenhydramine"),
        ("Sitagliptin 50 mg / metformin", "metformin/sitagliptin"),
        ("ethinylestradiol", "ethinyl estradiol"),
        ("Norethisterone and ethinylestradiol", "ethinyl estradiol/norethindrone"),
        ("Levora", "ethinyl estradiol/levonorgestrel"),
        ("Levopra", None),
        ("Vestira", "drospirenone/ethinyl estradiol"),
        ("tremble", None),
        ("placebo", None),
        ("", None),
    ],
)
def test_generic_names(typed, generic):
    assert generic_of(typed) == generic


def test_longer_names_stay_drugs_of_their_own():
    text = "Isosorbide mononitrate, isosorbide dinitrate, Mucinex DM and Mucinex"
    names = [drug_of(text[span.start : span.end]) for span in starter_dictionaries().label(text, ["D"])]
    assert names == ["isosorbide mononitrate", "isosorbide dinitrate", "dextromethorphan/guaifenesin", "guaifenesin"]


@pytest.mark.parametrize("written", ["carbidopa/levidopa", "Levadopa-Carbidopa", "carbadopa levodopa", "carb-levo"])
def test_a_misspelt_combination_is_one_drug(written):
    assert [drug_of(written[span.start : span.end]) for span in starter_dictionaries().label(written, ["D"])] == [
        "carbidopa/levodopa"
    ]


def test_a_short_name_in_the_drug_column_is_never_corrected():
    assert (drugs_listed("Lexopro"), drugs_listed("Sertralene")) == (("lexopro",), ("sertraline",))


@pytest.mark.parametrize("word", ["circadian", "actively", "arthritic", "seasonal", "rotary", "regional", "Concerto's"])
def test_an_english_word_is_no_misspelt_drug(word):
    assert generic_of(word) is None


def test_a_drug_that_is_an_english_word_keeps_its_plural_and_its_misspellings():
    assert {generic_of(name) for name in ("melatonin", "melatonins", "melatonen", "Circadin")} == {"melatonin"}


@pytest.mark.parametrize(
    "names",
    [
        ("steroid", "Steroids"),
        ("antihistamine", "anti-histamines", "anti histamine"),
        ("anti-inflammatory", "antiinflammatories", "anti inflammatory"),
        ("deep brain stimulation", "DBS", "DBS surgery"),
        ("physical therapy", "physio", "Physiotherapy"),
        ("vitamin b12", "B12", "B12 shots"),
    ],
)
def test_the_ways_to_write_one_treatment_count_together(names):
    assert {drug_of(name) for name in names} == {names[0]}


@pytest.mark.parametrize(
    ("name", "drugs", "meant"),
    [
        ("alopurnal", ["allopurinol", "colchicine"], "allopurinol"),
        ("lamictle", ["lamotrigine"], "lamotrigine"),
        ("alopurnal", ["colchicine"], None),
        ("hydralazine", ["hydroxyzine"], None),
        ("rotary", ["carbidopa/levodopa"], None),
    ],
)
def test_a_worse_misspelling_is_mended_only_beside_the_drug_itself(name, drugs, meant):
    assert misspelt_among(name, drugs) == meant
