"""Experiments: whether the paper's claims hold, and what a cell costs.

python -m benchmarks.experiments claims psytar|webmd paper|default
python -m benchmarks.experiments speed|full-grid
"""

import json
import subprocess
import sys
import time

from benchmarks.harness import DATA, SHARED, Site, corpus, print_table, scratch_site

ROUNDS = 30  # what the paper needed
GRIDS = {
    "paper": ["--rounds", ROUNDS],
    "default": ["--first", "paper-base", "--second", "default", "--folds", 1, "--training-shares", 10, 100],
}


def load(site: Site, name: str) -> None:
    site.run("import", "study", DATA / f"{name}-train.jsonl")
    site.run("import", "study", DATA / "pool.jsonl")


def claims(name: str, method: str) -> None:
    with scratch_site() as site:
        load(site, name)
        finished = site.run("experiment", "study", "--json", *GRIDS[method])
    report = finished.json()
    print(f"{name}: {report['verdict']} {len(report['cells'])} cells took {finished.cpu_seconds:.0f} CPU seconds.\n")
    columns = ["sym_and_sd_merged", "dictionary_share", "training_share", "first", "second", "gain"]
    columns += ["gain_low", "gain_high"]
    print_table(columns, [[row[key] for key in columns] for row in report["tables"] if row["measure"] == "micro_f1"])


def on_workers(site: Site, further_workers: int, design: dict) -> tuple[float, dict, list]:
    """Run an experiment through the API, and return the seconds, its report and its cells."""
    client = site.client("manager", "study")
    with site.serving() as address:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        workers = [site.start("worker", "--queues", "experiments", **quiet) for _ in range(further_workers)]
        try:
            url = f"{address}/api/projects/study/experiments/"
            started = time.perf_counter()
            pk = client.post(url, json=design).json()["id"]
            while (listed := client.get(url).json()["results"][0])["finished_cells"] < listed["cells"]:
                if time.perf_counter() - started > 1800:
                    raise TimeoutError("The experiment did not finish.")
                time.sleep(0.5)
            return time.perf_counter() - started, listed, client.get(f"{url}{pk}/cells/").json()["results"]
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()


def speed() -> None:
    posts = len(corpus("psytar-train")) * 9 // 10 // 5  # a fold, without the held-out tenth
    baseline = [sys.executable, SHARED / "bench/baseline.py", DATA / "psytar-train.jsonl", DATA / "psytar-dev.jsonl"]
    baseline += ["--posts", str(posts), "--pool", DATA / "pool.jsonl", "--rounds", "3"]
    output = subprocess.check_output(baseline)
    baseline_cell = json.loads(output)["round_s"] * ROUNDS
    design = {"rounds": ROUNDS, "folds": 2, "training_shares": [100], "dictionary_shares": [0, 100]}
    with scratch_site() as site:
        load(site, "psytar")
        one, two = (on_workers(site, further, design) for further in (0, 1))
        estimate = site.run("experiment", "study", "--preset", "paper", "--estimate", "--json").json()
    cell = one[1]["seconds"] / one[1]["cells"]
    print_table(
        ["Measure", "Value"],
        [
            [f"{ROUNDS} rounds of baseline.py on {posts} posts, s", baseline_cell],
            [f"A cell of {ROUNDS} rounds, s", cell],
            ["Times faster", baseline_cell / cell],
            [f"{one[1]['cells']} cells on one worker, s", one[0]],
            ["On two workers, s", two[0]],
            ["Times faster", one[0] / two[0]],
            ["The same numbers on both", one[2] == two[2]],
            ["The full grid by the estimate, core-hours", estimate["seconds"] / 3600],
        ],
    )


def full_grid() -> None:
    """Run every training share for the paper's 100 rounds, and scale up by the full grid's number of such cells."""
    cells_of_share = {10: 10, 25: 4, 50: 2, 75: 1, 100: 1}
    rows = []
    with scratch_site() as site:
        load(site, "psytar")
        for share, subsets in cells_of_share.items():
            options = ["--folds", 1, "--rounds", 100, "--training-shares", share, "--dictionary-shares", 50]
            seconds = site.run("experiment", "study", *options).cpu_seconds / 2
            cells = 100 * 5 * 5 * 2 * subsets
            rows.append([f"{share}%", seconds, cells, seconds * cells / 3600])
    rows.append(["All", "", sum(row[2] for row in rows), sum(row[3] for row in rows)])
    print_table(["Training share", "CPU seconds a cell", "Cells", "Core-hours"], rows)


if __name__ == "__main__":
    {"claims": claims, "speed": speed, "full-grid": full_grid}[sys.argv[1]](*sys.argv[2:])
