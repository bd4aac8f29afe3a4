"""With the encoder cached, nothing tries to leave the machine. A proxy on loopback records and refuses each attempt."""

import json
import os
import socketserver
import threading

import pytest

from tests.site import Site, wait_for


@pytest.fixture
def proxy():
    attempts = []

    class Recorder(socketserver.StreamRequestHandler):
        def handle(self):
            attempts.append(self.rfile.readline().decode(errors="replace").strip())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}"
        names = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": ""}
        server.environment, server.attempts = names | {name.upper(): value for name, value in names.items()}, attempts
        yield server
        server.shutdown()


@pytest.fixture
def site_behind(proxy, tmp_path):
    sites = []

    def site_behind(**environment):
        site = Site(tmp_path / "home", **proxy.environment, **environment)
        # What the libraries would take as leave to stay quiet, and what importing them has set in this process.
        for name in os.environ:
            if name == "CI" or any(word in name for word in ("TELEMETRY", "OFFLINE", "DO_NOT_TRACK")):
                del site.environment[name]
        sites.append(site)
        return site

    yield site_behind
    for site in sites:
        site.stop()


def test_no_command_page_or_job_opens_a_connection(encoder, proxy, site_behind):
    site = site_behind()
    site.run("demo")
    client, api = site.client("ann", "demo"), f"{site.start().url}/api/projects/demo"
    wait_for(lambda: site.sql("SELECT 1 FROM annotate_job WHERE kind = 'run' AND status = 'done'"), 400, pause=0.5)
    texts = site.file("texts", [{"text": "Requip made me feel all swimmy."}])
    assert json.loads(site.run("tag", "demo", texts))["label"]
    for command in (
        ["code", "demo", texts],
        ["findings", "demo"],
        ["export", "demo", "--format", "spacy", "-o", texts],
    ):
        site.run(*command)
    assert client.post(f"{api}/tag/", json={"texts": ["Requip gave me nausea."]}).ok
    assert client.get(f"{api}/findings/").json()["count"]
    assert proxy.attempts == []


def test_the_proxy_does_see_the_download_of_a_missing_encoder(proxy, site_behind, tmp_path):
    site = site_behind(HF_HOME=str(tmp_path / "empty"), HF_HUB_CACHE=str(tmp_path / "empty"))
    site.run("classes", "trial", "--add", "WD", "Withdrawal")
    site.run("code", "trial", site.file("texts", [{"text": "all swimmy"}]))
    assert proxy.attempts
    assert all("huggingface.co" in attempt for attempt in proxy.attempts)
