"""Label Studio's JSON: a list of tasks, each with its data, annotations and predictions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from medlabel.errors import UserError
from medlabel.formats import credit, labels, rows
from medlabel.formats.account import Item
from medlabel.formats.json_rows import Row, json_row
from medlabel.formats.jsonl import dumped
from medlabel.formats.records import Record, Relation, details
from medlabel.formats.sources import OpenFile
from medlabel.formats.tables import cell_text
from medlabel.text.spans import IMPORTED, MODEL, Span


def is_task(cells: Mapping[str, Any]) -> bool:
    return isinstance(cells.get("data"), dict)


def read(file: OpenFile, head: list[dict[str, Any]], tasks: Iterable[Row]) -> Iterator[Item]:
    posts = [json_row(0, task.get("data")).cells for task in head]
    layout = rows.Layout(file.account, file.options, posts, labelled=True)
    return rows.read(layout, tasks, partial(_items, layout))


def _items(layout: rows.Layout, number: int, task: dict[str, Any]) -> list[Record]:
    post = layout.record(number, json_row(number, task.get("data")).cells)
    post.spans = post.statements = None
    if "id" not in layout.chosen and not post.id:
        post.id = cell_text(task.get("id"))
    try:
        return list(_annotations(post, task)) or [post]
    except (AttributeError, KeyError, TypeError) as error:
        raise UserError("Its annotations are not laid out as Label Studio exports them.") from error


def _annotations(post: Record, task: Mapping[str, Any]) -> Iterator[Record]:
    # Label Studio credits imported annotations to whoever imported them, but keeps the task's meta.
    credits: Iterator[dict[str, Any]] = iter((task.get("meta") or {}).get("medlabel", ()))
    for annotation in sorted(task.get("annotations") or task.get("completions") or (), key=_age):
        stamped, results = next(credits, {}), annotation.get("result") or []
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            yield replace(post, notes=["Annotations left out, as their annotator skipped the post"])
            continue
        record = _with_results(post, results, IMPORTED)
        if not all(result.get("type") in ("labels", "relation") for result in results):
            record.note("Annotations whose choices, notes or other results were left out")
        if record.spans or not results:
            record.annotator = _name(annotation.get("completed_by"))
            credit.restore(record, stamped)
        else:
            record.spans = None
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


def _with_results(post: Record, results: list[Mapping[str, Any]], origin: str) -> Record:
    record = replace(post)
    spans, names, relations = [], {}, []
    ends: dict[Any, Span] = {}
    for result in (result for result in results if result.get("type") == "labels"):
        meta = result.get("meta") or {}
        code = cell_text(meta.get("code"))
        spans += [replace(span, code=code) for span in labels.parse_spans(record, [result["value"]], origin)]
        ends[result.get("id")] = spans[-1]
        if code:
            names[code] = cell_text(meta.get("concept"))
    for link in (result for result in results if result.get("type") == "relation"):
        if link.get("from_id") in ends and link.get("to_id") in ends:
            types = link.get("labels") or ["relation"]
            relations += [Relation(cell_text(name), ends[link["from_id"]], ends[link["to_id"]]) for name in types]
        else:
            record.note("Relations left out, as they link something that is not a span")
    record.spans, record.names, record.relations = spans, names, relations
    return record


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
            task.setdefault("meta", {"medlabel": []})["medlabel"].append(
                credit.stamped(replace(record, statements=None))
            )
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
