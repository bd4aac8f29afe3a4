"""A medlabel of real processes in a scratch folder, for the browser and fault tests."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import requests

from tests.services import Postgres, Redis, free_port

ROOT = Path(__file__).resolve().parent.parent
ON_POSTGRESQL = os.environ.get("DATABASE_URL", "").startswith("postgres")


def wait_for(condition, seconds=90, pause=0.05):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(pause)
    return value


class Site:
    """With `team`, it has a PostgreSQL and a Redis of its own. That is the default when the tests run on PostgreSQL."""

    def __init__(self, home, team=ON_POSTGRESQL, **environment):
        self.postgres = self.redis = None
        if team:
            self.redis, self.postgres = Redis(), Postgres()
            environment |= {"DATABASE_URL": self.postgres.start().url, "CELERY_BROKER_URL": self.redis.start().url}
        self.home = Path(home)
        self.log = self.home.with_suffix(".log")
        inherited = {k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "CELERY_BROKER_URL")}
        self.environment = {**inherited, "MEDLABEL_HOME": str(home), **environment}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes = []
        self.server = None

    def spawn(self, *arguments, **options):
        """Start a command in the background. Its output goes to `log`."""
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "medlabel", *map(str, arguments)]
            process = subprocess.Popen(command, cwd=ROOT, env=self.environment, stdout=log, stderr=log, **options)
        self.processes.append(process)
        return process

    def run(self, *arguments, check=True):
        """Run a `medlabel` command and return its stdout, or with check=False the finished process."""
        command = [sys.executable, "-m", "medlabel", *map(str, arguments)]
        done = subprocess.run(command, cwd=ROOT, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout if check else done

    def python(self, code):
        """Run code against the site's database, with its models imported, and return what it prints."""
        return self.run("shell", "--verbosity", 0, "--command", code)

    def sql(self, query):
        """Return a query's rows. Tests poll with this, and connecting each time would starve the workers."""
        if self.postgres:
            return self.postgres.sql(query)
        with closing(sqlite3.connect(self.home / "medlabel.sqlite3", timeout=60)) as database:
            return database.execute(query).fetchall()

    def start(self, *arguments, **options):
        """Start `medlabel serve`, always on the same port."""
        self.server = self.spawn("serve", "--port", self.port, *arguments, **options)
        wait_for(self._answers)
        return self

    def _answers(self):
        assert self.server.poll() is None, self.log.read_text()
        with suppress(requests.ConnectionError):
            return self.client().get(f"{self.url}/health/").ok

    def running(self):
        return [process for process in self.processes if process.poll() is None]

    def kill(self):
        self.server.kill()
        self.server.wait()

    def stop(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(60)
        for service in filter(None, (self.postgres, self.redis)):
            service.remove()

    def file(self, name, rows):
        """Write rows as JSONL."""
        path = self.home.with_name(f"{self.home.name}-{name}.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    def client(self, name=None, project=None, role="manager"):
        """Return an API client: a stranger's, or that of a member, who is made along with the project."""
        session = requests.Session()
        session.trust_env = False
        if name:
            token = self.run("user", name, "--project", project, "--role", role, "--token").strip()
            session.headers["Authorization"] = f"Token {token}"
        return session
