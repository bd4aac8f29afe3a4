"""The CRF's accuracy on dev, scored by shared/bench/score.py: token F1 / strict F1 of SD.

python -m benchmarks.tagging targets [CORPUS]     through `medlabel import`, `train` and `tag`
python -m benchmarks.tagging samples              the same on three other samples of the training posts
python -m benchmarks.tagging ablations            the last model of a run on 100 posts, less one ingredient at a time
"""

import json
import runpy
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.harness import DATA, SHARED, Site, corpus, print_table, scratch_site
from medlabel.learning.crf import features, fit, teacher
from medlabel.learning.selftraining import train
from medlabel.learning.selftraining.settings import Data, Settings
from medlabel.learning.selftraining.train import Workspace
from medlabel.learning.tagger import Tagger
from medlabel.text.gold import Example
from medlabel.text.spans import Span
from medlabel.text.starter import starter_dictionaries

Post = dict[str, Any]

POOL = DATA / "pool.jsonl"
TARGETS = {"psytar": ("61 / 55", "64 / 61", "68 / 66"), "webmd": ("42 / 28", "53 / 43", "62 / 53")}
score = runpy.run_path(str(SHARED / "bench" / "score.py"))["score"]


def shown(scores: Sequence[float]) -> str:
    return "{:.1f} / {:.1f}".format(*scores)


def examples(posts: Sequence[Post]) -> list[Example]:
    covers = frozenset(span[2] for post in posts for span in post["label"])
    return [Example(post["text"], tuple(sorted(Span(*mark) for mark in post["label"])), covers) for post in posts]


def scored(model: Tagger, posts: Sequence[Post]) -> np.ndarray:
    tagged = zip(posts, model.tag([post["text"] for post in posts]), strict=True)
    scores = score(posts, [{"id": post["id"], "label": [span.mark for span in spans]} for post, spans in tagged])
    return np.array([scores["token"], scores["strict"]])


def import_posts(site: Site, name: str, labelled: range, pool: Path | None = POOL) -> None:
    """Make project P: those training posts with their labels, and the others and the pool without."""
    posts = corpus(f"{name}-train")
    rows = [post if at in labelled else {"id": post["id"], "text": post["text"]} for at, post in enumerate(posts)]
    site.run("import", "P", site.file("train", rows), *filter(None, [pool]))


def through_commands(name: str, labelled: range, *options: str, pool: Path | None = POOL) -> tuple[float, float]:
    with scratch_site() as site:
        import_posts(site, name, labelled, pool)
        run = site.run("train", "P", *options)
        lines = site.run("tag", "P", DATA / f"{name}-dev.jsonl").stdout.split("\n")
    scores = score(corpus(f"{name}-dev"), [json.loads(line) for line in lines if line])
    print(name, labelled, *options, scores, f"{run.cpu_seconds:.0f} CPU s", file=sys.stderr, flush=True)
    return scores["token"], scores["strict"]


def targets(*names: str) -> None:
    rows = []
    for name in names or TARGETS:
        rows.append([name, *(shown(through_commands(name, range(count))) for count in (25, 100, 1000))])
        rows.append([f"{name}, target", *TARGETS[name]])
    print_table(["", "25 posts", "100 posts", "all"], rows)


def samples() -> None:
    def mean(name: str, count: int) -> str:
        return shown(np.mean([through_commands(name, range(count * at, count * (at + 1))) for at in (1, 2, 3)], axis=0))

    print_table(["", "25 posts", "100 posts"], [[name, mean(name, 25), mean(name, 100)] for name in TARGETS])


def _without(*channels: str, slots: Sequence[int] = ()) -> AbstractContextManager:
    kept = {name: tuple(s for s in own if s not in slots) for name, own in features.RICH_FEATURES.items()}
    return patch.dict(features.RICH_FEATURES, {name: kept[name] for name in kept if name not in channels}, clear=True)


ABLATIONS: dict[str, Callable[[], AbstractContextManager]] = {
    "the default": nullcontext,
    "without the teacher": lambda: patch.object(train, "texts_to_teach", lambda *_: []),
    "without bags": lambda: _without(slots=(features.BEFORE, features.AFTER)),
    "without the words beside a listed effect": lambda: _without("beside"),
    "without dictionaries": lambda: _without("match", "beside"),
    "without the B and I biases": lambda: patch.multiple(fit, _B_BIAS=0, _I_BIAS=0),
    "teacher without dropout": lambda: patch.object(teacher, "_SCHEDULE", replace(teacher._SCHEDULE, dropout={})),
}


def ablations(*only: str) -> None:
    """Each model is scored on dev and on the training posts that it never saw, which halves the noise."""
    pool, rows = dict(enumerate(post["text"] for post in corpus("pool"))), []
    posts = {name: corpus(f"{name}-train") + corpus(f"{name}-dev") for name in TARGETS}
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        for ablation in only or ABLATIONS:
            rows.append([ablation])
            for name in TARGETS:  # they alternate, so the workspace never offers a teacher from another ablation
                data = Data(examples(posts[name][:100]), pool, starter_dictionaries())
                with ABLATIONS[ablation]():
                    model = train.train(data, Settings(), workspace, taught_tokens=2 * Settings.taught_tokens).model
                rows[-1].append(shown(scored(model, posts[name][100:])))
            print(*rows[-1], file=sys.stderr, flush=True)
    print_table(["", *TARGETS], rows)


if __name__ == "__main__":
    {"targets": targets, "samples": samples, "ablations": ablations}[sys.argv[1]](*sys.argv[2:])
