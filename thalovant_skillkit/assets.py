"""Files shipped inside a skill's package."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

__all__ = ["bundled_files"]


@lru_cache(maxsize=128)
def bundled_files(directory: Path | str, pattern: str) -> tuple[Path, ...]:
    """The files that match a glob, sorted and remembered until `bundled_files.cache_clear()`.

    Hidden files, such as the `._beep.ogg` that macOS leaves, need a pattern that starts with a dot.
    """
    wants_hidden = Path(pattern).name.startswith(".")
    files = filter(Path.is_file, Path(directory).glob(pattern))
    return tuple(sorted(path for path in files if wants_hidden or not path.name.startswith(".")))
