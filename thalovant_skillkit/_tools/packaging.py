"""What a checkout's `pyproject.toml`, `setup.py` and `setup.cfg` declare."""

from __future__ import annotations

import configparser
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thalovant_skillkit._tools import sources
from thalovant_skillkit._tools.setup_py import UNKNOWN, setup_arguments
from thalovant_skillkit._tools.sources import SourceError, table

SKILL_ENTRY_GROUPS = ("opm.skill", "ovos.plugin.skill")


@dataclass(frozen=True)
class EntryPoint:
    name: str
    target: str
    file: Path
    line: int


class Packaging:
    """The packaging files of `root`. One that cannot be read is listed in `errors`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.errors: list[SourceError] = []
        self.pyproject: dict[str, Any] = self._load("pyproject.toml", sources.read_toml)
        self._setup = self._load("setup.py", lambda p: setup_arguments(sources.read_python(p)))
        self.setup_cfg: dict[str, Any] = self._load("setup.cfg", _read_ini)
        #: Whether `setup.py` computes entry points in a way that only running it would show.
        self.computed_entry_points = False
        entries: dict[str, EntryPoint] = {}
        for entry in self._entry_points():
            entries.setdefault(entry.name, entry)
        self.entry_points = list(entries.values())

    def _load(self, name: str, reader: Any) -> dict[str, Any]:
        path = self.root / name
        try:
            return reader(path) if path.is_file() else {}
        except SourceError as error:
            self.errors.append(error)
            return {}

    def setup(self, keyword: str, default: Any = None) -> Any:
        """An argument of `setup()`; `UNKNOWN` if it is computed."""
        return self._setup.get(keyword, (default,))[0]

    @property
    def package_dirs(self) -> dict[str, str]:
        """Import name (or `""` for all) to folder, as setuptools' `package_dir` has it."""
        declared = dict(table(self.pyproject, "tool", "setuptools", "package-dir"))
        for line in table(self.setup_cfg, "options").get("package_dir", "").splitlines():
            name, equals, folder = line.partition("=")
            if equals:
                declared[name.strip()] = folder.strip()
        declared.update(table(self.setup("package_dir")))
        return {k: v for k, v in declared.items() if isinstance(k, str) and isinstance(v, str)}

    def _entry_points(self) -> Iterator[EntryPoint]:
        for group in SKILL_ENTRY_GROUPS:
            for keys in (("project", "entry-points"), ("tool", "poetry", "plugins")):
                for name, target in table(self.pyproject, *keys, group).items():
                    yield self._located(name, str(target), "pyproject.toml")
            for name, target in _pairs(table(self.setup_cfg, "options.entry_points").get(group)):
                yield self._located(name, target, "setup.cfg")
        declared, line = self._setup.get("entry_points", ({}, 1))
        if isinstance(declared, str):
            declared = _parse_ini(declared)
        if not isinstance(declared, dict) or UNKNOWN in declared:
            self.computed_entry_points = True
        for group in SKILL_ENTRY_GROUPS:
            value = table(declared).get(group)
            if value is UNKNOWN or (isinstance(value, list) and UNKNOWN in value):
                self.computed_entry_points = True
            for name, target in _pairs(value):
                yield EntryPoint(name, target, self.root / "setup.py", line)

    def _located(self, name: str, target: str, filename: str) -> EntryPoint:
        path = self.root / filename
        return EntryPoint(name, target, path, sources.line_of(sources.read_text(path), target))


def _pairs(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        value = [f"{name}={target}" for name, target in value.items()]
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            for _, line in sources.content_lines(item):
                name, _, target = line.partition("=")
                yield name.strip(), target.strip()


def _parse_ini(text: str) -> Any:
    parser = configparser.RawConfigParser(delimiters=("=",), strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string("\n".join(line.strip() for line in text.splitlines()))
    except configparser.Error:
        return UNKNOWN
    return {section: dict(parser[section]) for section in parser.sections()}


def _read_ini(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(sources.read_text(path), source=path.name)
    except configparser.Error as error:
        reason = "INI syntax error: " + " ".join(str(error).split())
        raise SourceError(path, "syntax", reason, getattr(error, "lineno", 1)) from error
    return {section: dict(parser[section]) for section in parser.sections()}
