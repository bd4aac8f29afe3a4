from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.models import Job, Project
from medlabel.errors import UserError
from medlabel.learning.reader.examples import READERS
from medlabel.learning.selftraining.options import FILTERS, TAGGERS, TEACHERS, Options
from medlabel.learning.selftraining.settings import METHODS
from medlabel.wording import plural
from training.registry.models import FEW_HELD_OUT, AnyTrained, TrainedModel, TrainedReader
from training.registry.store import passed_over
from training.runs.api import RunSerializer
from training.runs.start import retrain_now, run_now


class Command(UserCommand):
    help = "Train a model and a statement reader on a project's labels and unlabelled posts, and fill its review queue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--method", type=str.lower, choices=METHODS)
        parser.add_argument("--rounds", type=int, metavar="N", help="by default the method decides when to stop")
        parser.add_argument("--tagger", type=str.lower, choices=TAGGERS)
        parser.add_argument("--teacher", type=str.lower, choices=TEACHERS, help="a neural tagger to teach the CRF")
        parser.add_argument("--encoder", metavar="NAME", help="a Hugging Face name or a folder")
        parser.add_argument("--seeds", type=int, metavar="N", help="how many neural taggers vote")
        parser.add_argument("--filter", type=str.lower, choices=FILTERS, help="the side-effect filter to train")
        parser.add_argument("--reader", type=str.lower, choices=READERS, help="the statement reader to train")
        parser.add_argument("--quick", action="store_true", help="retrain as the live loop does, with no rounds")
        parser.add_argument("--json", action="store_true")

    def handle(self, project: str, quick: bool, json: bool, **options: Any) -> None:
        given = {field.name: options[field.name] for field in fields(Options) if options[field.name] is not None}
        if quick and given:
            raise UserError(f"--quick has no settings, so it cannot take --{next(iter(given))}.")
        found = find_project(project)
        job = retrain_now(found, self.report) if quick else run_now(found, Options(**given), self.report)
        model, reader = TrainedModel.objects.filter(job=job).first(), TrainedReader.objects.filter(job=job).first()
        for trained in filter(None, [model, reader]):
            for note in filter(None, [*trained.report["notes"], trained.report["no_score"]]):
                self.report(note)
        if json:
            self.print_json(RunSerializer(job).data)
        else:
            lines = [*(_model_lines(job, model) if model else []), *([_trained(reader, "F1")] if reader else [])]
            self.stdout.write("\n".join(lines or [_nothing_new(found)]))


def _model_lines(job: Job, model: TrainedModel) -> list[str]:
    lines = [
        f"Round {done.number}: "
        + ("" if done.validation_f1 is None else f"tuning F1 {done.validation_f1:.1%}, ")
        + f"{done.terms_queued} terms and {done.sentences_flagged} sentences for review, {done.seconds:.1f} s"
        for done in job.rounds.all()
    ]
    if found := model.report.get("filter"):
        score = _score("F1", found["score"]["f1"], found["held_out_posts"]) if found["score"] else ""
        lines.append(f"The {model.filter} side-effect filter learnt from {found['posts']:,} posts.{score}")
    return [*lines, _trained(model, "token F1")]


def _trained(trained: AnyTrained, measure: str) -> str:
    score = "" if trained.f1 is None else _score(measure, trained.f1, trained.report["trained_on"]["held_out_posts"])
    return f"Trained {trained.name} on {plural(trained.labelled, 'post')}.{score} {trained.verdict}"


def _score(measure: str, f1: float, posts: int) -> str:
    if posts < FEW_HELD_OUT:
        return f" Its {measure} on the held-out posts is {f1:.0%}, but they are only {posts}, so that is rough."
    return f" Its {measure} on the held-out posts is {f1:.1%}."


def _nothing_new(project: Project) -> str:
    unused = [f"{latest.name.capitalize()} is not in use. {latest.verdict}" for latest in passed_over(project)]
    return " ".join(["There is nothing new to learn: the latest model already knows all the labels.", *unused])
