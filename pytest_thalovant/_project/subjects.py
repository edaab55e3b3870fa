"""The skills of a run and their languages, found without importing any of them."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from pytest_thalovant._errors import SetupError
from pytest_thalovant._options import options_from
from pytest_thalovant._project.installed import find_skills
from pytest_thalovant._project.locale import Locale
from pytest_thalovant._project.rows import language
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import installed_skills
from thalovant_skillkit._runtime.languages import same_language
from thalovant_skillkit._tools.discovery import NoSkillError, Skill
from thalovant_skillkit._tools.locale_tree import folder_names, primary

_NOT_THE_PROJECTS = frozenset({"build", "dist", "node_modules", "site-packages", "__pycache__"})


@dataclass(frozen=True)
class Subject:
    skill_id: str
    #: What `voice` takes to load it: an id or a checkout.
    source: str | Path
    module_file: Path
    locales: dict[str, Locale]


def locales_in(locale_dir: Path | None) -> dict[str, Locale]:
    found: dict[str, Locale] = {}
    for name in folder_names(locale_dir) if locale_dir else ():
        if locale_dir and (lang := language(name)):
            found.setdefault(lang, Locale(locale_dir / name, lang))
    return found


def nearest(lang: str, among: Collection[str]) -> str | None:
    """The language whose resources OVOS would use for `lang`."""
    from ovos_spec_tools import lang_distance

    if lang in among:
        return lang
    near = [other for other in sorted(among) if same_language(lang, other)]
    return min(near, key=lambda other: lang_distance(lang, other), default=None)


def chosen_languages(config: pytest.Config, among: Collection[str]) -> set[str] | None:
    """What `--ovos-lang` picks: `pt` is every Portuguese. None if it is not given."""
    chosen: set[str] = set()
    for word in " ".join(config.option.ovos_lang).replace(",", " ").split():
        tag = language(word) or word
        found = {lang for lang in among if tag in (lang, primary(lang)) or lang == primary(tag)}
        if not found:
            hint = near_misses("", list(among), noun="languages")
            raise pytest.UsageError(f"--ovos-lang: the skill has no {word!r}. {hint}")
        chosen |= found
    return chosen or None


def own_skills(config: pytest.Config) -> list[Subject]:
    """The skill project in the root directory, or else the ini file's `ovos_skills`."""
    try:
        return [_subject(skill) for skill in find_skills(config.rootpath)]
    except NoSkillError as error:
        if not (named := _ini_skills(config)):
            raise pytest.UsageError(
                f"{error}\nRun pytest in a skill's checkout, or set the ini option ovos_skills."
            ) from None
    return [subject for name in named for subject in _named(name, config.rootpath)]


def neighbours(config: pytest.Config, own: Collection[str]) -> list[Subject]:
    names = [(name, config.rootpath) for name in _ini_skills(config)]
    names += [(name, config.invocation_params.dir) for name in config.option.ovos_with]
    subjects = (s for name, base in names if name not in own for s in _named(name, base))
    return list({s.skill_id: s for s in subjects if s.skill_id not in own}.values())


def files_under(root: Path) -> Iterator[Path]:
    for folder, children, names in os.walk(root):
        children[:] = sorted(
            child
            for child in children
            if not child.startswith(".")
            and child not in _NOT_THE_PROJECTS
            and not Path(folder, child, "pyvenv.cfg").exists()
        )
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _ini_skills(config: pytest.Config) -> list[str]:
    try:
        return options_from(config).skills or []
    except SetupError as error:
        raise pytest.UsageError(str(error)) from None


def _subject(skill: Skill) -> Subject:
    return Subject(skill.skill_id, skill.root, skill.module_file, locales_in(skill.locale_dir))


def _named(name: str, base: Path) -> list[Subject]:
    if (path := base / Path(name).expanduser()).is_dir():
        try:
            return [_subject(skill) for skill in find_skills(path)]
        except NoSkillError as error:
            raise pytest.UsageError(str(error)) from None
    points = installed_skills()
    if name in points:
        package, *inner = points[name].module.split(".")
        with suppress(ImportError):
            if (spec := importlib.util.find_spec(package)) and spec.origin:
                top = Path(spec.origin).parent
                folders = (top.joinpath(*inner[:n], "locale") for n in range(len(inner), -1, -1))
                locale_dir = next(filter(Path.is_dir, folders), None)
                return [Subject(name, name, Path(spec.origin), locales_in(locale_dir))]
    hint = near_misses(name, list(points), noun="skills")
    raise pytest.UsageError(f"{name!r} is neither a folder nor an installed skill's id. {hint}")
