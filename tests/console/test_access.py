"""Who can reach the console. The other site is a server of this test's own."""

import http.server
import json
import socket
import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import zmq
from browsing import visit
from running import fetch, robot_tt, until
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from robot_tt import protocol as p
from robot_tt import sockets
from robot_tt.config import ConsoleSettings
from robot_tt.console.address import listen
from robot_tt.service import feed

TRIES = """async ([console, session]) => {
    const settles = (start) => new Promise((resolve) => start(() => resolve(true), () => resolve(false)));
    const api = `${console}api/sessions/${session}`;
    const body = JSON.stringify({ ids: [session] });
    await fetch(`${console}api/erase`, { method: "POST", mode: "no-cors", body }).catch(() => {});
    const [src, speak] = [`${console}static/icon.svg`, { type: "order", n: 1, command: { type: "speak" } }];
    return {
        drive: await settles((yes, no) => {
            const socket = new WebSocket(console.replace("http", "ws") + "live");
            socket.onopen = () => socket.send(JSON.stringify(speak));
            socket.onmessage = ({ data }) => JSON.parse(data).type === "reply" && yes();
            socket.onerror = no;
        }),
        hear: await fetch(`${api}/audio?start=0&count=9`, { mode: "no-cors" }).then(() => true, () => false),
        see: await settles((onload, onerror) => Object.assign(new Image(), { onload, onerror, src })),
    };
}"""


@pytest.fixture
def other_port():
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_another_page_in_the_same_browser_can_neither_drive_nor_hear(wizard, context, other_port):
    service = wizard()
    own = visit(context, service.console)
    service.client.send(p.StopTake())

    def sessions():
        return [row["id"] for row in json.loads(fetch(service.console + "api/sessions").body)["sessions"]]

    (session,) = sessions()

    for host in "127.0.0.1", "localhost", "other.test":
        page = context.new_page()
        page.goto(f"http://{host}:{other_port}/")
        assert page.evaluate(TRIES, [service.console, session]) == dict.fromkeys(
            ["drive", "hear", "see"], False
        )
        page.set_content(f'<iframe src="{service.console}"></iframe>')
        assert page.frames[1].locator("#answer").count() == 0
    assert (
        page.goto(service.console.replace("127.0.0.1", "other.test")).status == 403
    )  # its name, our address
    assert sessions() == [session]

    assert own.evaluate(TRIES, [service.console, "none"]) == dict.fromkeys(["drive", "hear", "see"], True)
    assert service.next("label").id == 1


def test_by_default_it_is_on_loopback_and_a_second_console_finds_a_port():
    with ExitStack() as stack:
        first, second = listen(ConsoleSettings(), stack), listen(ConsoleSettings(), stack)
        assert [(each.socket.getsockname()[0], each.token) for each in (first, second)] == [
            ("127.0.0.1", None)
        ] * 2
        assert first.url != second.url


def test_off_loopback_there_is_always_a_token_and_it_is_new_each_time():
    with ExitStack() as stack:
        first, second = (listen(ConsoleSettings("0.0.0.0:0"), stack) for _ in range(2))
    assert len(first.token) >= 32 and first.token != second.token and first.url.endswith(first.token)


def test_with_a_token_everything_needs_it(wizard, context, tmp_path):
    (tmp_path / "lab.toml").write_text('[console]\ntoken = "a-very-long-secret-word"\n')
    service = wizard("--config", tmp_path / "lab.toml")
    printed = urlsplit(service.console)
    url, token = f"http://127.0.0.1:{printed.port}/", printed.query.removeprefix("token=")
    for path in (
        "",
        "review",
        "api/sessions",
        "static/icon.svg",
        "?token=wrong",
        "?token=",
        "?token=%E3%81%82",
    ):
        assert fetch(url + path).status == 401
    with pytest.raises(InvalidStatus):
        connect(url.replace("http", "ws") + "live", proxy=None)
    assert fetch(url + "api/sessions", authorization=f"Bearer {token}").status == 200

    page = visit(context, url.replace("127.0.0.1", "other.test") + "?" + printed.query)
    assert "token" not in page.url and token not in page.evaluate("document.cookie")
    page.keyboard.press("Space")
    assert service.next("label").via == "console"
    assert token not in p.encode(service.events).decode()


def test_the_feed_gives_nothing_to_a_peer_without_its_secret():
    with ExitStack() as stack:
        line = feed.Feed(stack)
        stranger, console = (stack.enter_context(zmq.Context.instance().socket(zmq.DEALER)) for _ in range(2))
        console.routing_id = line.secret.encode()
        for request in feed.LISTENING, feed.HELLO:
            sockets.connect(stranger, line.address).send(request)
        assert not any(line.tend(bytes) or line.heard or stranger.poll(10) for _ in range(20))
        sockets.connect(console, line.address).send(feed.LISTENING)
        until(lambda: line.tend(bytes) or line.heard)
        line.send(feed.SOUND, b"speech")
        assert console.recv_multipart() == [feed.SOUND, b"speech"] and not stranger.poll(50)


def test_a_console_that_cannot_listen_is_one_line(tmp_path):
    (tmp_path / "weak.toml").write_text('[console]\ntoken = "1234"\n')
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for words, cause in [
            (["--console", taken.getsockname()[1]], "already in use"),
            (["--console", "everywhere"], "write HOST:PORT"),
            (["--console", "off"], "the console is off"),
            (["--config", tmp_path / "weak.toml"], "16 to 200"),
        ]:
            result = robot_tt("review", tmp_path, "--no-browser", *words)
            assert result.returncode == 1 and cause in result.stderr and result.stderr.count("\n") == 1
