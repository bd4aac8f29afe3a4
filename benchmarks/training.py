"""Speed and memory of training, beside shared/bench/baseline.py in the same run, with 100 labelled PsyTAR posts.

python -m benchmarks.training speed    on pool.jsonl
python -m benchmarks.training scale    on 15,000 posts and on 150,000
"""

import json
import subprocess
import sys
from statistics import median

from benchmarks.harness import DATA, SHARED, Finished, corpus, print_table, repeated, scratch_site
from benchmarks.tagging import import_posts

LABELLED = range(100)


def baseline() -> dict[str, float]:
    files = [SHARED / "bench" / "baseline.py", DATA / "psytar-train.jsonl", DATA / "psytar-dev.jsonl"]
    command = [sys.executable, *files, "--posts", "100", "--pool", DATA / "pool.jsonl"]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def compile_loops() -> None:
    """numba compiles once for an installation, so that is no part of a run."""
    with scratch_site() as site:
        site.run("import", "P", site.file("few", corpus("psytar-train")[:12] + corpus("pool")[:5]))
        site.run("train", "P")


def each(run: Finished, key: str) -> float:
    return median(done[key] for done in run.json()["rounds"])


def speed() -> None:
    compile_loops()
    plain = baseline()
    with scratch_site() as site:
        import_posts(site, "psytar", LABELLED)
        default = site.run("train", "P", "--json")
        paper = site.run("train", "P", "--method", "paper", "--rounds", 7, "--json")
        spans = site.run("tag", "P", DATA / "pool.jsonl", "--no-statements")
        tag = site.run("tag", "P", DATA / "pool.jsonl")
    pairs = [
        ("tagging the pool, default model", plain["tagging_s"], each(default, "tagging_seconds")),
        ("a round of the paper's method", plain["round_s"], each(paper, "seconds")),
        ("a whole default run from cold caches, against 30 rounds", 30 * plain["round_s"], default.seconds),
    ]
    rows = [[name, float(theirs), ours, f"{theirs / ours:.1f}×"] for name, theirs, ours in pairs]
    print_table(["seconds", "baseline.py", "medlabel", "faster"], rows)
    runs = {
        f"`train`, {len(default.json()['rounds'])} rounds": default,
        "`train --method paper`, 7": paper,
        "`tag --no-statements`": spans,
        "`tag`": tag,
    }
    rows = [[name, run.seconds, run.cpu_seconds, round(run.peak_mb)] for name, run in runs.items()]
    print_table(["whole command on the pool", "seconds", "CPU seconds", "peak MB"], rows)


def scale() -> None:
    compile_loops()
    rows = []
    for count in (15_000, 150_000):
        with scratch_site() as site:
            import_posts(site, "psytar", LABELLED, site.file("pool", repeated(corpus("pool"), count)))
            run = site.run("train", "P", "--json")
        rows.append([f"{count:,}", run.seconds, run.cpu_seconds, each(run, "tagging_seconds"), round(run.peak_mb)])
    print_table(["posts", "default run, s", "CPU seconds", "tagging the pool, s", "peak MB"], rows)


if __name__ == "__main__":
    {"speed": speed, "scale": scale}[sys.argv[1]]()
