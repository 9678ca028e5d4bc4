"""Store audio files as a session's tracks, a block at a time."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from robot_tt.audiofile import AudioFile, to_pcm
from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE, to_samples
from robot_tt.errors import InputError
from robot_tt.features.resample import Resampler
from robot_tt.sessions import format
from robot_tt.sessions.imports.tiers import LONGEST_S
from robot_tt.sessions.imports.writing import created
from robot_tt.sessions.timeline import Span

_BLOCK_S = 4


def split(file: AudioFile, targets: Sequence[Path | None], origin_s: float = 0.0) -> int:
    """Each channel goes to its target, if it has one, to be finished by `seal`. Returns the samples.

    The tracks begin at `origin_s` in the file.
    """
    resampler, samples = Resampler(file.rate, file.channels), -to_samples(origin_s)
    with contextlib.ExitStack() as stack:
        tracks = {channel: stack.enter_context(created(path)) for channel, path in enumerate(targets) if path}
        for track in tracks.values():
            track.write(format.wav_header(0))
        for block in file.blocks(file.rate * _BLOCK_S):
            pcm = to_pcm(resampler.push(block)).astype("<i2")
            pcm, samples = pcm[max(0, -samples) :], samples + len(pcm)
            if samples > LONGEST_S * SAMPLE_RATE:
                raise InputError(f"{file.path}: it is over {LONGEST_S // 3600} hours long; cut it into parts")
            for channel, track in tracks.items():
                track.write(pcm[:, channel].tobytes())
    return max(0, samples)


def keep_only(spans: Sequence[Span], source: Path, target: Path) -> None:
    """A track that is silent outside these spans of `source`, to be finished by `seal`."""
    step = 2 * SAMPLE_RATE * _BLOCK_S
    with source.open("rb") as heard, created(target) as track:
        for span in spans:
            start, end = (format.WAV_HEADER_BYTES + 2 * to_samples(t) for t in (span.start, span.end))
            heard.seek(start)
            track.seek(start)
            for at in range(start, end, step):
                track.write(heard.read(min(end - at, step)))


def share(source: Path, target: Path) -> None:
    with contextlib.suppress(OSError):  # not every file system has hard links
        os.link(source, target)
    if not target.exists():
        shutil.copy(source, target)


def seal(tracks: Sequence[Path], samples: int) -> float:
    """Fill the tracks with silence to the whole frame that holds `samples`. Returns their duration."""
    samples = -(-samples // FRAME_SAMPLES) * FRAME_SAMPLES
    for path in tracks:
        with path.open("r+b") as track:
            track.write(format.wav_header(2 * samples))
            track.truncate(format.WAV_HEADER_BYTES + 2 * samples)
            os.fsync(track.fileno())
    return samples / SAMPLE_RATE
