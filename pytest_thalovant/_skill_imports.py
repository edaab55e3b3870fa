"""Runs a skill's modules in the private home and the device's zone, whoever imports them.

Test modules, conftests and tests with none of our fixtures keep the user's own.
"""

from __future__ import annotations

import functools
import importlib.machinery
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import pytest

from pytest_thalovant._errors import SetupError
from pytest_thalovant._home import existing_home, process_home

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_TELLING_FILES = (*_PACKAGING, "*.ini", "*.py", "*/__init__.py", "src/*/__init__.py", "test*/*.py")
_DECLARES_A_SKILL = re.compile(rb"opm\.skill|ovos\.plugin\.skill")
_USES_OVOS = re.compile(
    _DECLARES_A_SKILL.pattern
    + rb"|mark\.ovos|ovos_skills|(?:from|import) +(?:ovos_|thalovant_skill|pytest_thalovant)"
)
_DEFINES_A_SKILL = re.compile(rb"(?m)^class \w+\([^)]*Skill\b")
_OURS = ("pytest_thalovant", "thalovant_skillkit", "thalovant_conformance")
_INSTALLED = {"site-packages", "dist-packages"}


class SkillImports:
    """A pytest plugin, and a finder that finds what the others do."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._in_an_import = False

    @classmethod
    def install_if_needed(cls, config: pytest.Config) -> None:
        given = (
            config.invocation_params.dir / argument.partition("::")[0]
            for argument in config.known_args_namespace.file_or_dir
        )
        folders = {config.rootpath, *(p if os.path.isdir(p) else p.parent for p in given)}
        files = (file for one in folders for name in _TELLING_FILES for file in one.glob(name))
        if _any_has(_USES_OVOS, files):
            finder = cls(config)
            config.pluginmanager.register(finder, "ovos-skill-imports")
            sys.meta_path.insert(0, finder)
            config.add_cleanup(finder._uninstall)

    def _uninstall(self) -> None:
        with suppress(ValueError):
            sys.meta_path.remove(self)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        __tracebackhide__ = True
        home = existing_home()
        with home.for_another_test() if home and not home.in_a_test else nullcontext():
            return (yield)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        package = name.partition(".")[0]
        if self._in_an_import or package in sys.stdlib_module_names or package in _OURS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (one.find_spec(name, path, target) for one in later if hasattr(one, "find_spec"))
        spec = next(filter(None, specs), None) or self._uninstalled(name)
        # A test module has pytest's loader. This kind serves one module, so it may be changed.
        if spec and type(spec.loader) is importlib.machinery.SourceFileLoader:
            loader = spec.loader
            home = existing_home()
            if home and home.in_a_test:
                # OVOS's own hundreds of modules make nothing that a test needs.
                if not package.startswith("ovos") or self._is_a_skills(name, Path(loader.path)):
                    _run_within(loader, lambda: self._alone(home.for_an_import()))
            elif self._is_a_skills(name, Path(loader.path)):
                _run_within(loader, lambda: self._alone(self._on_the_device()))
        return spec

    def _uninstalled(self, name: str) -> Any:
        """`voice` loads a checkout that is not installed, so its tests may import it too."""
        root = self._config.rootpath
        if "." in name or not _declares_a_skill(root):
            return None
        with self._alone(nullcontext()):
            folder = _import_roots(root).get(name)
        return folder and importlib.machinery.PathFinder.find_spec(name, [str(folder)])

    def _is_a_skills(self, name: str, file: Path) -> bool:
        package = name.partition(".")[0]
        if package in _installed_skill_packages():
            return True
        if _INSTALLED & set(file.parts) or {"test", "tests", "conftest"} & set(name.split(".")):
            return False
        root = self._config.rootpath
        if file.is_relative_to(root) and _declares_a_skill(root):
            return not {"test", "tests"} & set(file.relative_to(root).parts)
        depth = name.count(".") + (file.name == "__init__.py")
        return _defines_a_skill(file.parents[depth - 1] if 0 < depth < len(file.parts) else file)

    @contextmanager
    def _alone(self, surroundings: Any) -> Iterator[None]:
        """What the module imports in turn is inside these surroundings already."""
        self._in_an_import = True
        try:
            with surroundings:
                yield
        finally:
            self._in_an_import = False

    @contextmanager
    def _on_the_device(self) -> Iterator[None]:
        from pytest_thalovant._options import ini_defaults
        from pytest_thalovant.rig import following_threads, process_zone, thread_start_hooks

        with ExitStack() as stack:
            # This imports ovos_config, which must still find the user's files for other tests.
            # The tests may have put a mock in its place, and `voice` reports a wrong zone.
            with suppress(ImportError, KeyError, TypeError, SetupError):
                ini = ini_defaults(self._config)
                stack.enter_context(process_zone(ini.get("config", {}), ini.get("host_zone")))
            stack.enter_context(process_home().for_an_import())
            stack.enter_context(following_threads())
            thread_start_hooks.append(_let_pytest_exit)
            stack.callback(thread_start_hooks.remove, _let_pytest_exit)
            yield


def _let_pytest_exit(thread: Any) -> None:
    thread.daemon = True


def _run_within(loader: Any, surroundings: Any) -> None:
    def exec_module(module: Any) -> None:
        __tracebackhide__ = True
        del loader.exec_module
        with surroundings():
            loader.exec_module(module)

    loader.exec_module = exec_module


def _any_has(pattern: re.Pattern[bytes], files: Iterable[Path]) -> bool:
    for file in files:
        with suppress(OSError):
            if pattern.search(file.read_bytes()):
                return True
    return False


@functools.cache
def _declares_a_skill(root: Path) -> bool:
    return _any_has(_DECLARES_A_SKILL, (root / name for name in _PACKAGING))


@functools.cache
def _import_roots(root: Path) -> dict[str, Path | None]:
    from thalovant_skillkit._tools.discovery import NoSkillError, find_skills

    try:
        return {skill.package.partition(".")[0]: skill.import_root for skill in find_skills(root)}
    except NoSkillError:
        return {}


@functools.cache
def _defines_a_skill(source: Path) -> bool:
    files = [*source.glob("*.py"), *source.glob("*/*.py")] if source.is_dir() else [source]
    return _any_has(_DEFINES_A_SKILL, files)


@functools.cache
def _installed_skill_packages() -> frozenset[str]:
    from importlib.metadata import entry_points

    every = entry_points()
    points = (p for group in ("opm.skill", "ovos.plugin.skill") for p in every.select(group=group))
    return frozenset(re.split(r"[.:]", point.value)[0].strip() for point in points)
