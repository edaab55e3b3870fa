"""The file of misses that a project has accepted for now."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from thalovant_skillkit._tools.atomic import write_text
from thalovant_skillkit._tools.sources import SourceError, read_json

FILE_NAME = "ovos-known-misses.json"
VERSION = 1
_MAX_BYTES = 50_000_000


class Key(NamedTuple):
    """Names a row without its line, so that edits elsewhere in the file leave it alone."""

    file: str
    lang: str
    intent: str
    text: str


class KnownMisses:
    def __init__(self, path: Path) -> None:
        self.path = path
        empty: dict[str, Any] = {"version": VERSION, "misses": []}
        self._document = _read(path) if path.exists() else empty
        #: Each as it was read: keys that people add, such as a note, are kept.
        self.entries: dict[Key, dict[str, Any]] = {
            Key(*(entry[name] for name in Key._fields)): entry for entry in self._document["misses"]
        }

    def faults(self) -> list[dict[str, Any]]:
        """What exploring found. They have a list of their own, which the audit leaves alone."""
        faults = self._document.get("faults", [])
        names = ("file", "lang", "text")
        if not isinstance(faults, list) or not all(
            isinstance(one, dict) and all(isinstance(one.get(name), str) for name in names)
            for one in faults
        ):
            raise pytest.UsageError(f'{self.path}: each of "faults" needs {", ".join(names)}')
        return faults

    def replace_faults(self, faults: list[dict[str, Any]]) -> None:
        if faults != self.faults():
            self._document["faults"] = faults
            self._save()

    def update(self, missed: Mapping[Key, bool], gone: Iterable[Key]) -> None:
        """Record the rows that were tried, and drop those that are gone. The others stay."""
        for key in gone:
            self.entries.pop(key, None)
        for key, is_miss in missed.items():
            if is_miss:
                self.entries.setdefault(key, key._asdict())
            elif not self.entries.get(key, {}).get("flaky"):
                self.entries.pop(key, None)
        if self.entries or self.path.exists():
            self._save()

    def _save(self) -> None:
        document = {**self._document, "misses": [self.entries[key] for key in sorted(self.entries)]}
        write_text(self.path, json.dumps(document, ensure_ascii=False, indent=2) + "\n")


def _read(path: Path) -> dict[str, Any]:
    try:
        document = read_json(path, _MAX_BYTES)
    except SourceError as error:
        raise pytest.UsageError(str(error)) from None
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise pytest.UsageError(f"{path} has format version {version}: upgrade this plugin")
    if version != VERSION or not isinstance(document.get("misses"), list):
        raise pytest.UsageError(f'{path} must hold {{"version": {VERSION}, "misses": [...]}}')
    for number, entry in enumerate(document["misses"], start=1):
        for name in Key._fields:
            if not (isinstance(entry, dict) and isinstance(entry.get(name), str)):
                raise pytest.UsageError(f'{path}: miss {number} needs "{name}", as text')
    return document
