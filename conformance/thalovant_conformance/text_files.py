"""Reading and writing text files, all in UTF-8."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from .refusal import Refused

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refused(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}") from None


def read_leniently(path: Path) -> str:
    """A log or a source file, in which a bad byte is no reason to stop."""
    return path.read_text(encoding="utf-8", errors="replace")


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


def check_writable(path: Path) -> None:
    """Refuse an output file before the run, not after it."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise Refused(f"cannot write {path}: it must be a file in a writable folder")
