import pytest

from medlabel.learning.neural.choices import has_extra


@pytest.fixture(scope="session")
def extra():
    if not has_extra():
        pytest.skip("needs the neural extra: pip install '.[neural]'")


@pytest.fixture(scope="session")
def encoder(extra, tmp_path_factory):
    """A folder that holds the smallest real encoder, cut to its first layer so that training takes a second."""
    import transformers

    name, folder = "sentence-transformers/all-MiniLM-L6-v2", tmp_path_factory.mktemp("encoder")
    transformers.AutoModel.from_pretrained(name, num_hidden_layers=1).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)
