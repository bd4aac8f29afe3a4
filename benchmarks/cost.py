"""What labelling costs the server, and how soon it shows in the suggestions. One annotator saves every ten seconds.

python -m benchmarks.cost [--posts N ...] [--minutes M] [--order drugs|random|model]

The project has 100 labelled posts and a run's model. The other posts arrive after the run, and each gets a stored
reading and suggestion with nothing in it, since reading them would take far longer than the measurement.

She accepts what is suggested, and asks for the next post at once. Each post ends with a word that the model leaves
unmarked and she marks: freshness is the first post on which it is suggested. Every process of `medlabel serve` is
counted, those that have ended too. The first saves, in which the workers load their libraries, are counted apart.
"""

import argparse
import time
from collections import Counter
from contextlib import suppress

import psutil
import requests

from benchmarks.harness import Site, corpus, print_table, repeated, scratch_site

LABELLED, PAUSE, FIRST_SAVES = 100, 10, 6
ENDING, WORD = "\nThe parrot is well.", "parrot"


def prepare(site: Site, posts: int) -> None:
    site.run("import", "p", site.file("gold", corpus("webmd-train")[:LABELLED]))
    site.run("train", "p")
    site.run("findings", "p")
    pool = [{**post, "text": post["text"] + ENDING} for post in corpus("pool")]
    site.run("import", "p", site.file("pool", repeated(pool, posts)))


def pass_as_read(site: Site) -> None:
    nothing = {"statements": "'[]'", "post_id": "post.id"}
    site.copy_row("findings_reading", **nothing, id="NULL", gold="FALSE")
    site.copy_row("annotate_suggestion", **nothing, spans="'[]'", priority="1 + post.digest % 1000 / 5000.0")
    site.query("DELETE FROM annotate_job WHERE status = 'queued' AND kind <> 'ahead'")


def megabytes(site: Site) -> float:
    return site.query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") / 1e6


def cpu_seconds(server: psutil.Process) -> Counter[str]:
    times = server.cpu_times()
    workers = times.children_user + times.children_system  # those that have ended
    for child in server.children():
        with suppress(psutil.NoSuchProcess):
            workers += sum(child.cpu_times()[:2])
    return Counter({"the web server": times.user + times.system, "its workers": workers})


def label_next(client: requests.Session, api: str) -> str:
    """Return + if the word was suggested, - if it was not, and a dot for a held-out post, which has no suggestions."""
    post = client.post(f"{api}/next/").json()
    start, layers = post["text"].rindex(WORD), post.keys() & {"spans", "statements"}
    labels = {name: [{**each, "origin": "accepted"} for each in post[name]] for name in layers}
    own = {"start": start, "end": start + len(WORD), "label": "SD"}
    suggested = any(own.items() <= span.items() for span in post["spans"])
    labels["spans"] = [*(span for span in labels["spans"] if span["end"] <= start), own]
    body = {"version": post["version"], "status": "done", **labels}
    client.put(f"{api}/posts/{post['id']}/annotation/", json=body).raise_for_status()
    return "." if post["notice"] else "-+"[suggested]


def label(client: requests.Session, api: str, saves: int) -> tuple[str, Counter[str]]:
    """Return what `label_next` said of each post, and the percentage of a core that each part of the server took."""
    (server,) = psutil.Process().children()
    before, start, seen = cpu_seconds(server), time.monotonic(), ""
    for number in range(1, saves + 1):
        seen += label_next(client, api)
        time.sleep(max(start + number * PAUSE - time.monotonic(), 0))
    used, seconds = cpu_seconds(server), time.monotonic() - start
    return seen, Counter({name: 100 * (own - before[name]) / seconds for name, own in used.items()})


def measure(site: Site, posts: int, minutes: float, order: str) -> None:
    client, saves = site.client("annotator", "p"), round(minutes * 60 / PAUSE)
    with site.serving() as address:
        api, models = f"{address}/api/projects/p", "SELECT MAX(number) FROM training_trainedmodel"
        client.patch(f"{api}/", json={"order": order}).raise_for_status()
        while site.query("SELECT COUNT(*) FROM annotate_job WHERE status IN ('queued', 'running') AND kind <> 'score'"):
            time.sleep(2)
        size = megabytes(site)
        seen_first, first = label(client, api, FIRST_SAVES)
        first_model = site.query(models)
        seen, used = label(client, api, saves)
        rows = [
            ("% of a core", used.total()),
            *((f"of which {name}", own) for name, own in sorted(used.items())),
            (f"% of a core in the {FIRST_SAVES} saves before", first.total()),
            ("retrainings", site.query(models) - first_model),
            ("her word was suggested, post by post", seen_first + seen),
            ("growth of the database, MB", megabytes(site) - size),
        ]
    print_table([f"{posts:,} posts, {saves} saves, {order} order", ""], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--minutes", type=float, default=4)
    parser.add_argument("--order", choices=["drugs", "random", "model"], default="drugs")
    given = parser.parse_args()
    for posts in given.posts:
        with scratch_site() as site:
            prepare(site, posts)
            pass_as_read(site)
            measure(site, posts, given.minutes, given.order)


if __name__ == "__main__":
    main()
