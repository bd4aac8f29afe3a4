"""Reading a request's JSON, and refusing what no endpoint wants and no database could store."""

from typing import IO, Any

import orjson
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser

MAX_DEPTH = 20


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        try:
            data = orjson.loads(stream.read())  # it refuses NaN and half an emoji
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not valid JSON: {error}.") from None
        if not isinstance(data, dict):
            raise ParseError("The body must be a JSON object.")
        level: list[Any] = [data]
        for _ in range(MAX_DEPTH):
            if any(isinstance(value, str) and "\0" in value for value in level):
                raise ParseError("The body holds a NUL character.")
            if not (level := [part for value in level for part in _parts(value)]):
                return data
        raise ParseError(f"The body is nested deeper than the limit of {MAX_DEPTH} levels.")


def _parts(value: Any) -> Any:
    return [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ()
