"""A project on a real site, with what the fault tests do to it and expect of it."""

import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psutil
import requests

from medlabel.text.spans import Span
from tests import corpus
from tests.site import wait_for

LARGE = 20_000
LONG = 240  # seconds: a job whose whole machine died waits for its heartbeat to age
SPANS = [{"start": 0, "end": 2, "label": "TMCO"}]


def large_file():
    filler = "Nothing else of note happened that week. " * 14
    return [{"id": f"large-{n}", "text": f"{corpus.report('cramps', n)[0]} {filler}"} for n in range(LARGE)]


class Trial:
    def __init__(self, site, slug):
        self.site, self.slug, self.api = site, slug, f"{site.url}/api/projects/{slug}"
        self.client = site.client("manager", slug)
        self.client.patch(f"{self.api}/", json={"auto_train": False, "double_percent": 0}).raise_for_status()
        ((self.id,),) = site.sql(f"SELECT id FROM annotate_project WHERE slug = '{slug}'")
        self.saved, self.failures = [], []

    def upload(self, rows):
        return self.client.post(f"{self.api}/imports/", files={"files": ("a.jsonl", "\n".join(map(json.dumps, rows)))})

    def start_import(self, rows):
        return self.upload(rows).json()["job"]["id"]

    def add(self, rows):
        assert self.ending(self.start_import(rows)) == "done"

    def add_posts_to_label(self):
        self.add([*corpus.rows(30), *({"text": corpus.report("cramps", -day)[0]} for day in range(1, 3000))])

    def start_run(self):
        return self.client.post(f"{self.api}/runs/", json={"method": "paper", "rounds": 4}).json()["id"]

    def job(self, pk, column="status"):
        return self.site.sql(f"SELECT {column} FROM annotate_job WHERE id = {pk}")[0][0]

    def ending(self, pk):
        wait_for(lambda: self.job(pk) not in ("queued", "running"), LONG, pause=0.5)
        return self.job(pk)

    def worker_of(self, pk):
        """Return the process that is doing a job, which is one that this site started."""
        pid = int(self.job(pk, "worker").rpartition(":")[2])
        started = [child for each in self.site.running() for child in psutil.Process(each.pid).children()]
        return next(child for child in started if child.pid == pid)

    @contextmanager
    def frozen(self, worker):
        """Stop a worker in its tracks, at a moment when it does not hold SQLite's lock."""
        worker.suspend()
        while not self.site.postgres and self._is_locked():
            worker.resume()
            time.sleep(0.05)
            worker.suspend()
        try:
            yield
        finally:
            worker.resume()

    def wait_until_storing(self, pk):
        """Wait until the import is inside its transaction."""
        wait_for(lambda: self.job(pk, "message").startswith("Storing"))
        if self.site.postgres:
            inserting = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'INSERT INTO annotate_post %'"
            wait_for(lambda: self.site.sql(inserting), pause=0.005)
        else:
            wait_for(self._is_locked, pause=0.005)

    def _is_locked(self):
        with closing(sqlite3.connect(self.site.home / "medlabel.sqlite3", timeout=0.05)) as database:
            with suppress(sqlite3.OperationalError):
                database.execute("BEGIN IMMEDIATE")
                return False
            return True

    def wait_until_in_a_round(self, pk):
        rounds = f"SELECT count(*) FROM training_round WHERE run_id = {pk}"
        wait_for(lambda: self.site.sql(rounds)[0][0] and self.job(pk) == "running", LONG, pause=0.03)

    def large_posts(self):
        """Return how many of the large file's posts are there, having checked that none is doubled."""
        mine = f"FROM annotate_post WHERE project_id = {self.id} AND key LIKE 'large-%'"
        ((count, distinct),) = self.site.sql(f"SELECT count(*), count(DISTINCT key) {mine}")
        assert count == distinct
        return count

    def assert_run_is_whole(self, pk):
        assert self.ending(pk) == "done", self.job(pk, "message")
        run = self.client.get(f"{self.api}/runs/{pk}/").json()
        assert [each["round"] for each in run["rounds"]] == [1, 2, 3, 4]
        assert self.site.sql(f"SELECT job_id FROM training_trainedmodel WHERE project_id = {self.id}") == [(pk,)]

    @contextmanager
    def labelling(self, people):
        """Keep people labelling, whatever goes wrong. `saved` gathers what the server acknowledged."""
        clients = [self.site.client(f"person-{n}", self.slug, "annotator") for n in range(people)]
        over = threading.Event()
        with ThreadPoolExecutor(people) as pool:
            loops = [pool.submit(self._label, client, over) for client in clients]
            try:
                self.wait_for_saves()
                yield
            finally:
                over.set()
            for loop in loops:
                loop.result()

    def _label(self, client, over):
        while not over.is_set():
            try:
                (response := client.post(f"{self.api}/next/")).raise_for_status()
                if response.status_code != 204:  # on a busy machine the posts can run out before a job ends
                    post = response.json()
                    save = {"version": post["version"], "status": "done", "spans": SPANS}
                    client.put(f"{self.api}/posts/{post['id']}/annotation/", json=save).raise_for_status()
                    self.saved.append(post["id"])
            except requests.RequestException as error:
                self.failures.append(getattr(error.response, "status_code", "no answer"))
            time.sleep(0.1)

    def wait_for_saves(self):
        before = len(self.saved)
        wait_for(lambda: len(self.saved) >= before + 5)

    def assert_no_save_is_lost(self):
        rows = self.site.sql(
            "SELECT p.id, CAST(p.gold AS TEXT),"
            " (SELECT count(*) FROM annotate_version v WHERE v.post_id = p.id AND v.annotator = a.annotator)"
            " FROM annotate_annotation a JOIN annotate_post p ON p.id = a.post_id"
            f" WHERE a.project_id = {self.id} AND a.annotator LIKE 'person-%' AND a.status = 'done'"
        )
        assert len(self.saved) == len(set(self.saved))
        assert set(self.saved) <= {post for post, *_ in rows}
        assert {(Span(**json.loads(gold)[0]).mark, versions) for _, gold, versions in rows} == {((0, 2, "TMCO"), 1)}
