import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.learning.neural.choices import has_extra
from medlabel.text.tokens import tokenise

if not has_extra():
    pytest.skip("needs the neural extra: pip install '.[neural]'", allow_module_level=True)

from medlabel.learning.neural.pretrained import fetch
from medlabel.learning.neural.windows import Cutter, batches

WORDS = [
    "pain",
    "I",
    "pseudopseudohypoparathyroidism",
    ".",
    "!",
    "\n",
    "20MG",
    "😩",
    "\ud83d",
    "\u200b",
    "[SEP]",
    "x" * 300,
]


@pytest.fixture(scope="module")
def cutter(encoder):
    return Cutter(fetch(encoder)[1].tokenizer, 32)


@given(st.lists(st.sampled_from(WORDS), max_size=120))
def test_windows_fit_and_their_cores_hold_every_word_once(cutter, words):
    text = " ".join(words)
    tokens = tokenise(text)
    [windows] = cutter.cut([text], [tokens])
    assert [word for window in windows for word in window.core] == list(range(len(tokens)))
    for window in windows:
        assert len(window.ids) <= 32
        assert set(window.core) <= set(window.words)
        assert len(set(window.firsts)) == len(window.words) + 1


def test_a_window_ends_with_a_sentence_and_sees_past_it(cutter):
    text = "I had a very bad pain in my back. " * 6
    [windows] = cutter.cut([text], [tokenise(text)])
    assert (windows[0].core, windows[0].words, windows[1].words.start) == (range(20), range(23), 17)


def test_a_crop_is_what_its_words_would_give_alone(cutter):
    text, part = "No luck. Zoloft hurt.", "Zoloft hurt."
    [[whole], [alone]] = cutter.cut([text, part], [tokenise(text), tokenise(part)])
    crop = cutter.crop(whole, range(3, 6))
    assert (crop.ids, crop.firsts) == (alone.ids, alone.firsts)


def test_batches_hold_like_lengths_within_the_budget():
    assert batches([50, 5, 200, 6, 48], 100) == [[1, 3], [4, 0], [2]]
