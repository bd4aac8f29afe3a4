"""Writing a backup while people work."""

import base64
import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from annotate.jobs.queue import has_ended, worker_name
from medlabel import __version__
from medlabel.errors import UserError
from medlabel.site.backup.archive import APPS, LEFT_OUT, MANIFEST, ONLY, batch_size, is_unused, tables
from medlabel.text.spans import Span
from medlabel.text.statements import Statement

_FIRST_TABLE = re.compile(rb"PK.{28}(%s)\.\w+\.jsonl" % "|".join(APPS).encode(), re.DOTALL)


def write_backup(path: Path) -> None:
    """An earlier backup at `path` is replaced only by a whole new one."""
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _is_backup(path))):
        raise UserError(f"{path} exists and is not a backup. Choose another name.")
    if is_unused():  # as under cron, which lacks the shell's variables: this must not replace a good backup
        raise UserError("This database has no projects or accounts to back up. Check MEDLABEL_HOME and DATABASE_URL.")
    _remove_dead_drafts(path.parent)
    draft = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with draft.open("wb") as file:
            _write(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_dead_drafts(folder: Path) -> None:
    """A backup that was killed leaves its draft, under whatever name that backup was to have."""
    for draft in folder.glob("*.partial"):
        if (pid := re.search(r"\.(\d{1,9})\.partial$", draft.name)) and has_ended(worker_name(int(pid[1]))):
            with suppress(OSError), draft.open("rb") as file:
                start = file.read(200)
                if not start or _FIRST_TABLE.match(start):  # another program's file stays
                    draft.unlink()


def _is_backup(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, MANIFEST).exists()


def _write(file: IO[bytes]) -> None:
    encode = json.JSONEncoder(default=_plain, separators=(",", ":")).encode  # unlike orjson, it keeps NaN and infinity
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive, _snapshot():
        applied = sorted(key for key in MigrationRecorder(connection).applied_migrations() if key[0] in APPS)
        columns = {}
        for label, model in tables(apps).items():
            if label in LEFT_OUT:
                continue
            columns[label] = [field.name for field in model._meta.concrete_fields]
            rows = model._base_manager.filter(**ONLY.get(label, {})).order_by("pk").values_list(*columns[label])
            with archive.open(f"{label}.jsonl", "w", force_zip64=True) as entry:
                for row in rows.iterator(batch_size(model)):
                    entry.write(encode(row).encode() + b"\n")
        manifest = {"version": __version__, "created": timezone.now(), "migrations": applied, "columns": columns}
        archive.writestr(MANIFEST, encode(manifest))


def _plain(value: Any) -> Any:
    if isinstance(value, Span | Statement):
        return asdict(value)
    return value.isoformat() if isinstance(value, date) else base64.b64encode(value).decode()


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read every table as of one moment, and keep no writer waiting."""
    if connection.vendor == "sqlite":
        connection.cursor().execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            connection.rollback()
    else:
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
