"""Lhotse's manifests. Its tools take a supervision for speech, so the rest has manifests of its own."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from robot_tt.clock import SAMPLE_RATE
from robot_tt.sessions.exports.subject import Files, Subject, text_file
from robot_tt.sessions.exports.tiers import INSTANT_S

_MANIFESTS = {"speech": "supervisions", "labels": "supervisions_labels", "other": "supervisions_other"}
_SHORTEST_S = 0.001


def files(subjects: Sequence[Subject]) -> Files:
    # Lhotse refuses a recording that is empty or has no sound.
    heard = [subject for subject in subjects if subject.session.samples and subject.sounds]
    yield "recordings.jsonl", text_file(_json(map(_recording, heard)))
    for kind, name in _MANIFESTS.items():
        yield f"{name}.jsonl", text_file(_json(_supervisions(heard, kind)))


def _json(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    """In ASCII, since Lhotse opens a manifest in the system's own encoding."""
    return map(json.dumps, rows)


def _recording(subject: Subject) -> dict[str, Any]:
    return {
        "id": subject.name,
        "sources": [
            {"type": "file", "channels": [channel], "source": str(sound.link)}
            for channel, sound in enumerate(subject.sounds)
        ],
        "sampling_rate": SAMPLE_RATE,
        "num_samples": subject.session.samples,
        "duration": subject.session.duration,
        "channel_ids": list(range(len(subject.sounds))),
    }


def _supervisions(subjects: Sequence[Subject], kind: str) -> Iterator[dict[str, Any]]:
    for subject in subjects:
        people, duration = subject.session.header.take.people, subject.session.duration
        rows = [(span, tier) for tier in subject.tiers if tier.kind == kind for span in tier.spans]
        for number, (span, tier) in enumerate(sorted(rows, key=lambda row: row[0].start), 1):
            start, end, custom = span.start, span.end, dict[str, Any](tier=tier.name)
            if tier.instants:  # a supervision must lie within the audio, and have a length
                start = max(0.0, min(start, duration - _SHORTEST_S))
                end, custom["t"] = min(start + INSTANT_S, duration), span.start
            row = {
                "id": f"{subject.name}-{kind}-{number:06}",
                "recording_id": subject.name,
                "start": round(start, 7),
                "duration": round(end - start, 7),
                "channel": list(range(len(people))) if tier.seat is None else tier.seat,
                "custom": custom,
            }
            if tier.seat is not None:
                row["speaker"] = subject.speakers[tier.seat]
                if tier.seat < len(people):
                    custom["code"] = people[tier.seat].code
            if span.text != tier.filler:
                row["text"] = span.text
            yield row
