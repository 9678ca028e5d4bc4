"""ELAN's annotation format, EAF 3.0."""

import contextlib
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from robot_tt.sessions.exports.naming import one_line
from robot_tt.sessions.exports.subject import Files, Subject
from robot_tt.sessions.exports.tiers import ticks

_TYPE = "default-lt"
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def files(subjects: Sequence[Subject]) -> Files:
    return [(f"{subject.name}.eaf", partial(_write, subject)) for subject in subjects]


def _write(subject: Subject, path: Path) -> None:
    date = subject.session.header.started.isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="robot-tt", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if subject.video:
        _link(header, Path(subject.video), "video/mp4", subject.out)
    for sound in subject.sounds:
        _link(header, sound.link, "audio/x-wav", subject.out)

    order = SubElement(root, "TIME_ORDER")
    slots: list[tuple[int, Element, str]] = []
    speakers = [*map(one_line, subject.session.names), "robot"]
    for tier in subject.tiers:
        row = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=tier.name)
        if tier.seat is not None:
            row.set("PARTICIPANT", speakers[tier.seat])
        for start, end, text in ticks(tier, 1000):
            id = f"a{len(slots) // 2 + 1}"
            annotation = SubElement(SubElement(row, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ANNOTATION_ID=id)
            SubElement(annotation, "ANNOTATION_VALUE").text = text
            slots += (start, annotation, "TIME_SLOT_REF1"), (end, annotation, "TIME_SLOT_REF2")
    for number, (ms, annotation, side) in enumerate(sorted(slots, key=lambda slot: slot[0]), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(ms))
        annotation.set(side, f"ts{number}")

    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true")
    indent(root)
    ElementTree(root).write(path, "UTF-8", xml_declaration=True)


def _link(header: Element, link: Path, mime_type: str, out: Path) -> None:
    """ELAN's URLs are paths with no percent-escapes. It tries the relative one if the other fails."""
    relative = link.name
    if out.is_absolute():
        with contextlib.suppress(ValueError):  # on another of Windows's drives
            relative = Path(os.path.relpath(link, out)).as_posix()
    relative = relative if relative.startswith("../") else f"./{relative}"
    whole = f"file:///{link.as_posix().removeprefix('/')}" if link.is_absolute() else f"file:{relative}"
    SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=whole, MIME_TYPE=mime_type, RELATIVE_MEDIA_URL=relative)
