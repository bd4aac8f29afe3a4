from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from annotate.commands import UserCommand, find_project
from medlabel.learning.experiments.design import CONTENDERS, PRESETS, Design, design_for, worded
from training.experiments import store


class Command(UserCommand):
    help = "Compare two methods by the paper's cross-validation. Run it again to resume after a stop."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--preset", choices=PRESETS, default="quick")
        parser.add_argument("--first", choices=CONTENDERS, help="the baseline (default: paper-base)")
        parser.add_argument("--second", choices=CONTENDERS, help="what is compared with it (default: paper)")
        parser.add_argument("--seed", type=int)
        parser.add_argument("--repeats", type=int, help="of the cross-validation")
        parser.add_argument("--folds", type=int, help="how many of the five take their turn at training")
        parser.add_argument("--subsets", type=int, help="at most, for each training share")
        parser.add_argument("--rounds", type=int, help="of the paper's self-training")
        parser.add_argument("--training-shares", type=int, nargs="+", metavar="PERCENT")
        parser.add_argument("--dictionary-shares", type=int, nargs="+", metavar="PERCENT")
        parser.add_argument("--estimate", action="store_true", help="only say how long it would take")
        parser.add_argument("--queue", action="store_true", help="hand it to the workers, and do not wait")
        parser.add_argument("--json", action="store_true", help="print every cell's scores and the report")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        design = design_for(options["preset"], **{field.name: options[field.name] for field in fields(Design)})
        if options["estimate"]:
            (seconds,) = store.estimate(project, design)
            if options["json"]:
                return self.print_json({"cells": design.size, "seconds": seconds})
            return self.stdout.write(f"{design.size:,} cells: {worded(seconds)} on one worker.")
        if options["queue"]:
            pk = store.start_experiment(project, design, by="").pk
            if options["json"]:
                return self.print_json({"id": pk})
            return self.stdout.write(f"Queued {design.size:,} cells. Follow them under Experiments.")
        experiment = store.run_experiment(project, design, self.report)
        report = store.report_json(experiment)
        if options["json"]:
            cells = store.finished_cells(experiment).values_list("scores", flat=True)
            return self.print_json({"cells": list(cells), **report})
        for row in report["tables"]:
            if row["measure"] == "micro_f1":
                self.stdout.write(
                    f"{'merged' if row['sym_and_sd_merged'] else 'all classes'}, dictionary {row['dictionary_share']}, "
                    f"training {row['training_share']}: {row['first']:.1f} → {row['second']:.1f}"
                )
        self.stdout.write("\n".join([report["verdict"], *store.cautions(experiment)]))
