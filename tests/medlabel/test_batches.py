from medlabel.batches import text_batches


def test_a_batch_ends_at_its_text_or_at_its_count_whichever_comes_first():
    texts = ["", "", "", "", "long text", "a", "b"]
    assert list(text_batches(texts, str, 8)) == [texts[:5], ["a", "b"]]
    assert list(text_batches(texts, str, 8, most=3)) == [["", "", ""], ["", "long text"], ["a", "b"]]
