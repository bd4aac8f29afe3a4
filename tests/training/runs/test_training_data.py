from annotate.models import Post, Project
from training.training_data import pool_texts, training_data


def texts(examples):
    return {example.text for example in examples}


def test_held_out_posts_and_their_duplicates_reach_neither_training_nor_the_pool(project, add_gold, add_post, pool):
    held_out = [post for post in add_gold(70) if post.held_out]
    add_post(held_out[0].text, held_out=True, duplicate=True)
    add_post("Nobody has labelled this one.", held_out=True)
    material = training_data(project)
    data = material.data
    assert texts(post.example for post in material.held_out) == texts(held_out)
    assert texts(held_out).isdisjoint([*texts(data.gold), *texts(data.validation), *data.pool.values()])
    assert set(data.pool.values()) == texts(pool)
    assert data.validation and texts(data.validation).isdisjoint(texts(data.gold))


def test_under_fifty_gold_posts_everything_trains(project, add_gold):
    posts = add_gold(49)
    material = training_data(project)
    assert (len(material.data.gold), material.data.validation, material.held_out) == (49, [], [])
    assert material.seen_held_out == [post.pk for post in posts if post.held_out] != []


def test_a_text_counts_once_and_its_gold_keeps_its_copies_out_of_the_pool(project, add_post):
    add_post("bad rash")
    add_post("bad rash", [(4, 8, "SD")], duplicate=True)
    add_post("bad rash", [(4, 8, "SD")], duplicate=True)
    first = add_post("all fine")
    add_post("all fine", duplicate=True)
    data = training_data(project).data
    assert (len(data.gold), data.pool) == (1, {first.pk: "all fine"})


def test_a_disputed_post_does_not_train_and_one_done_and_empty_does(project, add_post, add_labels):
    add_labels(add_post("bad rash", [(4, 8, "SD")]), "model-b", [(4, 8, "SYM")])
    add_post("all fine", [])
    assert texts(training_data(project).data.gold) == {"all fine"}


def test_a_class_that_is_switched_off_or_uncovered_is_not_trained(project, add_post):
    add_post("Zoloft rash", [(0, 6, "D"), (7, 11, "SD")], covers=["D", "SD"])
    Project.objects.update(classes=["SD", "SYM"])
    material = training_data(Project.objects.get())
    assert material.classes == {"SD"}
    assert [span.label for span in material.data.gold[0].spans] == ["SD"]


def test_a_sample_of_the_pool_is_the_far_end_of_the_random_order(project, pool):
    last = sorted(pool, key=lambda post: post.digest)[-10:]
    assert set(pool_texts(project, 10)) == {post.pk for post in last}
    assert len(pool_texts(project, 1000)) == len(pool)


def test_the_pool_is_bounded_by_its_text_and_labelling_the_next_posts_leaves_the_sample_alone(
    project, pool, add_labels
):
    sample = pool_texts(project, characters=400)
    assert 400 <= sum(map(len, sample.values())) < 400 + max(map(len, sample.values()))
    add_labels(min(pool, key=lambda post: post.digest), "ann", [])
    assert pool_texts(project, characters=400) == sample


def test_past_its_limit_of_text_the_gold_is_a_stable_sample(project, add_gold, monkeypatch):
    posts = add_gold(30)
    monkeypatch.setattr("training.training_data.GOLD_CHARACTERS", 10 * len(posts[0].text))
    taught = [post.pk for post in training_data(project).posts]
    assert len(taught) == 10
    Post.objects.filter(pk=next(post.pk for post in posts if post.pk not in taught)).delete()
    assert [post.pk for post in training_data(project).posts] == taught
