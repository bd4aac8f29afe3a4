import csv
import datetime
import html
import io
import re
from xml.etree import ElementTree

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from annotate.models import Job, Role
from findings.counts.crosstab import SPLITTABLE
from findings.pages.downloads import FILES

PAGES = "/projects/trial/findings/"


@pytest.fixture
def posts(say, update):
    texts = [
        *(
            f"Zoloft 50 mg gave me severe [nausea] for {days} days. It helped my [anxiety|improved]."
            for days in (2, 3, 4)
        ),
        "I take Prozac for [depression|indication|fluoxetine]. I [lost weight|benefit|fluoxetine|other].",
        "<b>Prozac</b> [didn't help|no_effect|overall|fluoxetine]. It gave me a [seizure|fluoxetine|stopped].",
        "=1+1 [headache|]",
    ]
    made = [
        say(
            text,
            date=datetime.date(2024, month, 1),
            source="forum",
            author=str(month % 2),
            extra={"sex": " fm"[month % 3]},
        )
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


@pytest.mark.parametrize(
    "page",
    [
        *("", "drug/?drug=zoloft", "drug/?drug=fluoxetine&organs=1", "drug/?drug=ssris&split=sex&value=", "serious/"),
        *("signals/", "signals/?drug=", "?who=other", "split/?split=who", "split/?organs=1"),
        *(f"split/?table={table}&drug=ssris" for table in SPLITTABLE if table != "worsened"),
        "split/?table=drugs",
    ],
)
def test_every_count_opens_as_many_posts(client, posts, page):
    text = client.get(PAGES + page).text
    links = re.findall(r'<a href="([^"]*/sentences/[^"]*)">(\d+)</a>', text)
    assert [url for url, _ in links if "labelled_by" not in url]
    people = 0
    for url, count in links:
        opened = client.get(html.unescape(url)).context["page"].paginator.count
        assert opened >= int(count), url
        people += opened != int(count)
    assert people <= 2 * text.count(">People<")  # a count of people opens all their posts
    assert "reports, not incidence or cause" in text


@pytest.mark.parametrize(
    "query",
    [
        "drug=sertraline",
        "drug=unheard-of",
        "drug=",
        "drug=sertraline&since=2030-01-01",
        "drug=ssris&split=sex&confirmed=1",
    ],
)
def test_every_page_and_file_opens_under_any_filter(client, posts, query):
    for page in ("", "drug/", "signals/", "serious/", "sentences/", "split/", "changes/", "../check/"):
        assert client.get(f"{PAGES}{page}?{query}".replace("findings/../", "")).status_code == 200
    for name in FILES:
        response = client.get(f"{PAGES}files/{name}?{query}")
        assert response.status_code == 200
        rows_of(response) if name.endswith(".csv") else ElementTree.fromstring(response.content)


def test_what_nobody_has_checked_is_called_unchecked_in_every_file(client, posts):
    for name in FILES:
        response = client.get(f"{PAGES}files/{name}" + "?drug=sertraline" * (name[:4] not in ("seri", "stop")))
        assert b"unchecked" in response.getvalue().lower(), name


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("since=soon", "“since” is wrong"),
        ("since=2024-03-01&until=2024-01-01", "backwards"),
        ("colour=red", "no filter “colour”"),
    ],
)
def test_a_wrong_filter_is_named_beside_the_form(client, posts, query, cause):
    response = client.get(f"{PAGES}?{query}")
    assert response.status_code == 400
    assert cause in response.text
    assert 'name="until"' in response.text


def test_odds_ratios_of_an_unknown_drug_are_not_zeros(client, posts):
    for query in ("drug=blorvex", "against=blorvex"):
        assert "No post is about blorvex" in client.get(f"{PAGES}signals/?{query}").text


def test_a_post_is_shown_as_typed(client, posts):
    assert "&lt;b&gt;" in client.get(PAGES + "sentences/", {"drug": "fluoxetine"}).text


