"""The skill entry points that a checkout declares, and which of them its build backend reads."""

from __future__ import annotations

import configparser
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from thalovant_skillkit._tools import sources
from thalovant_skillkit._tools.packaging import Packaging, listed
from thalovant_skillkit._tools.setup_py import UNKNOWN
from thalovant_skillkit._tools.sources import SourceError, table

SKILL_ENTRY_GROUPS = ("opm.skill", "ovos.plugin.skill")
_SCRIPTS = {"scripts": "console_scripts", "gui-scripts": "gui_scripts"}


@dataclass(frozen=True)
class EntryPoint:
    name: str
    target: str
    file: Path
    line: int
    #: Why the build backend leaves it out of a wheel; None if it does not.
    dropped: str | None = field(default=None, compare=False)


class EntryPoints:
    def __init__(self, packaging: Packaging, wanted: tuple[str, ...] = SKILL_ENTRY_GROUPS) -> None:
        self._wanted = wanted
        self._packaging = packaging
        #: The file and the reason, if only a build would show what the wheel gets.
        self.unsure: tuple[str, str] | None = None
        found: dict[str, EntryPoint] = {}
        for entry in sorted(self._declared(), key=lambda entry: bool(entry.dropped)):
            found.setdefault(entry.name, entry)
        self.built = [entry for entry in found.values() if not entry.dropped]
        self.dropped = [entry for entry in found.values() if entry.dropped]

    def _declared(self) -> Iterator[EntryPoint]:
        packaging = self._packaging
        backend, project = packaging.backend, table(packaging.pyproject, "project")
        static = table(project, "entry-points")
        yield from self._entries(static, "pyproject.toml")
        dynamic = listed(project.get("dynamic"))
        is_dynamic = "entry-points" in dynamic
        if backend is None and (is_dynamic or not project):
            self.unsure = ("pyproject.toml", "the build backend is not one that is known here")
        elif is_dynamic and backend not in ("setuptools", "poetry"):
            self.unsure = ("pyproject.toml", "the entry points are dynamic")

        unread = f"the build backend, {backend}, does not read it"
        dropped = None if backend in ("poetry", None) else unread
        if static:
            dropped = dropped or "[project.entry-points] takes its place"
        plugins = table(packaging.pyproject, "tool", "poetry", "plugins")
        yield from self._entries(plugins, "pyproject.toml", dropped)

        dropped = None if backend in ("setuptools", None) else unread
        setting = table(packaging.pyproject, "tool", "setuptools", "dynamic", "entry-points")
        files = listed(setting.get("file"))
        if not any(key in dynamic for key in ("entry-points", *_SCRIPTS)):
            yield from self._files(files, dropped or _not_dynamic("entry-points"))
        elif files:
            yield from self._files(files, dropped)
            dropped = dropped or "[tool.setuptools.dynamic] takes its place"
        for key in ("entry-points", *_SCRIPTS):
            if key in project and (static or key in _SCRIPTS):
                dropped = dropped or f"[project.{key}] takes its place"
        yield from self._setup_files(dropped)

    def _reset(self, groups: Any) -> str | None:
        """setuptools drops every group along with scripts that `[project]` does not expect."""
        project = table(self._packaging.pyproject, "project")
        for key, group in _SCRIPTS.items():
            if project and table(groups).get(group) and key not in listed(project.get("dynamic")):
                return _not_dynamic(key)
        return None

    def _setup_files(self, dropped: str | None) -> Iterator[EntryPoint]:
        packaging = self._packaging
        groups, line = packaging.setup_argument("entry_points", {})
        if isinstance(groups, str):
            groups = parse_groups(groups)
        dropped = dropped or self._reset(groups)
        values = [table(groups).get(group) for group in self._wanted]
        parts = [groups, *table(groups), *values, *(v for one in values for v in listed(one))]
        if not dropped and any(part is UNKNOWN for part in parts):
            self.unsure = ("setup.py", "entry_points is computed")
        for name, target in skill_pairs(groups, self._wanted):
            yield EntryPoint(name, target, packaging.root / "setup.py", line, dropped)

        if table(groups):
            dropped = dropped or "the entry_points of setup.py take its place"
        groups = table(packaging.setup_cfg, "options.entry_points")
        yield from self._entries(groups, "setup.cfg", dropped or self._reset(groups))
        pointer = table(packaging.setup_cfg, "options").get("entry_points", "").strip()
        if pointer.startswith("file:"):
            yield from self._files(pointer.removeprefix("file:").split(","), dropped)
        else:
            yield from self._entries(parse_groups(pointer), "setup.cfg", dropped)

    def _files(self, names: list[Any], dropped: str | None) -> Iterator[EntryPoint]:
        for name in (str(name).strip() for name in names):
            path = self._packaging.root / name
            try:
                groups = parse_groups(sources.read_text(path))
                if groups is UNKNOWN:
                    reason = "holds no entry points: write [opm.skill], then id = package:Class"
                    raise SourceError(path, "syntax", reason)
                yield from self._entries(groups, name, dropped)
            except SourceError as error:
                if not dropped:
                    self._packaging.errors.append(error)

    def _entries(self, groups: Any, file: str, dropped: str | None = None) -> Iterator[EntryPoint]:
        path = self._packaging.root / file
        for name, target in skill_pairs(groups, self._wanted):
            line = sources.line_of(sources.text_or_empty(path), target)
            yield EntryPoint(name, target, path, line, dropped)


def _not_dynamic(key: str) -> str:
    return f'[project] does not list "{key}" as dynamic'


def skill_pairs(
    groups: Any, wanted: tuple[str, ...] = SKILL_ENTRY_GROUPS
) -> Iterator[tuple[str, str]]:
    """The name and target of each skill, in any of the shapes that packaging files allow."""
    for group in wanted:
        value = table(groups).get(group)
        for name, target in table(value).items():
            if UNKNOWN not in (name, target):
                yield str(name).strip(), str(target).strip()
        for item in listed(value):
            for _, line in sources.content_lines(item) if isinstance(item, str) else ():
                name, _, target = line.partition("=")
                yield name.strip(), target.strip()


def parse_groups(text: str) -> Any:
    """Text in the format of `entry_points.txt`, by group; `UNKNOWN` if it is not that."""
    parser = configparser.RawConfigParser(delimiters=("=",), strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string("\n".join(line.strip() for line in text.splitlines()))
    except configparser.Error:
        return UNKNOWN
    return {section: dict(parser[section]) for section in parser.sections()}
