"""Import AMI's development meetings and score the built-in models on the seat task, through the commands."""

import argparse
import json
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

COMMAND = [sys.executable, "-m", "robot_tt"]
TARGET = 0.31
# It guards against a regression, and sits just under what was measured. The target is printed beside it.
LEAST = 0.27


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with ami.tar.xz")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(args.data / "ami.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
        ami, sessions, started = Path(scratch, "ami"), Path(scratch, "sessions"), time.monotonic()
        words = ["import", "ami", ami / "annotations", "--activity", ami / "activity/dev", "--out", sessions]
        subprocess.run([*COMMAND, *words], check=True, capture_output=True)
        scores = json.loads(
            subprocess.check_output([*COMMAND, "evaluate", sessions, "--model", "meeting", "--json"])
        )
    f1 = scores["strict"]["0.4"]["f1"]
    print(f"AMI, {scores['sessions']} seats: imported and evaluated in {time.monotonic() - started:.0f} s")
    print(
        f"meeting: strict F0.4 {f1:.3f}; at least {LEAST} to pass; "
        f"the target of {TARGET} is {'met' if f1 >= TARGET else 'not met'}"
    )
    return int(f1 < LEAST or bool(scores["trained_on"]))


if __name__ == "__main__":
    sys.exit(main())
