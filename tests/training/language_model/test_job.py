import json
from html import unescape
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotate.jobs.work import run_here, run_task
from annotate.models import Job, ListedPost, Post, ReadingList, Role, State, Suggestion
from annotate.projects.classes import add_class
from annotate.suggestions import refresh_suggestions
from medlabel.errors import UserError
from medlabel.learning.language_model import client
from medlabel.learning.reader.examples import Passage
from medlabel.text.statements import Statement
from tests.stand_in_model import Response, completion, item, reads_zonked, stand_in
from training.jobs import LANGUAGE_MODEL, RESCORE, RETRAIN, RETRAIN_READER
from training.language_model import job as reading_job
from training.language_model.start import standing_of, start_reading
from training.readers.examples import reader_data
from training.readers.models import LanguageModelReading
from training.readers.reading import newest_reader_id, open_reader

DRUGS = ["Paxil", "Zoloft", "Lyrica", "Ambien", "Lipitor", "Keppra"]
EFFECTS = ["rash", "nausea", "headache", "insomnia", "fatigue", "dizziness", "cough", "anxiety", "tremor", "itching"]


@pytest.fixture
def server(monkeypatch, no_encoder):
    monkeypatch.setattr(client, "PAUSES", (0, 0, 0))
    with stand_in() as server:
        for name, value in {"URL": server.url, "MODEL": "stand-in", "KEY": "sesame"}.items():
            monkeypatch.setenv(f"MEDLABEL_LLM_{name}", value)
        yield server


@pytest.fixture
def add_posts(add_post):
    return lambda count: [add_post(f"Paxil zonked the {effect}.") for effect in EFFECTS[:count]]


@pytest.fixture
def add_gold(add_post):
    def add_gold(effect, **fields):
        post = add_post(f"Paxil gave me {effect}.", [], **fields)
        gold = [Statement(14, 14 + len(effect), "paroxetine", "side_effect", 0, 5)]
        Post.objects.filter(pk=post.pk).update(gold_statements=gold)
        return post

    return add_gold


def llm(*arguments):
    out = StringIO()
    call_command("llm", "trial", "--json", *arguments, stdout=out, stderr=StringIO())
    return json.loads(out.getvalue())


def reading(project, post):
    [read] = open_reader(project, newest_reader_id(project)).read([post])
    return [(each.kind, post.text[each.start : each.end]) for each in read if each.counted]


def test_its_readings_serve_and_are_never_gold(server, project, add_posts):
    [post] = add_posts(1)
    assert llm("--all")["statements"] == 1
    post.refresh_from_db()
    assert (reading(project, post), post.gold_statements) == ([("improved", "rash")], None)


def test_a_job_has_a_cap_and_the_next_goes_on_from_there(server, add_posts):
    add_posts(5)
    assert [llm(*amount)["sent"] for amount in (["--posts", "2"], ["--all"], ["--all"])] == [2, 3, 0]
    assert len(set(server.posts)) == len(server.posts) == 5


def test_copies_are_paid_for_once_and_retweets_never(server, add_post):
    add_post("Paxil zonked the rash."), add_post("Paxil zonked the rash."), add_post("RT it did", secondhand="retweet")
    llm("--all")
    add_post("Paxil zonked the rash.")
    llm("--all")
    assert (len(server.requests), LanguageModelReading.objects.count()) == (1, 3)


def test_failures_are_counted_and_only_those_that_may_pass_are_sent_again(server, add_posts):
    add_posts(3)
    wrong = {"Paxil zonked the rash.": completion("Sorry"), "Paxil zonked the nausea.": Response(status=429)}
    server.answer = lambda post: wrong.get(post) or reads_zonked(post)
    account = llm("--all")
    assert (account["read"], sorted(account["failures"].values())) == (1, [1, 1])
    server.answer = reads_zonked
    assert [llm("--all")["read"], llm("--all", "--again")["read"]] == [1, 1]


