"""Format 1 stored a correction as the difference from a post's packed reading. Each becomes a whole check."""

import json
from dataclasses import dataclass
from struct import Struct

from django.db import migrations
from django.utils import timezone

# Kind, labeller, strength; the ids of the drug's, effect's and dose's names; its offsets, and those of its timing.
PACKED = Struct("<BBBiiiHHHH")
KINDS = ("none", "side_effect", "benefit", "indication", "improved", "worsened", "no_effect", "dose", "named")


@dataclass
class Read:
    kind: str
    drug: str
    effect: str
    dose: str
    start: int
    end: int


def unpacked(reading, names):
    return [
        Read(KINDS[kind], names.get(drug, ""), names.get(effect, ""), names.get(dose, ""), start, end)
        for kind, _, _, drug, effect, dose, start, end, _, _ in PACKED.iter_unpack(bytes(reading or b""))
    ]


def statement(read, kind, drug, said):
    name = next((each for each in said if each.kind == "named" and each.drug == drug and each.end), None)
    result = {"start": read.start, "end": read.end, "drug": drug, "kind": kind, "overall": read.effect == "Overall"}
    result |= {"drug_start": name.start, "drug_end": name.end} if name else {}
    return result | {"name": read.dose} if kind == "dose" else result


def as_check(correction, said):
    """Return what was seen, what is right, whether it is a dose, and whether enough is known for it to stand."""
    found = [e for e in said if e.kind != "named" and e.start < correction.end and correction.start < e.end]
    found.sort(key=lambda each: (each.start, each.end) != (correction.start, correction.end))
    kind = None if correction.kind is None else KINDS[correction.kind]
    if found:
        read = found[0]
    else:  # a model has since moved off these words
        drugs = {each.drug for each in said if each.kind == "named"}
        read = Read("none", drugs.pop() if len(drugs) == 1 else "", "", "", correction.start, correction.end)
    of_dose = "dose" in (read.kind, kind)
    known = (bool(found) or kind is not None) and not (kind == "dose" and not read.dose)
    kind = kind or (read.kind if found else "side_effect")
    if kind == "none":
        seen = statement(read, "side_effect" if read.kind == "none" else read.kind, read.drug, said)
        return seen | {"origin": "model"}, None, of_dose, known
    right = statement(read, kind, correction.drug.text if correction.drug else read.drug, said)
    if correction.effect and not of_dose:
        right |= {"code": correction.effect.code, "name": correction.effect.text, "overall": False}
    seen = None if read.kind == "none" else statement(read, read.kind, read.drug, said) | {"origin": "model"}
    return seen, right, of_dose, known


def convert(apps, schema_editor):
    Correction, Name, Reading = (apps.get_model("training", name) for name in ("Correction", "Name", "Reading"))
    Post, now = apps.get_model("annotate", "Post"), timezone.now()
    names = dict(Name.objects.values_list("pk", "text")) if Correction.objects.exists() else {}
    when = schema_editor.connection.ops.adapt_datetimefield_value(now)
    columns = {field.column: field for field in apps.get_model("annotate", "StatementCheck")._meta.concrete_fields}
    for correction in Correction.objects.select_related("drug", "effect").order_by("pk"):
        text, drug = Post.objects.values_list("digest", "drug").get(pk=correction.post_id)
        # It held for every copy of the text. A check holds for those with the same drug column, so the others get one.
        copies = Post.objects.filter(project=correction.project_id, digest=text).order_by("-pk")
        for post_id in (dict(copies.values_list("drug", "pk")) | {drug: correction.post_id}).values():
            said = unpacked(Reading.objects.filter(pk=post_id).values_list("statements", flat=True).first(), names)
            seen, right, of_dose, known = as_check(correction, said)
            row = {name: field.get_default() for name, field in columns.items() if name != "id"}
            row |= {"project_id": correction.project_id, "post_id": post_id, "by": correction.by, "created": when}
            row |= {"seen": seen and json.dumps(seen), "right": right and json.dumps(right), "of_dose": of_dose}
            row |= {} if known else {"undone_by": "the upgrade", "undone": when}
            listed = ", ".join(map(schema_editor.quote_name, row))
            with schema_editor.connection.cursor() as cursor:
                cursor.execute(
                    f"INSERT INTO annotate_statementcheck ({listed}) VALUES ({', '.join(['%s'] * len(row))})",
                    list(row.values()),
                )
    SeriousList = apps.get_model("findings", "SeriousList")
    for project_id, events in apps.get_model("training", "Summary").objects.values_list("project", "serious"):
        if events is not None:
            SeriousList.objects.create(project_id=project_id, events=events)


class Migration(migrations.Migration):
    dependencies = [("findings", "0002_scope"), ("training", "0001_initial"), ("annotate", "0004_checks_of_doses")]
    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
