"""Whether a new model or reader should take over."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from medlabel.wording import points
from training.registry.models import STARTER_READER, AnyTrained
from training.registry.store import MILESTONE

if TYPE_CHECKING:
    from medlabel.statistics.scores import Gain

FEWEST_TO_COMPARE = 3  # held-out posts


@dataclass(frozen=True)
class Verdict:
    takes_over: bool
    why: str


def judge(
    new: AnyTrained, rival: AnyTrained | None, gain: "Gain | None", measure: str, outdated: bool = False
) -> Verdict:
    """It takes over unless it is clearly worse. A quick one must also match a run's, which cost far more.

    A run's has no such claim once it is `outdated`, as when it lacks a class or knows a term that was since taken out,
    or once labels that it learnt from are gone. With no rival, it is a reader that is compared with the starter.
    """
    name = rival.name if rival else STARTER_READER
    run = (
        rival
        if rival and new.automatic and not (rival.automatic or outdated or rival.labelled > new.labelled)
        else None
    )
    if gain is None:
        if run and new.labelled < run.labelled * MILESTONE:
            return Verdict(False, f"It knows few more posts than {name}, which a full run made, so that stayed.")
        return Verdict(True, f"It took over from {name}. The held-out posts could not compare them.")
    change = points(*gain, of=f"{measure} against {name} on the held-out posts")
    if gain.high < 0:
        return Verdict(False, f"It is clearly worse, so it did not take over: {change}.")
    if run and gain.difference < 0:
        return Verdict(False, f"It does not match the {run.noun} of a full run, so it did not take over: {change}.")
    return Verdict(True, f"It took over, with {change}.")
