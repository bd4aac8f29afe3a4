"""A PostgreSQL and a Redis on loopback that a test owns, and so may restart."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def program(name):
    debian = [str(folder) for folder in sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    path = os.pathsep.join([os.environ["PATH"], *debian])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed.")


class Service:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="medlabel-service-"))
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def start(self):
        self.process = subprocess.Popen(self.command, **self.options)
        while True:
            try:
                self.ping()
                return self
            except (psycopg.OperationalError, redis.ConnectionError):
                assert self.process.poll() is None, f"{self.command[0]} did not start."
                time.sleep(0.05)

    def crash(self):
        self.process.send_signal(self.crash_signal)
        self.process.wait()

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)


class Redis(Service):
    """It keeps nothing on disk, so a restart loses every message."""

    crash_signal = signal.SIGKILL

    def __init__(self):
        server = program("redis-server")
        super().__init__()
        self.command = [server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def ping(self):
        redis.Redis.from_url(self.url).ping()


class Postgres(Service):
    crash_signal = signal.SIGQUIT  # no checkpoint: the next start recovers from the log

    def __init__(self):
        initdb, server = program("initdb"), program("postgres")
        super().__init__()
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        settings = ["--username=medlabel", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, *settings, "data"], check=True, **self.options)
        self.command = [server, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.url = f"postgresql://medlabel@127.0.0.1:{self.port}/postgres"

    def ping(self):
        self.connection = psycopg.connect(self.url, autocommit=True)

    def sql(self, query):
        return self.connection.execute(query).fetchall()

    def crash(self):
        self.connection.close()
        super().crash()
