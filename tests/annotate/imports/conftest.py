import json
from dataclasses import asdict

import pytest

from annotate.imports.pipeline import import_paths, plan_undo, start_undo
from annotate.models import Import
from medlabel.formats.options import ReadOptions


@pytest.fixture
def load(project, tmp_path):
    """Import JSONL rows, or with a string a CSV, and return the report."""

    def load(*rows, **options):
        is_csv = rows and isinstance(rows[0], str)
        path = tmp_path / ("posts.csv" if is_csv else "posts.jsonl")
        path.write_bytes((rows[0] if is_csv else "".join(json.dumps(row) + "\n" for row in rows)).encode())
        return import_paths(project, "posts", [path], asdict(ReadOptions(**options)))

    return load


@pytest.fixture
def undo(manager, run_jobs):
    """Undo an import, by its place among all, as the page does. Return the plan that was shown."""

    def undo(which=-1):
        record = list(Import.objects.order_by("pk"))[which]
        plan = plan_undo(record)
        start_undo(manager, record, plan.version)
        run_jobs()
        manager.project.refresh_from_db()
        assert Import.objects.get(pk=record.pk).status == "undone"
        return plan

    return undo
