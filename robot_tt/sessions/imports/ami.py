"""Make a session of each seat of an AMI meeting."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from robot_tt.audiofile import AudioFile
from robot_tt.clock import SAMPLE_RATE, to_samples
from robot_tt.errors import InputError
from robot_tt.protocol import Participant, Take
from robot_tt.sessions import format
from robot_tt.sessions.format import Imported
from robot_tt.sessions.imports import rttm, seats, sound, writing
from robot_tt.sessions.imports.nxt import Corpus, Speaker
from robot_tt.sessions.imports.spans import SHORTEST_PAUSE_S, joined
from robot_tt.sessions.imports.spurts import spurts
from robot_tt.sessions.imports.tiers import Tiers, check_within
from robot_tt.sessions.timeline import Span

# So that the last silence can hold a decision, as any other does.
_TAIL_S = 3.0


def activity_files(folder: Path) -> list[Path]:
    found = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() == ".rttm")
    if not found:
        raise InputError(f"{folder}: it holds no RTTM file; give the folder with MEETING.rttm in or under it")
    return found


def headsets(corpus: Corpus, meeting: str, folder: Path) -> dict[str, Path]:
    """Each seat's file, or none unless all are there."""
    for place in (folder / meeting / "audio", folder / meeting, folder):
        paths = {
            seat: place / f"{meeting}.Headset-{speaker.channel}.wav"
            for seat, speaker in corpus.speakers[meeting].items()
        }
        if all(path.is_file() for path in paths.values()):
            return paths
    return {}


def import_meeting(
    corpus: Corpus, activity: Path, audio: dict[str, Path], out: Path
) -> Iterator[Path | InputError]:
    """Yields each seat's session, or why it was not made. `activity` is named for the meeting."""
    meeting = activity.stem
    speakers, tiers, words = corpus.speakers[meeting], rttm.read(activity), corpus.words(meeting)
    speech = _by_seat(tiers, meeting, speakers)
    spoken = {seat: spurts(speech[seat], words[seat]) for seat in speakers}
    focus = {seat: corpus.focus(meeting, seat) for seat in speakers}
    with writing.scratch(out) as shared:
        duration = max(spans[-1].end for spans in speech.values() if spans) + _TAIL_S
        duration = _convert(audio, shared, tiers) if audio else to_samples(duration) / SAMPLE_RATE
        for seat, speaker in speakers.items():
            task = seats.task(seat, spoken, focus, duration)
            people = [Participant(name, speakers[name].code) for name in task.speech]
            conversation = writing.Conversation(
                imported=Imported(f"AMI Meeting Corpus, {meeting}", duration, bool(audio), "annotated"),
                take=Take(people, group=corpus.group(meeting), wizard=speaker.code),
                speech=task.speech,
                robot=task.robot,
                labels=task.labels,
                cues=task.cues,
            )
            folder = out / f"{meeting}.{seat}"
            try:
                with writing.staged(folder) as hidden:
                    if audio:
                        _share(shared, list(task.speech), hidden)
                        sound.keep_only(task.robot, shared / seat, hidden / format.ROBOT_AUDIO)
                        sound.seal([hidden / format.ROBOT_AUDIO], to_samples(duration))
                    writing.write(hidden, conversation)
            except InputError as error:
                yield error
            else:
                yield folder


def _by_seat(tiers: Tiers, meeting: str, speakers: dict[str, Speaker]) -> dict[str, list[Span]]:
    """RTTM files in use call a speaker ES2011a.A, or by the corpus's code."""
    seat_of = {
        name: seat for seat, each in speakers.items() for name in (f"{meeting}.{seat}", seat, each.code)
    }
    speech: dict[str, list[Span]] = {seat: [] for seat in speakers}
    for name, marks in tiers.items():
        if name not in seat_of:
            known = ", ".join(f"{meeting}.{seat}" for seat in speakers)
            raise InputError(f"{marks[0].where}: {name} is not in {meeting}; use one of {known}")
        speech[seat_of[name]] += [Span(mark.start, mark.end) for mark in marks if mark.end > mark.start]
    if not any(speech.values()):
        raise InputError(f"{marks[0].where}: no speech in the file has any length; restore it")
    return {seat: joined(spans, SHORTEST_PAUSE_S) for seat, spans in speech.items()}


def _convert(audio: dict[str, Path], shared: Path, tiers: Tiers) -> float:
    """A track for each seat, under the seat's name. A few of the corpus's headset files have two channels."""
    samples = max(sound.split(AudioFile(path), [shared / seat]) for seat, path in audio.items())
    duration = sound.seal([shared / seat for seat in audio], samples)
    check_within((mark for marks in tiers.values() for mark in marks), duration)
    return duration


def _share(shared: Path, names: Sequence[str], folder: Path) -> None:
    for index, name in enumerate(names):
        target = folder / format.audio_name(index)
        with contextlib.suppress(OSError):  # not every file system has hard links
            os.link(shared / name, target)
        if not target.exists():
            shutil.copy(shared / name, target)
