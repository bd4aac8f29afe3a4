"""Training a statement reader, scoring it on the held-out posts, and comparing it with the one in use."""

from contextlib import suppress
from typing import Any

from annotate.jobs.work import Work
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.home import project_cache
from medlabel.learning import model_file
from medlabel.learning.reader.model import Reader
from medlabel.learning.reader.train import train_reader
from medlabel.progress import Progress, stage
from medlabel.statistics.statement_scores import StatementScores, score_statements, statement_gain
from training.readers.examples import ReaderData, reader_pool
from training.readers.reading import current_dictionaries, open_reader
from training.registry.files import write_file
from training.registry.models import TrainedReader
from training.registry.store import current_reader
from training.runs.register import FEWEST_TO_COMPARE, Candidate, judge

_NO_SCORE = (
    "There is no score yet, because no held-out post has a gold statement. A tenth of the posts are held out, and "
    "checks do not count here: label some more posts in the editor."
)


def is_known(project: Project, data: ReaderData) -> bool:
    """Tell whether the reader in use is what a run would make of these labels, posts and dictionaries."""
    serving = current_reader(project)
    if serving is None or serving.basis != data.basis:
        return False
    return not data.has_statements or (not serving.automatic and serving.last_post == data.last_post)


def new_reader(work: Work, data: ReaderData, kind: str, progress: Progress, automatic: bool = False) -> Candidate:
    """Only a run's reader self-trains on the unlabelled posts, and only if it has more than spans to go by."""
    project = work.project
    dictionaries, cache = current_dictionaries(project), project_cache(project.pk)
    pool = reader_pool(project, data) if data.has_statements and not automatic else []
    progress(0)
    reader = train_reader(data.examples, pool, kind, dictionaries, cache, stage(progress, 0, 0.9))

    def scores_of(found: Reader, start: float, end: float) -> StatementScores:
        passages = [example.passage for example in data.held_out]
        read = found.read(passages, dictionaries, cache, stage(progress, start, end))
        return score_statements([p.text for p in passages], [e.statements or () for e in data.held_out], read)

    rival, gain, f1 = current_reader(project), None, None
    report: dict[str, Any] = {"trained_on": data.counts | {"pool_posts": len(pool)}, "no_score": _NO_SCORE}
    if any(example.statements for example in data.held_out):
        scores = scores_of(reader, 0.9, 0.95)
        f1, groups = scores.overall().f1, scores.by_group().items()
        report |= {"no_score": "", "overall": scores.overall()._asdict()}
        report["groups"] = [{"group": group, **score._asdict()} for group, score in groups]
        serving = open_reader(project, rival.pk if rival else None)
        with suppress(UserError):  # a neural reader that this install cannot load
            before = scores_of(serving.loaded, 0.95, 1)
            report["rival"] = {"name": serving.name, **before.overall()._asdict()}
            gain = statement_gain(before, scores) if len(data.held_out) >= FEWEST_TO_COMPARE else None
    file = write_file(work, model_file.pack(None, {"reader": reader.files()}))
    trained = TrainedReader(
        project=project,
        job=work.job,
        file=file,
        kind=reader.kind,
        automatic=automatic,
        labelled=len(data.examples),
        basis=data.basis,
        last_post=data.last_post,
        f1=f1,
        report=report | {"notes": list(reader.notices)},
    )
    return Candidate(trained, rival, judge(trained, rival, gain, "F1"))
