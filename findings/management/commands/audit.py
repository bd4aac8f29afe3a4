from argparse import ArgumentParser
from typing import Any

from annotate.commands import COMMAND_LINE, UserCommand, find_project
from annotate.jobs.work import run_here
from findings.audits.api import sample_lines
from findings.audits.samples import USUAL_SIZE, draw_audit
from findings.audits.summary import summary_of
from findings.mentions.jobs import UPDATE
from medlabel.wording import percent


class Command(UserCommand):
    help = "Draw a random sample of posts for people to read, and print it as JSONL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--drug", default="", help="a drug or a group; by default the whole project")
        parser.add_argument(
            "--posts", type=int, default=USUAL_SIZE, metavar="N", help="the whole sample, with any drawn before"
        )
        parser.add_argument("--seed", type=int, help="a seed that no audit of that drug has starts a new audit")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        run_here(project, UPDATE, report=self.report)
        audit = draw_audit(project, options["drug"], options["posts"], COMMAND_LINE, options["seed"])
        for line in sample_lines(audit, options["posts"]):
            self.stdout.write(line.decode())
        summary = summary_of(audit)
        self.report(
            f"Audit {audit.pk} of {audit.subject}, with seed {audit.seed}: {audit.size:,} of the {audit.frame_size:,}"
            f" posts in its frame are drawn, and the first {summary.read:,} are read."
        )
        if summary.outside:
            self.report(f"Posts outside the frame: {summary.outside:,}. Another --seed starts an audit with them.")
        if summary.unread:
            self.report('Read them in order on the Audit page, or import them with "statements".')
        precision, recall = summary.accuracy.precision, summary.accuracy.recall
        if precision and recall:
            counts = "checked counts" if summary.accuracy.checks else "model's counts"
            self.report(f"The {counts} had precision {percent(precision.value)} and recall {percent(recall.value)}.")
        if summary.more_posts:
            self.report(f"About {summary.more_posts:,} more posts would halve a typical interval.")
