"""Errors that a user can put right. The command line prints each as one line, with no traceback."""


class RobotTTError(Exception):
    """The message names the cause and says what to do."""


class InputError(RobotTTError, ValueError):
    """A bad argument, setting or file."""


class RefusedError(RobotTTError):
    """The service understood a command and would not carry it out."""


class NoServiceError(RobotTTError, TimeoutError):
    """The service did not answer."""


_KINDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "object": "a table",
    "array": "a list",
}


def plain(validation_message: str) -> str:
    """What msgspec says was expected, without Python's names for types."""
    problem = validation_message.partition(" - at `")[0].replace(" | null", "")
    for name, words in _KINDS.items():
        problem = problem.replace(f"`{name}`", words)
    return problem[:1].lower() + problem[1:]


def valid_text(value: object) -> str:
    """For JSON and for showing. A file's name, or a message that holds one, need not be valid text."""
    return str(value).encode(errors="replace").decode()
