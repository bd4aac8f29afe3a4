"""Import and export: `speed` beside both peers, `scale` and `packed` at ten times the size, `peers` for real round
trips, `masking` for what the pool loses, and `docbin` for the memory of spaCy's format.
"""

import argparse
import gzip
import json
import multiprocessing
import resource
import statistics
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import requests

from benchmarks import peers
from benchmarks.harness import Site, corpus, print_table, repeated, scratch_site, timed
from medlabel.formats import docbin as spacy_file
from medlabel.formats.masking import mask
from medlabel.formats.people import identifiers
from medlabel.formats.records import Record
from medlabel.formats.repair import repaired
from medlabel.formats.sources import zstd

REPEATS = 3
LABELS = ["D", "SD", "SYM"]
UNDO = """
from annotate.imports.kinds import UNDO
from annotate.jobs.work import run_here
from annotate.models import Import
record = Import.objects.filter(project__slug="posts").order_by("pk")[{place}]
run_here(record.project, UNDO, {{"import": record.pk}})
"""
OWN = "WITHDRAWAL"
AFTER_EMOJI = [
    {"id": "own class", "text": "😩 brain zaps", "label": [[2, 12, OWN]]},
    {"id": "007", "text": "😩😩 bad nausea", "label": [[7, 13, "SD"]]},
    {"id": "inside a word", "text": "👩‍⚕️ Zoloft😩headache", "label": [[5, 11, "D"], [16, 20, "SD"]]},
    {"id": "lines", "text": "Day 1\r\nDay 2\r\nleg pain", "label": [[14, 22, "SYM"]]},
    {
        "id": "neighbours",
        "text": "nausea vomiting, muscle\n  pain",
        "label": [[0, 6, "SD"], [7, 15, "SD"], [17, 30, "SD"]],
    },
    {"id": "done and empty", "text": "All is well.", "label": []},
    {"id": "unlabelled", "text": "Nobody has read this."},
]


def real_posts() -> list[dict[str, Any]]:
    """The posts with only the keys that the peers are given too."""
    posts = [post for name in ("psytar-train", "webmd-train", "pool") for post in corpus(name) if post["text"].strip()]
    return [{key: post[key] for key in ("id", "text", "label") if key in post} for post in posts]


def import_by_api(client: requests.Session, api: str, path: Path) -> None:
    with path.open("rb") as file:
        state = client.post(f"{api}/imports/", files={"files": file}).json()
    while state["status"] == "running":
        time.sleep(0.1)
        state = client.get(f"{api}/imports/{state['id']}/").json()
    if state["status"] != "done":
        raise RuntimeError(state)


def our_times(posts: list[dict[str, Any]]) -> Iterator[list[Any]]:
    with scratch_site() as site:
        path, out = site.file("posts", posts), site.home / "out"
        site.run("user", "manager", "--project", "first", "--role", "manager")  # makes the database
        runs = [
            [
                site.run("import", f"command-{n}", path).seconds,
                *(
                    site.run("export", f"command-{n}", "--format", kind, "-o", out).seconds
                    for kind in ("jsonl", "conll")
                ),
            ]
            for n in range(REPEATS)
        ]
        yield ["medlabel, by command", *map(statistics.median, zip(*runs, strict=True))]
    runs = []
    for _ in range(REPEATS):  # a site for each, since an import starts training in the background
        with scratch_site() as site:
            client, path = site.client("manager", "posts"), site.file("posts", posts)
            with site.serving() as url:
                api = f"{url}/api/projects/posts"
                import_by_api(client, api, site.file("first", [{"text": "This waits until the worker is up."}]))
                runs.append([timed(lambda: import_by_api(client, api, path))[0]])  # noqa: B023
                for kind in ("jsonl", "conll"):
                    runs[-1].append(timed(lambda: client.get(f"{api}/export/?format={kind}").raise_for_status())[0])  # noqa: B023
    yield ["medlabel, by API", *map(statistics.median, zip(*runs, strict=True))]


def peer_times(name: str, posts: list[dict[str, Any]]) -> list[Any]:
    with peers.running(name) as (peer, admin):
        peer.project(admin, LABELS)
        peer.upload(admin, *peer.encode([{"id": "first", "text": "This waits until the worker is up.", "label": []}]))
        body = peer.encode([{"label": [], **post} for post in posts])
        imported = timed(lambda: peer.upload(admin, *body))[0]
        if peer.count(admin) != len(posts) + 1:
            raise RuntimeError(f"{name} did not import every post.")
        conll = timed(lambda: peer.export(admin, "CONLL2003"))[0] if name != "doccano" else "no such format"
        return [name, imported, timed(lambda: export_all(name, peer, admin))[0], conll]


