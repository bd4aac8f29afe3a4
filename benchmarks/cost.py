"""What labelling costs the server: one annotator saves a post every ten seconds, in projects of two sizes.

python -m benchmarks.cost [--posts N ...] [--minutes M] [--order random|model]

The project has 100 labelled posts, a run's model and counted findings before the clock starts. She accepts what is
suggested. Every process of `medlabel serve` is counted, those that have ended too.
"""

import argparse
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress
from typing import Any

import psutil

from benchmarks.harness import Site, corpus, print_table, repeated, scratch_site

LABELLED, PAUSE = 100, 10


def query(site: Site, sql: str) -> Any:
    with closing(sqlite3.connect(site.home / "medlabel.sqlite3", timeout=60)) as database:
        return database.execute(sql).fetchone()[0]


def megabytes(site: Site) -> float:
    return query(site, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") / 1e6


def cpu_seconds(server: psutil.Process) -> Counter[str]:
    times = server.cpu_times()
    workers = times.children_user + times.children_system  # those that have ended
    for child in server.children():
        with suppress(psutil.NoSuchProcess):
            workers += sum(child.cpu_times()[:2])
    return Counter({"the web server": times.user + times.system, "its workers": workers})


def is_fresh(site: Site, post: int) -> bool | None:
    """Tell whether the model in use had tagged the post when it was served, or None if it is held out."""
    if query(site, f"SELECT held_out FROM annotate_post WHERE id = {post}"):
        return None
    model = query(site, "SELECT 'model ' || number FROM training_trainedmodel WHERE current")
    tagged = f"SELECT COUNT(*) FROM annotate_suggestion WHERE post_id = {post} AND model = '{model}'"
    return bool(query(site, f"{tagged} AND statements IS NOT NULL"))


def measure(site: Site, posts: int, minutes: float, order: str) -> None:
    gold = site.file("gold", corpus("webmd-train")[:LABELLED])
    site.run("import", "p", gold, site.file("pool", repeated(corpus("pool"), posts)))
    site.run("train", "p")
    client = site.client("annotator", "p")
    with site.serving() as address:
        api = f"{address}/api/projects/p"
        client.patch(f"{api}/", json={"order": order}).raise_for_status()
        waiting = "SELECT COUNT(*) FROM annotate_job WHERE status IN ('queued', 'running') AND kind <> 'score'"
        while query(site, waiting):
            time.sleep(2)
        (server,) = psutil.Process().children()
        models = "SELECT MAX(number) FROM training_trainedmodel"
        before, size, first_model, fresh = cpu_seconds(server), megabytes(site), query(site, models), []
        start, saves = time.monotonic(), round(minutes * 60 / PAUSE)
        for number in range(1, saves + 1):
            post = client.post(f"{api}/next/").json()
            fresh.append(is_fresh(site, post["id"]))
            labels = {name: [{**each, "origin": "accepted"} for each in post[name]] for name in ("spans", "statements")}
            body = {"version": post["version"], "status": "done", **labels}
            client.put(f"{api}/posts/{post['id']}/annotation/", json=body).raise_for_status()
            time.sleep(max(start + number * PAUSE - time.monotonic(), 0))
        used, seconds = cpu_seconds(server), time.monotonic() - start
        used.subtract(before)
        rows = [
            ("% of a core, in all", 100 * used.total() / seconds),
            *((f"of which {name}", 100 * own / seconds) for name, own in sorted(used.items())),
            ("CPU seconds a save", used.total() / saves),
            ("retrainings", query(site, models) - first_model),
            ("served with the suggestions of the model in use", f"{fresh.count(True)} of {saves - fresh.count(None)}"),
            ("growth of the database, MB", megabytes(site) - size),
        ]
    print_table([f"{posts:,} posts, {saves} saves, {order} order", ""], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--order", choices=["random", "model"], default="random")
    given = parser.parse_args()
    for posts in given.posts:
        with scratch_site() as site:
            measure(site, posts, given.minutes, given.order)


if __name__ == "__main__":
    main()