def test_the_case_listing(client, posts):
    case = rows_of(client.get(PAGES + "files/cases.csv", {"kind": "side_effect"}))[0]
    first = ["1", "2024-01-01", "forum", "sertraline", "50 mg", "nausea", "Nausea", "model", "the starter reader"]
    assert list(case.values())[:9] == first
    assert (case["strength"], case["timing"], case["status"]) == ("strong", "2 days", "unchecked")
    assert case["sentence"] == "Zoloft 50 mg gave me severe nausea for 2 days."


def test_any_statement_of_a_long_post_is_corrected_and_undone_beside_its_sentence(client, say, update, counts):
    post = say("Zoloft: " + "[rash], " * 14 + "[nausea]")
    update()
    page = f"{PAGES}sentences/?drug=sertraline"
    assert client.get(page).text.count(">Reject<") == 15
    form = {"next": page, "start": len(post.text) - 6, "end": len(post.text), "of": "sertraline", "as": "side_effect"}
    form |= {
        "version": 0,
        "kind": "benefit",
        "drug": "none",
        "old_drug": "sertraline",
        "concept": "",
        "old_concept": "Nausea",
    }
    answer = client.post(f"{PAGES}sentences/{post.pk}/", form, format="multipart", follow=True)
    assert "unknown drug → benefit → nausea (uncoded)" in strip_tags(answer.text)
    assert counts(kind="benefit") == {("", "nausea", "benefit"): 1}
    assert "It was sertraline → side effect → nausea" in strip_tags(client.get("/projects/trial/check/list/").text)
    client.post(re.search(r'action="([^"]*/undo/)"', answer.text)[1], {"next": page}, format="multipart")
    assert counts()["sertraline", "Nausea", "side_effect"] == 1


def test_a_stale_list_of_serious_events_is_refused_and_stays_in_the_form(client, posts):
    client.post(PAGES + "serious/", {"events": "Rash", "version": 0}, format="multipart")
    text = client.post(PAGES + "serious/", {"events": "Hiccups", "version": 0}, format="multipart").text
    assert "manager has changed the list" in text
    assert ">Hiccups</textarea>" in text


def test_a_blind_post_is_counted_but_not_shown(client, say, add_labels, update, counts, api):
    post = say("Zoloft: nausea", [(0, 6, "D"), (8, 14, "SD")], double=True)
    say("Zoloft: nausea", duplicate=True, author="b")
    update()
    assert list(counts().values()) == [2]
    assert api("sentences") == api("sentences", labelled_by="gold") == []
    [note] = rows_of(client.get(PAGES + "files/cases.csv"))
    assert (note["post"], note["sentence"]) == (
        "",
        "Left out while two people label them blind: 2 of the counted posts.",
    )
    add_labels(post, "manager", [(0, 6, "D"), (8, 14, "SD")])
    assert len(api("sentences")) == 2


def test_annotators_see_no_findings(join, client_of, posts):
    client = client_of(join("ann", Role.ANNOTATOR))
    assert {client.get(url).status_code for url in (PAGES, "/api/projects/trial/findings/")} == {403}


def test_the_heat_map_and_the_charts_put_writers_own_words_in_quotes(say, update, manager, client_of):
    say("Zoloft gave me [nausea] and [zorbling qwx].")
    update()
    client = client_of(manager)
    assert client.get("/api/projects/trial/findings/heat-map/").json()["uncoded"] == ["zorbling qwx"]
    assert client.get("/api/projects/trial/findings/heat-map/?organs=1").json()["uncoded"] == []
    assert '<th scope="row"><q>zorbling qwx</q></th>' in client.get(PAGES).text
    for chart in ("heat-map.svg", "side-effects.svg"):
        drawn = client.get(reverse("findings-file", args=["trial", chart])).content.decode()
        assert "“zorbling qwx”" in drawn and "“Nausea" not in drawn