def export_all(name: str, peer: Any, admin: Any) -> bytes:
    return peer.export(admin, "JSONL" if name == "doccano" else "JSON&download_all_tasks=true")


def speed() -> None:
    posts = real_posts()
    ours, theirs = list(our_times(posts)), [peer_times(name, posts) for name in peers.NAMES]
    best = [min(row[column] for row in theirs if isinstance(row[column], float)) for column in (1, 2, 3)]
    gains = [[f"{row[0]}: times as fast", *(b / t for b, t in zip(best, row[1:], strict=True))] for row in ours]
    labelled = sum("label" in post for post in posts)
    header = ["seconds", f"import {len(posts):,} posts", "export them all", f"export {labelled} labelled as CoNLL"]
    print_table(header, [*theirs, *ours, *gains])


def scale() -> None:
    posts, rows = real_posts(), {}
    for count in (16_000, 160_000):
        with scratch_site() as site:
            few = site.file("few", [{"id": f"few.{n}", "text": f"{p['text']} +"} for n, p in enumerate(posts[-1000:])])
            path = site.file("posts", repeated(posts, count))
            site.run("user", "manager", "--project", "empty", "--role", "manager")
            runs = {"import 1,000 into an empty project": site.run("import", "empty", few)}
            runs["import"] = site.run("import", "posts", path)
            for kind in ("jsonl", "csv", "conll", "label-studio"):
                runs[f"export {kind}"] = site.run("export", "posts", "--format", kind, "-o", site.home / "out")
            runs["import again"] = site.run("import", "posts", path)
            runs["import 1,000 more"] = site.run("import", "posts", few)
            runs["undo the second import"] = site.run("shell", "--no-imports", "-c", UNDO.format(place=1))
            runs["undo the first"] = site.run("shell", "--no-imports", "-c", UNDO.format(place=0))
            for name, run in runs.items():
                rows.setdefault(name, [name]).extend([run.seconds, run.cpu_seconds, round(run.peak_mb)])
    print_table(
        ["", *(f"{n} posts: {unit}" for n in ("16,000", "160,000") for unit in ("s", "CPU s", "MB"))], rows.values()
    )
    print_table(
        ["posts imported while ten people save", "saves", "errors", "longest save, s"],
        map(saves_meanwhile, (16_000, 160_000)),
    )


def saves_meanwhile(count: int) -> list[Any]:
    posts, over = real_posts(), threading.Event()
    with scratch_site() as site:
        site.run("import", "posts", site.file("first", [{"text": f"A first post, number {n}."} for n in range(2000)]))
        clients = [site.client(f"annotator-{n}", "posts", "annotator") for n in range(10)]
        path = site.file("posts", repeated(posts, count))
        with site.serving() as url, ThreadPoolExecutor(len(clients)) as pool:
            saving = [pool.submit(keep_saving, client, f"{url}/api/projects/posts", over) for client in clients]
            try:
                site.run("import", "posts", path)
            finally:
                over.set()
            saves = [save for future in saving for save in future.result()]
    return [f"{count:,}", len(saves), sum(not ok for _, ok in saves), max(seconds for seconds, _ in saves)]


def keep_saving(client: requests.Session, api: str, over: threading.Event) -> list[tuple[float, bool]]:
    saves = []
    while not over.wait(0.25):
        start = time.perf_counter()
        post = client.post(f"{api}/next/").json()
        body = {"version": post["version"], "status": "done", "spans": []}
        reply = client.put(f"{api}/posts/{post['id']}/annotation/", json=body)
        saves.append((time.perf_counter() - start, reply.ok))
    return saves


def spans_of(site: Site, project: str) -> dict[str, Any]:
    lines = site.run("export", project, "--format", "jsonl").stdout.splitlines()
    return {row["id"]: (row["text"], row.get("label")) for row in map(json.loads, lines)}


def held_by(name: str, peer: Any, admin: Any) -> Counter[tuple[str, int, str, str]]:
    """Return each span as the peer shows it: its post's text, its start in code points, its words and its class.

    None of our readers is used. doccano slices the text in UTF-16 units, and Label Studio in code points.
    """
    found: Counter[tuple[str, int, str, str]] = Counter()
    if name == "doccano":
        classes = {entry["id"]: entry["text"] for entry in admin.get(f"{peer.api}/span-types").json()}
        for post in admin.get(f"{peer.api}/examples?limit=1000").json()["results"]:
            units = post["text"].encode("utf-16-le")
            for span in admin.get(f"{peer.api}/examples/{post['id']}/spans").json():
                start, end = 2 * span["start_offset"], 2 * span["end_offset"]
                before, words = units[:start].decode("utf-16-le"), units[start:end].decode("utf-16-le")
                found[post["text"], len(before), words, classes[span["label"]]] += 1
        return found
    for task in json.loads(export_all(name, peer, admin)):
        text = task["data"]["text"]
        for span in (result["value"] for annotation in task["annotations"] for result in annotation["result"]):
            found[text, span["start"], text[span["start"] : span["end"]], span["labels"][0]] += 1
    return found


