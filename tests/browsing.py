"""Debian's Chromium on the console, and a slow network to put between them."""

import contextlib
import queue
import shutil
import socket
import threading
import time
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 680}

# The browser's own time for each key press, on the wall clock, whatever the page's clocks have been set to.
_NOTE_PRESSES = """
window.presses = [];
addEventListener("keydown", (event) => presses.push((performance.timeOrigin + event.timeStamp) / 1000), true);
"""


@contextlib.contextmanager
def chromium(**options):
    assert shutil.which("chromium"), "chromium not found: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), **options)


def visit(context, url, ready=".seat", skew_s=0):
    """A new page, once it shows `ready`. Its `errors` are the script errors and blocked loads so far."""
    page = context.new_page()
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(error.stack))
    page.on("console", lambda line: "Content Security" in line.text and page.errors.append(line.text))
    page.add_init_script(_NOTE_PRESSES)
    if skew_s:
        page.add_init_script(f"{{ const now = Date.now; Date.now = () => now() + {1000 * skew_s}; }}")
    page.goto(url)
    if ready:
        page.wait_for_selector(ready)
    return page


def pressed_at(page):
    """By `time.monotonic()`."""
    return [wall - time.time() + time.monotonic() for wall in page.evaluate("presses")]


class SlowLink:
    """A TCP relay on loopback that holds bytes for `down_s` on the way to the browser and `up_s` back."""

    def __init__(self, url, down_s, up_s):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        _spawn(self._accept, urlsplit(url).port, down_s, up_s)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, port, down_s, up_s):
        while True:
            near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for source, sink, delay_s in (near, far, up_s), (far, near, down_s):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                held = queue.SimpleQueue()
                _spawn(_take, source, held, delay_s)
                _spawn(_give, sink, held)


def _take(source, held, delay_s):
    try:
        while data := source.recv(1 << 16):
            held.put((time.monotonic() + delay_s, data))
    finally:
        held.put(None)


def _give(sink, held):
    with sink:
        while piece := held.get():
            time.sleep(max(0, piece[0] - time.monotonic()))
            sink.sendall(piece[1])
        sink.shutdown(socket.SHUT_RDWR)


def _spawn(work, *arguments):
    def run():
        with contextlib.suppress(OSError):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()
