import csv
import datetime
import html
import io
import re
from xml.etree import ElementTree

import pytest

from annotate.models import Job, Role
from findings.opening import FILES

PAGES = "/projects/trial/findings/"


@pytest.fixture
def client(manager, client_of):
    return client_of(manager)


@pytest.fixture
def posts(add_post, update):
    texts = [
        *(f"Zoloft 50 mg gave me severe nausea for {days} days. It helped my anxiety." for days in (2, 3, 4)),
        "I take Prozac for depression. I lost weight, which is great. Nausea too.",
        "<b>Prozac</b> didn't help. It gave me a seizure.",
        "=1+1 headache",
    ]
    made = [
        add_post(text, date=datetime.date(2024, month, 1), source="forum", author=str(month % 2))
        for month, text in enumerate(texts, 1)
    ]
    update()
    return made


def rows_of(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_an_empty_project_says_what_to_do_and_a_first_visit_starts_the_job(client, add_post):
    assert "Import some posts" in client.get(PAGES).text
    add_post("Zoloft: nausea")
    assert "Updating the findings" in client.get(PAGES).text
    client.get(PAGES)
    assert Job.objects.filter(kind="findings").count() == 1


@pytest.mark.parametrize("page", ["", "drug/?drug=zoloft", "drug/?drug=fluoxetine&organs=1", "signals/", "serious/"])
def test_every_count_opens_as_many_posts(client, posts, page):
    text = client.get(PAGES + page).text
    links = re.findall(r'<a href="([^"]*/sentences/[^"]*)">(\d+)</a>', text)
    assert links
    people = 0
    for url, count in links:
        opened = client.get(html.unescape(url)).context["page"].paginator.count
        assert opened >= int(count)
        people += opened != int(count)
    assert people <= 2 * text.count(">People<")  # a count of people opens all their posts
    assert "reports, not incidence or cause" in text


@pytest.mark.parametrize("query", ["drug=sertraline", "drug=unheard-of", "drug=", "drug=sertraline&since=2030-01-01"])
def test_every_page_and_file_opens_under_any_filter(client, posts, query):
    for page in ("", "drug/", "signals/", "serious/", "sentences/"):
        assert client.get(f"{PAGES}{page}?{query}").status_code == 200
    for name in FILES:
        response = client.get(f"{PAGES}files/{name}?{query}")
        assert response.status_code == 200
        rows_of(response) if name.endswith(".csv") else ElementTree.fromstring(response.content)


def test_a_wrong_filter_is_named(client, posts):
    response = client.get(PAGES, {"since": "soon"})
    assert response.status_code == 400
    assert "since" in response.text


def test_a_post_is_shown_as_typed(client, posts):
    assert "&lt;b&gt;" in client.get(PAGES + "sentences/", {"drug": "fluoxetine"}).text


def test_the_case_listing(client, posts):
    case = rows_of(client.get(PAGES + "files/cases.csv", {"kind": "side_effect"}))[0]
    assert list(case.values())[:9] == [
        "1",
        "2024-01-01",
        "forum",
        "sertraline",
        "50 mg",
        "nausea",
        "Nausea",
        "dictionary",
        "",
    ]
    assert (case["strength"], case["timing"]) == ("strong", "2 days")


def test_a_correction_counts_at_once_outlasts_a_new_pass_and_can_be_undone(client, add_post, update, counts):
    post = add_post("Zoloft: nausea")
    add_post("Zoloft: nausea", duplicate=True)
    update()
    url, place = f"{PAGES}sentences/{post.pk}/", {"start": 8, "end": 14}
    client.post(url, {**place, "kind": "benefit", "drug": "Prozac", "concept": "vomiting"}, format="multipart")
    assert counts() == {("fluoxetine", "Vomiting", "benefit"): 1}
    update()
    assert counts() == {("fluoxetine", "Vomiting", "benefit"): 1}
    api_url = f"/api/projects/trial/posts/{post.pk}/correction/"
    assert client.put(api_url, {**place, "kind": "none"}, format="json").status_code == 204
    assert counts() == {}
    assert client.put(api_url, {**place, "concept": "no such thing"}, format="json").status_code == 400
    assert client.put(api_url, {"start": 1, "end": 2}, format="json").status_code == 409
    client.post(url, {**place, "undo": ""}, format="multipart")
    assert counts() == {("sertraline", "Nausea", "side_effect"): 1}


def test_a_blind_post_is_counted_but_not_shown(client, join, add_post, add_labels, update, counts, api):
    post = add_post("Zoloft: nausea", [(0, 6, "D"), (8, 14, "SD")], double=True)
    copy = add_post("Zoloft: nausea", duplicate=True)
    update()
    assert list(counts().values()) == [1]
    assert api("sentences") == api("sentences", labelled_by="gold") == []
    assert rows_of(client.get(PAGES + "files/cases.csv")) == []
    url = f"/api/projects/trial/posts/{copy.pk}/correction/"
    assert client.put(url, {"start": 8, "end": 14, "kind": "none"}, format="json").status_code == 400
    add_labels(post, "manager", [(0, 6, "D"), (8, 14, "SD")])
    assert len(api("sentences")) == 1


def test_annotators_see_no_findings(join, client_of, posts):
    client = client_of(join("ann", Role.ANNOTATOR))
    assert {client.get(url).status_code for url in (PAGES, "/api/projects/trial/findings/")} == {403}


def test_the_number_of_queries_does_not_grow(client, posts, django_assert_max_num_queries):
    for page in ("", "drug/?drug=sertraline", "signals/", "sentences/"):
        with django_assert_max_num_queries(16):
            client.get(PAGES + page)
