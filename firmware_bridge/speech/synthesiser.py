"""Turn text into clips: choose an engine, run it in the worker process, and cache a script's lines."""

import contextlib
import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from importlib.util import find_spec
from pathlib import Path

import msgspec
import numpy as np
import platformdirs
import soundfile

from firmware_bridge.settings import Language
from firmware_bridge.speech import clip, engines
from firmware_bridge.speech.clip import Clip
from firmware_bridge.speech.engines import Engine, Request, Result
from robot_tt.errors import InputError, RobotTTError

log = logging.getLogger(__name__)

_JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uff66-\uff9f]")
_TIMEOUT_S = 120
_CACHE_VERSION = 1  # raise it when the same request should sound different


class Synthesiser:
    """The worker starts on first use and stays, so only the first line waits for an engine to load."""

    def __init__(self, language: Language, voice: str | None = None) -> None:
        self._language = language
        self._voice = _find_voice(voice) if voice is not None else None
        self._worker: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def engine_for(self, text: str) -> Engine:
        """Raises RobotTTError, with what to install, if the engine is missing."""
        if self._language == "ja" or _JAPANESE.search(text):
            _require("pyopenjtalk", "Japanese text", "ja")
            return "openjtalk"
        if self._voice:
            return "piper"
        if find_spec("py_nanotts"):
            return "pico"
        if sys.platform == "darwin" and shutil.which("say"):
            return "say"
        raise RobotTTError(
            "this computer has no English speech engine: use audio clips, "
            'or run `pip install ".[piper]"` in the robot-tt folder and set `voice` under [robot]'
        )

    def render(self, text: str) -> Clip:
        request = Request(self.engine_for(text), text, str(self._voice) if self._voice else None)
        with self._lock:
            result = self._ask(request)
        if result.error:
            raise RobotTTError(
                f"{request.engine} could not say {text[:40]!r} ({result.error}): "
                "reword it, or use an audio clip"
            )
        return np.frombuffer(result.pcm, "<i2")

    def render_cached(self, text: str) -> Clip:
        """For a script's lines. An integrator's text may be personal, so `render` keeps none of it."""
        voice = self._voice and (str(self._voice), self._voice.stat().st_mtime_ns)
        key = hashlib.sha256(msgspec.json.encode((_CACHE_VERSION, self.engine_for(text), voice, text)))
        path = platformdirs.user_cache_path("robot-tt", appauthor=False) / "speech" / f"{key.hexdigest()}.wav"
        with contextlib.suppress(soundfile.LibsndfileError):
            sound: Clip = soundfile.read(path, dtype="int16")[0]
            if len(sound):
                return sound
        sound = self.render(text)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(clip.to_wav(sound))
            Path(file.name).replace(path)
        except OSError as error:
            log.info("speech is not cached: %s", error)
        return sound

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()
            worker.wait()
            for pipe in filter(None, (worker.stdin, worker.stdout)):
                with contextlib.suppress(OSError):
                    pipe.close()

    def _ask(self, request: Request) -> Result:
        if self._worker is None or self._worker.poll() is not None:
            self.close()
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", engines.__name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        worker = self._worker
        assert worker.stdin and worker.stdout
        watchdog = threading.Timer(_TIMEOUT_S, worker.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            worker.stdin.write(msgspec.json.encode(request) + b"\n")
            worker.stdin.flush()
            return msgspec.json.decode(worker.stdout.readline(), type=Result)
        except (OSError, ValueError, msgspec.DecodeError):
            self.close()
            return Result(error="the engine stopped")
        finally:
            watchdog.cancel()


def _require(module: str, purpose: str, extra: str) -> None:
    if find_spec(module) is None:
        raise RobotTTError(
            f'{purpose} needs a speech engine: run `pip install ".[{extra}]"` in the robot-tt folder'
        )


def _find_voice(voice: str) -> Path:
    path = Path(os.path.expanduser(voice)).absolute()
    for part in (path, Path(f"{path}.json")):
        if not part.is_file():
            raise InputError(
                f"{part}: no such file; `voice` is a Piper .onnx file with its .onnx.json beside it"
            )
    _require("piper", "a Piper voice", "piper")
    return path
