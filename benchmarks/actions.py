"""How many actions labelling takes, and whether choosing the posts beats random order.

    python -m benchmarks.actions [--corpus psytar webmd] [--order model random] [--seeds N] [--only-first]

A simulated annotator labels 200 posts through a real server, fetching one post ahead as the editor does. The model
retrains after every twentieth post, which is less often than it would by itself, and is then scored on the dev file.
"""

import argparse
import statistics
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import requests

from annotate.text.spans import Span
from annotate.text.tokens import tokenise
from benchmarks.gestures import Annotator, snapped
from benchmarks.harness import Site, corpus, print_table, scratch_site
from training.engine.metrics import score
from training.engine.tagger import Example

POSTS, RETRAIN_EVERY = 200, 20
KINDS = ("click", "drag", "take", "flip", "delete", "finish")


@dataclass
class Effort:
    actions: Counter[str] = field(default_factory=Counter)
    peer_actions: int = 0
    tokens: int = 0
    curve: list[tuple[int, int, float, float]] = field(default_factory=list)  # actions, tokens, token F1, span F1


@dataclass(frozen=True)
class Api:
    session: requests.Session
    url: str

    def __call__(self, method: str, path: str, **body: Any) -> Any:
        answer = self.session.request(method, f"{self.url}/{path}", json=body or None)
        answer.raise_for_status()
        return answer.json() if answer.content else None


def gold_of(post: dict[str, Any]) -> list[Span]:
    return snapped(tokenise(post["text"]), (Span(*span) for span in post["label"]))


def simulate(site: Site, url: str, name: str, order: str, seed: int, only_first: bool) -> Effort:
    posts = corpus(f"{name}-train")[: POSTS if only_first else None]
    classes = sorted({span[2] for post in posts for span in post["label"]})
    dev = [Example(post["text"], tuple(gold_of(post)), frozenset(classes)) for post in corpus(f"{name}-dev")]
    dev = [example for example in dev if example.text.strip()]
    slug = f"{name}-{order}-{seed}"
    # The random order and the held-out posts follow a hash of the text, which trailing spaces change.
    rows = [{"id": str(number), "text": post["text"] + " " * seed} for number, post in enumerate(posts)]
    site.run("import", slug, site.file(slug, rows))
    api = Api(site.client("annotator", slug), f"{url}/api/projects/{slug}")
    api("PATCH", "", classes=classes, order=order, auto_train=False)
    annotator, effort, sheet = Annotator(), Effort(), api("POST", "next/")
    for done in range(1, POSTS + 1):
        ahead = api("POST", "next/", besides=[sheet["id"]])
        gold, tokens = gold_of(posts[int(sheet["key"])]), [tuple(token) for token in sheet["tokens"]]
        gestures = annotator.gestures(tokens, [Span(**span) for span in sheet["spans"]], gold)
        effort.actions.update(gesture.kind for gesture in gestures)
        effort.peer_actions += 2 * len(gold) + 1
        effort.tokens += len(tokens)
        spans = [{"start": start, "end": end, "label": label} for start, end, label, *_ in gold]
        api("PUT", f"posts/{sheet['id']}/annotation/", version=sheet["version"], status="done", spans=spans)
        if done % RETRAIN_EVERY == 0:
            retrain(api)
            effort.curve.append((effort.actions.total(), effort.tokens, *dev_scores(api, dev)))
        sheet = ahead
    return effort


def retrain(api: Api) -> None:
    job = api("POST", "retrain/")
    while job["status"] in ("queued", "running"):
        time.sleep(0.5)
        job = api("GET", f"jobs/{job['id']}/")
    if job["status"] != "done":
        raise RuntimeError(job["message"])


def dev_scores(api: Api, dev: list[Example]) -> tuple[float, float]:
    tagged = api("POST", "tag/", texts=[example.text for example in dev])["posts"]
    scores = score(dev, [[Span(*span) for span in post["label"]] for post in tagged])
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
    with scratch_site() as site, site.serving() as url:
        results = {
            (name, order): [simulate(site, url, name, order, seed, options.only_first) for seed in range(options.seeds)]
            for name in options.corpus
            for order in options.order
        }
    report(results)


if __name__ == "__main__":
    main()
