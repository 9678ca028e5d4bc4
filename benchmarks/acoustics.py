"""Mix recordings into what pin microphones would hear. Tests and benchmarks use this; training does not."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_tt import TurnTaker
from robot_tt.learning.scoring import TurnScore, loud_span, score_turns
from robot_tt.participants import lettered
from robot_tt.protocol import AnyEvent

RATE = 16_000
Audio = NDArray[np.float32]


def gain(db: float) -> float:
    return float(10 ** (db / 20))


def levelled(clip: Audio, db: float = -26) -> Audio:
    start, end = (round(t * RATE) for t in loud_span(clip, RATE))
    return clip * (gain(db) / float(clip[start:end].std()))


def trimmed(clip: Audio, margin_s: float = 0.25) -> Audio:
    """The speech, with a margin that fades."""
    start, end = (round(t * RATE) for t in loud_span(clip, RATE))
    margin = round(margin_s * RATE)
    kept = np.pad(clip, margin)[start : end + 2 * margin].copy()
    kept[: margin // 2] *= np.linspace(0, 1, margin // 2)
    kept[len(kept) - margin // 2 :] *= np.linspace(1, 0, margin // 2)
    return kept


def unclicked(clip: Audio) -> Audio:
    """The clip's level, without sounds under 60 ms: many clips end with the click that stopped them."""
    levels = np.sqrt(np.mean(clip[: len(clip) // 320 * 320].reshape(-1, 320) ** 2, axis=1))
    return np.repeat(np.median(np.lib.stride_tricks.sliding_window_view(np.pad(levels, 3), 7), axis=1), 320)


def track(seconds: float, clips: Iterable[tuple[float, Audio]] = ()) -> Audio:
    """Clips at their start times."""
    samples = np.zeros(round(seconds * RATE), np.float32)
    for start_s, clip in clips:
        place = samples[round(start_s * RATE) :][: len(clip)]
        place += clip[: len(place)]
    return samples


def through_room(sound: Audio, rng: np.random.Generator, direct_db: float, delay_s: float = 0.004) -> Audio:
    """At the same level, later, and with a reverberation time of 0.4 s."""
    tail = rng.standard_normal(RATE // 2) * np.exp(-6.9 * np.arange(RATE // 2) / (0.4 * RATE))
    tail[:40] = 0
    response = tail / np.linalg.norm(tail)
    response[0] = gain(direct_db)
    response = np.pad(response / np.linalg.norm(response), (round(delay_s * RATE), 0))
    size = 1 << (len(sound) + len(response)).bit_length()
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))[: len(sound)].astype(
        np.float32
    )


def microphones(
    voices: Sequence[Audio],
    rng: np.random.Generator,
    bleed_db: float = -15,
    gains_db: Sequence[float] | None = None,
    direct_db: float = 5,
    hiss_db: float = -66,
) -> Audio:
    """Each person's voice, the others' bleed and a little hiss, as (samples, people)."""
    heard = np.stack(voices, axis=1)
    for speaker, voice in enumerate(voices):
        for listener in set(range(len(voices))) - {speaker}:
            heard[:, listener] += gain(bleed_db) * through_room(voice, rng, direct_db)
    heard += rng.normal(0, gain(hiss_db), heard.shape).astype(np.float32)
    return (heard * [gain(db) for db in gains_db or [0]]).astype(np.float32)


def events_for(
    heard: Audio,
    robot: tuple[float, float] | None = None,
    robot_audio: Audio | None = None,
    rate: int = RATE,
    **settings: Any,
) -> list[AnyEvent]:
    """The robot is said to speak from `robot[0]` to `robot[1]` seconds."""
    heard = heard.reshape(len(heard), -1)
    taker = TurnTaker(lettered(heard.shape[1]), rate, **settings)
    start, end = (round(t * rate) for t in robot or (0, 0))
    events = []
    for part, speaking in (slice(start), False), (slice(start, end), True), (slice(end, None), False):
        voice = None if robot_audio is None else robot_audio[part]
        events += taker.push(heard[part], robot_speaking=speaking, robot_audio=voice)
    return events


def scored_alone(clips: Sequence[Audio], **settings: Any) -> TurnScore:
    """Each clip is one whole turn, which silence follows."""
    events = (events_for(np.pad(clip, (0, 4 * RATE)), lull_s=0, **settings) for clip in clips)
    ends = (loud_span(unclicked(clip), RATE)[1] for clip in clips)
    return score_turns([(end, times(each, "trigger")) for end, each in zip(ends, events, strict=True)])


def times(events: Iterable[AnyEvent], type: str, **fields: object) -> list[float]:
    return [e.t for e in events if e.type == type and all(getattr(e, k) == v for k, v in fields.items())]
