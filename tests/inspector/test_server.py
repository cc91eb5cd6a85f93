"""The server, as the page's requests meet it. Each test talks to the one that it started."""

import json
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from moveset import inspector
from tests.inspector.ogre import Brain


def get(url, path, **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=20)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.headers


def socket_to(url, origin=...):
    origin = f"http://{urlsplit(url).netloc}" if origin is ... else origin
    return connect(f"ws{url[4:]}ws", origin=origin, proxy=None, max_queue=None)


def wait_for(socket, test, meanwhile=lambda: None):
    for _ in range(2000):
        meanwhile()
        try:
            if test(message := json.loads(socket.recv(0.01))):
                return message
        except TimeoutError:
            pass
    pytest.fail("the message never came")


def ask(socket, brain, **request):
    socket.send(json.dumps({"id": 1, **request}))
    reply = wait_for(socket, lambda message: message["type"] == "reply", lambda: brain.update(0))
    return reply["text"], reply["failed"]


def test_the_page_needs_the_token_the_host_and_the_origin(brain):
    url = inspector.watch(brain).url
    path, port = urlsplit(url).path, urlsplit(url).port
    status, headers = get(url, path)
    assert (status, headers["Content-Security-Policy"][:18]) == (200, "default-src 'self'")
    assert get(url, path, Host=f"localhost:{port}")[0] == 200
    assert get(url, path[:-1])[1]["Location"] == path
    assert get(url, f"{path}../server.py")[0] == 404
    refused = [
        get(url, "/"),
        get(url, "/wrong/recording.json"),
        get(url, path, Host=f"other.example:{port}"),
        get(url, path, Origin="http://other.example"),
    ]
    assert [status for status, _ in refused] == [403] * 4


@pytest.mark.parametrize("origin", [None, "null", "http://other.example", "http://127.0.0.1:1"])
def test_only_the_page_itself_may_open_the_socket(brain, origin):
    with pytest.raises(InvalidStatus, match="403"):
        socket_to(inspector.watch(brain).url, origin)


def test_controls_are_off_unless_the_game_allows_them(brain):
    with socket_to(inspector.watch(brain).url) as socket:
        for verb in ("go", "pause"):
            text, failed = ask(socket, brain, do=verb, state=2, arguments="")
            assert (text[:17], failed) == ("Controls are off.", True)
    assert str(brain) == "Idle"


def test_a_command_waits_for_the_games_next_frame(brain, served):
    with socket_to(inspector.watch(brain, controls=True).url) as socket:
        socket.send(json.dumps({"id": 1, "do": "send", "event": "HUNT", "arguments": ""}))
        wait_for(socket, lambda _: True)
        for _ in range(2000):
            if served.lives()[1]._exchange.commands:
                break
            time.sleep(0.01)
        assert str(brain) == "not started"
        brain.update(0)
        assert str(brain) == "Hunt"


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"do": "go", "state": 5, "arguments": ""}, "seconds"),
        ({"do": "go", "state": 5, "arguments": "None"}, "go raised TypeError"),
        ({"do": "go", "state": 5, "arguments": "print(1)"}, "Arguments are Python literals"),
        ({"do": "go", "state": 1, "arguments": ""}, "Nothing changed"),
        ({"do": "go", "state": 99, "arguments": ""}, "does not understand"),
        ({"do": "stop"}, "does not understand"),
        ({"do": "step", "id": 7}, "does not understand"),
        ({"do": "send", "event": "dance", "arguments": ""}, "Nothing took dance"),
    ],
)
def test_a_wrong_command_is_answered_and_the_game_goes_on(brain, request_, expected):
    brain.start()
    with socket_to(inspector.watch(brain, controls=True).url) as socket:
        text, failed = ask(socket, brain, **request_)
    assert failed and expected in text
    assert brain.go(Brain.Move)


def test_a_page_that_closes_takes_its_pause_with_it(brain, served):
    with socket_to(inspector.watch(brain, controls=True).url) as socket:
        socket.send(json.dumps({"id": 1, "do": "pause"}))
        wait_for(socket, lambda message: message["machines"][0]["paused"], lambda: brain.update(0))
        brain.update(1.0)
        brain.late_update(1.0)
        assert (brain.elapsed, brain.owner.late_frames) == (0.0, 0)
    served.server.close()
    served.server = None
    brain.update(1.0)
    assert brain.elapsed == 1.0


def test_a_page_that_falls_behind_gets_only_the_bounded_history(brain):
    url = inspector.watch(brain, history=10).url
    with socket_to(url) as socket:
        for _ in range(5000):
            brain.force(Brain.Idle)
        socket.send(json.dumps({"id": 1, "do": "show"}))
        changes = wait_for(socket, lambda message: message["type"] == "progress")["changes"]
    assert [change["number"] for change in changes] == list(range(4992, 5002))
