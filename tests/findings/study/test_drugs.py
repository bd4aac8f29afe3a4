import io

import pytest
from django.core.management import call_command

from annotate.models import Role
from findings.mentions.models import Edition
from findings.scope.drugs import ready_made_groups
from findings.scope.models import DrugDecision
from medlabel.text.drugs import generic_of


@pytest.fixture(autouse=True)
def posts(reviews):
    for count, drug in ((3, "Zoloft"), (2, "Lustral"), (4, "Prozac"), (1, "Mirapex")):
        reviews.add(count, drug, ["nausea"])
    reviews.count()


@pytest.fixture
def counted(call):
    return lambda **query: {row["drug"]: row["posts"] for row in call("get", "findings/", **query)}


@pytest.fixture
def decide(call):
    return lambda action, name, status=200, **more: call(
        "post", "drugs/decisions/", status, action=action, name=name, **more
    )


AS_READ = {"sertraline": 5, "fluoxetine": 4, "pramipexole": 1}


def test_the_list_shows_what_was_merged(call, client):
    (drug,) = call("get", "drugs/", q="zolo")
    assert [(each["written"], each["posts"], each["how"]) for each in drug["spellings"]] == [
        ("zoloft", 3, "known"),
        ("lustral", 2, "known"),
    ]
    assert "lustral" in client.get("/projects/trial/drugs/").text
    assert "SSRIs" in client.get("/projects/trial/drugs/names/?drug=Zoloft").text


@pytest.mark.parametrize(
    ("action", "name", "more", "after"),
    [
        ("merge", "Prozac", {"into": "Zoloft"}, {"sertraline": 9, "pramipexole": 1}),
        ("split", "Lustral", {}, AS_READ | {"sertraline": 3, "lustral": 2}),
        ("split", "lustral", {"into": "Prozac"}, AS_READ | {"sertraline": 3, "fluoxetine": 6}),
        ("exclude", "sertraline", {"reason": "Off topic"}, {"fluoxetine": 4, "pramipexole": 1}),
    ],
)
def test_a_decision_counts_at_once_outlasts_a_recount_and_can_be_undone(
    reviews, call, counted, decide, action, name, more, after
):
    made = decide(action, name, **more)
    assert counted() == after
    assert decide(action, name, **more) == made
    Edition.objects.all().delete()
    reviews.count()
    assert counted() == after
    undone = call("post", f"drugs/decisions/{made['id']}/undo/")
    assert counted() == AS_READ
    assert call("post", f"drugs/decisions/{made['id']}/undo/") == undone
    assert [each["id"] for each in call("get", "drugs/decisions/")] == [undone["id"], made["id"]]


def test_a_stale_decision_is_refused_with_who_decided_what(call, decide, counted):
    first = decide("merge", "fluoxetine", into="sertraline")
    assert "manager has merged “fluoxetine” into" in decide("exclude", "fluoxetine", 409)["detail"]
    second = decide("exclude", "fluoxetine", version=first["id"])
    call("post", f"drugs/decisions/{first['id']}/undo/", 409)
    call("post", f"drugs/decisions/{second['id']}/undo/")
    assert counted()["sertraline"] == 9


def test_merges_follow_each_other_and_never_form_a_ring(call, decide, counted):
    first = decide("merge", "pramipexole", into="fluoxetine")
    second = decide("merge", "fluoxetine", into="sertraline")
    assert counted(drug="Mirapex") == {"sertraline": 10}
    assert "one drug already" in decide("merge", "sertraline", 400, into="pramipexole")["detail"]
    undone = call("post", f"drugs/decisions/{second['id']}/undo/")
    decide("merge", "sertraline", into="fluoxetine")
    assert "Undo that first" in call("post", f"drugs/decisions/{undone['id']}/undo/", 400)["detail"]
    call("post", f"drugs/decisions/{first['id']}/undo/")
    assert counted() == {"fluoxetine": 9, "pramipexole": 1}


