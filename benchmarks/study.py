"""The time of drawing audits, of the pages that show estimates, and of the study report, at 150,000 posts.

python -m benchmarks.study

The findings are drawn at random by `benchmarks.findings_rows`. Two drugs are audited first, and then the whole project
too, which is the most work for the pages.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.harness import print_table, scratch_site

READ = 300  # posts of each audit
PAGES = (
    "findings/",
    "findings/drug/?drug=sertraline",
    "findings/drug/?drug=sertraline&split=sex&value=male",
    "findings/drug/?drug=SSRIs",
    "findings/signals/?drug=sertraline&against=duloxetine",
    "findings/signals/?drug=sertraline",
    "findings/signals/",
    "findings/split/?drug=sertraline&split=age",
    "findings/split/?split=age",
    "findings/serious/",
    "audits/",
    "audits/{audit}/",
    "drugs/",
    "drugs/names/?drug=sertraline",
    "drugs/groups/",
    "reports/",
)


def _row(title: str, call: Callable[[], Any], repeats: int = 1) -> list[Any]:
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [title, *(round(1000 * statistics.median(column)) for column in zip(*times, strict=True))]


def measure() -> None:
    """Run inside `medlabel shell`."""
    from django.contrib.auth.models import User
    from django.test import Client

    from annotate.jobs.work import run_here
    from annotate.models import Post, Project, Role, State
    from findings.audits.samples import draw_audit, sampled_posts
    from findings.mentions.jobs import REPORT
    from findings.mentions.models import Mention, Reading

    project, client = Project.objects.get(), Client(headers={"host": "localhost"})
    user = User.objects.get_or_create(username="curator")[0]
    project.members.get_or_create(user=user, role=Role.CURATOR)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")

    def get(page: str) -> None:
        assert client.get(f"/projects/p/{page}").status_code == 200, page

    for drugs in (["sertraline", "duloxetine"], [""]):
        rows = []
        for drug in drugs:
            rows.append(_row(f"draw {drug or 'the project'}", partial(draw_audit, project, drug, READ, "benchmark")))
            audit = draw_audit(project, drug, READ, "benchmark")
            posts = [post.pk for post in sampled_posts(audit)]
            Post.objects.filter(pk__in=posts).update(state=State.GOLD, gold_statements=[])
            Reading.objects.filter(post__in=posts).update(gold=True)
            Mention.objects.filter(post__in=posts, counted=True).update(gold=True, confirmed=True)
        rows += [_row(f"`{page}`", partial(get, page.format(audit=audit.pk)), 3) for page in PAGES]
        rows.append(_row("the report", partial(run_here, project, REPORT)))
        print_table([f"{project.audits.count()} audits", "ms", "CPU ms"], rows)


if __name__ == "__main__":
    with scratch_site() as site:
        site.run("shell", "--command", "from benchmarks.findings_rows import fill; fill(150_000)")
        print(site.run("shell", "--command", "from benchmarks.study import measure; measure()").stdout)
