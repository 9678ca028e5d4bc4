"""Commands as people write them: after `robot-tt send`, and as a button's action."""

import argparse
from collections.abc import Callable
from typing import Any

import msgspec

from robot_tt import protocol
from robot_tt.errors import InputError, plain

# Each command's fields, in the order that words fill them, its usage and its purpose.
_COMMANDS = {
    "speak": (["text"], "[TEXT]", "make the robot speak now, and store a label"),
    "stop": ([], "", "silence the robot"),
    "retract": (["id"], "[ID]", "mark a label, by default the latest, as a mistake"),
    "queue": (["text"], "[TEXT]", "choose what is said next; with nothing, clear the queue"),
    "fill": (["slots"], "NAME=VALUE...", "give values to the script's slots"),
    "address": (["participant"], "[NAME]", "speak to this person; with none, to the last speaker"),
    "look": (["participant"], "[NAME]", "look at this person, or --bearing; with neither, follow the talk"),
    "seat": (
        ["participant", "bearing"],
        "NAME [DEGREES]",
        "seat someone to the robot's left; negative is right",
    ),
    "find_seat": (
        ["participant"],
        "[NAME]",
        "find this person's seat as they count aloud; with none, cancel",
    ),
    "name_face": (["participant", "track"], "NAME TRACK", "seat someone at a face that your program tracks"),
    "save_seats": ([], "", "write the seats to the configuration file, or print them"),
    "look_here": (["asked"], "[yes|no]", "store that all were asked to look at the robot, or away"),
    "mode": (["mode"], "auto|wizard|shadow", "choose who drives the robot"),
    "hold": (["on"], "[on|off|toggle]", "keep the model from triggering"),
    "away": (["on"], "[on|off|toggle]", "mark the operator as away"),
    "empty": (["participant", "on"], "NAME [on|off|toggle]", "mark a seat as empty"),
    "note": (["text"], "TEXT", "store a remark in the take"),
    "new_visitors": ([], "", "forget the conversation, and start the script again"),
    "start_take": ([], "", "start recording"),
    "stop_take": ([], "", "stop recording"),
    "next_condition": ([], "", "print the study's next condition for these people"),
    "wrong": (["on"], "[on|off|toggle]", "mark an answer, by default the latest, as wrong"),
    "rate": (
        ["participant", "human_like", "efficient", "attractive"],
        "NAME HUMAN_LIKE EFFICIENT ATTRACTIVE",
        "store a person's ratings of a take, each from 0 to 10",
    ),
    "abandon": (["on"], "[on|off]", "leave a finished take out of its study, and give its condition again"),
    "study_report": ([], "", "print the study's report, as JSON"),
    "status": ([], "", "print the service's state"),
    "claim": (["id"], "ID", "hold a turn while an answer is made"),
    "decline": (["id"], "ID", "give up a turn"),
    "say": (["id", "text"], "ID TEXT", "claim a turn and give its line"),
    "robot_started": (["id"], "[ID]", "report that the robot is audible"),
    "robot_ended": ([], "", "report that the robot is quiet"),
    "facing": (["facing"], "NAME=SHARE...", "report how surely people face the robot"),
    "transcript": (["participant", "text"], "NAME TEXT", "give what a recogniser has heard so far"),
    "system": (["system"], "A|B|C", "choose when an expected phrase is answered"),
    "missing": (["participants"], "[NAME...]", "ignore these people's audio"),
}
_CASES: dict[str, Callable[[str], str]] = {"mode": str.lower, "system": str.upper}
_DESCRIBE_A_TAKE = ("start_take", "next_condition")
_SWITCH = {"on": True, "off": False, "toggle": None}
_YES_OR_NO = {"yes": True, "no": False}
_TAKE_TAGS = {
    "group": "the group of participants",
    "wizard": "who operates the robot",
    "condition": "the experimental condition",
}


def add_commands(
    parser: argparse.ArgumentParser, add_common: Callable[[argparse.ArgumentParser], None] = lambda _: None
) -> None:
    """`add_common` adds options that every command takes."""
    commands = parser.add_subparsers(dest="type", metavar="COMMAND", required=True)
    for name, (_, usage, purpose) in _COMMANDS.items():
        # With no defaults, an option given before the command's name survives.
        command = commands.add_parser(
            name,
            help=f"{usage}: {purpose}" if usage else purpose,
            description=f"{purpose.capitalize()}.",
            usage=f"%(prog)s [options] {usage}",
            add_help=parser.add_help,
            argument_default=argparse.SUPPRESS,
        )
        command.add_argument("words", nargs="*", default=[], help=argparse.SUPPRESS)
        _add_options(name, command)
        add_common(command)


