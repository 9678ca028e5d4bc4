"""Make a session of each seat of an AMI meeting."""

from collections.abc import Iterator
from pathlib import Path

from robot_tt.audiofile import AudioFile
from robot_tt.clock import SAMPLE_RATE, to_samples
from robot_tt.errors import InputError
from robot_tt.protocol import Participant, Take
from robot_tt.sessions import format
from robot_tt.sessions.format import Imported
from robot_tt.sessions.imports import rttm, seats, sound, writing
from robot_tt.sessions.imports.nxt import Corpus, Speaker
from robot_tt.sessions.imports.spans import SHORTEST_PAUSE_S, TAIL_S, joined
from robot_tt.sessions.imports.spurts import spurts
from robot_tt.sessions.imports.tiers import Mark, check
from robot_tt.sessions.timeline import Span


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
    speakers, words = corpus.speakers[meeting], corpus.words(meeting)
    marks = _by_seat(activity, speakers)
    speech = {
        seat: joined((Span(mark.start, mark.end) for mark in own if mark.end > mark.start), SHORTEST_PAUSE_S)
        for seat, own in marks.items()
    }
    if not any(speech.values()):
        raise InputError(f"{activity}: it holds no speech; restore it")
    spoken = {seat: spurts(speech[seat], words[seat]) for seat in speakers}
    focus = {seat: corpus.focus(meeting, seat) for seat in speakers}
    with writing.scratch(out) as shared:
        duration = max(spans[-1].end for spans in speech.values() if spans) + TAIL_S
        duration = _convert(audio, shared, marks) if audio else to_samples(duration) / SAMPLE_RATE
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
                        for index, name in enumerate(task.speech):
                            sound.share(shared / name, hidden / format.audio_name(index))
                        sound.keep_only(task.robot, shared / seat, hidden / format.ROBOT_AUDIO)
                        sound.seal([hidden / format.ROBOT_AUDIO], to_samples(duration))
                    writing.write_header(hidden, conversation)
                    writing.write_rest(hidden, conversation)
            except InputError as error:
                yield error
            else:
                yield folder


def _by_seat(activity: Path, speakers: dict[str, Speaker]) -> dict[str, list[Mark]]:
    """A speaker is called ES2011a.A, A, or by the corpus's code."""
    meeting = activity.stem
    seat_of = {
        name: seat for seat, each in speakers.items() for name in (f"{meeting}.{seat}", seat, each.code)
    }
    sheet, *more = rttm.read(activity)
    if more:
        raise InputError(f"{activity}: it holds {more[0].name} as well as {sheet.name}; give each a file")
    by_seat: dict[str, list[Mark]] = {seat: [] for seat in speakers}
    for name, marks in sheet.tiers.items():
        if name not in seat_of:
            known = ", ".join(f"{meeting}.{seat}" for seat in speakers)
            raise InputError(f"{marks[0].where}: {name} is not in {meeting}; use one of {known}")
        check(marks)
        by_seat[seat_of[name]] += marks
    return by_seat


def _convert(audio: dict[str, Path], shared: Path, marks: dict[str, list[Mark]]) -> float:
    """A track for each seat, under the seat's name. Of a file with several channels, the first is taken."""
    samples = max(sound.split(AudioFile(path), [shared / seat]) for seat, path in audio.items())
    duration = sound.seal([shared / seat for seat in audio], samples)
    check((mark for own in marks.values() for mark in own), duration)
    return duration