def test_a_job_that_reads_nothing_fails_and_says_why(server, add_posts):
    add_posts(2)
    server.answer = lambda post: completion("Sorry")
    with pytest.raises(CommandError, match="read none of 2 posts: for 2, the reply was not JSON"):
        llm("--all")


def test_a_job_whose_worker_died_keeps_to_its_cap(server, project, add_posts):
    add_posts(6)
    job = start_reading(project, 2, "manager")
    run_task(job.pk)
    Job.objects.filter(pk=job.pk).update(status=Job.Status.QUEUED, params=job.params | {"posts": 3})
    run_task(job.pk)
    assert len(set(server.posts)) == len(server.posts) == 3


def test_the_prompt_has_the_guidelines_and_gold_but_no_held_out_or_audit_post(server, project, add_gold):
    project.guidelines = "Count hiccups too."
    project.save()
    add_gold("hives"), add_gold("cramps", held_out=True)
    audit = ReadingList.objects.create(project=project, title="Audit")
    ListedPost.objects.create(list=audit, post=add_gold("chills"), position=0)
    llm("--all")
    prompts = {request["messages"][-1]["content"]: str(request["messages"][:-1]) for request in server.requests}
    assert all(words in prompts["Paxil gave me chills."] for words in ("Count hiccups too.", "gave me hives"))
    assert not any(words in prompt for prompt in prompts.values() for words in ("me cramps", "me chills"))
    assert "hives" not in prompts["Paxil gave me hives."]


def test_an_own_class_has_suggestions_from_its_definition(server, project, add_post):
    add_class(project, "COST", "Cost", "What a treatment costs.")
    post = add_post("Paxil is too pricey.")
    server.answer = lambda post: completion({"statements": [], "spans": [{"words": "pricey", "label": "COST"}]})
    llm("--all")
    project.refresh_from_db()
    refresh_suggestions(project, [post.pk])
    assert "What a treatment costs." in server.requests[0]["messages"][0]["content"]
    assert (13, 19, "COST") in [span.mark for span in Suggestion.objects.get(post=post).spans]


def test_a_clearly_worse_model_does_not_take_over(server, project, add_gold, add_post):
    for effect in EFFECTS:
        add_gold(effect)
    post = add_post("Zoloft gave me hives.")
    comparison = llm("--all")["comparison"]
    assert (comparison["serves"], [round(row["f1"]) for row in comparison["scores"]]) == (False, [0, 1])
    assert reading(project, post) == [("side_effect", "hives")]
    assert len(server.requests) == len(EFFECTS)  # the post with no gold was not paid for


def test_going_back_to_an_earlier_model_pays_nothing(server, project, add_posts, monkeypatch):
    add_posts(2)
    for model in ("first", "second", "first"):
        monkeypatch.setenv("MEDLABEL_LLM_MODEL", model)
        llm("--all")
        assert [each.model for each in LanguageModelReading.objects.filter(serves=True)] == [model] * 2
    assert len(server.requests) == 4


def test_a_reply_that_failed_is_remembered_for_each_model(server, add_posts, monkeypatch):
    add_posts(2)
    server.answer = lambda post: completion("{") if "rash" in post else reads_zonked(post)
    for model in ("first", "second", "first"):
        monkeypatch.setenv("MEDLABEL_LLM_MODEL", model)
        llm("--all")
    assert len(server.requests) == 4


def test_every_model_is_scored_again_and_the_last_that_is_not_worse_serves(server, project, add_post, monkeypatch):
    posts = [add_post(f"Paxil gave me {effect}.") for effect in EFFECTS]
    for model in ("bad", "good", "worse"):
        monkeypatch.setenv("MEDLABEL_LLM_MODEL", model)
        llm("--all")
    for post in posts:
        gold = [Statement(14, len(post.text) - 1, "paroxetine", "side_effect", 0, 5)]
        Post.objects.filter(pk=post.pk).update(gold_statements=gold)
        LanguageModelReading.objects.filter(post=post, model="good").update(statements=gold)
    LanguageModelReading.objects.filter(post=posts[0], model="good").delete()
    run_here(project, RESCORE)
    assert [each.model for each in LanguageModelReading.objects.filter(serves=True)] == ["good"] * 9


