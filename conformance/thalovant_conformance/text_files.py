"""Reading the engine's data files, and refusing bad ones with the reason."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

#: The folder that holds `clauses/`, `gaps/` and `suites/`.
ROOT = Path(__file__).resolve().parent


class Refused(Exception):
    """Input that cannot be used. The command line prints the message and exits with 2."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refused(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refused(f"{path}: not valid TOML: {error}") from None


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A stack under test may put lone surrogates in a message.
        path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    except OSError as error:
        raise Refused(f"cannot write {path}: {error.strerror}") from None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is unknown, and which known name is nearest."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.3)
    return f"unknown {what} {name!r}" + (f"; the nearest is {nearest[0]!r}" if nearest else "")


def check_writable(path: Path) -> None:
    """Refuse an output file before the run, not after it."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise Refused(f"cannot write {path}: it must be a file in a writable folder")
