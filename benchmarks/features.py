"""The time of each feature around statements, by page, API, command and library, in a small and a large project.

python -m benchmarks.features [--posts N ...]

A cell is seconds, then in brackets CPU seconds. Those of a page or a call are the whole server's, and a call that
starts a job lasts until the job ends. The project has 60 forum posts with gold statements. `tag` and the language
model get a tenth of the posts; the language model is a stand-in on this machine that answers at once.
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
import requests
from pyarrow import Table, parquet

import medlabel
from benchmarks.cost import cpu_seconds
from benchmarks.harness import Site, corpus, print_table, repeated, scratch_site
from tests.stand_in_model import stand_in

WAYS = ("page", "API", "command", "library")
ACTIVE = "SELECT COUNT(*) FROM annotate_job WHERE status IN ('queued', 'running')"


class Timer:
    def __init__(self, site: Site) -> None:
        self.site, self.cells = site, defaultdict[str, dict[str, str]](dict)

    def note(self, feature: str, way: str, seconds: float, cpu: float) -> None:
        self.cells[feature][way] = f"{seconds:.2f} ({cpu:.2f})"

    def command(self, feature: str, name: str, *arguments: object) -> None:
        done = self.site.run(name, "p", *arguments, keep_output=False)
        self.note(feature, "command", done.seconds, done.cpu_seconds)

    def library(self, feature: str, call: Callable[[], object]) -> None:
        start, cpu = time.perf_counter(), time.process_time()
        call()
        self.note(feature, "library", time.perf_counter() - start, time.process_time() - cpu)

    def request(self, feature: str, call: Callable[[], requests.Response]) -> requests.Response:
        """Time it once the server has nothing else to do."""
        (server,) = psutil.Process().children()
        self.wait(ACTIVE)
        start, cpu = time.perf_counter(), cpu_seconds(server).total()
        (answer := call()).raise_for_status()
        if answer.status_code == 202:
            job = answer.json().get("job", answer.json())["id"]
            self.wait(f"{ACTIVE} AND id = {job}")
            assert self.site.query(f"SELECT status FROM annotate_job WHERE id = {job}") == "done", feature
        way = "API" if "/api/" in answer.url else "page"
        self.note(feature, way, time.perf_counter() - start, cpu_seconds(server).total() - cpu)
        return answer

    def wait(self, jobs: str) -> None:
        while self.site.query(jobs):
            time.sleep(0.05)


def without_server(timer: Timer, file: Path, tenth: list[dict[str, Any]]) -> None:
    site, texts = timer.site, [post["text"] for post in tenth]
    site.run("import", "p", gold := site.file("gold", corpus("forum-train")[:60]))
    timer.command("Import Parquet", "import", file)
    timer.library("Import Parquet", lambda: medlabel.read(file))
    timer.command("Train the reader", "train", "--quick")
    timer.library("Train the reader", lambda: medlabel.train(medlabel.read(gold)))
    timer.command("Tag with statements", "tag", site.file("tenth", tenth))
    timer.library("Tag with statements", lambda: list(medlabel.load().tag(texts)))
    timer.command("The first findings", "findings")
    timer.command("Findings", "findings")
    timer.command("Export statements", "export", "--format", "statements", "--labels", "model")
    timer.command("Audit", "audit", "--posts", 20)
    timer.command("Report", "report")


def with_server(timer: Timer, address: str, file: Path, tenth: list[dict[str, Any]]) -> None:
    client, browser = timer.site.client("caller", "p"), timer.site.browser(address, "reader", "p")
    api, pages = f"{address}/api/projects/p", f"{address}/projects/p"

    def call(feature: str, method: str, path: str, **body: Any) -> requests.Response:
        return timer.request(feature, lambda: client.request(method, f"{api}/{path}", json=body or None))

    def page(feature: str, path: str) -> None:
        timer.request(feature, lambda: browser.get(f"{pages}/{path}"))

    client.patch(f"{api}/", json={"auto_train": False}).raise_for_status()
    page("Label statements", "label/")
    post = client.post(f"{api}/next/").json()
    labels = {name: post[name] for name in ("version", "spans", "statements")}
    call("Label statements", "PUT", f"posts/{post['id']}/annotation/", status="done", **labels)
    page("Findings", "findings/")
    call("Findings", "GET", "findings/")
    page("Check queue", "check/")
    item = call("Check queue", "POST", "checks/next/").json()["items"][0]
    call("A check", "POST", "checks/", post=item["post"], seen=item["statement"], right=item["statement"])
    call("Train the reader", "POST", "retrain/")
    call("Tag with statements", "POST", "tag/", texts=[post["text"] for post in tenth])
    call("Export statements", "GET", "export/?format=statements&labels=model")
    page("Audit", f"audits/{call('Audit', 'POST', 'audits/', posts=30).json()['id']}/")
    call("Report", "POST", "reports/", quotes=True)
    page("Report", "reports/")
    page("Language model", "train/language-model/")
    call("Language model", "POST", "language-model/", posts=len(tenth))
    call("Add a class", "POST", "classes/", code="WD", name="Withdrawal")
    page("Add a class", "settings/classes/")
    upload: Any = {"files": {"files": (file.name, file.read_bytes())}}
    token = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    timer.request("Import Parquet", lambda: browser.post(f"{pages}/imports/", data=token, **upload))
    other = timer.site.client("caller", "q")
    timer.request("Import Parquet", lambda: other.post(f"{address}/api/projects/q/imports/", **upload))


def measure(site: Site, count: int) -> None:
    timer, file = Timer(site), site.home / "posts.parquet"
    posts = repeated(corpus("pool")[::-1], count)
    parquet.write_table(Table.from_pylist(posts), file)
    without_server(timer, file, tenth := posts[::10])
    with site.serving() as address:
        with_server(timer, address, file, tenth)
    timer.command("Add a class", "classes", "--add", "OL", "Off-label use")
    timer.command("Language model", "llm", "--posts", len(tenth))
    rows = [[feature, *(cells.get(way, "") for way in WAYS)] for feature, cells in timer.cells.items()]
    print_table([f"{count:,} posts", *WAYS], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, nargs="+", default=[100, 15_000])
    with stand_in() as model:
        os.environ.update(MEDLABEL_LLM_URL=model.url, MEDLABEL_LLM_MODEL="stand-in")
        for count in parser.parse_args().posts:
            with scratch_site() as site:
                measure(site, count)


if __name__ == "__main__":
    main()