def test_reading_looks_only_a_few_batches_ahead(server, project, add_post):
    read = add_post("Paxil zonked the rash.")
    llm("--all")
    groups = iter([[add_post("Zoloft gave me hives.")], *[[read]] * 100])
    next(open_reader(project, None).read_each(groups))
    assert len(list(groups)) > 50


def test_it_teaches_the_local_reader_for_the_rest(server, project, add_post):
    for drug in DRUGS:
        for effect in EFFECTS:
            add_post(f"{drug} zonked the {effect}."), add_post(f"Well, {drug} zonked the {effect}!")
    assert llm("--all")["reader"] == newest_reader_id(project)
    [read] = open_reader(project, newest_reader_id(project)).read_passages([Passage("Celexa zonked the sweating.")])
    assert {each.kind for each in read if each.counted} == {"improved"}


def test_nothing_is_sent_until_a_manager_asks_on_a_page_that_names_the_host(
    server, project, add_posts, manager, join, client_of, run_jobs
):
    add_posts(3)
    url, host = reverse("language-model", args=[project.slug]), f"127.0.0.1:{server.server_port}"
    page = client_of(manager).get(url).content.decode()
    assert (host in page, "<strong>3</strong> are left" in page) == (True, True)
    assert (
        client_of(join("curator", Role.CURATOR)).post(url, {"posts": 2, "host": host}, "multipart").status_code == 403
    )
    assert (
        "Nothing was sent" in client_of(manager).post(url, {"posts": 2, "host": "before"}, "multipart").content.decode()
    )
    run_jobs()
    assert not server.requests
    client_of(manager).post(url, {"posts": 2, "host": host}, "multipart")
    run_jobs()
    page = client_of(manager).get(url).content.decode()
    assert (len(server.requests), "has read 2 posts" in page) == (2, True)
    assert "sesame" not in page + str(list(Job.objects.values()))


def test_the_api_starts_one_job_at_a_time(server, project, add_posts, manager, client_of, run_jobs):
    add_posts(3)
    url, api = reverse("api-language-model", args=[project.slug]), client_of(manager)
    assert [api.post(url, {"posts": 2}, format="json").status_code for _ in range(2)] == [202, 409]
    run_jobs()
    standing = api.get(url).json()
    assert (standing["read"], standing["unread"], standing["job"]["result"]["tokens"]) == (2, 1, 20)


def test_a_worker_with_another_host_sends_nothing(server, project, add_posts, monkeypatch):
    add_posts(1)
    job = start_reading(project, None, "manager")
    with stand_in() as other:
        monkeypatch.setenv("MEDLABEL_LLM_URL", other.url)
        run_task(job.pk)
    job.refresh_from_db()
    assert (job.status, other.requests, server.requests) == (Job.Status.FAILED, [], [])


def test_without_a_model_the_page_says_how_to_get_one(project, manager, client_of, monkeypatch):
    monkeypatch.delenv("MEDLABEL_LLM_URL", raising=False)
    assert "MEDLABEL_LLM_URL" in client_of(manager).get(reverse("language-model", args=[project.slug])).content.decode()


def test_without_posts_the_page_asks_for_some(server, project, manager, client_of):
    page = client_of(manager).get(reverse("language-model", args=[project.slug])).content.decode()
    assert ("Import some posts" in page, "Most posts to send" in page) == (True, False)


def test_gold_spans_bind_its_readings(server, project, add_post):
    post = add_post("Paxil zonked the rash.", [(17, 21, "SD")])
    llm("--all")
    post.refresh_from_db()
    assert reading(project, post) == [("side_effect", "rash")]
    assert [each.kind for example in reader_data(project).examples for each in example.statements] == ["side_effect"]


