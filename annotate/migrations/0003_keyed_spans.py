"""Format 1 kept each span as a list. It becomes an object with named keys."""

import json

from django.db import migrations

KEYS = ("start", "end", "label", "origin", "code", "confidence")
COLUMNS = {
    "annotate_annotation": ("spans", "draft"),
    "annotate_version": ("spans",),
    "annotate_post": ("gold", "offered"),
    "annotate_suggestion": ("spans", "mistake_spans"),
}


def keyed(spans):
    return [dict(zip(KEYS, span)) for span in spans]


def rewrite(connection, table, column, convert=keyed):
    key = "post_id" if table == "annotate_suggestion" else "id"
    after = 0
    with connection.cursor() as cursor:
        while True:
            cursor.execute(
                f"SELECT {key}, {column} FROM {table} WHERE {key} > %s AND {column} IS NOT NULL ORDER BY {key} LIMIT 2000",
                [after],
            )
            rows = cursor.fetchall()
            if not rows:
                return
            after = rows[-1][0]
            values = [(json.dumps(convert(json.loads(value)), separators=(",", ":")), pk) for pk, value in rows]
            cursor.executemany(f"UPDATE {table} SET {column} = %s WHERE {key} = %s", values)


def forwards(apps, editor):
    for table, columns in COLUMNS.items():
        for column in columns:
            rewrite(editor.connection, table, column)
    rewrite(
        editor.connection,
        "annotate_joined",
        "replaced",
        lambda replaced: [{**earlier, "spans": keyed(earlier["spans"])} for earlier in replaced],
    )
    apps.get_model("annotate", "Project").objects.update(layers="spans")  # their annotators' task stays as it was


class Migration(migrations.Migration):
    dependencies = [("annotate", "0002_statements_and_classes")]
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
