import io
import json
from contextlib import nullcontext
from dataclasses import dataclass

import pytest

from medlabel.formats import readers
from medlabel.formats.options import ReadOptions
from medlabel.formats.posts import read_posts
from medlabel.formats.records import Source
from medlabel.text.classes import CLASSES


def sources_of(files):
    """A file is bytes, a text, or a list of rows for JSONL. A name with a slash lies in a folder."""

    def source(path, data):
        data = "".join(json.dumps(row) + "\n" for row in data) if isinstance(data, list) else data
        data = data.encode() if isinstance(data, str) else data
        folder, _, name = path.partition("/") if "/" in path else ("", "", path)
        return Source(name, lambda: nullcontext(io.BytesIO(data)), folder)

    return [source(*file) for file in files.items()]


@pytest.fixture(scope="session")
def read():
    """Read files, given by name and content, and return the items of one type."""

    def read(files, kind, **options):
        return [item for item in readers.read(sources_of(files), ReadOptions(**options)) if isinstance(item, kind)]

    return read


@pytest.fixture(scope="session")
def load():
    """Read files through the whole pipeline, and return the posts with the account as JSON."""

    def load(files, ours=CLASSES, text_only=False, **options):
        with read_posts(sources_of(files), ReadOptions(**options), ours, text_only=text_only) as store:
            account = store.account.as_json()
            account["notices"] = {notice["message"]: notice["count"] for notice in account["notices"]}
            return Loaded(list(store), list(store.annotations()), list(store.checks()), account)

    return load


@dataclass
class Loaded:
    posts: list
    annotations: list
    checks: list
    account: dict

    @property
    def texts(self):
        return [post.text for post in self.posts]

    @property
    def marks(self):
        return [p.spans and [(p.text[s.start : s.end], s.label) for s in p.spans] for p in self.posts]

    @property
    def uses(self):
        return {column["name"]: column["use"] for column in self.account["files"][0]["columns"]}

    def noticed(self, words):
        return sum(count for message, count in self.account["notices"].items() if words in message)
