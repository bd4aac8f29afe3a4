"""A large project whose findings are drawn at random, so that timing the pages needs no reader to read 150,000 posts.

`benchmarks.findings` runs this inside `medlabel shell`. Each post has a date, an author, a sex and an age, which is the
most work for the pages. It has 2.5 counted statements and 3 below the threshold, and one post in four has two drugs.
"""

import datetime
import random
from dataclasses import asdict
from itertools import accumulate
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from annotate.bulk import insert_rows, large_cache
from annotate.models import Post, Project
from benchmarks.harness import corpus
from findings.mentions.editions import EditionFilters, reading_stamp
from findings.mentions.models import DOSE, NAMED, ColumnValue, Edition, Mention, Reading
from findings.mentions.serious import serious_events, serious_test
from medlabel.batches import batches
from medlabel.site.database import migrate
from medlabel.text.digest import digest
from medlabel.text.statements import HARMS, Statement
from medlabel.text.vocabulary import starter_vocabulary

DRUGS = ["sertraline", "duloxetine", "fluoxetine", "citalopram", *(f"drug {number}" for number in range(2000))]
KINDS = {"side_effect": 55, "improved": 18, "indication": 14, "no_effect": 7, "worsened": 4, "benefit": 2}
SOURCES = ["askapatient", "reddit", "webmd"]
AGES = ["18–29", "30–44", "45–59", "60–74", "75 or over"]

Row = dict[str, Any]


class Drawn:
    """Drugs and concepts follow Zipf's law, and one effect in five is a rare phrase with no concept."""

    def __init__(self, project: Project) -> None:
        self.draw, vocabulary = random.Random(0), starter_vocabulary()
        is_serious = serious_test(serious_events(project))
        self.concepts = [
            {"effect": name, "code": code, "organ": vocabulary.organs[code], "serious": is_serious(name, code)}
            for code, name in vocabulary.names.items()
        ]
        self.concepts.sort(key=lambda concept: (concept["effect"] != "Nausea", concept["serious"]))
        self.zipf = list(accumulate(1 / rank for rank in range(1, len(DRUGS) + 1)))

    def common(self, items: list[Any]) -> Any:
        return self.draw.choices(items, cum_weights=self.zipf[: len(items)])[0]

    def mentions(self, text: str) -> list[Row]:
        draw = self.draw
        drugs = list({self.common(DRUGS): 0 for _ in range(1 + (draw.random() < 0.25))})
        rows: list[Row] = [{"kind": NAMED, "drug": drug} for drug in drugs]
        dose = f"{draw.choice([10, 20, 50, 100])} mg" * (draw.random() < 0.25)
        rows += [{"kind": DOSE, "drug": drugs[0], "dose": dose, "end": 1}] * bool(dose)
        for counted in [True] * draw.randrange(6) + [False] * draw.randrange(7):
            [kind], start = draw.choices(list(KINDS), KINDS.values()), draw.randrange(len(text) - 3)
            effect = (
                self.common(self.concepts) if draw.random() < 0.8 else {"effect": f"words {draw.randrange(60_000)}"}
            )
            row = {"kind": kind, "drug": draw.choice(drugs), "start": start, "end": start + 4, "dose": dose, **effect}
            row |= {"phrase": row["effect"].lower(), "serious": kind in HARMS and effect.get("serious", False)}
            row |= {"counted": counted, "confidence": draw.uniform(*(0.5, 1) if counted else (0.05, 0.2))}
            row |= {"confirmed": counted and draw.random() < 0.02, "stopped": draw.random() < 0.08}
            rows.append(row | {"strength": "strong" * (draw.random() < 0.1)})
        return [row | {"read_as": row["drug"], "who": "self"} for row in rows]


@transaction.atomic
def _fill(count: int) -> None:
    project = Project.objects.create(slug="p", name="p", auto_train=False)
    filters = asdict(EditionFilters(SOURCES, ["age", "sex"], dates=True, authors=True))
    edition = Edition.objects.create(
        project=project, state="shown", reader_name="chance", stamp=reading_stamp(project), updated=timezone.now(),
        filters=filters,
    )  # fmt: skip
    drawn, pool = Drawn(project), [post["text"] for post in corpus("pool")]
    draw, defaults = drawn.draw, {f.name: f.get_default() for f in Mention._meta.concrete_fields if not f.primary_key}
    for numbers in batches(range(1, count + 1), 5000):
        posts, readings, mentions, values = [], [], [], []
        for pk in numbers:
            text, author = f"{pool[pk % len(pool)]} ({pk})", str(draw.randrange(count // 3))
            date, source = datetime.date(2022, 1, 1) + datetime.timedelta(draw.randrange(1200)), draw.choice(SOURCES)
            extra, rows = {"sex": draw.choice(["female", "male"]), "age": draw.choice(AGES)}, drawn.mentions(text)
            said = [
                Statement(row["start"], row["end"], row["drug"], row["kind"], confidence=row["confidence"])
                for row in rows
                if row["kind"] in KINDS
            ]
            shared = {"edition": edition.pk, "post": pk, "date": date, "source": source, "person": digest(author)}
            posts.append((pk, project.pk, str(pk), text, digest(text), date, source, author, extra))
            readings.append((edition.pk, pk, date, source, 0, 0, "chance", said))
            mentions += [list((defaults | shared | row).values()) for row in rows]
            values += [(project.pk, pk, *pair) for pair in extra.items()]
        insert_rows(Post, ["id", "project", "key", "text", "digest", "date", "source", "author", "extra"], posts)
        fields = ["edition", "post", "date", "source", "read_from", "counted_from", "model", "statements"]
        insert_rows(Reading, fields, readings)
        insert_rows(Mention, list(defaults), mentions)
        insert_rows(ColumnValue, ["project", "post", "column", "value"], values)


def fill(count: int) -> None:
    migrate()
    with large_cache():
        _fill(count)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have
    print(Mention.objects.count())
