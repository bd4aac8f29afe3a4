import json

import pytest

from annotate.imports.job import import_paths
from medlabel.formats.options import ReadOptions


@pytest.fixture
def load(project, tmp_path):
    """Import JSONL rows, or with a string a CSV, and return the report."""

    def load(*rows, **options):
        is_csv = rows and isinstance(rows[0], str)
        path = tmp_path / ("posts.csv" if is_csv else "posts.jsonl")
        path.write_bytes((rows[0] if is_csv else "".join(json.dumps(row) + "\n" for row in rows)).encode())
        return import_paths(project, [path], ReadOptions(**options))

    return load
