"""What a user can ask of a run."""

from dataclasses import dataclass

from medlabel.errors import UserError
from medlabel.learning.filter import choices as filters
from medlabel.learning.neural import choices as neural
from medlabel.learning.reader.examples import READERS
from medlabel.learning.selftraining.settings import Settings, settings_for

TAGGERS = ("crf", *neural.TAGGERS)
TEACHERS = neural.TAGGERS
FILTERS = filters.FILTERS


@dataclass(frozen=True)
class Options:
    method: str = "default"
    rounds: int | None = None  # by default the method decides when to stop
    tagger: str = "crf"
    teacher: str = ""  # a neural tagger in place of the frozen teacher
    encoder: str = ""  # of the neural parts; in a run that has none, of the frozen teacher
    seeds: int = 1
    filter: str = ""  # by default the kind in use
    reader: str = ""  # likewise

    def __post_init__(self) -> None:
        self.settings()
        for name, known in (("tagger", TAGGERS), ("teacher", TEACHERS), ("filter", FILTERS), ("reader", READERS)):
            if (given := getattr(self, name)) not in known and (given or name == "tagger"):
                raise UserError(f"“{given}” is not a {name}. Use one of {', '.join(known)}.")
        if not 1 <= self.seeds <= neural.MOST_SEEDS:
            raise UserError(f"From 1 to {neural.MOST_SEEDS} seeds can vote, not {self.seeds}.")
        if self.seeds > 1 and not self.network:
            raise UserError("Every seed gives the same CRF. Choose a neural tagger or teacher for several to vote.")
        if self.teacher and (self.tagger != "crf" or self.method != "default"):
            raise UserError("Only the CRF learns from a teacher, and only by the default method.")

    @property
    def network(self) -> str:
        """The kind of neural tagger that the run trains, to serve or to teach."""
        return self.teacher or ("" if self.tagger == "crf" else self.tagger)

    @property
    def needs_extra(self) -> bool:
        return bool(self.network) or self.filter == filters.BERT or self.reader == "neural"

    def settings(self) -> Settings:
        if self.tagger != "crf":  # the CRF will not serve, and is there only to fill the review queue
            return settings_for(self.method, 1 if self.rounds is None else self.rounds, taught_tokens=0)
        return settings_for(self.method, self.rounds, encoder=None if self.needs_extra else self.encoder or None)
