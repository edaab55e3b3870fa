"""Turns skill ids, classes and checkout paths into classes, importing only those."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._home import process_home
from pytest_thalovant._project.installed import find_skills
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant._wording import near_misses, summary_of
from pytest_thalovant.rig import installed_skills, upstream
from thalovant_skillkit._tools.discovery import NoSkillError, Skill

_PLUGIN = f"{Path(__file__).parents[1]}{os.sep}"


def resolve(wanted: Any, root: Path, cleanup: ExitStack) -> dict[str, Any]:
    """Skill classes by id. None means the skills of the project in `root`.

    A checkout that shadows an installed package is imported until `cleanup` closes.
    """
    __tracebackhide__ = True
    if wanted is None:
        try:
            return from_checkout(find_skills(root), root, cleanup)
        except NoSkillError as error:
            raise SetupError(
                f"{error}\nOr name the skill to test: @pytest.mark.ovos(skills=[...]) takes ids, "
                "classes and checkout paths, and so does the ini option ovos_skills."
            ) from None
    if isinstance(wanted, Mapping):
        return dict(wanted)
    classes: dict[str, Any] = {}
    for one in wanted if isinstance(wanted, list | tuple) else [wanted]:
        if isinstance(one, type):
            classes[_id_of_class(one, root)] = one
        elif isinstance(one, os.PathLike) or (isinstance(one, str) and _looks_like_path(one, root)):
            try:
                classes |= from_checkout(find_skills(root / Path(one).expanduser()), root, cleanup)
            except NoSkillError as error:
                raise SetupError(str(error)) from None
        elif isinstance(one, str):
            classes[one] = by_id(one, root, cleanup)
        else:
            raise SetupError(f"skills takes ids, classes and checkout paths, not {one!r}")
    return classes


def by_id(skill_id: str, root: Path, cleanup: ExitStack) -> Any:
    """The project's own skill of that id, or else the installed one."""
    __tracebackhide__ = True
    own = {skill.skill_id: skill for skill in _project_skills(root)}
    if skill_id in own:
        return from_checkout([own[skill_id]], root, cleanup)[skill_id]
    points = installed_skills()
    if skill_id not in points:
        hint = near_misses(skill_id, [*own, *points], noun="skills")
        raise SetupError(
            f"no skill with the id {skill_id!r} is installed. {hint} Otherwise install it, or "
            "give its class or the path of its checkout."
        )
    return _importing(skill_id, points[skill_id].load)


def load_failure(skill_id: str, skill_type: Any, error: BaseException, watch: Watch) -> SkillError:
    """Why a skill's constructor or `initialize` raised."""
    # Older loaders try the constructor twice.
    for attempt in (error, *(caught.error for caught in watch.caught)):
        upstream.abandon_half_built(attempt)
    summary = summary_of(error)
    text = f"the skill {skill_id!r} did not load: {summary}\n\n{watch.format(error)}"
    if mocks := upstream.mocked_members(skill_type):
        text += (
            f"\n\n{', '.join(mocks)} is a mock. OVOS reads every method's name and attributes "
            "while it loads a skill: patch the loaded skill instead, or use autospec=True."
        )
    return SkillError(text, [error])


@functools.cache
def _project_skills(root: Path) -> list[Skill]:
    try:
        return find_skills(root)
    except NoSkillError:
        return []


def _looks_like_path(text: str, root: Path) -> bool:
    if text in installed_skills() or any(s.skill_id == text for s in _project_skills(root)):
        return False
    return "/" in text or os.sep in text or (root / text).is_dir()


def _id_of_class(skill_type: type, root: Path) -> str:
    package = skill_type.__module__.partition(".")[0]
    for skill in _project_skills(root):
        if (skill.package, skill.class_name) == (package, skill_type.__name__):
            return skill.skill_id
    for name, point in installed_skills().items():
        if (point.module.partition(".")[0], point.attr) == (package, skill_type.__name__):
            return name
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", skill_type.__name__).lower() + ".test"


def from_checkout(skills: Iterable[Skill], root: Path, cleanup: ExitStack) -> dict[str, Any]:
    __tracebackhide__ = True
    classes = {}
    for skill in skills:
        if skill.class_name is None:
            raise SetupError(
                f"{skill.module_file} defines no skill class: declare it in pyproject.toml under "
                '[project.entry-points."opm.skill"] as "skill.id" = "package:Class"'
            )

        def load(skill: Skill = skill) -> Any:
            _import_package(skill, cleanup, keep=skill.root == root.resolve())
            return getattr(importlib.import_module(skill.module), skill.class_name or "")

        classes[skill.skill_id] = _importing(skill.skill_id, load)
    return classes


def _import_package(skill: Skill, cleanup: ExitStack, *, keep: bool) -> None:
    """Make `skill.package` the checkout's code, whatever is installed under that name."""
    name = skill.package
    single_module = skill.module_file == skill.package_dir / f"{name}.py"
    file = skill.module_file if single_module else skill.package_dir / "__init__.py"
    loaded = getattr(sys.modules.get(name), "__file__", None)
    if loaded and Path(loaded).resolve() == file:
        return
    if loaded or not keep:
        cleanup.callback(_replace_modules, name, _replace_modules(name, {}))
    if skill.import_root and str(skill.import_root) not in sys.path:
        # For the checkout's other top-level packages.
        sys.path.append(str(skill.import_root))
        if not keep:
            cleanup.callback(sys.path.remove, str(skill.import_root))
    if not file.is_file():
        return  # A namespace package, found through the path.
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    if (top := name.partition(".")[0]) != name and not importlib.util.find_spec(top):
        sys.modules[top] = importlib.util.module_from_spec(ModuleSpec(top, None, is_package=True))
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        _replace_modules(name, {})
        raise


def _replace_modules(package: str, modules: Mapping[str, Any]) -> dict[str, Any]:
    names = [name for name in list(sys.modules) if f"{name}.".startswith(f"{package}.")]
    before = {name: sys.modules.pop(name) for name in names}
    sys.modules.update(modules)
    return before


def _importing(skill_id: str, load: Callable[[], Any]) -> Any:
    __tracebackhide__ = True
    try:
        with process_home().for_an_import():
            return load()
    except (Exception, SystemExit) as error:
        raise import_failure(skill_id, error) from None


def import_failure(skill_id: str, error: BaseException) -> SkillError:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if "importlib" not in frame.filename and not frame.filename.startswith(_PLUGIN)
    ]
    summary = summary_of(error)
    text = f"the skill {skill_id!r} cannot be imported: {summary}\n\n{''.join(report.format())}"
    return SkillError(text.rstrip(), [error])
