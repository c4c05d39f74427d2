"""The exceptions. The Rust side raises these too, by name."""

import difflib
import reprlib
from collections.abc import Iterable


class ForetickError(Exception):
    """The base of every exception that foretick raises."""


class SchemaError(ForetickError):
    """The schema cannot work."""


class UnknownNameError(ForetickError, AttributeError):
    """There is no field, kind, message, effect or option of that name."""


class InvalidValueError(ForetickError, ValueError, TypeError):
    """A value is NaN, of the wrong type, too long, or out of range for a setting."""


class StaleEntityError(ForetickError):
    """The entity no longer exists."""


class ReadOnlyError(ForetickError):
    """The entity is drawn or remote, and cannot be written here."""


class TableFullError(ForetickError):
    """There is no room for another entity of that kind."""


class QueueFullError(ForetickError):
    """The message was not sent, because a queue is full."""


class PredictedTooLargeError(ForetickError):
    """What a player owns and predicts does not fit one packet."""


class NotAllowedError(ForetickError):
    """The call is not allowed on this side, inside a step, or after `close()`."""


class RefusedError(ForetickError):
    """The server turned this client away, or did not answer its token."""


class FileError(ForetickError):
    """A trace or a recording could not be read. The message gives the line and the cause."""


class RecordingError(FileError):
    """A recording is damaged, foreign or newer, or is of another game or side."""


def wrong(name: str, expected: str, value: object) -> InvalidValueError:
    return InvalidValueError(f"{name} must be {expected}, not {reprlib.repr(value)}")


def unknown(
    owner: str, what: str, name: object, known: Iterable[str]
) -> UnknownNameError:
    names = list(dict.fromkeys(known))
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = (
        f"did you mean {close[0]!r}?"
        if close
        else f"it has {', '.join(names) or 'none'}"
    )
    return UnknownNameError(f"{owner} has no {what} {name!r}; {hint}")


def only_options(
    owner: str, given: Iterable[str], known: Iterable[str], what: str = "option"
) -> None:
    names = list(known)
    for name in given:
        if name not in names:
            raise unknown(owner, what, name, names)
