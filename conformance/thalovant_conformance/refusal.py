"""Turning bad input down, with the reason."""

import difflib
import importlib.util
from collections.abc import Iterable


class Refused(Exception):
    """Input that cannot be used. The command line prints the message and exits with 2."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is unknown, and which known name is nearest."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.3)
    return f"unknown {what} {name!r}" + (f"; the nearest is {nearest[0]!r}" if nearest else "")


def require(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise Refused(f"{module} is missing: install this package's `conformance` extra")
