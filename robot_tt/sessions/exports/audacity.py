"""Audacity's label tracks. A file is one track, so the operator's labels get one to themselves."""

from collections.abc import Iterator, Sequence

from robot_tt.sessions.exports.subject import Files, Subject, text_file


def files(subjects: Sequence[Subject]) -> Files:
    return [
        (f"{subject.name}.{kind}.txt", text_file(_lines(subject, kind)))
        for subject in subjects
        for kind in ("labels", "speech", "other")
    ]


def _lines(subject: Subject, kind: str) -> Iterator[str]:
    rows = [(span, tier) for tier in subject.tiers if tier.kind == kind for span in tier.spans]
    for span, tier in sorted(rows, key=lambda row: row[0].start):
        words = [tier.name] * (kind != "labels") + [span.text] * (span.text != tier.filler)
        yield f"{span.start:.6f}\t{span.end:.6f}\t{': '.join(words)}"