def test_gold_that_comes_later_scores_it_and_can_withdraw_its_readings(server, project, add_post):
    later = [add_post(f"Paxil gave me {effect}.") for effect in EFFECTS]
    post = add_post("Zoloft gave me hives.")
    assert (llm("--all")["comparison"]["serves"], reading(project, post)) == (True, [])
    refresh_suggestions(project, [post.pk])
    assert Suggestion.objects.get(post=post).model == "stand-in"
    for each in later:
        gold = [Statement(14, len(each.text) - 1, "paroxetine", "side_effect", 0, 5)]
        Post.objects.filter(pk=each.pk).update(gold_statements=gold)
    run_here(project, RETRAIN)
    run_task(Job.objects.get(kind=RESCORE.name).pk)
    assert "clearly worse" in standing_of(project).comparison["verdict"]
    assert (LanguageModelReading.objects.filter(serves=True).count(), len(server.requests)) == (0, 11)
    assert Suggestion.objects.get(post=post).spans is None


@pytest.mark.parametrize("status", [400, 403])
def test_posts_that_always_fail_hold_up_no_later_job(server, add_post, monkeypatch, status):
    monkeypatch.setattr(client, "GIVE_UP_AFTER", 2)
    server.answer = lambda post: Response(status=status) if "long" in post else reads_zonked(post)
    for number in range(4):
        add_post(f"A long post, number {number}."), add_post(f"Paxil zonked the rash {number}.")
        assert llm("--all")["read"] == 1
    add_post("Paxil zonked the cough.")
    assert llm("--posts", "1")["read"] == 1


def test_a_later_copy_of_a_post_that_was_answered_is_neither_offered_nor_sent(server, project, add_posts):
    server.answer = lambda post: completion("Sorry") if "rash" in post else reads_zonked(post)
    add_posts(2)
    llm("--all")
    add_posts(2)
    assert (standing_of(project).unread, llm("--all")["sent"]) == (0, 0)


def test_a_post_that_is_too_long_does_not_count_as_sent(server, add_post):
    add_post("Rash. " * 4000)
    account = llm("--all")
    assert (account["sent"], list(account["failures"].values()), server.requests) == (0, [1], [])


def test_of_two_commands_that_begin_at_once_one_sends(server, project, add_posts):
    add_posts(1)
    first = start_reading(project, None, "manager")
    with pytest.raises(UserError, match="already"):
        run_here(project, LANGUAGE_MODEL, first.params)
    assert not server.requests


def after_first_answer(monkeypatch, act):
    keep = reading_job._Store.keep

    def keep_and_act(store, *answer):
        keep(store, *answer)
        if store.account["sent"] == 1:
            act()

    monkeypatch.setattr(reading_job._Store, "keep", keep_and_act)


def test_a_job_that_stops_among_the_gold_posts_is_still_scored(server, project, add_gold, monkeypatch):
    for effect in EFFECTS:
        add_gold(effect)
    server.answer = lambda post: completion({"statements": [item("Paxil", post[14:-1])]})

    def press_ctrl_c():
        raise KeyboardInterrupt

    after_first_answer(monkeypatch, press_ctrl_c)
    with pytest.raises(CommandError, match="cancelled"):
        llm("--all")
    run_here(project, RESCORE)
    assert standing_of(project).comparison["posts"] == LanguageModelReading.objects.filter(serves=True).count() == 4


def test_only_new_gold_has_it_scored_again(server, project, add_posts):
    add_posts(1)
    llm("--all")
    assert run_here(project, RESCORE).result == {}


