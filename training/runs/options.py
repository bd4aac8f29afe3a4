"""What a user can ask of a run."""

from dataclasses import dataclass

from annotate.errors import UserError
from training.engine.rounds import Settings, settings_for

TAGGERS = ("crf", "lstm", "bert", "bert-crf")
FILTERS = ("default", "svm", "bert")
MOST_SEEDS = 10


@dataclass(frozen=True)
class Options:
    method: str = "default"
    rounds: int | None = None  # by default the method decides when to stop
    tagger: str = "crf"
    encoder: str = ""
    seeds: int = 1
    filter: str = ""

    def __post_init__(self) -> None:
        self.settings()
        if self.tagger not in TAGGERS:
            raise UserError(f"“{self.tagger}” is not a tagger. Use one of {', '.join(TAGGERS)}.")
        if self.filter and self.filter not in FILTERS:
            raise UserError(f"“{self.filter}” is not a filter. Use one of {', '.join(FILTERS)}.")
        if not 1 <= self.seeds <= MOST_SEEDS:
            raise UserError(f"From 1 to {MOST_SEEDS} seeds can vote, not {self.seeds}.")

    def settings(self) -> Settings:
        return settings_for(self.method, self.rounds, encoder=self.encoder or None)
