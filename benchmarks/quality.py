"""Measure the model on real speech that it was not trained on: `python benchmarks/quality.py DATA`.

It fails if a figure is outside its bound. For the orders and the formats the bounds are our targets;
the others only guard against getting worse. The voices are real. Rooms, bleed, echo and noise are simulated,
except in the headset clips.
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import acoustics
import numpy as np
import recordings
import soundfile
import soxr
from acoustics import RATE, Audio, gain, levelled, microphones, through_room, times, track, trimmed, unclicked
from figures import Figure, parser_for, report

from robot_tt import TurnTaker
from robot_tt.learning.scoring import loud_span, score_turns
from robot_tt.protocol import AnyEvent, SpeechEnd, SpeechStart

_MARGIN_S = 0.25
_TRIALS = 40


class Checks:
    def __init__(self, data: Path, split: Any, model: str) -> None:
        self._data, self._model = data, model
        self._orders = recordings.orders(data, split)
        self._turns = [trimmed(levelled(order)) for order in self._orders]
        self._reading = [
            trimmed(levelled(clip)) for clip in recordings.reading(data, split) if len(clip) > 5 * RATE
        ]
        self._rng = np.random.default_rng(0)

    def _events(self, heard: Audio, *args: Any, **settings: Any) -> list[AnyEvent]:
        return acoustics.events_for(heard, *args, model=self._model, lull_s=0, **settings)

    def _pick(self, clips: list[Audio]) -> Audio:
        return clips[self._rng.integers(len(clips))]

    def turns(self) -> Iterator[Figure]:
        for name, clips, answered, cut_into, wait_s in (
            ("orders", self._orders, 0.97, 0.05, 0.6),
            ("English phrases", recordings.phrases(self._data), 0.95, 0.05, 2.2),
            (
                "audiobook passages",
                [clip for clip in self._reading if len(clip) < 10 * RATE],
                0.95,
                0.15,
                1.4,
            ),
        ):
            triggers = [times(self._events(np.pad(clip, (0, 4 * RATE))), "trigger") for clip in clips]
            ends = [loud_span(clip if name == "orders" else unclicked(clip), RATE)[1] for clip in clips]
            score = score_turns(list(zip(ends, triggers, strict=True)))
            yield Figure(f"{len(clips)} {name}: answered", score.answered, least=answered)
            yield Figure(f"{len(clips)} {name}: cut into", score.cut_into, most=cut_into)
            yield Figure(f"{len(clips)} {name}: median wait, s", score.median_wait_s, most=wait_s)

    def hesitations(self) -> Iterator[Figure]:
        """A pause is opened at the quietest point of each order's middle third."""
        for pause_s, most in (0.7, 0.3), (1.0, 0.4):
            cut_into = []
            for turn in self._turns:
                third = len(turn) // 3
                at = third + int(np.convolve(turn**2, np.ones(480), "same")[third : 2 * third].argmin())
                voice = track(
                    len(turn) / RATE + 3, [(0.5, turn[:at]), (0.5 + at / RATE + pause_s, turn[at:])]
                )
                triggers = times(self._events(microphones([voice], self._rng)), "trigger")
                cut_into.append(any(t < 0.7 + at / RATE + pause_s for t in triggers))
            yield Figure(f"a {pause_s} s pause in mid-order: cut into", float(np.mean(cut_into)), most=most)

    def formats(self) -> Iterator[Figure]:
        def saved(clip: Audio, format: str) -> Audio:
            soundfile.write(file := io.BytesIO(), clip, RATE, format=format)
            file.seek(0)
            return recordings.decode(file)

        clips = [np.pad(order, (0, 4 * RATE)) for order in self._orders]
        usual = [times(self._events(clip), "trigger") for clip in clips]
        for name, change, rate, within_s, least in (
            ("FLAC", lambda clip: saved(clip, "FLAC"), RATE, 0.06, 1),
            ("44.1 kHz", lambda clip: soxr.resample(clip, RATE, 44_100), 44_100, 0.11, 0.9),
            ("48 kHz", lambda clip: soxr.resample(clip, RATE, 48_000), 48_000, 0.11, 0.9),
            ("MP3", lambda clip: saved(clip, "MP3"), RATE, 0.3, 0.9),
            ("20 dB quieter", lambda clip: saved(clip * gain(-20), "WAV"), RATE, 0.3, 0.9),
            ("8 kHz", lambda clip: soxr.resample(clip, RATE, 8_000), 8_000, 0.4, 0.9),
        ):
            changed = [times(self._events(change(clip), rate=rate), "trigger") for clip in clips]
            same = [
                len(a) == len(b) and np.allclose(a, b, 0, within_s)
                for a, b in zip(usual, changed, strict=True)
            ]
            yield Figure(f"same triggers within {within_s} s: {name}", float(np.mean(same)), least)

    def bleed(self) -> Iterator[Figure]:
        """A speaks, then B, then both."""
        for bleed_db, apart_db, direct_db in (-25, 20, 5), (-15, 0, 5), (-6, 0, 5), (-6, 20, 5), (-6, 20, 80):
            alone, both = [], []
            for trial in range(_TRIALS // 2):
                first, second = self._pick(self._turns), self._pick(self._turns)
                at = 2 + len(first) / RATE
                overlap = at + 1 + len(second) / RATE
                voices = [
                    track(overlap + 4, [(start, clip), (overlap, self._pick(self._reading)[: 3 * RATE])])
                    for start, clip in ((1, first), (at, second))
                ]
                gains_db = [0, -apart_db] if trial % 2 else [-apart_db, 0]
                events = self._events(microphones(voices, self._rng, bleed_db, gains_db, direct_db))
                a, b = (_speech(events, name, overlap + 4) for name in "AB")
                for own, other, start, end in (a, b, 1, at - 1), (b, a, at, overlap - 1):
                    part = slice(round(start * 100), round(end * 100))
                    alone.append(own[part].mean() > 0.5 and not other[part].any())
                both.append(min(each[round(overlap * 100) + 25 :][:275].mean() for each in (a, b)) > 0.5)
            rig = f"bleed {bleed_db} dB{', no room' * (direct_db > 20)}, gains {apart_db} dB apart"
            yield Figure(f"{rig}: speaker alone credited", float(np.mean(alone)), 0.8)
            yield Figure(
                f"{rig}: both credited in overlap", float(np.mean(both)), 0.55 if direct_db > 20 else 0.7
            )

    def losses(self) -> Iterator[Figure]:
        """A's microphone turns to zeros somewhere in mid-turn. B speaks later."""
        for marked in True, False:
            quiet, answered = [], []
            for _ in range(_TRIALS):
                first, second = self._pick(self._turns), self._pick(self._turns)
                at = 4 + len(first) / RATE
                voices = [track(at + len(second) / RATE + 3, [turn]) for turn in ((0.5, first), (at, second))]
                heard = microphones(voices, self._rng, self._rng.uniform(-25, -6))
                sounding = np.flatnonzero(np.abs(voices[0]) > gain(-26))
                cut = self._rng.choice(sounding[len(sounding) // 4 : -len(sounding) // 4])
                heard[cut:, 0] = 0
                taker = TurnTaker(["A", "B"], model=self._model, lull_s=0)
                events = taker.push(heard[:cut]) + taker.push(heard[cut:], missing=["A"] * marked)
                quiet.append(not [t for t in times(events, "trigger") if cut / RATE < t < at])
                answered.append(any(t > at for t in times(events, "trigger", addressee="B")))
            how = "lost" if marked else "muted"
            yield Figure(f"a microphone {how} in mid-word: no trigger from it", float(np.mean(quiet)), 0.85)
            yield Figure(
                f"a microphone {how} in mid-word: the other is answered", float(np.mean(answered)), 0.9
            )

    def headsets(self) -> Iterator[Figure]:
        heard, marked = [], []
        for clip, spans in recordings.headsets(self._data).values():
            events = self._events(clip)
            for name, own in zip("AB", spans, strict=True):
                heard.append(_speech(events, name, len(clip) / RATE))
                at = np.arange(len(heard[-1])) / 100
                marked.append(
                    np.any(
                        [(start - 0.2 <= at) & (at < end + 0.2) for start, end in [(-1, -1), *own]], axis=0
                    )
                )
        speech, truth = np.concatenate(heard), np.concatenate(marked)
        yield Figure(
            "real headsets: share of unmarked time taken for speech", float(speech[~truth].mean()), most=0.05
        )
        yield Figure("real headsets: share of loosely marked speech heard", float(speech[truth].mean()), 0.6)

    def backchannels(self) -> Iterator[Figure]:
        """The second wearer plays the robot. At 3 s the first gives a backchannel, or takes the floor."""
        barged: dict[str, list[bool]] = {"bc": [], "take": []}
        for name, (clip, _) in recordings.headsets(self._data).items():
            events = self._events(clip[:, 0], (0, 9), clip[:, 1])
            barged[name.split("-")[2]].append(any(t < 4.5 for t in times(events, "barge_in")))
        yield Figure(
            f"{len(barged['bc'])} real backchannels: no barge-in", 1 - float(np.mean(barged["bc"])), 0.4
        )
        yield Figure(
            f"{len(barged['take'])} real interruptions: barge-in within 1.5 s",
            float(np.mean(barged["take"])),
            0.8,
        )

    def echo(self) -> Iterator[Figure]:
        short = self._short_words()
        for referenced in True, False:
            ignored, interrupted, answered, let_pass = [], [], [], []
            for trial in range(_TRIALS):
                # A turn, then the robot. Its echo comes `delay_s` after it is said to speak.
                opening, delay_s = self._pick(self._turns), self._rng.uniform(0.3, 1.4)
                start = 1.5 + len(opening) / RATE
                voice = track(start + 11, [(start, self._pick(self._reading)[: 5 * RATE])])
                voice[round((start + 4.9) * RATE) :][:1_600] *= np.linspace(1, 0, 1_600)
                played = levelled(voice.clip(-0.06, 0.06)) if trial % 4 == 0 else voice
                level, people = gain(self._rng.uniform(-30, 0)), 1 + trial % 2
                echo = (
                    np.stack([through_room(played, self._rng, 0, delay_s) for _ in range(people)], 1) * level
                )

                scenes = []
                for at, clip in (
                    (0, np.zeros(0, np.float32)),
                    (cut_in := start + delay_s + 1.5, self._pick(self._turns)),
                    (reply := start + delay_s + 5.2, self._pick(short)),
                    (cut_in, self._pick(short)),
                ):
                    voices = [track(start + 11, [(0.5, opening), (at, clip)]), track(start + 11)][:people]
                    heard = microphones(voices, self._rng) + echo
                    events = self._events(heard, (start, start + 5), voice if referenced else None)
                    scenes.append(events[[event.type for event in events].index("robot_start") + 1 :])
                ignored.append([event.type for event in scenes[0]] == ["robot_end"])
                interrupted.append(
                    any(0 < t - cut_in - _MARGIN_S <= 0.5 for t in times(scenes[1], "barge_in"))
                )
                answered.append(any(t > reply for t in times(scenes[2], "trigger")))
                let_pass.append(not times(scenes[3], "barge_in"))
            how = "with its audio" if referenced else "told only when it speaks"
            least = 0.95 if referenced else 0.8
            yield Figure(f"robot, {how}: echo causes no event", float(np.mean(ignored)), least)
            yield Figure(f"robot, {how}: barge-in within 0.5 s", float(np.mean(interrupted)), least - 0.1)
            yield Figure(f"robot, {how}: 150 ms reply answered", float(np.mean(answered)), least)
            yield Figure(f"robot, {how}: 150 ms word is no barge-in", float(np.mean(let_pass)), least)

    def _short_words(self) -> list[Audio]:
        """The loudest 150 ms of each turn."""
        peaks = [
            int(np.convolve(turn**2, np.ones(800), "same")[1_200:-1_200].argmax()) for turn in self._turns
        ]
        fade = np.minimum(1, np.minimum(np.arange(2_400), np.arange(2_400)[::-1]) / 240).astype(np.float32)
        return [levelled(turn[at:][:2_400] * fade) for turn, at in zip(self._turns, peaks, strict=True)]

    def noise(self) -> Iterator[Figure]:
        """A wears one microphone. The other lies on the table."""
        rng, seconds = self._rng, 14
        clock = np.arange(seconds * RATE) / RATE

        def talk(talkers: int) -> Audio:
            voices = [
                np.concatenate([self._pick(self._reading) for _ in range(4)])[RATE:] for _ in range(talkers)
            ]
            return through_room(track(seconds, [(0, voice) for voice in voices]), rng, -6)

        def white() -> Audio:
            return rng.standard_normal(len(clock)).astype(np.float32)

        for name, make, levels_db in (
            ("fan", lambda: np.convolve(white(), 0.97 ** np.arange(200), "same"), (-38, -60)),
            ("hum", lambda: sum(np.sin(2 * np.pi * 50 * k * clock) / k for k in range(1, 9)), (-60, -34)),
            (
                "typing",
                lambda: white() * np.convolve(rng.random(len(clock)) < 4e-4, 0.99 ** np.arange(500), "same"),
                (-60, -36),
            ),
            ("distant talk", lambda: talk(1), (-60, -46)),
            ("crowd", lambda: talk(8), (-42, -42)),
        ):
            right = []
            for _ in range(_TRIALS // 2):
                turn = self._pick(self._turns)[: 7 * RATE]
                heard = microphones([track(seconds, [(3, turn)]), track(seconds)], rng)
                for channel, db in enumerate(levels_db):
                    heard[:, channel] += (sound := make()) / np.std(sound) * gain(db)
                events, end = self._events(heard), 3 + len(turn) / RATE - _MARGIN_S
                answered = any(0 <= t - end <= 3.5 for t in times(events, "trigger", addressee="A"))
                right.append(answered and not [t for t in times(events, "trigger") if not 3 < t <= end + 3.5])
            yield Figure(f"{name}: wearer answered, and no trigger from it", float(np.mean(right)), 0.8)


def _speech(events: list[AnyEvent], name: str, seconds: float) -> Audio:
    """Whether a person was speaking, each 10 ms."""
    speaking = np.zeros(round(seconds * 100), bool)
    for event in events:
        if isinstance(event, SpeechStart | SpeechEnd) and event.participant == name:
            started = isinstance(event, SpeechStart)
            speaking[round((event.onset if started else event.offset) * 100) :] = started
    return speaking


def main() -> int:
    groups = [
        "turns",
        "hesitations",
        "formats",
        "bleed",
        "losses",
        "headsets",
        "backchannels",
        "echo",
        "noise",
    ]
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    args = parser.parse_args()
    checks = Checks(args.data, args.split, args.model)
    return report(figure for group in args.only for figure in getattr(checks, group)())


if __name__ == "__main__":
    sys.exit(main())
