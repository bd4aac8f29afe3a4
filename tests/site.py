"""A medlabel of real processes in a scratch folder, for the browser and fault tests."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import requests

ROOT = Path(__file__).resolve().parent.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.05)
    return value


class Site:
    def __init__(self, home, **environment):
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

    def start(self, *arguments, **options):
        """Start `medlabel serve`, always on the same port."""
        self.server = self.spawn("serve", "--port", self.port, *arguments, **options)
        wait_for(self._answers)
        return self

    def _answers(self):
        assert self.server.poll() is None, self.log.read_text()
        with suppress(requests.ConnectionError):
            return self.client().get(f"{self.url}/login/").ok

    def kill(self):
        self.server.kill()
        self.server.wait()

    def stop(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(60)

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
