"""The errors that bad input raises. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class StackelbergError(Exception):
    """Base of every error that this package raises on purpose."""


class GameError(StackelbergError, ValueError):
    """A game or a strategy breaks the rules."""


class FileError(StackelbergError):
    """A file cannot be read or written."""


class OptionError(StackelbergError, ValueError):
    """A solver, option or setting is unknown or has a bad value."""


class UnsupportedError(StackelbergError):
    """A solver or format does not take this kind of game."""


class TooLargeError(UnsupportedError):
    """A game is past a stated limit."""


class SolverError(StackelbergError):
    """A solver failed on valid input."""


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known names nearest to `name`."""
    names = [str(each) for each in known]
    folded = {each.casefold(): each for each in names}
    near = get_close_matches(str(name).casefold(), folded, n=3)
    if near:
        return "Did you mean " + " or ".join(repr(folded[each]) for each in near) + "?"
    if not names:
        return "There are none to choose from."
    return "Choose from: " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else ".")
