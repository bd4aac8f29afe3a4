"""Import and export: `speed` beside both peers, `scale` at ten times the size, and `peers` for real round trips."""

import argparse
import json
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import requests

from benchmarks import peers
from benchmarks.harness import Site, corpus, print_table, repeated, scratch_site, timed

REPEATS = 3
LABELS = ["D", "SD", "SYM"]
UNDO = """
from annotate.imports.kinds import UNDO
from annotate.jobs.work import run_here
from annotate.models import Import
record = Import.objects.filter(project__slug="posts").order_by("pk")[{place}]
run_here(record.project, UNDO, {{"import": record.pk}})
"""
AFTER_EMOJI = [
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


def held_by(name: str, peer: Any, admin: Any, text: str) -> list[int]:
    """Return the offsets at which the peer itself holds the first span of a post."""
    if name == "doccano":
        posts = admin.get(f"{peer.api}/examples?q=bad nausea").json()["results"]
        post = next(post for post in posts if post["text"] == text)
        span = admin.get(f"{peer.api}/examples/{post['id']}/spans").json()[0]
        return [span["start_offset"], span["end_offset"]]
    task = next(task for task in json.loads(export_all(name, peer, admin)) if task["data"]["text"] == text)
    return [task["annotations"][0]["result"][0]["value"][edge] for edge in ("start", "end")]


def round_trips() -> None:
    rows = []
    with scratch_site() as site:
        site.run("import", "ours", site.file("posts", [*AFTER_EMOJI, *corpus("psytar-dev"), *corpus("webmd-dev")]))
        before = spans_of(site, "ours")
        for name, kind, sent, returned in (
            ("doccano", "doccano", "posts.jsonl", "doccano.zip"),
            ("Label Studio", "label-studio", "posts.json", "tasks.json"),
        ):
            with peers.running(name) as (peer, admin):
                peer.project(admin, LABELS)
                peer.upload(admin, sent, site.run("export", "ours", "--format", kind).stdout.encode())
                offsets = held_by(name, peer, admin, AFTER_EMOJI[0]["text"])
                (site.home / returned).write_bytes(export_all(name, peer, admin))
            site.run("import", kind, site.home / returned)
            after = spans_of(site, kind)
            differing = [key for key in before | after if before.get(key) != after.get(key)]
            spans = sum(len(label or ()) for _, label in before.values())
            rows.append([name, kind, len(before), spans, offsets, f"{len(differing)} {differing[:4] or ''}"])
    print_table(
        ["peer", "format sent", "posts", "spans", "“nausea” in 😩😩 bad nausea, there", "posts that differ"], rows
    )


if __name__ == "__main__":
    parts = {"speed": speed, "scale": scale, "peers": round_trips}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
