import subprocess
import sys
from contextlib import closing

import pytest
from bridge.bridge_fakes import FakeService

from robot_tt import protocol as p


class PartService(FakeService):
    @property
    def part(self) -> p.PartHealth:
        reports = self.got(p.PartReport)
        return reports[-1].health if reports else p.PartHealth("connecting")


@pytest.fixture
def service():
    with closing(PartService()) as fake:
        yield fake


@pytest.fixture
def child(service):
    """Starts a part. It must end when its input closes, having printed nothing."""
    processes = []

    def start(module, settings):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        processes.append(subprocess.Popen([sys.executable, "-m", module], bufsize=0, **pipes))
        processes[-1].stdin.write(p.encode([settings, service.publish, service.commands]) + b"\n")

    yield start
    for process in processes:
        with process:
            try:
                assert (*process.communicate(timeout=20), process.returncode) == (b"", b"", 0)
            finally:
                process.kill()
