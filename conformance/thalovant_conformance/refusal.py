"""Turning bad input down, with the reason."""

import difflib
from collections.abc import Iterable


class Refused(Exception):
    """Input that cannot be used. The command line prints the message and exits with 2."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is unknown, and which known name is nearest."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.3)
    return f"unknown {what} {name!r}" + (f"; the nearest is {nearest[0]!r}" if nearest else "")
