"""Read ELAN's annotation format, EAF."""

import math
import re
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from robot_tt.errors import InputError
from robot_tt.sessions.imports.recordings import SUFFIXES
from robot_tt.sessions.imports.text import read_xml, seconds
from robot_tt.sessions.imports.tiers import Link, Mark, Sheet, check

_Slots = tuple[str, str]


def read(path: Path, encoding: str = "utf-8") -> list[Sheet]:
    """XML names its own encoding."""
    root = read_xml(path)
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError(f"{path}: it is not an ELAN document; give an .eaf file")
    if any(header.get("TIME_UNITS", "milliseconds") != "milliseconds" for header in root.iter("HEADER")):
        raise InputError(f"{path}: its times are not in milliseconds; save it again from ELAN")
    times = {
        slot.get("TIME_SLOT_ID", ""): seconds(value, f"{path}, time slot {slot.get('TIME_SLOT_ID')}") / 1000
        for slot in root.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    _interpolate(root, times)
    slots = _slots(root)
    sheet = Sheet(links=[link for each in root.iter("MEDIA_DESCRIPTOR") if (link := _link(each, path))])
    for tier in root.iter("TIER"):
        name = tier.get("TIER_ID", "")
        marks = sheet.new_tier(name)
        for each in tier.iterfind("ANNOTATION/*"):
            id = each.get("ANNOTATION_ID", "")
            start, end = (times.get(slot, math.nan) for slot in slots.get(id, ("", "")))
            where = f"{path}, annotation {id} of {name!r}"
            marks.append(Mark(start, end, each.findtext("ANNOTATION_VALUE", ""), where))
    return [sheet]


def _ends(annotation: Element) -> _Slots:
    return annotation.get("TIME_SLOT_REF1", ""), annotation.get("TIME_SLOT_REF2", "")


def _slots(root: Element) -> dict[str, _Slots]:
    """Those of each annotation. A reference annotation has its parent's."""
    slots = {each.get("ANNOTATION_ID", ""): _ends(each) for each in root.iter("ALIGNABLE_ANNOTATION")}
    children: dict[str, list[str]] = {}
    for each in root.iter("REF_ANNOTATION"):
        children.setdefault(each.get("ANNOTATION_REF", ""), []).append(each.get("ANNOTATION_ID", ""))
    placed = list(slots)
    for parent in placed:
        for child in children.pop(parent, ()):
            slots[child] = slots[parent]
            placed.append(child)
    return slots


def _interpolate(root: Element, times: dict[str, float]) -> None:
    """Unaligned slots divide the time between their aligned neighbours evenly, as ELAN shows them."""
    unaligned = {each.get("TIME_SLOT_ID", "") for each in root.iter("TIME_SLOT")} - times.keys()
    tiers = [dict(map(_ends, tier.iter("ALIGNABLE_ANNOTATION"))) for tier in root.iter("TIER")]
    left = math.inf
    while 0 < len(unaligned) < left:  # a tier may come before the one that it divides
        left = len(unaligned)
        for following in tiers:
            for first in [slot for slot in following if slot in times]:
                between, last = list[str](), following[first]
                while last in unaligned and last in following and len(between) < left:
                    between.append(last)
                    last = following[last]
                if last in times:
                    step = (times[last] - times[first]) / (len(between) + 1)
                    times |= {slot: times[first] + step * n for n, slot in enumerate(between, 1)}
                    unaligned.difference_update(between)


def _link(descriptor: Element, path: Path) -> Link | None:
    """Files are moved together more often than not, so the absolute address is tried last."""
    relative, whole = descriptor.get("RELATIVE_MEDIA_URL", ""), descriptor.get("MEDIA_URL", "")
    name = PureWindowsPath(relative or whole)
    if name.suffix.lower() not in SUFFIXES:
        return None
    # Some programs percent-escape an address and ELAN does not. A drive's letter needs no slash before it.
    addresses = [re.sub(r"^file:(/*(?=[A-Za-z]:)|/*(?=/)|)", "", url) for url in (relative, name.name, whole)]
    places = [path.parent / form for each in addresses if each for form in (each, unquote(each))]
    origin_s = seconds(descriptor.get("TIME_ORIGIN", "0"), f"{path}, TIME_ORIGIN") / 1000
    check([Mark(origin_s, origin_s, "", f"{path}, TIME_ORIGIN")])
    return Link(places, origin_s)
