import threading

import pytest

from medlabel.errors import UserError
from medlabel.learning.language_model import client
from medlabel.learning.language_model.client import LanguageModel
from medlabel.learning.language_model.endpoint import Endpoint, site_endpoint
from medlabel.learning.language_model.failures import Failure
from medlabel.learning.language_model.prompt import Prompt
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.text.classes import SpanClass
from medlabel.text.statements import Statement
from tests.site import wait_for
from tests.stand_in_model import Response, completion, reads_zonked, stand_in

POST = Passage("Paxil zonked the worry.")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0, 0, 0))
    with stand_in() as server:
        yield server


def model_at(server, **settings):
    return LanguageModel(Endpoint(server.url, "stand-in", **settings), Prompt())


def test_a_post_is_sent_masked_with_its_column_and_nothing_else(server):
    passage = Passage("Ask ann@example.org. Paxil zonked the worry.", "Paxil", parent="A parent's words")
    [said] = model_at(server).read(passage).result.statements
    assert server.posts == ["Drug column: Paxil\n\nPost:\nAsk XXXXXXXXXXXXXXX. Paxil zonked the worry."]
    assert "parent's" not in str(server.requests)
    assert passage.text[said.start : said.end] == "worry"


def test_another_services_key_is_never_sent(server, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: theirs")
    model_at(server).read(POST)
    model_at(server, key="ours").read(POST)
    assert not any("theirs" in str(headers) for headers in server.headers)
    assert server.headers[1]["Authorization"] == "Bearer ours"


@pytest.mark.parametrize(
    ("response", "failure", "requests"),
    [
        (completion("I'd be glad to help!"), Failure.BAD_REPLY, 1),
        (completion('{"statements": [{"dr', "length"), Failure.CUT_OFF, 1),
        (completion(None, refusal="No."), Failure.REFUSED, 1),
        (completion("", "content_filter"), Failure.REFUSED, 1),
        (Response(status=429), Failure.BUSY, 4),
        (Response(status=503), Failure.SERVER_ERROR, 4),
        (Response(status=400), Failure.REJECTED, 4),
        (Response(status=403), Failure.FORBIDDEN, 1),
        (Response(status=408), Failure.TIMED_OUT, 1),
        (Response(status=504), Failure.TIMED_OUT, 1),
        (Response("<html>"), Failure.SERVER_ERROR, 1),
        (Response({"choices": []}), Failure.SERVER_ERROR, 1),
    ],
)
def test_each_failure_is_named_and_only_an_unanswered_request_is_repeated(server, response, failure, requests):
    server.answer = lambda post: response
    assert (model_at(server).read(POST).result, len(server.requests)) == (failure, requests)


def test_a_busy_server_is_asked_again(server):
    server.answer = lambda post: (
        reads_zonked(post) if len(server.requests) > 2 else Response("", 429, {"Retry-After": 0})
    )
    assert model_at(server).read(POST).result.statements


def test_a_request_that_timed_out_is_not_repeated(server):
    over = threading.Event()
    server.answer = lambda post: over.wait(5) and reads_zonked(post)
    assert model_at(server, timeout=0.2).read(POST).result == Failure.TIMED_OUT
    assert len(wait_for(lambda: server.requests)) == 1
    over.set()


def test_a_server_without_schemas_is_asked_for_plain_json_from_then_on(server):
    server.refuses = lambda request: request["response_format"]["type"] == "json_schema"
    model = model_at(server)
    assert all(model.read(POST).result.statements for _ in range(2))
    assert len(server.requests) == 4


def test_one_post_that_needs_fewer_options_takes_none_from_the_others(server):
    server.refuses = lambda request: "max_tokens" in request and "long" in request["messages"][-1]["content"]
    model = model_at(server)
    assert all(model.read(post).result.statements for post in (POST, Passage("Paxil zonked the long worry."), POST))
    assert all(request["response_format"]["type"] == "json_schema" for request in server.requests)
    assert server.requests[-1] == server.requests[0]


def test_a_reply_may_come_in_parts(server):
    response = reads_zonked(POST.text)
    message = response.body["choices"][0]["message"]
    message["content"] = [{"type": "thinking", "thinking": []}, {"type": "text", "text": message["content"]}]
    server.answer = lambda post: response
    assert model_at(server).read(POST).result.statements


def test_identifiers_are_masked_wherever_the_prompt_has_them():
    address = "ann@example.org"
    example = ReaderExample(Passage(f"Rash {address}", address), [Statement(0, 4, address, "side_effect")])
    prompt = Prompt([SpanClass("MOOD", "Mood", f"As in {address}")], f"Mark the rash of {address}", [example])
    assert "example.org" not in str(prompt.messages(Passage(address, address)))


def test_a_wrong_key_stops_the_work_and_is_not_shown(server):
    server.answer = lambda post: Response({"error": {"message": "Wrong key: sesame"}}, 401)
    with pytest.raises(UserError, match="MEDLABEL_LLM_KEY") as refusal:
        model_at(server, key="sesame").read(POST)
    assert "sesame" not in f"{refusal.value} {Endpoint('', '', 'sesame')}"


def test_a_redirect_is_not_followed(server):
    with stand_in() as other, pytest.raises(UserError, match="redirects"):
        server.answer = lambda post: Response("", 307, {"Location": f"{other.url}/chat/completions"})
        model_at(server).read(POST)
    assert not other.requests


def test_posts_are_read_a_few_at_once(server):
    together, kept = threading.Barrier(3), []
    server.answer = lambda post: (together.wait(10), reads_zonked(post))[1]
    model_at(server, at_once=3).read_all(enumerate([POST] * 6), lambda key, answer: kept.append(key), lambda: None)
    assert sorted(kept) == list(range(6))


def test_the_answers_on_their_way_are_kept_when_the_work_stops(server):
    kept = []

    def tick():
        if kept:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model_at(server).read_all(enumerate([POST] * 50), lambda key, answer: kept.append(key), tick)
    assert len(kept) == len(server.requests) == 4


def test_it_gives_up_on_a_server_that_never_answers(server):
    server.answer = lambda post: Response(status=500)
    with pytest.raises(UserError, match="12 posts in a row"):
        model_at(server).read_all(enumerate([POST] * 500), lambda key, answer: None, lambda: None)
    assert len(server.requests) < 80


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"URL": ""}, "has no language model"),
        ({"URL": "127.0.0.1:11434"}, "plain address"),
        ({"URL": "http://me:sesame@127.0.0.1/v1"}, "plain address"),
        ({"MODEL": ""}, "MEDLABEL_LLM_MODEL"),
        ({"KEY": "sesame\nx"}, "cannot be sent"),
        ({"AT_ONCE": "0"}, "from 1 to 64"),
    ],
)
def test_wrong_settings_are_named(monkeypatch, settings, message):
    for name, value in ({"URL": "http://127.0.0.1/v1", "MODEL": "stand-in"} | settings).items():
        monkeypatch.setenv(f"MEDLABEL_LLM_{name}", value)
    with pytest.raises(UserError, match=message) as refusal:
        site_endpoint()
    assert "sesame" not in str(refusal.value)
