import gzip
import logging

import pytest
from django.conf import settings
from django.db import OperationalError
from django.test import Client

from medlabel.site.logs import Formatter


@pytest.fixture
def patch(manager, client_of):
    return lambda body: client_of(manager).patch("/api/projects/trial/", body, content_type="application/json")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("{", "not valid JSON"),
        ("[]", "JSON object"),
        ('{"name": "\\ud83d"}', "not valid JSON"),
        ('{"name": NaN}', "not valid JSON"),
        ('{"a": [{"b\\u0000": 1}]}', "NUL"),
        pytest.param('{"a":' * 21 + "1" + "}" * 21, "nested deeper", id="deep"),
        pytest.param("[" * 100_000, "not valid JSON", id="bottomless"),
    ],
)
def test_odd_json_is_refused_with_its_cause(patch, body, reason):
    response = patch(body)
    assert response.status_code == 400
    assert reason in response.json()["detail"]


def test_a_huge_body_is_refused_unread(patch):
    assert patch(" " * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)).status_code == 413


@pytest.mark.parametrize(
    ("url", "status"),
    [("/api/projects/tri%00al/", 400), ("/projects/trial/posts/?q=%00", 400), (f"/projects/trial/jobs/{2**70}/", 404)],
)
def test_odd_addresses_are_refused(manager, client_of, url, status):
    assert client_of(manager).get(url).status_code == status


def test_pages_are_not_cached_and_run_only_our_scripts(db, client):
    headers = client.get("/login/").headers
    assert "no-store" in headers["Cache-Control"]
    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]


def test_static_files_are_compressed_and_kept(client):
    address, whole = f"{settings.STATIC_URL}medlabel.css", (settings.ASSETS / "static/medlabel.css").read_bytes()
    packed = client.get(address, headers={"Accept-Encoding": "gzip"})
    assert (packed["Content-Encoding"], packed["Cache-Control"]) == ("gzip", "max-age=2592000, public")
    assert (gzip.decompress(packed.content), int(packed["Content-Length"])) == (whole, len(packed.content))
    assert client.get(address).content == whole
    assert int(client.head(address)["Content-Length"]) == len(whole)


def test_a_fragment_asked_for_after_signing_out_reloads_the_page(db, client):
    assert client.get("/projects/trial/jobs/1/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_a_stale_form_says_what_to_do(db):
    response = Client(enforce_csrf_checks=True).post("/login/")
    assert (response.status_code, "reload the page" in response.text) == (403, True)


def test_health_fails_with_the_database(db, client, monkeypatch):
    def away():
        raise OperationalError("connection refused")

    assert client.get("/health/").json() == {"database": True, "worker": False}
    monkeypatch.setattr("medlabel.site.serving.urls.worker_is_alive", away)
    assert client.get("/health/").status_code == 503


def test_logs_hold_an_errors_place_but_not_its_text():
    text = "a private post"
    try:
        raise ValueError(text)
    except ValueError as error:
        record = logging.makeLogRecord({"msg": "Failed.", "exc_info": (ValueError, error, error.__traceback__)})
    line = Formatter().format(record)
    assert (text in line, "ValueError" in line, __file__ in line) == (False, True, True)
