from annotate.models import Version

RASH, FEVER = (0, 4, "SD"), (9, 14, "SYM")


def history(person, post):
    return person.get(f"posts/{post.pk}/history/").json()["results"]


def test_history_shows_who_changed_what_and_restores_without_losing_a_version(ann, add_post):
    post = add_post("xxxx and yyyyy")
    ann.save(post.pk, [RASH])
    ann.save(post.pk, [FEVER], version=1)
    latest, first = history(ann, post)
    assert (latest["annotator"], latest["added"][0]["label"], latest["removed"][0]["label"]) == ("ann", "SYM", "SD")
    page = ann.client.post(f"/projects/trial/label/{post.pk}/history/{first['id']}/restore/", follow=True)
    post.refresh_from_db()
    assert ([span.mark for span in post.gold_spans], Version.objects.count()) == ([RASH], 3)
    assert "Removed" in page.text


def test_only_a_curator_restores_someone_elses_version_and_only_as_gold(ann, bob, curator, add_post):
    post = add_post("xxxx and yyyyy")
    ann.save(post.pk, [RASH])
    bob.save(post.pk, [FEVER])
    path = f"posts/{post.pk}/history/{history(bob, post)[1]['id']}/restore/"
    refused = [bob.post(path), bob.post(path, {"as_gold": True}), curator.post(path)]
    assert [answer.status_code for answer in refused] == [403] * 3
    curator.post(path, {"as_gold": True})
    post.refresh_from_db()
    assert [span.mark for span in post.gold_spans] == [RASH]


def test_history_is_blind_until_the_viewer_has_finished(ann, bob, add_post):
    post = add_post("xxxx and yyyyy", double=True)
    ann.save(post.pk, [RASH])
    assert history(bob, post) == []
    assert "<mark" not in bob.client.get(f"/projects/trial/label/{post.pk}/history/").text
    bob.save(post.pk)
    assert [change["annotator"] for change in history(bob, post)] == ["bob", "ann"]


def test_restoring_keeps_the_correction_that_it_replaces(ann, add_post):
    post = add_post("xxxx and yyyyy")
    ann.save(post.pk, [RASH, FEVER])
    ann.save(post.pk, [RASH], "draft", version=1)
    path = f"posts/{post.pk}/history/{history(ann, post)[0]['id']}/restore/"
    assert [ann.post(path, {"version": seen}).status_code for seen in (1, 2)] == [409, 200]
    [draft] = [entry for entry in history(ann, post) if entry["kind"] == "draft"]
    assert ([span["label"] for span in draft["spans"]], ann.open(post)["changed"]) == (["SD"], False)


def test_history_marks_the_current_versions_and_the_gold(ann, bob, curator, add_post):
    post = add_post("xxxx and yyyyy")
    ann.save(post.pk, [])
    ann.save(post.pk, [RASH], version=1)

    def marks():
        return [(entry["annotator"], entry["current"], entry["gold"]) for entry in history(curator, post)]

    assert marks() == [("ann", True, True), ("ann", False, False)]
    bob.save(post.pk, [FEVER])
    curator.save(post.pk, [RASH], what="adjudication")
    assert marks()[:3] == [("cora", True, True), ("bob", True, False), ("ann", True, False)]


def test_a_refused_adjudication_cannot_become_the_curators_own_labels(curator, add_post):
    post = add_post("xxxx and yyyyy", [RASH])
    curator.save(post.pk, [], what="adjudication")
    assert curator.save(post.pk, [FEVER], what="adjudication").status_code == 409
    assert curator.post(f"posts/{post.pk}/history/{history(curator, post)[0]['id']}/restore/").status_code == 403
    assert "Restore as my labels" not in curator.client.get(f"/projects/trial/label/{post.pk}/history/").text


def test_unfinished_work_is_in_nobody_elses_history(ann, bob, add_post):
    post = add_post("xxxx and yyyyy")
    ann.save(post.pk, [RASH], "draft")
    ann.save(post.pk, [FEVER], "draft")
    assert (len(history(ann, post)), history(bob, post)) == (1, [])
