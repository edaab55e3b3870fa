"""Where a locale's resource files are, and how they are read."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

# Before `locale/<lang>/`, skills kept `dialog/<lang>/` and the like, and OVOS still reads those.
_OLD_LAYOUT_FOLDERS = ("dialog", "vocab", "regex")


class SourceError(ValueError):
    """A file that cannot be used. `kind`: encoding, syntax, size, stale or unreadable."""

    def __init__(self, path: Path, kind: str, reason: str, line: int = 1) -> None:
        super().__init__(f"{path}:{line}: {reason}")
        self.path = path
        self.kind = kind
        self.reason = reason
        self.line = line


def is_litter(name: str) -> bool:
    """Whether a file or folder was left by an operating system, an editor or Python."""
    return (
        name.startswith((".", "#"))
        or name.endswith(("~", ".bak", ".orig", ".swp"))
        or name in ("__pycache__", "__MACOSX", "Thumbs.db")
    )


def folder_names(parent: Path) -> list[str]:
    children = filter(Path.is_dir, parent.iterdir()) if parent.is_dir() else ()
    return sorted(child.name for child in children if not is_litter(child.name))


def locale_folders(root: Path) -> dict[str, list[Path]]:
    """Each locale's name as it is spelled on disk, with the folders that hold its files."""
    parents = [root]
    if root.name == "locale":
        parents += [root.parent / name for name in _OLD_LAYOUT_FOLDERS]
    folders: dict[str, list[Path]] = {}
    for parent in parents:
        for name in folder_names(parent):
            folders.setdefault(name, []).append(parent / name)
    return dict(sorted(folders.items()))


def files_by_name(folders: Iterable[Path]) -> dict[str, Path]:
    """OVOS knows a resource by its file name alone, at any depth. The shallowest wins."""
    index: dict[str, Path] = {}
    for folder in folders:
        found: list[Path] = []
        for parent, subfolders, names in os.walk(folder):
            subfolders[:] = [name for name in subfolders if not is_litter(name)]
            found += [Path(parent, name) for name in names if not is_litter(name)]
        for path in sorted(filter(Path.is_file, found), key=lambda path: (len(path.parts), path)):
            index.setdefault(path.name, path)
    return index


def decode(path: Path, data: bytes) -> str:
    """The text of `data`, without a BOM and with `\\n` line ends."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SourceError(path, "encoding", "not UTF-8: save it as UTF-8", line) from error
    if "\0" in text:
        raise SourceError(path, "encoding", "has NUL bytes, as UTF-16 does: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The stripped lines that are neither blank nor comments, each with its line number."""
    lines = enumerate((line.strip() for line in text.split("\n")), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]
