"""Find the audio that belongs to a label file."""

import os
import re
import unicodedata
from pathlib import Path

from robot_tt.errors import InputError
from robot_tt.sessions.imports.tiers import Link

SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff", ".aif")


def beside(labels: Path, stem: str, links: list[Link]) -> list[tuple[Path, float]]:
    """Each file with its origin: those that are linked, or else those named like the labels."""
    found = [next(filter(os.path.isfile, link.places), None) for link in links]
    if any(found):
        if lost := next((link for link, path in zip(links, found, strict=True) if not path), None):
            raise _no_audio(labels, f"it links {lost.places[0]}, which is not there")
        return [(path, link.origin_s) for link, path in zip(links, found, strict=True) if path]
    if paths := _named(labels.parent, stem):
        return [(path, links[0].origin_s if links else 0.0) for path in paths]
    cause = f"it links {links[0].places[0]}, which is not there" if links else f"no {stem}.wav lies beside it"
    raise _no_audio(labels, cause)


def is_robots(path: Path) -> bool:
    """As a session and its exports name the robot's track."""
    return f".{path.name}".endswith(".robot.wav")


def _named(folder: Path, stem: str) -> list[Path]:
    """STEM.wav or the like, or the STEM.mic1.wav... of an export."""
    try:
        files = {_plain(path.name): path for path in sorted(folder.iterdir())}
    except OSError as error:
        raise InputError(f"{folder}: cannot look for audio there ({error.strerror}); give --audio") from None
    stem = _plain(stem)
    whole = [files[stem + suffix] for suffix in SUFFIXES if stem + suffix in files]
    track = re.compile(rf"{re.escape(stem)}\.(mic\d|robot)\.wav")
    return whole[:1] or [path for name, path in files.items() if track.fullmatch(name)]


def _plain(name: str) -> str:
    """File systems differ in letter case and in how they spell an accent."""
    return unicodedata.normalize("NFC", name).casefold()


def _no_audio(labels: Path, cause: str) -> InputError:
    return InputError(f"{labels}: {cause}; give the recording with --audio, or add --no-audio")
