"""Asking a language model about posts, a few at a time, whatever goes wrong on the way."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from medlabel.errors import UserError
from medlabel.learning.language_model.endpoint import Endpoint
from medlabel.learning.language_model.failures import LASTING, MOST_CHARACTERS, Failure
from medlabel.learning.language_model.prompt import Prompt
from medlabel.learning.language_model.reply import Reply, read_reply
from medlabel.learning.reader.examples import Passage

PAUSES = (0.5, 2.0, 6.0)  # seconds before each further try, unless the server names its own
MOST_REPLY_TOKENS = 4000
GIVE_UP_AFTER = 12  # posts in a row that got no reply
_LONGEST_PAUSE = 60
_GRACE_SECONDS = 8  # for the replies that are on their way when the work is stopped
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_FATAL = {
    401: "did not accept the key. Check MEDLABEL_LLM_KEY",
    402: "wants payment. Check the account's credit",
    404: "knows no such address or model. Check MEDLABEL_LLM_URL, which mostly ends in /v1, and MEDLABEL_LLM_MODEL",
    405: "takes no requests at this address. Check MEDLABEL_LLM_URL, which mostly ends in /v1",
}
_BY_STATUS = {403: Failure.FORBIDDEN, 429: Failure.BUSY} | dict.fromkeys((408, 504, 524), Failure.TIMED_OUT)
_RETRIED = (Failure.BUSY, Failure.SERVER_ERROR, Failure.UNREACHABLE)

K = TypeVar("K")
logging.getLogger("openai").setLevel(logging.WARNING)  # OPENAI_LOG=debug would write posts to the log


@dataclass(frozen=True)
class Answer:
    result: Reply | Failure
    tokens: int = 0  # sent and received, as the server counted them


class LanguageModel:
    def __init__(self, endpoint: Endpoint, prompt: Prompt) -> None:
        self.endpoint, self.prompt = endpoint, prompt
        # Posts go to the host that the manager was shown: not where it redirects, nor to a proxy if it is this machine.
        local = urlsplit(endpoint.url).hostname in ("localhost", "127.0.0.1", "::1")
        http = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=not local, event_hooks={"request": [self._sign]}
        )
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key="see _sign",
            timeout=endpoint.timeout,
            max_retries=0,  # its own would repeat a request that timed out, which may have been paid for
            http_client=http,
        )
        schema = {"type": "json_schema", "json_schema": {"name": "labels", "strict": True, "schema": prompt.schema()}}
        usual = {"temperature": 0, "max_tokens": MOST_REPLY_TOKENS}
        # Servers differ in what they take. Each request starts from the first of these that has ever worked.
        self._dialects: list[dict[str, Any]] = [
            usual | {"response_format": schema},
            {"response_format": schema},  # also for a post that leaves the context no room for `max_tokens`
            usual | {"response_format": {"type": "json_object"}},
            {},
        ]
        self._worked: set[int] = set()
        self._stopping = threading.Event()
        self._unanswered = 0

    def read_all(
        self,
        posts: Iterable[tuple[K, Passage]],
        keep: Callable[[K, Answer], None],
        tick: Callable[[], None],
        failed_before: Container[K] = (),
    ) -> None:
        """Call `keep` with each answer as it comes, and `tick` at least twice a second, both in this thread.

        If anything raises, no further request is sent, and the answers that are on their way are still kept.
        A post that has failed before says nothing of the server by failing again.
        """
        answers: queue.SimpleQueue[tuple[K, Answer | Exception]] = queue.SimpleQueue()
        waiting, under_way = iter(posts), 0

        def ask(key: K, passage: Passage) -> None:
            try:
                answers.put((key, self.read(passage)))
            except Exception as error:  # it is raised in the caller's thread
                answers.put((key, error))

        try:
            while True:
                tick()
                while under_way < self.endpoint.at_once and (post := next(waiting, None)):
                    # A pool's threads would keep a cancelled command alive until the slowest reply.
                    threading.Thread(target=ask, args=post, daemon=True).start()
                    under_way += 1
                if not under_way:
                    return
                with suppress(queue.Empty):
                    key, answer = answers.get(timeout=0.5)
                    under_way -= 1
                    if isinstance(answer, Exception):
                        raise answer
                    keep(key, answer)
                    self._watch(answer, key not in failed_before)
        except BaseException:
            self._stopping.set()
            deadline = time.monotonic() + _GRACE_SECONDS
            with suppress(queue.Empty):
                for _ in range(under_way):
                    key, answer = answers.get(timeout=max(deadline - time.monotonic(), 0))
                    if isinstance(answer, Answer):
                        keep(key, answer)
            raise

    def read(self, passage: Passage) -> Answer:
        """Raises UserError if the server will answer no request at all."""
        if len(passage.text) > MOST_CHARACTERS:
            return Answer(Failure.TOO_LONG)
        for number in range(min(self._worked.copy(), default=0), len(self._dialects)):
            answer = self._with_retries(passage, self._dialects[number])
            if isinstance(answer.result, Reply):
                self._worked.add(number)
            if answer.result != Failure.REJECTED or self._stopping.is_set():
                break
        return answer

    def _sign(self, request: Any) -> None:
        """The client adds headers from OPENAI_… variables, which are meant for another service. Send only our own."""
        for name in {*request.headers} - _HEADERS:
            del request.headers[name]
        if self.endpoint.key:
            request.headers["Authorization"] = f"Bearer {self.endpoint.key}"

    def _watch(self, answer: Answer, counts: bool) -> None:
        replied = isinstance(answer.result, Reply) or answer.result in LASTING
        self._unanswered = 0 if replied else self._unanswered + counts
        if self._unanswered >= GIVE_UP_AFTER:
            raise UserError(
                f"{self.endpoint.host} gave no reply for {GIVE_UP_AFTER} posts in a row: {answer.result}. "
                "What was read is kept, and the next job goes on from there."
            )

    def _with_retries(self, passage: Passage, dialect: dict[str, Any]) -> Answer:
        for pause in (*PAUSES, None):
            asked = ""
            try:
                return self._answer(passage, dialect)
            except openai.APITimeoutError:
                return Answer(Failure.TIMED_OUT)
            except openai.APIConnectionError:
                failure = Failure.UNREACHABLE
            except openai.APIStatusError as error:
                failure, asked = self._failure(error.status_code), error.response.headers.get("retry-after", "")
            if pause is None or failure not in _RETRIED:
                break
            if self._stopping.wait(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause):
                break
        return Answer(failure)

    def _failure(self, status: int) -> Failure:
        """The server's own words are never passed on, since they can quote the key or a post."""
        if status in _FATAL or status < 400:
            reason = _FATAL.get(status, "redirects to another address. Put that one in MEDLABEL_LLM_URL")
            raise UserError(f"{self.endpoint.host} {reason} (HTTP {status}).") from None
        return _BY_STATUS.get(status, Failure.SERVER_ERROR if status >= 500 else Failure.REJECTED)

    def _answer(self, passage: Passage, dialect: dict[str, Any]) -> Answer:
        messages: Any = self.prompt.messages(passage)
        try:
            completion = self._client.chat.completions.create(model=self.endpoint.model, messages=messages, **dialect)
            choice, tokens = completion.choices[0], int(completion.usage.total_tokens or 0) if completion.usage else 0
            content, refusal = choice.message.content or "", choice.message.refusal
            if isinstance(content, list):  # some servers give it in parts, with the reasoning in one of its own
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except (ValueError, AttributeError, LookupError, TypeError):  # the client does not check what it parses
            return Answer(Failure.SERVER_ERROR)
        if refusal or choice.finish_reason == "content_filter":
            return Answer(Failure.REFUSED, tokens)
        reading = read_reply(str(content), passage, [entry.code for entry in self.prompt.classes])
        return Answer(reading or (Failure.CUT_OFF if choice.finish_reason == "length" else Failure.BAD_REPLY), tokens)