def round_trips() -> None:
    """Load our export into each peer and compare the spans there. Then import the peer's export and compare again."""
    rows = []
    with scratch_site() as site:
        posts = site.file("posts", [*AFTER_EMOJI, *corpus("psytar-dev"), *corpus("webmd-dev")])
        site.run("import", "ours", posts, "--map", f"{OWN}=+")
        before = spans_of(site, "ours")
        ours = Counter((text, a, text[a:b], label) for text, spans in before.values() for a, b, label in spans or ())
        for name, kind, sent, returned in (
            ("doccano", "doccano", "posts.jsonl", "doccano.zip"),
            ("Label Studio", "label-studio", "posts.json", "tasks.json"),
        ):
            with peers.running(name) as (peer, admin):
                peer.project(admin, [*LABELS, OWN])
                peer.upload(admin, sent, site.run("export", "ours", "--format", kind).stdout.encode())
                theirs = held_by(name, peer, admin)
                (site.home / returned).write_bytes(export_all(name, peer, admin))
            site.run("import", kind, site.home / returned, "--map", f"{OWN}=+")
            after = spans_of(site, kind)
            differing = [key for key in before | after if before.get(key) != after.get(key)]
            there = [(ours - theirs).total(), (theirs - ours).total()]
            rows.append([name, len(before), ours.total(), *there, f"{len(differing)} {differing[:4] or ''}"])
    print_table(["peer", "posts", "spans", "missing there", "others there", "posts that differ once back"], rows)


def packed() -> None:
    """Memory and time for a Reddit dump and for Parquet, at two sizes."""
    from pyarrow import Table, parquet

    rows = []
    for count in (16_000, 160_000):
        with scratch_site() as site:
            posts = repeated(corpus("pool"), count)
            comments = ({"id": post["id"], "subreddit": post["source"], "body": post["text"]} for post in posts)
            dump = site.file("comments", comments).read_bytes()
            (site.home / "comments.zst").write_bytes(zstd.compress(dump))
            (site.home / "comments.gz").write_bytes(gzip.compress(dump, 1))
            parquet.write_table(Table.from_pylist(posts), site.home / "posts.parquet")
            site.run("user", "manager", "--project", "empty", "--role", "manager")
            for number, name in enumerate(("comments.zst", "comments.gz", "posts.parquet")):
                run = site.run("import", f"project-{number}", site.home / name)
                rows.append([name, f"{count:,}", run.seconds, run.cpu_seconds, round(run.peak_mb)])
    print_table(["file", "posts", "s", "CPU s", "MB"], rows)


def masking() -> None:
    """Count what is masked in the pool, and list each person, address and birth date for a reader to judge."""
    counts: Counter[str] = Counter()
    for post in corpus("pool"):
        text, end = repaired(post["text"]), 0
        mask(text, counts)
        for kind, (start, stop) in sorted(identifiers(text), key=lambda found: (found[1][0], -found[1][1])):
            if start >= end:
                print(kind, repr(f"{text[max(start - 40, 0) : start]}⟦{text[start:stop]}⟧{text[stop : stop + 30]}"))
                end = stop
    print_table(["masked", "count"], counts.most_common())


def docbin() -> None:
    """Peak memory of our DocBin writer, which joins small batches on disk, beside one DocBin of all the posts."""
    rows = []
    for count in (16_000, 48_000):
        for way in ("in batches", "one DocBin"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rows.append([way, f"{count:,}", *pool.submit(write_docbin, way, count).result()])
    print_table(["writer", "posts", "CPU s", "MB"], rows)


def write_docbin(way: str, count: int) -> tuple[float, int]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    records = (Record(post["id"], post["text"], []) for post in islice(cycle(corpus("pool")), count))
    if way == "in batches":
        sum(map(len, spacy_file.write(records)))
    else:
        vocabulary = Vocab()
        docs = (spacy_file.as_doc(vocabulary, record) for record in records)
        DocBin(spacy_file.ATTRIBUTES, store_user_data=True, docs=docs).to_bytes()
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    parts = {
        "speed": speed,
        "scale": scale,
        "packed": packed,
        "peers": round_trips,
        "masking": masking,
        "docbin": docbin,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
