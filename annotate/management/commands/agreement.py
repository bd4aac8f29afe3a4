from argparse import ArgumentParser
from typing import Any

from annotate.agreement.report import agreement
from annotate.commands import UserCommand, find_project
from medlabel.statistics.agreement_report import Estimate


def worded(estimate: Estimate) -> str:
    if estimate.value is None:
        return f"undefined: {estimate.undefined}"
    interval = "" if estimate.low is None else f" ({estimate.low:.3f} to {estimate.high:.3f})"
    return f"{estimate.value:.3f}{interval}"


class Command(UserCommand):
    help = "Report Cohen's κ between the project's annotators."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--annotator", action="append", default=[], help="report on these alone; repeat it")
        parser.add_argument("--json", action="store_true", help="print the whole report as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        report = agreement(find_project(options["project"]), options["annotator"])
        if options["json"]:
            return self.print_json(report.as_json())
        for pair in report.pairs:
            self.stdout.write(f"{' and '.join(pair.annotators)}, {pair.posts} posts: κ {worded(pair.kappa)}")
        for entry in report.classes:
            self.stdout.write(f"{entry.label}: κ {worded(entry.kappa)}")
        self.stdout.write(f"Mean κ over {report.posts} posts: {worded(report.mean)}")
        self.stdout.write(f"With SYM and SD merged: {worded(report.merged)}")
        if report.alpha:
            self.stdout.write(f"Krippendorff's α: {worded(report.alpha)}")
        if stated := report.statements:
            scores = f"F1 {worded(stated.f1)}, κ on the kind {worded(stated.kappa)}"
            self.stdout.write(f"Statements on {stated.posts} posts: {scores}")
        self.stdout.write(report.blindness)
