from medlabel.text.dictionary import Dictionaries, normalise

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
