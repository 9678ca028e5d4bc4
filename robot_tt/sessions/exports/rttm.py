"""RTTM: who spoke when. Readers take every row for speech, so it holds nothing else."""

from collections.abc import Iterator, Sequence

from robot_tt.sessions.exports.subject import Files, Subject, text_file


def files(subjects: Sequence[Subject]) -> Files:
    return [(f"{subject.name}.rttm", text_file(_lines(subject))) for subject in subjects]


def _lines(subject: Subject) -> Iterator[str]:
    speech = [tier for tier in subject.tiers if tier.kind == "speech"]
    rows = [
        (span.start, span.end - span.start, speaker)
        for tier, speaker in zip(speech, subject.speakers, strict=True)
        for span in tier.spans
    ]
    for start, length, speaker in sorted(rows):
        yield f"SPEAKER {subject.name} 1 {start:.6f} {length:.6f} <NA> <NA> {speaker} <NA> <NA>"
