"""The kinds of job. A feature declares its own, in a module that its app's `ready` imports."""

from dataclasses import dataclass
from enum import StrEnum


class Queue(StrEnum):
    """Each has a worker process of its own, so that a long job of one sort never holds up another."""

    FILES = "files"
    MODELS = "models"
    LIVE = "live"  # short steps that keep the suggestions fresh while people label
    FINDINGS = "findings"
    EXPERIMENTS = "experiments"
    LANGUAGE_MODEL = "language-model"  # hours of waiting for another machine


@dataclass(frozen=True)
class JobKind:
    name: str
    title: str
    queue: Queue
    # Dotted paths, so that heavy libraries load only in the process that does the work.
    handler: str  # takes a Work; returns the job's result, or AGAIN for a further task
    ended: str = ""  # takes the Job once it is done, failed or cancelled
    share: float = 1 / 3  # of a core, at most, for scheduled jobs whose result gives the `seconds` that they took

    def __post_init__(self) -> None:
        KINDS[self.name] = self


KINDS: dict[str, JobKind] = {}
