import re

import pytest

from annotate.jobs.work import run_here
from findings.mentions.jobs import UPDATE
from medlabel.text.statements import Statement

MARK = re.compile(r"\[([^]|]*)((?:\|[^]|]*)*)\]")


def unmarked(marked, drug="sertraline"):
    """Return the text and statements of "It gave me [nausea|side_effect|fluoxetine|0.2|stopped|other|overall]".

    All but the words may be left out, and they may come in any order.
    """
    statements, removed = [], 0
    for match in MARK.finditer(marked):
        start, fields = match.start() - removed, {"drug": drug, "kind": "side_effect", "confidence": 0.8}
        for part in match[2].split("|")[1:]:
            if part in ("side_effect", "worsened", "improved", "no_effect", "benefit", "indication"):
                fields["kind"] = part
            elif part in ("stopped", "overall"):
                fields[part] = True
            else:
                fields |= (
                    {"who": part}
                    if part == "other"
                    else {"confidence": float(part)}
                    if part[:2] == "0."
                    else {"drug": part}
                )
        statements.append(Statement(start, start + len(match[1]), origin="model", **fields))
        removed += len(match[0]) - len(match[1])
    return MARK.sub(r"\1", marked), statements


class ScriptedReader(dict):
    """It says of each text what the test has marked, so that the counts do not depend on how well a reader reads."""

    notices = ()

    def __init__(self):
        self.texts_read = []

    def read(self, passages, *rest):
        return list(self.read_each(passages))

    def read_each(self, passages, *rest):
        for passage in passages:
            self.texts_read.append(passage.text)
            yield self.get((passage.text, passage.drug), [])

    def learn(self, marked, column="", drug="sertraline"):
        text, self[unmarked(marked)[0], column] = unmarked(marked, drug)
        return text


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch, tmp_path):
    monkeypatch.setenv("MEDLABEL_ENCODER", str(tmp_path))


@pytest.fixture
def reader(monkeypatch):
    scripted = ScriptedReader()
    monkeypatch.setattr("training.readers.reading.ProjectReader.loaded", scripted)
    return scripted


@pytest.fixture
def say(reader, add_post):
    """Add a post in which the reader finds what is marked."""
    return lambda marked, *spans, **fields: add_post(reader.learn(marked, fields.get("drug", "")), *spans, **fields)


@pytest.fixture
def update(project):
    return lambda: run_here(type(project).objects.get(pk=project.pk), UPDATE)


@pytest.fixture
def retrain(project, update):
    """Have the findings read every post again, as they do with a new reader."""

    def retrain():
        type(project).objects.update(dictionary_stamp=str(project.jobs.count()))
        return update()

    return retrain


@pytest.fixture
def client(manager, client_of):
    return client_of(manager)


@pytest.fixture
def api(client):
    """Read one of the findings' endpoints."""

    def api(name="", **query):
        response = client.get(f"/api/projects/trial/findings/{name}{'/' * bool(name)}", query)
        assert response.status_code == 200, response.content
        return response.json().get("results", response.json())

    return api


@pytest.fixture
def counts(api):
    return lambda **query: {(row["drug"], row["effect"], row["kind"]): row["posts"] for row in api(**query)}
