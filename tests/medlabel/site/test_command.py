"""The `medlabel` command and the team's settings, in real processes."""

import re
import socket
from contextlib import closing

import pytest
from django.core.files.uploadedfile import TemporaryUploadedFile

from medlabel import __version__
from tests.site import Site

PUBLIC = {"MEDLABEL_URL": "https://labels.example.org"}


@pytest.fixture
def new_site(tmp_path):
    sites = []
    yield lambda **environment: sites.append(Site(tmp_path / "home", team=False, **environment)) or sites[-1]
    for site in sites:
        site.stop()


def test_help_lists_our_commands_alone(new_site):
    listed = re.findall(r"^  (\w+)", new_site().run("--help"), re.MULTILINE)
    assert {"serve", "import", "backup"} <= set(listed)
    assert not {"runserver", "createsuperuser"} & set(listed)
    assert new_site().run("--version") == f"medlabel {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "environment", "reason"),
    [
        (["sevre"], {}, "no command “sevre”"),
        (["restore", "missing"], {}, "No such file"),
        (["serve"], {"MEDLABEL_URL": "labels.example.org"}, "must look like https://"),
        (["serve"], {"DATABASE_URL": "mysql://localhost/x"}, "must look like postgresql://"),
        (["serve"], {"DATABASE_URL": "sqlite:////missing/folder/x"}, "database cannot be used"),
    ],
)
def test_a_mistake_gets_one_line(new_site, arguments, environment, reason):
    done = new_site(**environment).run(*arguments, check=False)
    assert (done.returncode, done.stderr.count("\n"), reason in done.stderr) == (1, 1, True)


def test_a_port_in_use_is_explained(new_site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in new_site().run("serve", "--port", taken.getsockname()[1], check=False).stderr


def test_a_start_clears_stale_uploads_and_nothing_else(new_site, settings):
    site = new_site()
    settings.FILE_UPLOAD_TEMP_DIR = incoming = site.home / "incoming"
    incoming.mkdir(parents=True)
    (incoming / "posts.csv").touch()
    with closing(TemporaryUploadedFile("posts.csv", "text/csv", 0, None)):
        site.start("--no-worker")
        assert [path.name for path in incoming.iterdir()] == ["posts.csv"]


def test_the_data_folder_may_have_any_name(tmp_path):
    site = Site(tmp_path / "Application Support; 100%41?", team=False)
    site.python("from medlabel.site.celery import app; app.send_task('run_job', [1])")
    assert [path.name for path in tmp_path.iterdir()] == [site.home.name]
    assert (site.home / "broker.sqlite3").exists()


def test_the_teams_settings_pass_djangos_checks(new_site):
    assert "no issues (0 silenced)" in new_site(**PUBLIC).run("check", "--deploy", "--fail-level", "WARNING")


def test_starting_the_site_loads_no_heavy_library(new_site):
    code = "import sys, medlabel.site.serving.web as web; web._application(); print(*sys.modules); import requests"
    heavy = {"numpy", "scipy", "sklearn", "spacy", "numba", "onnxruntime", "torch", "matplotlib", "celery", "requests"}
    assert not heavy & set(new_site().run("shell", "--no-imports", "--command", code).split())


def test_behind_a_proxy_the_login_limit_is_by_visitor(new_site):
    site = new_site(**PUBLIC).start("--no-worker")
    assert f"{PUBLIC['MEDLABEL_URL']}/link/" in site.log.read_text()
    csrf = "a" * 32

    def sign_in(forwarded_for):
        headers = {"Host": "labels.example.org", "Origin": PUBLIC["MEDLABEL_URL"], "X-Forwarded-For": forwarded_for}
        form = {"username": "ann", "password": "wrong", "csrfmiddlewaretoken": csrf}
        return site.client().post(f"{site.url}/login/", form, headers=headers, cookies={"csrftoken": csrf})

    # What a visitor claims comes first, and what the proxy saw comes last.
    assert [sign_in(f"192.0.2.{n}, 198.51.100.1").status_code for n in range(5)] == [200, 200, 200, 200, 429]
    other = sign_in("198.51.100.2")
    assert (other.status_code, "Secure" in other.headers["Set-Cookie"]) == (200, True)
    assert site.client().get(f"{site.url}/login/", headers={"Host": "elsewhere.example"}).status_code == 400
