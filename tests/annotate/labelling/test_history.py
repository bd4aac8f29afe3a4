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
