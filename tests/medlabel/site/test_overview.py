def next_step(client):
    return client.get("/projects/trial/").context["advice"].page


def test_the_next_step_follows_the_loop(manager, client_of, add_post, add_labels):
    client = client_of(manager)
    assert next_step(client) == "imports"
    post = add_post("rash")
    assert next_step(client) == "label"
    for number in range(25):
        add_post(f"rash {number}", [(0, 4, "SD")])
    assert next_step(client) == "runs"
    add_labels(add_labels(post, "model-a", []), "model-b", [(0, 4, "SD")])
    assert next_step(client) == "disputes"


def test_an_annotator_is_only_ever_sent_to_label(join, client_of, add_post):
    client = client_of(join("newcomer"))
    assert next_step(client) == ""
    add_post("rash", [(0, 4, "SD")])
    assert next_step(client) == "label"
