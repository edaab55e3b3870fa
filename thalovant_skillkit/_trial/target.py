"""What is to be tried: a checkout, which is copied and never written to, or a requirement."""

from __future__ import annotations

import json
import os
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import Distribution
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from thalovant_skillkit._tools.discovery import NO_SKILL, Checkout
from thalovant_skillkit._tools.entry_points import SKILL_ENTRY_GROUPS
from thalovant_skillkit._tools.locale_tree import TEMPLATE_SUFFIXES
from thalovant_skillkit._tools.sources import table, text_or_empty, walk
from thalovant_skillkit._trial import kit

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
# What an earlier build left would put files in the wheel that a fresh clone's does not have.
_LEFTOVERS = re.compile(
    r"__pycache__|node_modules|.+\.egg-info|\.(tox|nox|(pytest|mypy|ruff)_cache)"
)
_LEFTOVERS_AT_THE_TOP = ("build", "dist")
_FOR_TESTS = ("test", "tests", "testing")
_TEST_REQUIREMENTS = (
    *(f"{name}/requirements.txt" for name in _FOR_TESTS),
    *(f"requirements{mark}{name}.txt" for name in _FOR_TESTS for mark in "/-_"),
)


def parse(text: str) -> Path | Requirement:
    """ValueError says why it is neither."""
    path = Path(text).expanduser()
    if text and os.path.isdir(path):
        if not any((path / name).is_file() for name in _PACKAGING):
            raise ValueError(
                f"{path.resolve()} has no pyproject.toml or setup.py to build a wheel from: give "
                "the folder of the skill's repository, or a requirement such as ovos-skill-parrot"
            )
        return path.resolve()
    if text.endswith(".whl") and os.path.isfile(path):
        text = f"{path.name.partition('-')[0]} @ {path.resolve().as_uri()}"
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise ValueError(
            f"{text!r} is neither a folder nor a requirement, such as ovos-skill-parrot, "
            "'ovos-skill-parrot==0.1.25' or 'NAME @ git+URL'"
        ) from None
    if canonicalize_name(requirement.name) == kit.NAME:
        raise ValueError(f"{kit.NAME} is no skill")
    return requirement


def copy(checkout: Path, place: Path) -> Path:
    """Under the same name, which some builds read."""
    top = place / checkout.name

    def left_out(folder: str, names: list[str]) -> list[str]:
        def is_copied(path: Path) -> bool:
            if _LEFTOVERS.fullmatch(path.name) or (path / "pyvenv.cfg").exists():
                return False
            if path.parent == checkout and path.name in _LEFTOVERS_AT_THE_TOP:
                return False
            return path != place.parent and (path.is_symlink() or path.is_dir() or path.is_file())

        return [name for name in names if not is_copied(Path(folder, name))]

    shutil.copytree(checkout, top, symlinks=True, ignore=left_out)
    for folder, folders, files in os.walk(top):
        os.chmod(folder, 0o700)  # A read-only checkout must still build.
        for link in filter(Path.is_symlink, (Path(folder, name) for name in folders + files)):
            end = Path(os.path.realpath(checkout / link.relative_to(top)))
            link.unlink()
            link.symlink_to(
                top / end.relative_to(checkout) if end.is_relative_to(checkout) else end
            )
    return top


def unpacked(distribution: Distribution, place: Path) -> Path:
    """An installed skill's files as a checkout, for the rules that read one."""
    top = place / canonicalize_name(distribution.name)
    top.mkdir(parents=True)
    for file in distribution.files or ():
        if file.parts[0] != ".." and not file.parts[0].endswith(".dist-info"):
            (top / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(str(file.locate()), top / file)
    points = {p.name: p.value for p in distribution.entry_points if p.group in SKILL_ENTRY_GROUPS}
    lines = [
        *("[project]", f'name = "{top.name}"', '[project.entry-points."opm.skill"]'),
        *(f"{json.dumps(name)} = {json.dumps(value)}" for name, value in points.items()),
        "[tool.pytest.ini_options]",
    ]
    (top / "pyproject.toml").write_text("\n".join(lines), "utf-8")
    return top


def why_no_skill(distribution: Distribution) -> str | None:
    if any(point.group in SKILL_ENTRY_GROUPS for point in distribution.entry_points):
        return None
    return f"{distribution.name} {distribution.version} has no skill entry point; {NO_SKILL}"


def not_in_the_wheel(checkout: Checkout, wheel: Path) -> list[str]:
    """The files that OVOS reads from the checkout's locales, and a device would not get."""
    with zipfile.ZipFile(wheel) as archive:
        members = archive.namelist()
    packed = {name[found.end() :] for name in members for found in re.finditer("locale/", name)}
    folders = {skill.locale_dir for skill in checkout.skills if skill.locale_dir}
    return [
        Path(os.path.relpath(folder / name, checkout.root)).as_posix()
        for folder in sorted(folders)
        for name in walk(folder)
        if Path(name).suffix in {*TEMPLATE_SUFFIXES, ".rx"} and name not in packed
    ]


def extras_for_tests(distribution: Distribution) -> set[str]:
    offered = set(distribution.metadata.get_all("Provides-Extra") or ())
    return offered & set(_FOR_TESTS) or offered & {"dev"}


def requirements_for_tests(checkout: Checkout, name: str) -> list[str]:
    """From the dependency groups and requirements files that are named for tests."""
    groups = table(checkout.packaging.pyproject, "dependency-groups")
    chosen = [group for group in _FOR_TESTS if group in groups] or ["dev"]
    lines = [line for group in chosen for line in _group(groups, group, ())]
    for file in _TEST_REQUIREMENTS:
        lines += text_or_empty(checkout.root / file).splitlines()
    found = []
    for line in lines:
        # Comments, and pip's options: `-e .` and `-r ../requirements.txt` are in the wheel.
        with suppress(InvalidRequirement):
            requirement = Requirement(re.sub(r"\s+#.*", "", line))
            if canonicalize_name(requirement.name) not in (kit.NAME, canonicalize_name(name)):
                found.append(str(requirement))
    return found


def _group(groups: dict[str, object], name: str, within: tuple[str, ...]) -> Iterator[str]:
    members = groups.get(name)
    for member in members if isinstance(members, list) and name not in within else ():
        if isinstance(member, dict):
            yield from _group(groups, str(member.get("include-group")), (*within, name))
        else:
            yield str(member)
