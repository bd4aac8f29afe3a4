from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty

import pytest
from kombu import Connection

from medlabel.site.broker import Transport


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.HOME = tmp_path


def send(queue, numbers):
    with Connection(transport=Transport) as connection, connection.SimpleQueue(queue) as messages:
        for number in numbers:
            messages.put(number)


def take_all(queue):
    taken = []
    with Connection(transport=Transport) as connection, suppress(Empty):
        messages = connection.SimpleQueue(queue, no_ack=True)
        while True:
            taken.append(messages.get_nowait().payload)
    return taken


def test_each_queue_gives_its_own_messages_in_order_and_keeps_no_file(tmp_path):
    assert take_all("files") == []
    send("files", [1, 2, 3])
    send("live", [4])
    assert (take_all("files"), take_all("live")) == ([1, 2, 3], [4])
    assert not list(tmp_path.glob("broker/*/*"))


def test_each_message_goes_to_one_of_several_workers():
    send("files", range(200))
    with ThreadPoolExecutor(4) as pool:
        taken = [number for own in pool.map(take_all, ["files"] * 4) for number in own]
    assert sorted(taken) == list(range(200))


@pytest.mark.parametrize("spoil", [lambda whole: b"", lambda whole: whole[:20], lambda whole: bytes(len(whole))])
def test_a_message_that_a_power_cut_spoilt_holds_up_no_other(tmp_path, spoil):
    send("files", [1])
    [path] = tmp_path.glob("broker/files/*")
    path.write_bytes(spoil(path.read_bytes()))
    send("files", [2])
    assert take_all("files") == [2]
    assert not path.exists()
