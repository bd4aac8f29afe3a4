from hypothesis import given
from hypothesis import strategies as st

from medlabel.text.dictionary import Dictionaries, normalise
from medlabel.text.tokens import tokenise, words

TERMS = {
    "SD": frozenset({"dry mouth", "pain"}),
    "SYM": frozenset({"pain"}),
    "BPOC": frozenset({"mouth"}),
    "SOSY_DSYN": frozenset({"and"}),
}


def labelled(dictionaries, text):
    return [(text[span.start : span.end], span.label) for span in dictionaries.label(text)]


def test_the_longest_match_wins_then_the_order_of_classes():
    assert labelled(Dictionaries(TERMS), "Dry  mouth and pain") == [("Dry  mouth", "SD"), ("pain", "SD")]


def test_gold_decides_between_symptom_and_side_effect():
    assert labelled(Dictionaries(TERMS, {"pain": "SYM"}), "pain") == [("pain", "SYM")]


def test_an_own_class_takes_a_term_that_a_starter_class_has_too():
    dictionaries = Dictionaries({**TERMS, "WD": frozenset({"pain", "dry"})}, {"pain": "SYM"})
    assert labelled(dictionaries, "pain and dry mouth") == [("pain", "WD"), ("dry mouth", "SD")]


def test_a_term_is_its_folded_tokens():
    assert normalise(" Can’t  SLEEP/rest ") == "can't sleep / rest"


@given(st.text("abSZ  é2-\n"))
def test_the_short_cut_for_plain_terms_gives_their_tokens_too(term):
    assert normalise(term) == " ".join(words(term, tokenise(term)))


@given(st.lists(st.sampled_from(["dry", "mouth", "pain", "and", "so"])))
def test_the_terms_in_a_text_label_it_as_the_whole_dictionaries_do(folded):
    whole, text = Dictionaries(TERMS), " ".join(folded)
    assert Dictionaries(whole.terms_in(folded)).label(text) == whole.label(text)
