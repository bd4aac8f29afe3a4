"""A stand-in for a language model's server, on this machine."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, finish="stop", refusal=None):
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
    }
    return Response({"choices": [choice], "usage": {"total_tokens": 10}})


def item(drug, effect, kind="side_effect", **rest):
    return {"drug": drug, "effect": effect, "quote": effect, "kind": kind, "who": "self", **rest}


def reads_zonked(post):
    """It knows a turn of phrase that the starter reader does not: “X zonked the Y” says that X helped."""
    said = [item(drug, effect, "improved") for drug, effect in re.findall(r"(\w+) zonked the (\w+)", post)]
    return completion({"statements": said, "spans": []})


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = reads_zonked  # takes the last message
        self.requests, self.headers = [], []
        self.refuses = lambda request: False

    @property
    def posts(self):
        return [request["messages"][-1]["content"] for request in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        refused = self.server.refuses(request)
        response = Response(status=400) if refused else self.server.answer(request["messages"][-1]["content"])
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        with suppress(ConnectionError):  # the client has stopped waiting
            self.send_response(response.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                **response.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