def command(args: argparse.Namespace, via: str) -> protocol.AnyCommand:
    """`via` goes in the label of a `speak`. Raises InputError."""
    names, usage, _ = _COMMANDS[args.type]
    try:
        fields = {"type": args.type} | _from_words(names, args.words) | _from_options(vars(args), via)
        if "text" in fields and "line" in fields:
            raise ValueError("it has both text and --line")
        made: protocol.AnyCommand = msgspec.convert(fields, protocol.AnyCommand, strict=False)
        protocol.encode(made)
    except UnicodeEncodeError:
        raise InputError(
            f"cannot send {args.type}: its words are not UTF-8; set the terminal to that"
        ) from None
    except (msgspec.ValidationError, ValueError) as error:
        form = f"{args.type} {usage}" if usage else f"{args.type}, with any options from its --help"
        raise InputError(f"cannot send {args.type} ({plain(str(error))}): give {form}") from None
    return made


def _add_options(name: str, command: argparse.ArgumentParser) -> None:
    if name in ("speak", "queue"):
        command.add_argument("--line", metavar="NUMBER_OR_KEY", help="a line of the script")
    if name == "speak":
        command.add_argument("--to", metavar="NAME", help="the addressee")
        command.add_argument("--initiative", action="store_true", help="label it as owed to nobody")
    if name == "look":
        command.add_argument("--bearing", metavar="DEGREES", help="to the robot's left; negative is right")
    if name == "transcript":
        command.add_argument("--final", action="store_true", help="the utterance is over")
    if name == "wrong":
        command.add_argument("--id", help="the answer's trigger")
    if name in ("wrong", "rate", "abandon"):
        meant = "the take under way" if name == "wrong" else "the latest"
        command.add_argument("--take", metavar="NAME", help=f"a finished take's folder; by default {meant}")
    if name in _DESCRIBE_A_TAKE:
        command.add_argument("--code", action="append", metavar="NAME=CODE", help="a participant's code")
        for medium in ("audio", "video"):
            command.add_argument(
                f"--{medium}-consent",
                action="append",
                metavar="NAME=yes|no",
                help=f"whether a participant agrees to {medium} recording",
            )
        for tag, meaning in _TAKE_TAGS.items():
            command.add_argument(f"--{tag}", metavar="TEXT", help=meaning)
        command.add_argument("--practice", action="store_true", help="mark the take as practice")


def _from_words(names: list[str], words: list[str]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name in names:
        if name == "participants":
            fields[name], words = words, []
        elif not words:
            break
        elif name == "facing":
            fields[name], words = dict(word.rpartition("=")[::2] for word in words), []
        elif name == "slots":
            fields[name], words = _pairs(words), []
        elif name == "text":
            fields[name], words = " ".join(words), []
        elif name == "asked":
            fields["facing"], words = _choice(words[0], _YES_OR_NO), words[1:]
        elif name == "on":
            fields[name], words = _choice(words[0], _SWITCH), words[1:]
        else:
            fields[name], words = _CASES.get(name, str)(words[0]), words[1:]
    if words:
        raise ValueError(f"{words[0]!r} is a word too many")
    return fields


def _from_options(options: dict[str, Any], via: str) -> dict[str, object]:
    fields: dict[str, object] = {}
    if "final" in options:
        fields["final"] = True
    if options.get("to"):
        fields["addressee"] = options["to"]
    fields |= {name: options[name] for name in ("bearing", "id", "take") if name in options}
    if (line := options.get("line")) is not None:
        fields["line"] = int(line) if line.isdecimal() else line.lower()
    if options["type"] == "speak":
        fields |= {"kind": "initiative" if "initiative" in options else "answer", "via": via}
    if options["type"] in _DESCRIBE_A_TAKE:
        people: dict[str, dict[str, object]] = {}
        for field in ("code", "audio_consent", "video_consent"):
            for name, value in _pairs(options.get(field, [])).items():
                person = people.setdefault(name, {"name": name})
                person[field] = value if field == "code" else _choice(value, _YES_OR_NO)
        tags = {tag: options[tag] for tag in (*_TAKE_TAGS, "practice") if tag in options}
        fields["take"] = {"people": list(people.values()), **tags}
    return fields


def _pairs(words: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not name or not equals:
            raise ValueError(f"{word!r} is not NAME=VALUE; put a value with spaces in quotes")
        if pairs.setdefault(name, value) != value:
            raise ValueError(f"{name!r} has two values")
    return pairs


def _choice(word: str, choices: dict[str, Any]) -> object:
    if word.lower() not in choices:
        raise ValueError(f"{word!r} is not {' or '.join(choices)}")
    return choices[word.lower()]
