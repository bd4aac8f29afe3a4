"""Label Studio's JSON: a list of tasks, each with its data, annotations and predictions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from medlabel.errors import UserError
from medlabel.formats import credit, labels, rows
from medlabel.formats.account import Item, Notice
from medlabel.formats.jsonl import dumped
from medlabel.formats.records import Record, details
from medlabel.formats.tables import Row, cell_text, json_row
from medlabel.text.spans import IMPORTED, MODEL


def is_task(cells: Mapping[str, Any]) -> bool:
    return isinstance(cells.get("data"), dict)


def read(name: str, head: list[Row], tasks: Iterable[Row], wanted: Mapping[str, str]) -> Iterator[Item]:
    layout = rows.Layout(name, [json_row(0, row.cells.get("data")).cells for row in head], wanted)
    return rows.read(layout, tasks, partial(_items, layout))


def _items(layout: rows.Layout, number: int, task: Mapping[str, Any]) -> list[Item]:
    post = replace(layout.record(number, json_row(number, task.get("data")).cells), spans=None)
    if "id" not in layout.chosen and not post.id:
        post.id = cell_text(task.get("id"))
    try:
        items = list(_annotations(post, task))
    except (AttributeError, KeyError, TypeError) as error:
        raise UserError("Its annotations are not laid out as Label Studio exports them.") from error
    return items if any(isinstance(item, Record) for item in items) else [*items, post]


def _annotations(post: Record, task: Mapping[str, Any]) -> Iterator[Item]:
    # Label Studio credits imported annotations to whoever imported them, but keeps the task's meta.
    credits: Iterator[dict[str, Any]] = iter((task.get("meta") or {}).get("medlabel", ()))
    for annotation in sorted(task.get("annotations") or task.get("completions") or (), key=_age):
        stamped, results = next(credits, {}), annotation.get("result") or []
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        record = _with_results(post, results, IMPORTED)
        if not all(result.get("type") == "labels" for result in results):
            yield Notice(post.file, post.row, "Annotations whose choices, relations or notes were left out")
        if record.spans or not results:
            record.annotator = _name(annotation.get("completed_by"))
            credit.restore(record, stamped)
            yield record
    predictions = [entry for entry in task.get("predictions") or () if isinstance(entry, dict)]
    if predictions:
        yield replace(_with_results(post, predictions[-1].get("result") or [], MODEL), by_model=True)


def _age(annotation: Mapping[str, Any]) -> int:
    return number if isinstance(number := annotation.get("id"), int) else 0


def _name(user: Any) -> str:
    if isinstance(user, dict):
        return cell_text(user.get("email")) or _name(user.get("id"))
    return f"label-studio-{user}" if isinstance(user, int) else cell_text(user)


def _with_results(post: Record, results: Iterable[Mapping[str, Any]], origin: str) -> Record:
    spans, names = [], {}
    for result in results:
        if result.get("type") == "labels":
            meta = result.get("meta") or {}
            code = cell_text(meta.get("code"))
            spans += [replace(span, code=code) for span in labels.parse_spans(post.text, [result["value"]], origin)]
            if code:
                names[code] = cell_text(meta.get("concept"))
    return replace(post, spans=spans, names=names)


def write(records: Iterable[Record]) -> Iterator[bytes]:
    yield b"[\n"
    for index, (_, group) in enumerate(groupby(records, lambda record: (record.id, record.text))):
        yield b"," * bool(index) + dumped(_task(list(group)))
    yield b"]\n"


def _task(records: list[Record]) -> dict[str, Any]:
    post = records[0]
    task: dict[str, Any] = {"data": {"id": post.id, "text": post.text, **details(post)}}
    for record in records:
        if record.spans is not None and record.by_model:
            task["predictions"] = [{"model_version": "medlabel", "result": _results(record)}]
        elif record.spans is not None:
            task.setdefault("annotations", []).append({"result": _results(record)})
            task.setdefault("meta", {"medlabel": []})["medlabel"].append(credit.stamped(record))
    return task


def _results(record: Record) -> list[dict[str, Any]]:
    return [
        {
            "id": f"{span.start}-{span.end}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {
                "start": span.start,
                "end": span.end,
                "text": record.text[span.start : span.end],
                "labels": [span.label],
            },
            **({"meta": {"code": span.code, "concept": record.names.get(span.code, "")}} if span.code else {}),
        }
        for span in record.spans or ()
    ]
