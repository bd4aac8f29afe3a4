import io
from contextlib import nullcontext

import pytest

from medlabel.formats import readers
from medlabel.formats.options import ReadOptions
from medlabel.formats.records import Source


@pytest.fixture(scope="session")
def read():
    """Read files, given by name and content, and return the items of one type."""

    def read(files, kind, **options):
        contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
        sources = [Source(name, lambda data=data: nullcontext(io.BytesIO(data))) for name, data in contents.items()]
        return [item for item in readers.read(sources, ReadOptions(**options)) if isinstance(item, kind)]

    return read
