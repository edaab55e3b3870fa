"""Lets an installed wheel stand for the project's checkout, as `thalovant-skillkit test` needs."""

from __future__ import annotations

import importlib.machinery
import importlib.metadata
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any

from thalovant_skillkit._tools import discovery
from thalovant_skillkit._tools.discovery import NoSkillError, Skill

_in_use: dict[Path, Wheel] = {}


class Wheel:
    """Also a finder: tests that import the skill get this copy, whatever is on the path."""

    def __init__(self, name: str, root: Path) -> None:
        self._root = root.resolve()
        places = [sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
        # Not from the whole path, where a build may have left the checkout's own metadata.
        distribution = next(iter(importlib.metadata.distributions(name=name, path=places)))
        self._site = str(distribution.locate_file(""))
        self.skills = discovery.skills_of(distribution, self._root)
        #: The checkout's folder for each installed one.
        self.sources: dict[Path, Path] = {}
        with suppress(NoSkillError):
            for skill in discovery.find_skills(self._root):
                inner = Path(self._site, *skill.package.split("."))
                self.sources[inner if inner.is_dir() else inner.parent] = skill.package_dir

    def stand_in(self) -> None:
        _in_use[self._root] = self
        sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if any(name == skill.package for skill in self.skills):
            return importlib.machinery.PathFinder.find_spec(name, [self._site])
        return None


def find_skills(path: Path) -> list[Skill]:
    """A checkout's skills, or those of the wheel that stands for it."""
    wheel = _in_use.get(path.resolve()) if _in_use else None
    return wheel.skills if wheel else discovery.find_skills(path)


def in_checkout(path: Path) -> Path:
    """Where the author has this file."""
    for wheel in _in_use.values():
        for installed, source in wheel.sources.items():
            if path.is_relative_to(installed):
                return source / path.relative_to(installed)
    return path
