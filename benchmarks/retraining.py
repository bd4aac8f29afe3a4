"""Live retraining, the training pages and tagging, as a project grows.

python -m benchmarks.retraining [--posts N ...]
"""

import argparse
import statistics
from functools import partial

import requests

from benchmarks.harness import Site, corpus, print_table, repeated, scratch_site, timed

LABELLED, MORE = 100, 5
CALLS = ("runs/", "models/", "review/terms/", "review/sentences/")


def commands(site: Site, posts: int) -> None:
    gold, pool = corpus("webmd-train"), repeated(corpus("pool"), posts)
    site.run("import", "p", site.file("gold", gold[:LABELLED]), texts := site.file("pool", pool))
    steps = {"first live retraining": site.run("train", "p", "--quick")}
    site.run("import", "p", site.file("more", gold[LABELLED : LABELLED + MORE]))
    steps[f"live retraining after {MORE} more posts"] = site.run("train", "p", "--quick")
    steps["train, default method"] = site.run("train", "p")
    steps["tag, every post"] = site.run("tag", "p", texts)
    rows = [(name, done.seconds, done.cpu_seconds, round(done.peak_mb)) for name, done in steps.items()]
    print_table([f"{posts:,} posts", "seconds", "CPU seconds", "peak MB"], rows)


def calls(site: Site) -> None:
    client = site.client("timer", "p")
    with site.serving() as address:
        api = f"{address}/api/projects/p"

        def milliseconds(call: partial[requests.Response]) -> float:
            seconds, response = timed(call)
            response.raise_for_status()
            return 1000 * seconds

        def median(call: partial[requests.Response]) -> float:
            return statistics.median(milliseconds(call) for _ in range(5))

        rows = [(f"GET {path}", median(partial(client.get, f"{api}/{path}"))) for path in CALLS]
        texts = [post["text"] for post in corpus("pool")]
        one, batch = (partial(client.post, f"{api}/tag/", json={"texts": texts[:count]}) for count in (1, 1000))
        rows += [("tag 1 text, first call", milliseconds(one)), ("tag 1 text", median(one))]
        print_table(["call", "milliseconds"], [*rows, ("tag 1,000 texts", median(batch))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="+", default=[15_000])
    for posts in parser.parse_args().posts:
        with scratch_site() as site:
            commands(site, posts)
            calls(site)


if __name__ == "__main__":
    main()