def test_a_group_works_wherever_a_drug_does(call, decide, counted):
    assert counted(drug="ssris") == {"SSRIs": 9}
    made = decide("group", "My two", drugs=["Zoloft", "Dopamine agonists"])
    assert counted(drug="my two") == {"My two": 6}
    assert call("get", "findings/signals/", drug="Prozac", against="My two")[0]["c"] == 6
    assert call("post", "checks/next/?drug=my+two")["left"] == 6
    assert call("post", "audits/", drug="my two")["frame_size"] == 6
    assert call("get", "drugs/groups/")[0]["found"] == ["sertraline", "pramipexole"]
    decide("ungroup", "My two", version=made["id"])
    assert not any(group["own"] for group in call("get", "drugs/groups/"))


@pytest.mark.parametrize(
    ("action", "name", "more", "message"),
    [
        ("merge", "Lipitor", {"into": "x"}, "No post is about"),
        ("merge", "Zoloft", {"into": "SSRIs"}, "is a group"),
        ("merge", "Zoloft", {}, "Give a name"),
        ("split", "paxil", {}, "No post names"),
        ("group", "Zoloft", {"drugs": ["Prozac"]}, "name of a drug"),
        ("group", "Blue pills", {}, "needs a list"),
        ("ungroup", "Statins", {}, "has no group"),
    ],
)
def test_a_bad_decision_is_refused(decide, action, name, more, message):
    assert message in decide(action, name, 400, **more)["detail"]
    assert not DrugDecision.objects.exists()


def test_posts_that_name_only_a_class_are_in_its_group(reviews, counted):
    for name in ("SSRIs", "SSRI", "anti-depressants", "antidepressant"):
        reviews.add(1, name, ["nausea"])
    reviews.count()
    assert counted() == AS_READ | {"ssri": 2, "antidepressant": 2}
    assert counted(drug="Antidepressants") == {"Antidepressants": 13}


def test_brands_fall_in_their_ready_made_groups():
    brands = {
        "levodopa products": ["Sinemet", "Madopar", "Rytary", "Stalevo"],
        "dopamine agonists": ["Mirapex", "Requip", "Neupro"],
        "statins": ["Lipitor", "Crestor", "Zocor", "Vytorin"],
        "ppis": ["Nexium", "Zegerid"],
        "opioids": ["Percocet", "Vicodin", "Suboxone"],
        "anticonvulsants": ["Keppra", "Depakote", "Lyrica"],
        "stimulants": ["Adderall", "Ritalin"],
        "antibiotics": ["Augmentin", "Bactrim", "Cipro"],
        "cannabinoids": ["CBD oil", "THC", "medical marijuana", "Sativex", "Marinol"],
    }
    groups = ready_made_groups()
    assert [
        name for title, names in brands.items() for name in names if generic_of(name) not in groups[title].drugs
    ] == []


def test_the_pages_and_the_command_decide_alike(client_of, join, counted):
    curator = client_of(join("cy", Role.CURATOR))
    form = {"action": "group", "name": "Pair", "drugs": "Zoloft\r\nMirapex\r\n", "version": 0}
    page = curator.post("/projects/trial/drugs/decisions/", form, format="multipart", follow=True)
    assert "You set the group “Pair” to pramipexole, sertraline." in page.text
    out = io.StringIO()
    for arguments in (["--merge", "Prozac", "Zoloft"], ["--decisions"], []):
        call_command("drugs", "trial", *arguments, stdout=out, stderr=io.StringIO())
    assert counted(drug="pair") == {"Pair": 10}
    assert "cy set the group" in out.getvalue() and "prozac, zoloft, lustral" in out.getvalue()
    assert "merged “fluoxetine”" in curator.get("/projects/trial/drugs/decisions/").text


def test_the_list_marks_the_names_that_no_list_of_drugs_has(reviews, client):
    for drug in ("Zoloft", "antidepressants", "Quuxamil"):
        reviews.add(1, drug)
    reviews.count()
    page = client.get("/projects/trial/drugs/").text
    assert page.count("not recognised") == 1 and 'quuxamil</a> <span class="badge">not recognised' in page
