"""The camera as a child process. `part.run` says how it is started."""

import contextlib
import os
import sys

# OpenCV, FFmpeg and libjpeg write straight to standard error. Python's own messages keep the real one.
sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding="utf-8", errors="backslashreplace")
for descriptor in (1, 2):
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)

code = 0
with contextlib.suppress(KeyboardInterrupt):
    from robot_tt import part
    from robot_tt.camera.main import serve
    from robot_tt.camera.settings import CameraSettings

    code = part.run("camera", CameraSettings, serve)
os._exit(code)  # a thread that is blocked inside OpenCV can hang or abort an orderly exit