def test_an_example_that_is_drawn_for_an_audit_during_the_job_is_shown_no_more(
    server, project, add_gold, add_posts, monkeypatch
):
    example, audit = add_gold("hives"), ReadingList.objects.create(project=project, title="Audit")
    add_posts(1)
    after_first_answer(monkeypatch, lambda: ListedPost.objects.create(list=audit, post=example, position=0))
    llm("--all")
    assert "hives" not in str(server.requests[1])


def test_no_example_is_blind_or_takes_its_drug_from_its_parent(server, add_gold, add_post, add_posts):
    Post.objects.filter(pk=add_gold("hives").pk).update(double=True, state=State.HALF)
    gold = [Statement(11, 17, "paroxetine", "side_effect")]
    Post.objects.filter(pk=add_post("It gave me cramps.", [], parent="1").pk).update(gold_statements=gold)
    add_posts(1)
    llm("--all")
    assert {len(request["messages"]) for request in server.requests} == {2}


def test_gold_spans_make_an_example_and_the_prompt_says_what_it_lacks(server, project, add_post, add_posts):
    add_post("Paxil gave me hives.", [(0, 5, "D"), (14, 19, "SD")])
    add_class(project, "COST", "Cost", "What a treatment costs.")
    add_posts(1)
    llm("--all")
    instructions, _, answer, _ = max((request["messages"] for request in server.requests), key=len)
    assert "Example 1 was not labelled for: statements, COST." in instructions["content"]
    assert [len(items) for items in json.loads(answer["content"]).values()] == [1, 2]


def test_a_reply_gets_its_parents_drug_which_the_model_never_saw(server, project, add_post):
    reply = add_post("It gave me hives.", parent=add_post("Has anyone tried Zoloft?").key)
    server.answer = lambda post: completion({"statements": [item("it", "hives")]})
    llm("--all")
    [[served]] = open_reader(project, None).read([reply])
    [taught] = [each for example in reader_data(project).examples for each in example.statements]
    assert served.drug == taught.drug == "sertraline"


def test_of_equal_texts_that_it_read_the_one_with_gold_spans_teaches(server, project, add_post):
    add_post("Paxil zonked the rash."), add_post("Paxil zonked the rash.", [(17, 21, "SD")])
    llm("--all")
    assert [each.kind for example in reader_data(project).examples for each in example.statements] == ["side_effect"]


def test_a_live_retraining_that_began_without_its_readings_gives_way(server, project, add_posts):
    add_posts(1)
    live = Job.objects.create(project=project, kind=RETRAIN_READER.name, status=Job.Status.RUNNING)
    llm("--all")
    live.refresh_from_db()
    assert live.cancelling


@pytest.mark.parametrize("setting", [("URL", ""), ("MODEL", "another")])
def test_the_page_shows_whose_readings_serve_whatever_is_set_up_now(
    server, project, add_posts, manager, client_of, monkeypatch, setting
):
    add_posts(2)
    llm("--all")
    monkeypatch.setenv(f"MEDLABEL_LLM_{setting[0]}", setting[1])
    page = client_of(manager).get(reverse("language-model", args=[project.slug])).content.decode()
    assert ("The score of stand-in" in page, "in use for 2 posts" in page) == (True, True)


def test_the_findings_and_the_report_do_not_credit_its_work_to_people(
    server, project, add_post, add_gold, manager, client_of, tmp_path
):
    add_gold("a rash")
    for drug in DRUGS:
        for effect in EFFECTS:
            add_post(f"{drug} zonked the {effect}.", held_out=False)
    llm("--all")
    add_post("Zoloft gave me a cough.")
    call_command("report", "trial", "-o", tmp_path / "study.html", stderr=StringIO())
    report = " ".join(unescape((tmp_path / "study.html").read_text(encoding="utf-8")).split())
    assert "A model (reader 1 or stand-in) found the statements. Reader 1 learnt" in report
    assert "people's decisions on 1 post and a language model's readings of 60 posts." in report
    assert "read only by reader 1 or stand-in" in client_of(manager).get("/projects/trial/findings/").text
