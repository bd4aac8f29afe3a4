"""The OpenAPI schema, and schemathesis against it. MEDLABEL_FUZZ=200 makes a longer search."""

import io
import os

import pytest
import schemathesis
from django.core import signals
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from medlabel.site.accounts.tokens import make_token
from tests.medlabel.site.url_rules import path_values

EXAMPLES = int(os.environ.get("MEDLABEL_FUZZ", 8))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture
def ids(fill):
    return fill()


@pytest.fixture
def application(ids):
    """Django would close the test's connection after each request. The test client, used by `ids`, undoes this."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_the_schema_is_valid_and_has_no_warnings():
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())


def test_no_request_gets_a_server_error_or_an_answer_outside_the_schema(ids, manager, application):
    # Schemathesis would ask for gzip, which its WSGI client cannot unpack.
    headers = {"Authorization": f"Token {make_token(manager.user, 'fuzzing')[1]}", "Accept-Encoding": "identity"}
    schema = schemathesis.openapi.from_wsgi("/api/schema/", application, headers=headers)
    faults = []
    for operation in (result.ok() for result in schema.get_all_operations()):
        try:
            fuzz(operation, ids, headers)
        except (Exception, schemathesis.errors.FailureGroup) as error:
            faults.append(f"{operation.label}: {error!r} {getattr(error, 'exceptions', '')}"[:2000])
    assert not faults, "\n\n".join(faults)


def fuzz(operation, ids, headers):
    """Send valid and invalid requests about real objects. Each is undone, so that the next finds them too."""
    match = resolve(operation.path.format(slug="trial", id=1, version=1, name="name", code="SD"))
    real = path_values(match.url_name, match.kwargs, ids)
    real = {"id" if part == "pk" else part: value for part, value in real.items()}
    modes = [operation.as_strategy(mode, path_parameters=real) for mode in schemathesis.GenerationMode]
    has_input = len(operation.body) or len(operation.query)

    @settings(max_examples=EXAMPLES if has_input else 1, phases=[Phase.generate], suppress_health_check=HealthCheck)
    @given(st.one_of(modes) if has_input else modes[0])
    def send(case):
        with transaction.atomic():
            response = case.call(headers=headers)
            transaction.set_rollback(True)
        case.validate_response(response, checks=CHECKS)

    send()
