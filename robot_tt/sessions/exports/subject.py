"""One session as an export sees it: its name there, its annotations, and where its media will be."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from robot_tt.sessions import faces, format
from robot_tt.sessions.exports.naming import distinct, word
from robot_tt.sessions.exports.tiers import Placed, Tier, Time, placed, tiers
from robot_tt.sessions.session import Session
from robot_tt.sessions.timeline import Span

# Each file's name, and what writes it to a given path.
Files = Iterable[tuple[str, Callable[[Path], object]]]


class Sound(NamedTuple):
    """`link` is how annotations refer to it. If `copy` is set, the export holds it under that name."""

    source: Path
    link: Path
    copy: str | None


class Subject(NamedTuple):
    """`speakers` and `sounds` have one for each person, then the robot. `labels` has the discarded too.

    A session without audio has no `sounds`. `out` is the export's folder, or "." if that will be moved.
    """

    session: Session
    name: str
    speakers: list[str]
    labels: list[Placed]
    facing: dict[str, list[Span]]
    tiers: list[Tier]
    sounds: list[Sound]
    video: str | None
    out: Path


def subjects(sessions: Sequence[Session], out: Path, time: Time, media: bool) -> list[Subject]:
    by_path = {session.path.resolve(): session for session in sessions}
    counts = Counter(word(path.name).casefold() for path in by_path)
    names = distinct(
        word(path.name if counts[word(path.name).casefold()] == 1 else f"{path.parent.name[:32]}_{path.name}")
        for path in by_path
    )
    everyone = []
    for name, session in zip(names, by_path.values(), strict=True):
        robot, *people = distinct(["robot", *map(word, session.names)])
        labels = placed(session.all_labels, time)
        facing = faces.spans(session) if session.video_consented else {name: [] for name in session.names}
        sources = (*session.audio_paths, session.robot_path) if session.has_audio else ()
        everyone.append(
            Subject(
                session,
                name,
                [*people, robot],
                labels,
                facing,
                tiers(session, labels, facing),
                [_sound(source, session.samples, f"{name}.{source.name}", out, media) for source in sources],
                f"{name}.mp4" if media and session.video_consented and session.pictures else None,
                out,
            )
        )
        session.forget_journal()
    return everyone


def text_file(lines: Iterable[str]) -> Callable[[Path], object]:
    return lambda path: path.write_bytes("".join(f"{line}\n" for line in lines).encode())


def _sound(source: Path, samples: int, copy: str, out: Path, media: bool) -> Sound:
    """Other programs trust a WAV header, so a file that a crash left out of step is linked by a copy."""
    link = source.resolve()
    if not media and _is_whole(source, samples) and str(link).isprintable():
        return Sound(source, link, None)
    return Sound(source, out / copy, copy)


def _is_whole(path: Path, samples: int) -> bool:
    if not path.is_file() or path.stat().st_size != format.WAV_HEADER_BYTES + 2 * samples:
        return False
    with path.open("rb") as file:
        return file.read(format.WAV_HEADER_BYTES) == format.wav_header(2 * samples)
