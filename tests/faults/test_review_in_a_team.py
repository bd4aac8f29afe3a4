"""Curators reviewing at once on PostgreSQL, with Redis workers."""

from concurrent.futures import ThreadPoolExecutor

from tests import corpus
from tests.site import wait_for

TEAM = True


def test_of_curators_who_decide_at_once_one_wins_and_the_next_model_learns_from_her(site, trial):
    trial.add(corpus.rows(30))
    assert trial.ending(trial.client.post(f"{trial.api}/runs/", json={"rounds": 1}).json()["id"]) == "done"
    curators = {label: site.client(f"curator-{label}", trial.slug, "curator") for label in ("SD", "SYM", "D", "TMCO")}
    terms, sentences = (
        trial.client.get(f"{trial.api}/review/{kind}/").json()["results"] for kind in ("terms", "sentences")
    )
    trial.client.patch(f"{trial.api}/", json={"auto_train": True}).raise_for_status()

    def approve(term, label):
        body = {"ids": [term["id"]], "versions": [0], "status": "approved", "label": label}
        return curators[label].post(f"{trial.api}/review/terms/", json=body).status_code

    def correct(sentence, label):
        body = {"spans": [{"start": 0, "end": 2, "label": label}], "version": 0}
        return curators[label].put(f"{trial.api}/review/sentences/{sentence['id']}/", json=body).status_code

    winners = []
    with ThreadPoolExecutor(len(curators)) as pool:
        for decide, item in [*((approve, term) for term in terms), *((correct, each) for each in sentences[:3])]:
            answers = list(pool.map(decide, [item] * len(curators), curators))
            assert sorted(answers) == [200, 409, 409, 409]
            winners.append(list(curators)[answers.index(200)])
    listed = site.sql(f"SELECT text, label FROM annotate_term WHERE project_id = {trial.id}")
    assert sorted(listed) == sorted(zip((term["term"] for term in terms), winners, strict=False))
    assert site.sql("SELECT COUNT(*) FROM training_pastdecision") == [(len(winners),)]

    def learnt():
        newest = trial.client.get(f"{trial.api}/models/").json()["results"][0]["id"]
        on = trial.client.get(f"{trial.api}/models/{newest}/").json()["report"]["trained_on"]
        return (on["approved_terms"], on["reviewed_sentences"]) == (len(terms), len(sentences[:3]))

    wait_for(learnt, 240, pause=1)
