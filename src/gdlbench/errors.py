"""The ways in which a command ends early, each with its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """The command or its input is wrong: exit status 2."""


class RunError(Exception):
    """A well-formed run failed: exit status 1."""


class Interrupted(BaseException):
    """A signal asked us to stop: exit status 128 plus its number."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.status = 128 + number


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not one of `choices`."""
    names = [str(choice) for choice in choices]
    close = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"Unknown {kind} '{name}'.{hint}\nChoices: {', '.join(names) or 'none'}")
