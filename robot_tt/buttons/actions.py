"""What each button does: a token, and the words of `robot-tt send` that it stands for."""

import argparse
import shlex
from typing import NoReturn

from robot_tt import words
from robot_tt.buttons.settings import ButtonSettings
from robot_tt.buttons.tokens import MAX_BYTES, folded
from robot_tt.errors import InputError
from robot_tt.protocol import AnyCommand

DEFAULTS = {
    **dict.fromkeys(("1", "cts", "answer"), "speak"),
    **dict.fromkeys(("2", "initiative"), "speak --initiative"),
    "3": "stop",
    "4": "retract",
    **{word: word for word in ("speak", "stop", "retract", "new_visitors", "start_take", "stop_take")},
    **{word: f"{word} toggle" for word in ("hold", "away")},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `robot-tt send --help`")


def check(settings: ButtonSettings) -> None:
    """Raises InputError for a bad token or action."""
    commands(settings)


def commands(settings: ButtonSettings) -> dict[bytes, AnyCommand]:
    """The configured actions go over the defaults, and an empty one removes a default."""
    parser = _Parser(add_help=False)
    words.add_commands(parser)
    actions = {
        _token(name): (name, action) for name, action in (*DEFAULTS.items(), *settings.actions.items())
    }
    return {token: _command(parser, *named) for token, named in actions.items() if named[1].strip()}


def _token(name: str) -> bytes:
    if not 0 < len(name) <= MAX_BYTES or max(name) > "\xff" or "\r" in name or "\n" in name:
        raise InputError(
            f"buttons.actions: {name[:MAX_BYTES]!r} cannot be a token; "
            f"use 1 to {MAX_BYTES} ASCII characters, without the line end"
        )
    return folded(name.encode("latin-1"))  # a byte for each character


def _command(parser: _Parser, name: str, action: str) -> AnyCommand:
    try:
        return words.command(parser.parse_args(shlex.split(action)), via="buttons")
    except InputError as error:
        raise InputError(f"buttons.actions, {name!r}: {error}") from None
    except ValueError:
        raise InputError(
            f"buttons.actions, {name!r}: a quote is not closed; put text with an apostrophe in double quotes"
        ) from None
