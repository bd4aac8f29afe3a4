from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.models import Job
from medlabel.errors import UserError
from medlabel.learning.selftraining.options import FILTERS, TAGGERS, TEACHERS, Options
from medlabel.learning.selftraining.settings import METHODS
from training.registry.models import TrainedModel
from training.runs.serializers import RunSerializer
from training.runs.start import retrain_now, run_now


class Command(UserCommand):
    help = "Train a model on a project's labels and unlabelled posts, and fill its review queue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--method", type=str.lower, choices=METHODS)
        parser.add_argument("--rounds", type=int, metavar="N", help="by default the method decides when to stop")
        parser.add_argument("--tagger", type=str.lower, choices=TAGGERS)
        parser.add_argument("--teacher", type=str.lower, choices=TEACHERS, help="a neural tagger to teach the CRF")
        parser.add_argument("--encoder", metavar="NAME", help="a Hugging Face name or a folder")
        parser.add_argument("--seeds", type=int, metavar="N", help="how many neural taggers vote")
        parser.add_argument("--filter", type=str.lower, choices=FILTERS, help="the side-effect filter to train")
        parser.add_argument("--quick", action="store_true", help="retrain as the live loop does, with no rounds")
        parser.add_argument("--json", action="store_true")

    def handle(self, project: str, quick: bool, json: bool, **options: Any) -> None:
        given = {field.name: options[field.name] for field in fields(Options) if options[field.name] is not None}
        if quick and given:
            raise UserError(f"--quick has no settings, so it cannot take --{next(iter(given))}.")
        found = find_project(project)
        job = retrain_now(found, self.report) if quick else run_now(found, Options(**given), self.report)
        model = TrainedModel.objects.filter(job=job).first()
        for note in [*model.report["notes"], model.report["no_score"]] if model else []:
            if note:
                self.report(note)
        if json:
            self.print_json(RunSerializer(job).data)
        else:
            self.stdout.write(_summary(job, model))


def _summary(job: Job, model: TrainedModel | None) -> str:
    if model is None:
        return "The model already knows all the labels."
    lines = [
        f"Round {done.number}: "
        + ("" if done.validation_f1 is None else f"tuning F1 {done.validation_f1:.1%}, ")
        + f"{done.terms_queued} terms and {done.sentences_flagged} sentences for review, {done.seconds:.1f} s"
        for done in job.rounds.all()
    ]
    score = "" if model.f1 is None else f" Its token F1 on the held-out posts is {model.f1:.1%}."
    if found := model.report.get("filter"):
        held_out = f" Its F1 on the held-out posts is {found['score']['f1']:.1%}." if found["score"] else ""
        lines.append(f"The {model.filter} side-effect filter learnt from {found['posts']:,} posts.{held_out}")
    return "\n".join([*lines, f"Trained {model.name} on {model.labelled:,} posts.{score} {model.verdict}"])
