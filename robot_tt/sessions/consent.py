"""What may be recorded of whom. Every microphone hears everyone, and the camera sees everyone."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from robot_tt.errors import InputError, RefusedError
from robot_tt.participants import index_of
from robot_tt.protocol import Participant, Take


def seated(take: Take, names: Sequence[str]) -> Take:
    """With one entry for each seat, in order."""
    people = [Participant(name) for name in names]
    for person in take.people:
        if [other.name for other in take.people].count(person.name) > 1:
            raise InputError(f"{person.name} is in the take twice: give each seat once")
        people[index_of(person.name, names)] = replace(person, code=person.code.strip())
    return replace(take, people=people)


def check(take: Take, empty: Collection[str], video: bool = False) -> None:
    """Raises RefusedError unless all who are present may be recorded."""
    for medium in ["audio", "video"] if video else ["audio"]:
        if lacking := _lacking(take, empty, medium):
            raise RefusedError(
                f"this take has no consent to {medium} from {', '.join(lacking)}, and nobody in the "
                "room can be left out of a recording: "
                f"start a take that notes their consent to {medium}, or mark their seat empty"
            )


def allows_video(take: Take, empty: Collection[str]) -> bool:
    return not _lacking(take, empty, "video")


def is_personal(take: Take) -> bool:
    """Its details belong to the people who are there now, and would be wrong for others."""
    return any(person != Participant(person.name) for person in take.people)


def _lacking(take: Take, empty: Collection[str], medium: str) -> list[str]:
    """Where no consent is noted at all, that is left to the operator. Where any is, only a yes counts."""
    noted = any((person.audio_consent, person.video_consent) != (None, None) for person in take.people)
    return [
        person.name
        for person in take.people
        if noted and person.name not in empty and not getattr(person, f"{medium}_consent")
    ]
