"""How many actions labelling takes, and whether choosing the posts beats random order.

    python -m benchmarks.actions [--corpus psytar webmd] [--order model random] [--seeds N] [--only-first]

A simulated annotator labels 200 posts through the API, fetching one post ahead as the editor does. The model
retrains after every twentieth post, which is less often than it would by itself, and is then scored on the dev file.
"""

import argparse
import io
import json
import os
import statistics
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import django
import numpy as np
from django.core.management import call_command
from django.test import Client

from benchmarks.gestures import Annotator, snapped
from benchmarks.harness import Site, corpus, print_table, scratch_site
from medlabel.learning.model import load_tagger
from medlabel.learning.tagger import Tagger
from medlabel.statistics.scores import score
from medlabel.text.gold import Example
from medlabel.text.spans import Span
from medlabel.text.tokens import tokenise

POSTS, RETRAIN_EVERY = 200, 20
KINDS = ("click", "drag", "take", "flip", "delete", "finish")


@dataclass
class Effort:
    actions: Counter[str] = field(default_factory=Counter)
    peer_actions: int = 0
    tokens: int = 0
    curve: list[tuple[int, int, float, float]] = field(default_factory=list)  # actions, tokens, token F1, span F1


class Project:
    """A new project, with its API and its commands run in this process: their start-ups would outlast the work."""

    def __init__(self, slug: str, posts: Path, *import_options: str) -> None:
        self.slug = slug
        self.command("import", slug, str(posts), *import_options)
        token = self.command("user", "annotator", "--project", slug, "--role", "manager", "--token").strip()
        self.client = Client(headers={"Authorization": f"Token {token}", "Host": "127.0.0.1"})

    def command(self, *arguments: str) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            call_command(*arguments, stderr=io.StringIO())
        return printed.getvalue()

    def call(self, method: str, path: str, **body: Any) -> Any:
        answer = self.client.generic(method, f"/api/projects/{self.slug}/{path}", json.dumps(body), "application/json")
        if answer.status_code >= 400:
            raise RuntimeError(answer.text)
        return answer.json() if answer.content else None

    def next_post(self, *besides: int) -> Any:
        """No worker runs here, so opening the post has it tagged as a worker would have done ahead."""
        claimed = self.call("POST", "next/", besides=besides)
        return claimed and self.call("GET", f"posts/{claimed['id']}/annotation/")

    def retrain(self) -> Tagger:
        self.command("train", self.slug, "--quick")
        [current] = [model for model in self.call("GET", "models/")["results"] if model["current"]]
        return load_tagger(self.client.get(f"/api/projects/{self.slug}/models/{current['id']}/file/").getvalue())


def set_up_here(site: Site) -> None:
    os.environ.update(MEDLABEL_HOME=str(site.home), DJANGO_SETTINGS_MODULE="medlabel.site.settings")
    django.setup()
    call_command("migrate", verbosity=0)


def gold_of(post: dict[str, Any]) -> list[Span]:
    return snapped(tokenise(post["text"]), (Span(*span) for span in post["label"]))


def simulate(site: Site, name: str, order: str, seed: int, only_first: bool) -> Effort:
    posts = corpus(f"{name}-train")[: POSTS if only_first else None]
    classes = sorted({span[2] for post in posts for span in post["label"]})
    dev = [Example(post["text"], tuple(gold_of(post)), frozenset(classes)) for post in corpus(f"{name}-dev")]
    slug = f"{name}-{order}-{seed}"
    # The random order and the held-out posts follow a hash of the text, which trailing spaces change.
    rows = [{"id": str(number), "text": post["text"] + " " * seed} for number, post in enumerate(posts)]
    project = Project(slug, site.file(slug, rows))
    api = project.call
    api("PATCH", "", layers="spans", classes=classes, order=order, auto_train=False)
    annotator, effort, shown = Annotator(), Effort(), project.next_post()
    for done in range(1, POSTS + 1):
        ahead = project.next_post(shown["id"])
        gold, tokens = gold_of(posts[int(shown["key"])]), [tuple(token) for token in shown["tokens"]]
        gestures = annotator.gestures(tokens, [Span(**span) for span in shown["spans"]], gold)
        effort.actions.update(gesture.kind for gesture in gestures)
        effort.peer_actions += 2 * len(gold) + 1
        effort.tokens += len(tokens)
        spans = [{"start": span.start, "end": span.end, "label": span.label} for span in gold]
        api("PUT", f"posts/{shown['id']}/annotation/", version=shown["version"], status="done", spans=spans)
        if done % RETRAIN_EVERY == 0:
            effort.curve.append((effort.actions.total(), effort.tokens, *dev_scores(project.retrain(), dev)))
        shown = ahead
    return effort


def dev_scores(tagger: Tagger, dev: list[Example]) -> tuple[float, float]:
    scores = score(dev, tagger.tag([example.text for example in dev]))
    return 100 * scores.micro("token").f1, 100 * scores.micro("strict").f1


def mean_f1(own: list[Effort], every: list[Effort], effort: int, level: int) -> float:
    """Average the learning curves over the range of effort that every run covers."""
    budgets = np.linspace(max(run.curve[0][effort] for run in every), min(run.curve[-1][effort] for run in every))
    curves = [np.array(run.curve) for run in own]
    return statistics.mean(float(np.interp(budgets, curve[:, effort], curve[:, level]).mean()) for curve in curves)


def report(results: dict[tuple[str, str], list[Effort]]) -> None:
    counts, curves = [], []
    for (name, order), runs in results.items():
        actions, peers = sum((run.actions for run in runs), Counter()), sum(run.peer_actions for run in runs)
        means = [round(count / len(runs)) for count in (*(actions[kind] for kind in KINDS), actions.total(), peers)]
        counts.append([name, order, *means, f"{actions.total() / peers:.1%}"])
        every = [run for (other, _), own in results.items() if other == name for run in own]
        f1s = [f"{mean_f1(runs, every, effort, 2):.1f} / {mean_f1(runs, every, effort, 3):.1f}" for effort in (0, 1)]
        curves.append([name, order, *f1s])
    print_table(["corpus", "order", *KINDS, "actions", "2 a span + 1 a post", "share"], counts)
    print_table(["corpus", "order", "token / span F1 at equal actions", "at equal reading"], curves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", nargs="+", default=["psytar", "webmd"])
    parser.add_argument("--order", nargs="+", default=["model", "random"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only-first", action="store_true", help="import only the file's first 200 posts")
    options = parser.parse_args()
    with scratch_site() as site:
        set_up_here(site)
        results = {
            (name, order): [simulate(site, name, order, seed, options.only_first) for seed in range(options.seeds)]
            for name in options.corpus
            for order in options.order
        }
    report(results)


if __name__ == "__main__":
    main()
