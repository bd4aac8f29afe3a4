"""People working at once on PostgreSQL, with Redis workers."""

from concurrent.futures import ThreadPoolExecutor

from tests import corpus
from tests.site import wait_for

TEAM = True
WORD = "xylophrenia"


def test_people_who_claim_at_once_get_different_posts(site, trial):
    trial.add([{"text": corpus.report("cramps", day)[0]} for day in range(60)])
    clients = [site.client(f"person-{n}", trial.slug, "annotator") for n in range(6)]

    def label_all(client):
        done = []
        while (response := client.post(f"{trial.api}/next/")).status_code == 200:
            post = response.json()
            save = {"version": post["version"], "status": "done", "spans": []}
            client.put(f"{trial.api}/posts/{post['id']}/annotation/", json=save).raise_for_status()
            done.append(post["id"])
        return done

    with ThreadPoolExecutor(len(clients)) as pool:
        done = [pk for own in pool.map(label_all, clients) for pk in own]
    assert len(done) == len(set(done)) == 60


def test_an_erasure_during_a_run_leaves_its_words_in_no_table(site, trial):
    text, spans = corpus.report(WORD, 0)
    trial.add([{"id": "private", "text": text, "label": spans, "drug": "Zoloft"}])
    trial.add_posts_to_label()
    ((pk,),) = site.sql(f"SELECT id FROM annotate_post WHERE project_id = {trial.id} AND key = 'private'")
    with trial.labelling(people=2):
        trial.wait_until_in_a_round(trial.start_run())
        trial.client.post(f"{trial.api}/posts/{pk}/erase/", json={"confirm": str(pk)}).raise_for_status()
        trial.wait_for_saves()
    wait_for(lambda: not site.sql("SELECT 1 FROM annotate_job WHERE status = 'running'"), 240, pause=0.5)
    trial.assert_no_save_is_lost()
    tables = [name for (name,) in site.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    assert not [name for name in tables if site.sql(f"SELECT 1 FROM {name} t WHERE strpos(t::text, '{WORD}') > 0")]
    assert not [path for path in site.home.rglob("*") if path.is_file() and WORD.encode() in path.read_bytes()]
    assert trial.failures == []


def test_the_planner_knows_of_an_import_and_of_its_blind_posts_at_once(site, trial):
    def expected(where):
        plan = site.sql(f"EXPLAIN (FORMAT JSON) SELECT 1 FROM annotate_post WHERE project_id = {trial.id} AND {where}")
        return plan[0][0][0]["Plan"]["Plan Rows"]

    site.postgres.connection.execute("ALTER TABLE annotate_post SET (autovacuum_enabled = false)")
    site.client("second", trial.slug, "annotator")
    trial.add([{"text": f"A quiet day, number {day}."} for day in range(1000)])
    assert expected("TRUE") > 500
    trial.client.patch(f"{trial.api}/", json={"double_percent": 50}).raise_for_status()
    assert expected('"double"') > 50
