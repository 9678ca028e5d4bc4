import subprocess

import numpy as np
import pytest
import soundfile
from acoustics import RATE
from browsing import LAPTOP, chromium
from playwright.sync_api import expect
from running import COMMAND

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    # The other site is this computer too, under a name of its own.
    with chromium(args=["--host-resolver-rules=MAP other.test 127.0.0.1", "--no-proxy-server"]) as launched:
        yield launched


@pytest.fixture
def context(browser):
    """Any script error on one of the console's pages fails the test."""
    opened = browser.new_context(viewport=LAPTOP, locale="en-GB")
    yield opened
    errors = [error for page in opened.pages for error in getattr(page, "errors", [])]
    opened.close()
    assert errors == []


@pytest.fixture
def wizard(run, tmp_path):
    """Starts a wizard's take, in `tmp_path / "takes"`, on two microphones that hear only hiss."""
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 5e-4, (90 * RATE, 2)), RATE)
    mics = [word for name in "AB" for word in ("--mic", f"{name}={tmp_path / 'hiss.wav'}")]

    def start(*words):
        return run(
            *mics,
            "--mode",
            "wizard",
            "--robot",
            "none",
            "--console",
            "0",
            "--record",
            tmp_path / "takes",
            *words,
        )

    return start


@pytest.fixture
def review():
    """Starts `robot-tt review` on a folder, and returns its address."""
    servers = []

    def start(folder, *words):
        command = [*COMMAND, "review", folder, "--no-browser", "--console", "0", *words]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8"))
        return servers[-1].stdout.readline().split()[-1]

    yield start
    for server in servers:
        server.terminate()
        server.communicate(timeout=20)
        assert server.returncode == 0
