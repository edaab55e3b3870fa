"""Refuses a template line that OVOS would spend minutes and gigabytes on, before it loads."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_thalovant._errors import SkillError
from pytest_thalovant._project.locale import Locale
from thalovant_skillkit._runtime.files import locale_folders
from thalovant_skillkit._runtime.languages import same_language
from thalovant_skillkit._tools.findings import Finding, without_ignored
from thalovant_skillkit._tools.locale_tree import is_tag
from thalovant_skillkit._tools.packaging import Packaging
from thalovant_skillkit._tools.sources import SourceError


def refuse_huge_templates(classes: Mapping[str, Any], langs: Sequence[str], root: Path) -> None:
    """Raise `SkillError` for what `check` calls a `limit`, unless the project ignores that."""
    __tracebackhide__ = True
    for skill_id, skill_type in classes.items():
        found = [
            Finding("error", Path(os.path.relpath(path, root)).as_posix(), line, "limit", reason)
            for folder in _folders(skill_type, langs)
            for path, line, reason in _huge_lines(folder, _fingerprint(folder))
        ]
        for finding in without_ignored(found, Packaging(root).pyproject) if found else ():
            if finding.rule == "limit":
                raise SkillError(f"the skill {skill_id!r} was not loaded: {finding}")


def _folders(skill_type: Any, langs: Sequence[str]) -> Iterator[Path]:
    file = getattr(sys.modules.get(skill_type.__module__), "__file__", None)
    homes = [file and Path(file).parent / "locale", getattr(skill_type, "LOCALE_DIR", None)]
    for home in dict.fromkeys(Path(home) for home in homes if isinstance(home, str | Path)):
        for name, folders in locale_folders(home).items():
            if _is_loaded(name, tuple(langs)):
                yield from folders


@functools.lru_cache(maxsize=4096)
def _is_loaded(name: str, langs: tuple[str, ...]) -> bool:
    return is_tag(name) and any(same_language(lang, name) for lang in langs)


def _fingerprint(folder: Path) -> int:
    """Changes when a file does, since a test may write a skill's files."""
    marks = []
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.stat(f"{parent}/{name}")
                marks.append((name, status.st_mtime_ns, status.st_size))
    return hash(tuple(marks))


@functools.lru_cache(maxsize=1024)
def _huge_lines(folder: Path, _fingerprint: int) -> list[tuple[Path, int, str]]:
    try:
        return list(Locale(folder, folder.name).huge_lines())
    except SourceError:
        return []  # OVOS cannot list the folder either.
