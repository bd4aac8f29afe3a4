"""The neural parts of a run: the tagger that will serve, or the CRF's teacher."""

from medlabel.learning import model_file
from medlabel.learning.selftraining.settings import Data
from medlabel.learning.selftraining.train import examples_of
from medlabel.progress import Progress
from training.runs.options import Options


def train_network(options: Options, data: Data, progress: Progress) -> bytes:
    """Return the model file of the run's network."""
    from medlabel.learning.neural.taggers import train_tagger

    # The tuning posts choose between the CRF's rounds, so its teacher must not know them.
    examples = examples_of(data if options.teacher else data.untuned())
    tagger = train_tagger(
        options.network, examples, data.dictionaries, encoder=options.encoder, seeds=options.seeds, progress=progress
    )
    return model_file.pack(tagger)
