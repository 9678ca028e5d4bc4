"""Turn the public recordings into a folder of labelled, level-matched 16 kHz shards."""

from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import soundfile
from numpy.typing import NDArray
from tqdm import tqdm

from robot_tt.clock import HOP_SAMPLES, SAMPLE_RATE
from robot_tt.learning import activity, corpora, rhythm
from robot_tt.learning.activity import Run

# Every sound is stored at this RMS level (-26 dBFS), so that a scene's gains are relative to speech.
LEVEL = 0.05
_MARGIN_HOPS = 45
_SHARD_CLIPS = 100


class Clip(msgspec.Struct):
    """One recording. All positions are hops in its shard; `tone` is a stretch of its background alone."""

    corpus: str
    speaker: str
    split: corpora.Split
    span: Run
    runs: list[Run]
    tone: Run


class Index(msgspec.Struct):
    speech: dict[str, list[Clip]]
    noise: list[Run]
    rhythm: rhythm.Rhythm


def read_mono(path: Path) -> NDArray[np.float32]:
    """A whole file at 16 kHz, cut to whole hops."""
    mono = corpora.decode(path)
    return mono[: len(mono) // HOP_SAMPLES * HOP_SAMPLES]


def at_level(samples: NDArray[np.floating]) -> NDArray[np.float32]:
    """Scale a sound so that its louder hops have the RMS `LEVEL`."""
    power = np.mean(samples.reshape(-1, HOP_SAMPLES) ** 2, axis=1)
    loud = power[power >= np.percentile(power, 98) / 100].mean()
    return np.asarray(np.clip(samples * (LEVEL / np.sqrt(loud + 1e-12)), -1, 1), np.float32)


def prepare(data: Path, out: Path) -> None:
    """Resumable: shards that are already there are kept."""
    out.mkdir(parents=True, exist_ok=True)
    timing = rhythm.measure(data / "ami" / "activity" / "train")
    speech: dict[str, list[Clip]] = {}
    recordings = iter(tqdm(list(corpora.recordings(data)), "labelling speech", mininterval=5))
    while batch := list(islice(recordings, _SHARD_CLIPS)):
        name = f"speech-{len(speech):03}"
        labels = out / f"{name}.json"
        if not labels.exists():
            labels.write_bytes(msgspec.json.encode(_write_shard(batch, out / f"{name}.flac")))
        speech[name] = msgspec.json.decode(labels.read_bytes(), type=list[Clip])

    sounds = [at_level(read_mono(path)) for path in sorted(data.glob("noise/**/*.opus"))]
    soundfile.write(out / "noise.flac", np.concatenate(sounds), SAMPLE_RATE)
    ends = np.cumsum([len(sound) // HOP_SAMPLES for sound in sounds]).tolist()
    noise = list(zip([0, *ends], ends, strict=False))
    (out / "index.json").write_bytes(msgspec.json.encode(Index(speech, noise, timing)))


def _write_shard(batch: list[corpora.Recording], path: Path) -> list[Clip]:
    clips: list[Clip] = []
    sounds = []
    for recording in batch:
        samples = read_mono(recording.path)
        if not (runs := activity.speech_runs(samples)):
            continue
        first = max(0, runs[0][0] - _MARGIN_HOPS)
        samples = at_level(samples[first * HOP_SAMPLES : (runs[-1][1] + _MARGIN_HOPS) * HOP_SAMPLES])
        levels = activity.hop_levels_db(samples)
        at = clips[-1].span[1] if clips else 0
        runs = [(start - first + at, end - first + at) for start, end in runs]
        quiet = activity.runs_of(levels <= np.percentile(levels, 6) + 5)
        start, end = max(quiet, key=lambda run: run[1] - run[0])
        span, tone = (at, at + len(levels)), (at + start, at + end)
        clips.append(Clip(recording.corpus, recording.speaker, recording.split, span, runs, tone))
        sounds.append(samples)
    soundfile.write(path, np.concatenate(sounds), SAMPLE_RATE)
    return clips
