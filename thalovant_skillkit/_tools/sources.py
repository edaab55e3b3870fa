"""Read an author's files, turning every way that can fail into one error that names the file."""

from __future__ import annotations

import ast
import json
import os
import stat
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thalovant_skillkit._runtime.files import SourceError, decode, is_litter, numbered_lines

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_FILE_BYTES = 5_000_000

content_lines = numbered_lines


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise SourceError(path, "unreadable", "is not a regular file: replace it with one")
        if status.st_size > limit:
            raise SourceError(path, "size", f"larger than {limit // 10**6} MB: split the file")
        return path.read_bytes()
    except OSError as error:
        raise SourceError(path, "unreadable", f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        if isinstance(error, SourceError):
            raise
        raise SourceError(path, "unreadable", "is no possible name for a file") from error


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(path, read_bytes(path, limit))


def text_or_empty(path: Path) -> str:
    try:
        return read_text(path)
    except SourceError:
        return ""


def line_of(text: str, needle: str) -> int:
    """The first line that holds `needle`, or 1."""
    return text.count("\n", 0, max(text.find(needle), 0)) + 1


def parse_json(path: Path, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        reason = f"not valid JSON ({getattr(error, 'msg', 'too deep or too large')}): correct it"
        raise SourceError(path, "syntax", reason, getattr(error, "lineno", 1)) from error


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    return parse_json(path, read_text(path, limit))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except SourceError:
        raise
    except (ValueError, RecursionError) as error:
        line = str(error).partition("at line ")[2].partition(",")[0]
        reason = f"TOML syntax error: {error}"
        raise SourceError(path, "syntax", reason, int(line) if line.isdigit() else 1) from error


def read_python(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The author's invalid escapes are not ours to print.
            return ast.parse(read_bytes(path))
    except SourceError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = f"Python syntax error: {getattr(error, 'msg', error)}"
        raise SourceError(path, "syntax", reason, getattr(error, "lineno", 1) or 1) from error


def walk(folder: Path) -> Iterator[str]:
    """Sorted POSIX paths of the files below `folder`, relative to it, without litter."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            reason = f"cannot be read: {error.strerror}"
            raise SourceError(Path(error.filename), "unreadable", reason) from error

    start = len(os.path.join(folder, ""))
    for current, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        prefix = os.path.join(current, "")[start:].replace(os.sep, "/")
        yield from (prefix + name for name in sorted(files) if not is_litter(name))


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The nested mapping at `keys`, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
