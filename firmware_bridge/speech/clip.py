"""A clip: one utterance's sound, in the one form that every robot takes."""

import io
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from robot_tt.errors import InputError
from robot_tt.protocol import MAX_RATE, MIN_RATE

RATE = 24_000  # the only rate that a Sota streams
MAX_SECONDS = 180

# Mono, at RATE.
Clip = NDArray[np.int16]

_SILENCE = 0.02  # of the peak
_INAUDIBLE = 1e-3  # of full scale
# Kept around the sound, so that a soft first or last consonant survives.
_MARGIN_BEFORE_S, _MARGIN_AFTER_S = 0.02, 0.05


def seconds(clip: Clip) -> float:
    return len(clip) / RATE


def _check_length(samples: int, rate: int, name: str) -> None:
    if samples > MAX_SECONDS * rate:
        raise InputError(f"{name} is longer than {MAX_SECONDS} s: split it into several lines")


def from_samples(samples: NDArray[np.floating], rate: int, name: str) -> Clip:
    """A clip from mono samples of full scale 1, without the silence at either end."""
    _check_length(len(samples), rate, name)
    level = np.abs(samples)
    peak = float(level.max(initial=0))
    if not np.isfinite(peak):
        raise InputError(f"{name} holds NaN or infinite samples: export it again")
    if peak < _INAUDIBLE:
        raise InputError(f"{name} is silent: record it again, or remove it")
    loud = np.flatnonzero(level > peak * _SILENCE)
    first = max(0, int(loud[0]) - round(_MARGIN_BEFORE_S * rate))
    sound = samples[first : loud[-1] + 1 + round(_MARGIN_AFTER_S * rate)] / max(1, peak)
    if rate != RATE:
        sound = soxr.resample(sound, rate, RATE)
    return np.asarray(np.clip(np.round(sound * 32768), -32768, 32767), np.int16)


def decode(source: Path | bytes, name: str) -> Clip:
    """A clip from an audio file or its bytes. `name` stands for it in errors."""
    try:
        with soundfile.SoundFile(io.BytesIO(source) if isinstance(source, bytes) else source) as file:
            rate = file.samplerate
            if not MIN_RATE <= rate <= MAX_RATE:
                raise InputError(f"{name} has a rate of {rate} Hz: convert it to {MIN_RATE} to {MAX_RATE} Hz")
            _check_length(file.frames, rate, name)
            # Not `blocks`, which repeats itself when a file is shorter than its header says.
            blocks = [np.zeros(0, np.float32)]
            while len(block := file.read(rate, dtype="float32", always_2d=True)):
                blocks.append(block.mean(axis=1))
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(". ")
        raise InputError(
            f"cannot read {name} as audio ({cause}): save it as WAV, FLAC, Ogg or MP3"
        ) from error
    return from_samples(np.concatenate(blocks), rate, name)


def to_pcm(clip: Clip) -> bytes:
    return clip.astype("<i2", copy=False).tobytes()


def to_wav(clip: Clip) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, clip, RATE, format="WAV", subtype="PCM_16")
    return file.getvalue()
