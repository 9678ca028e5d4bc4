"""The buttons as a child process. `part.run` says how it is started."""

import contextlib
import sys

with contextlib.suppress(KeyboardInterrupt):
    from robot_tt import part
    from robot_tt.buttons.main import serve
    from robot_tt.buttons.settings import ButtonSettings

    sys.exit(part.run("buttons", ButtonSettings, serve))
