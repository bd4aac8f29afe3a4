"""Idle memory and restart time, beside doccano's and Label Studio's. About four minutes.

python -m benchmarks.footprint [--no-peers]
"""

import statistics
import sys
import time

import psutil
import requests

from benchmarks.harness import Site, print_table, scratch_site, timed

SETTLE_SECONDS = 4
IDLE_SECONDS = 130  # by then every process that ends when idle has ended
RESTARTS = 5
PAGES = ("", "posts/", "agreement/", "dictionaries/", "findings/", "review/", "train/", "train/curve/curve.svg")


def memory() -> tuple[int, int]:
    """Return the RSS in MB of all that this process has started, and how many processes that is."""
    processes = psutil.Process().children(recursive=True)
    return round(sum(process.memory_info().rss for process in processes) / 2**20), len(processes)


def restart(site: Site) -> float:
    """Seconds from the command until the login page has been served."""
    start = time.perf_counter()
    with site.serving() as url:
        requests.get(f"{url}/login/", proxies={"http": ""}).raise_for_status()
        return time.perf_counter() - start


def use(site: Site, url: str) -> None:
    """Label, wait for the demo's run, tag, export, and open the pages, a chart among them."""
    client, api = site.client("ann", "demo"), f"{url}/api/projects/demo"
    post = client.post(f"{api}/next/").json()
    client.put(f"{api}/posts/{post['id']}/annotation/", json={**post, "status": "done"}).raise_for_status()
    while any(job["status"] in ("queued", "running") for job in client.get(f"{api}/jobs/").json()["results"]):
        time.sleep(1)
    client.post(f"{api}/tag/", json={"texts": ["Sinemet gave me nausea."]}).raise_for_status()
    client.get(f"{api}/export/?format=conll").raise_for_status()
    browser = site.browser(url, "ann", "demo", "manager")
    for page in PAGES:
        browser.get(f"{url}/projects/demo/{page}").raise_for_status()


def ours() -> list[list[object]]:
    with scratch_site() as site:
        site.run("demo")
        with site.serving() as url:
            use(site, url)
            time.sleep(IDLE_SECONDS)
            used = memory()
        seconds = statistics.median(restart(site) for _ in range(RESTARTS))
        with site.serving():
            time.sleep(SETTLE_SECONDS)
            return [["medlabel", *memory(), seconds], ["medlabel, two minutes after use", *used, ""]]


def peer(name: str) -> list[object]:
    from benchmarks.peers import running

    with running(name) as (server, _):
        times = []
        for _ in range(3):
            server.stop()
            times.append(timed(server.start)[0])
        time.sleep(SETTLE_SECONDS)
        return [name, *memory(), statistics.median(times)]


if __name__ == "__main__":
    peers = [] if "--no-peers" in sys.argv else ["doccano", "Label Studio"]
    print_table(["", "idle RSS, MB", "processes", "restart, s"], [*ours(), *map(peer, peers)])
