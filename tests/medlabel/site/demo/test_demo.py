from annotate.models import Annotation, Flag, Post, Project, ProposedTerm, State
from medlabel.site.demo.load import load_demo
from medlabel.site.demo.posts import demo_posts, marked_spans
from medlabel.text.classes import LABELS
from medlabel.text.spans import MODEL, checked


def test_markup_gives_each_annotator_their_own_spans():
    marked = "😩 2.5DOSE[mg]: BPOC/SD[ankles] O/+[are] SD/+[swollen], P/O[fine]"
    assert [span.mark for span in marked_spans(marked, "a")] == [
        *[(2, 5, "CD"), (5, 7, "DOSE"), (9, 15, "BPOC"), (20, 27, "SD"), (29, 33, "P")]
    ]
    assert [span.mark for span in marked_spans(marked, "b")] == [(2, 5, "CD"), (5, 7, "DOSE"), (9, 27, "SD")]


def test_the_posts_are_distinct_and_soundly_labelled_with_every_class():
    posts = demo_posts()
    assert len({post.text for post in posts}) == len(posts) >= 200
    assert not any("[" in post.text or "]" in post.text for post in posts)
    labellings = [(post.text, spans) for post in posts for spans in post.spans.values()]
    assert all(checked(text, spans, LABELS) == spans for text, spans in labellings)
    assert {span.label for _, spans in labellings for span in spans} == set(LABELS)


def test_the_demo_has_posts_in_each_state_and_only_models_labels(db):
    project = load_demo()
    assert project.is_demo
    assert set(project.posts.values_list("state", flat=True)) == {State.OPEN, State.GOLD, State.DISPUTED}
    assert project.posts.gold().filter(held_out=False).count() >= 50
    assert project.posts.gold().filter(held_out=True).count() >= 5
    assert {each.annotator for each in Annotation.objects.all()} == {"model-a", "model-b"}
    assert {span.origin for each in Annotation.objects.all() for span in each.spans} == {MODEL}


def test_loading_again_changes_nothing(db):
    project = load_demo()
    project.posts.first().delete()
    assert load_demo() == project
    assert Post.objects.count() == len(demo_posts()) - 1


def test_a_users_own_project_called_demo_is_left_alone(db):
    own = Project.objects.create(slug="demo", name="demo")
    assert load_demo().slug == "demo-2"
    assert not own.posts.exists()


def test_the_demo_has_loose_ends_and_sets_the_workers_going(db):
    project = load_demo()
    assert project.posts.filter(annotations__adjudicated=True, state=State.GOLD).count() == 6
    assert Flag.objects.filter(post__annotations__annotator="model-b").count() == 2
    assert not ProposedTerm.objects.get(post__annotations__annotator="model-b").post.held_out
    assert {"run", "experiment"} <= set(project.jobs.values_list("kind", flat=True))


def test_statements_take_their_drug_from_the_post_or_its_column():
    def said(words):
        (post,) = (post for post in demo_posts() if words in post.text)
        return [(s.drug, s.kind, post.text[s.start : s.end], s.drug_start) for s in post.statements["model-b"]]

    assert said("Went up to 150") == [("carbidopa/levodopa", "side_effect", "head bobbing", None)]
    assert said("Is that the drug") == [("carbidopa/levodopa", "improved", "stiffness", 0)]
    assert said("support group in the library") == []
    assert ("clonazepam", "indication", "thrashing", 37) in said("One of them makes me")
