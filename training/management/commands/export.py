from typing import Any

from annotate.commands import find_project
from annotate.management.commands import export
from training.runs.start import catch_up


class Command(export.Command):
    """Takes the place of `annotate`'s command, which cannot run a model."""

    def handle(self, *args: Any, **given: Any) -> None:
        if given["labels"] == "model":
            catch_up(find_project(given["project"]), self.report)
        super().handle(*args, **given)
