import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from medlabel.learning.crf.corpus import encode
from medlabel.learning.crf.features import channel
from medlabel.learning.crf.matches import dictionary_labels
from medlabel.learning.crf.tags import spans_of
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import UMLS_GROUPS, Dictionaries
from medlabel.text.tokens import sentences, tokenise

PIECES = [
    *"  ..!?\n\r\t,)\"'’a5",
    "Dr",
    "e.g.",
    "'s",
    "didn't",
    "1,000",
    "2.5",
    "pain",
    "😩",
    "\u200d",
    "\ud83d",
    "é",
    "\xa0",
]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20), max_size=4)
phrases = st.lists(st.sampled_from(["dry", "mouth", "leg", "pain", "20"]), min_size=1, max_size=3).map(" ".join)


@settings(max_examples=400)
@given(texts)
def test_a_corpus_has_the_tokenisers_tokens_and_sentences(texts):
    corpus, tokens, firsts = encode(texts), [], []
    for text in texts:
        own = tokenise(text)
        for sentence in sentences(text, own):
            firsts.append(len(tokens) + sentence.start)
            alone = text[own[sentence[0]][0] : own[sentence[-1]][1]]
            assert len(tokenise(alone)) == len(sentence)  # the teacher encodes each sentence by itself
        tokens += [(start, end, text[start:end]) for start, end in own]
    forms = [corpus.forms[form] for form in corpus.form_ids]
    assert list(zip(corpus.starts, corpus.ends, forms, strict=True)) == tokens
    assert corpus.bounds.tolist() == [*firsts, len(tokens)]
    assert np.diff(corpus.text_bounds).tolist() == [len(tokenise(text)) for text in texts]


@given(
    st.dictionaries(st.sampled_from(["SD", "SYM", "BPOC", "CD"]), st.frozensets(phrases, max_size=6)),
    st.dictionaries(phrases, st.sampled_from(["SD", "SYM"])),
    st.lists(st.lists(phrases, max_size=4).map(" ".join), max_size=3),
)
def test_dictionaries_label_a_corpus_as_they_label_one_text(terms, preferred, texts):
    dictionaries, corpus = Dictionaries(terms, preferred), encode(texts)
    runs = dictionary_labels(corpus, dictionaries, dictionaries.labels, np.ones(len(corpus), bool))
    assert spans_of(corpus, sorted(runs), np.ones(len(corpus))) == [dictionaries.label(text) for text in texts]


def test_a_token_has_a_feature_for_each_of_all_the_dictionaries():
    names = sorted([*LABELS, *UMLS_GROUPS])
    corpus = encode(["a dry mouth"])
    found = channel("match", corpus, Dictionaries(dict.fromkeys(names, frozenset({"dry mouth"}))))
    features = [sorted(found.names[column] for column in row.nonzero()[0]) for row in found.matrix.toarray()[found.ids]]
    assert features == [[], *([f"{verb} a term of {name}" for name in names] for verb in ("starts", "continues"))]
