"""The first release's imports know what they hold, and can be undone."""

import json
import tarfile
from pathlib import Path

from tests.site import Site

UNDO_ALL = """
import json
from annotate.imports.kinds import UNDO
from annotate.jobs.work import run_here
from annotate.models import Annotation, Coding, Concept, Import, Post, Term, Version

def state():
    return {
        "posts": Post.objects.count(),
        "imported": Version.objects.filter(kind="imported").count(),
        "people": list(Version.objects.exclude(kind="imported").order_by("pk").values_list("pk", flat=True)),
        "drafts": Annotation.objects.filter(draft__isnull=False).count(),
        "terms": list(Term.objects.values_list("text", flat=True)),
        "decided": sorted(Coding.objects.exclude(decided=None).values_list("decision", flat=True)),
        "vocabulary": Concept.objects.exclude(source="").count(),
    }

held = sorted(Post.objects.exclude(imported=None).values_list("key", "imported__cause__name"))
before = state()
for record in Import.objects.exclude(stored=None).order_by("pk"):
    run_here(record.project, UNDO, {"import": record.pk})
print(json.dumps([held, before, state()]))
"""


def test_undoing_them_all_leaves_what_people_did(tmp_path):
    site = Site(tmp_path / "home", team=False)
    with tarfile.open(Path(__file__).with_name("files.tar.xz")) as archive:
        archive.extract("medlabel.sqlite3", site.home, filter="data")
    site.run("columns", "demo")  # which upgrades the database
    held, before, after = json.loads(site.python(UNDO_ALL))
    assert held == [["u1", "a.csv"], ["u2", "a.csv"], ["u2", "b.jsonl"], ["u3", "b.jsonl"]]
    assert (before["posts"] - after["posts"], before["imported"] - after["imported"]) == (3, 1)
    assert all(after[key] == before[key] for key in ("people", "drafts", "decided"))
    assert set(before["terms"]) - set(after["terms"]) == {"fizzy knees", "wobbly gait"}
    assert before["vocabulary"] and not after["vocabulary"]
