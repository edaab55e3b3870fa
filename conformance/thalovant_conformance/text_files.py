"""Reading and writing text files, all in UTF-8."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from thalovant_skillkit._tools import atomic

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
    write_texts({path: text})


def write_texts(files: Mapping[Path, str]) -> None:
    """All of the files, or none."""
    try:
        atomic.write_texts(files)
    except atomic.WriteError as error:
        raise Refused(str(error)) from None


def is_regular_file(path: Path) -> bool:
    """False for `/dev/stdout`, where a word of ours would become part of the document."""
    return not atomic.is_stream(path)


def check_writable(path: Path) -> None:
    """Refuse an output file before the run, not after it."""
    try:
        atomic.check_writable(path)
    except atomic.WriteError as error:
        raise Refused(str(error)) from None
