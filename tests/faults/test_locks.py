"""On PostgreSQL, nobody holds a post while waiting for another. Each test stands in the way with a transaction."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.site import wait_for

TEAM = True


@pytest.fixture
def rivals(site):
    with psycopg.connect(site.postgres.url) as first, psycopg.connect(site.postgres.url) as second:
        yield first, second


def wait_until_blocking(site, rival):
    wait_for(
        lambda: site.sql(f"SELECT 1 FROM pg_stat_activity WHERE {rival.info.backend_pid} = ANY(pg_blocking_pids(pid))")
    )


def add_posts(trial, order):
    """Return the ids of the ordinary posts, in the order of serving. None names a drug."""
    trial.client.patch(f"{trial.api}/", json={"order": order}).raise_for_status()
    trial.add([{"text": f"A quiet day, number {day}."} for day in range(8)])
    ordinary = f"SELECT id FROM annotate_post WHERE project_id = {trial.id} AND NOT held_out ORDER BY digest"
    return [pk for (pk,) in trial.site.sql(ordinary)]


def test_a_claim_that_loses_a_post_lets_go_of_it(site, trial, rivals):
    (winner, other), (lost, following, *_) = rivals, add_posts(trial, "random")
    winner.execute("UPDATE annotate_post SET claimed_by = 'x', claimed_until = now() + '1h' WHERE id = %s", [lost])
    other.execute("SELECT 1 FROM annotate_post WHERE id = %s FOR NO KEY UPDATE", [following])
    with ThreadPoolExecutor() as pool:
        claim = pool.submit(trial.client.post, f"{trial.api}/next/")
        try:
            wait_until_blocking(site, winner)
            winner.commit()
            wait_until_blocking(site, other)
            free = other.execute(
                "SELECT id FROM annotate_post WHERE id = %s FOR NO KEY UPDATE SKIP LOCKED", [lost]
            ).fetchall()
        finally:
            winner.rollback()
            other.rollback()
    assert (free, claim.result().json()["id"]) == ([(lost,)], following)


def test_the_job_that_puts_posts_off_passes_over_a_locked_one(site, trial, rivals):
    held, *rest = add_posts(trial, "random")
    rivals[0].execute("SELECT 1 FROM annotate_post WHERE id = %s FOR NO KEY UPDATE", [held])
    trial.client.patch(f"{trial.api}/", json={"order": "drugs"}).raise_for_status()
    put_off = f"SELECT id FROM annotate_post WHERE project_id = {trial.id} AND put_off ORDER BY digest"
    assert wait_for(lambda: site.sql(put_off)) == [(pk,) for pk in rest]


def test_a_save_can_mark_its_reading_while_an_erasure_waits_for_its_post(site, trial, rivals):
    save, (post, *_) = rivals[0], add_posts(trial, "random")
    wait_for(lambda: site.sql(f"SELECT 1 FROM findings_edition WHERE project_id = {trial.id} AND updated IS NOT NULL"))
    save.execute("SELECT 1 FROM annotate_post WHERE id = %s FOR NO KEY UPDATE", [post])
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(trial.client.post, f"{trial.api}/posts/{post}/erase/", json={"confirm": str(post)})
        try:
            wait_until_blocking(site, save)
            free = save.execute(
                "SELECT 1 FROM findings_reading WHERE post_id = %s FOR UPDATE SKIP LOCKED", [post]
            ).fetchall()
        finally:
            save.rollback()
    assert (free, asked.result().ok) == ([(1,)], True)
