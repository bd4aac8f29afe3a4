"""What the benchmarks share: the corpora, a scratch installation, timing and tables."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("MEDLABEL_SHARED", ROOT.parent / "shared"))
DATA = SHARED / "data"

T = TypeVar("T")

# A process's peak memory starts from its parent's, so a small one stands between a benchmark and its command.
_METER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=sys.stderr)
sys.exit(bool(status))
"""


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def corpus(name: str) -> list[dict[str, Any]]:
    return read_jsonl(DATA / f"{name}.jsonl")


def repeated(posts: Sequence[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    """Return `count` posts. Each copy gets its own id and a further last word, so that none is a duplicate."""
    copies = (divmod(index, len(posts)) for index in range(count))
    return [
        {**posts[at], "id": f"{posts[at]['id']}~{copy}", "text": f"{posts[at]['text']} ({copy})"} if copy else posts[at]
        for copy, at in copies
    ]


def timed(call: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def json(self) -> Any:
        return json.loads(self.stdout)


@dataclass(frozen=True)
class Site:
    """A medlabel with a data folder of its own, driven as a user would."""

    home: Path

    def start(self, *arguments: object, through: Sequence[str] = (), **options: Any) -> subprocess.Popen:
        environment = {**os.environ, "MEDLABEL_HOME": str(self.home)}
        command = [*through, sys.executable, "-m", "medlabel", *map(str, arguments)]
        return subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **options)

    def run(self, *arguments: object, keep_output: bool = True) -> Finished:
        meter = [sys.executable, "-S", "-c", _METER]
        output = subprocess.PIPE if keep_output else subprocess.DEVNULL
        process = self.start(*arguments, through=meter, stdout=output, stderr=subprocess.PIPE)
        out, err = process.communicate()
        if process.returncode:
            raise RuntimeError(err)
        return Finished(out, *map(float, err.split()[-3:]))

    def file(self, name: str, rows: Iterable[dict[str, Any]]) -> Path:
        path = self.home / f"{name}.jsonl"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return path

    def query(self, sql: str) -> Any:
        """Run one statement on its SQLite database, and return the first value that it gives."""
        with closing(sqlite3.connect(self.home / "medlabel.sqlite3", timeout=60)) as database, database:
            return next(database.execute(sql), [None])[0]

    def copy_row(self, table: str, source: str = "", **changes: str) -> None:
        """Give each post that has no row in the table a copy of another's, by default the first. All are SQL."""
        names = self.query(f"SELECT group_concat(name) FROM pragma_table_info('{table}')").split(",")
        values = ", ".join(changes.get(name, f'copied."{name}"') for name in names)
        source = source or self.query(f"SELECT MIN(post_id) FROM {table}")
        rows = f"annotate_post post CROSS JOIN {table} copied WHERE copied.post_id = {source}"
        self.query(f"INSERT OR IGNORE INTO {table} SELECT {values} FROM {rows}")

    def client(self, name: str, project: str, role: str = "manager") -> requests.Session:
        """Return an API client for a new member."""
        token = self.run("user", name, "--project", project, "--role", role, "--token").stdout.strip()
        session = requests.Session()
        session.trust_env = False
        session.headers["Authorization"] = f"Token {token}"
        return session

    def browser(self, url: str, name: str, project: str, role: str = "manager") -> requests.Session:
        """Return a session that is signed in to the pages as a member."""
        link = url + urlsplit(self.run("user", name, "--project", project, "--role", role, "--link").stdout).path
        session, password = requests.Session(), "correct horse battery"
        session.trust_env = False
        session.get(link)
        form = {"password1": password, "password2": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
        session.post(link, data=form).raise_for_status()
        return session

    @contextmanager
    def serving(self, *arguments: object) -> Iterator[str]:
        """Run `medlabel serve` on loopback, and give its address."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        with (self.home / "serve.log").open("a") as log:
            server = self.start("serve", "--port", port, *arguments, stdout=log, stderr=log)
        try:
            for _ in range(6000):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                if server.poll() is not None:
                    raise RuntimeError((self.home / "serve.log").read_text())
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait(60)


@contextmanager
def scratch_site() -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="medlabel-benchmark-") as folder:
        yield Site(Path(folder))
