"""Check that built archives hold a checkout's files. Nothing is built, extracted or imported."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from email.parser import HeaderParser
from fnmatch import fnmatchcase
from pathlib import Path

from thalovant_skillkit._tools import archives
from thalovant_skillkit._tools.archives import Inventory
from thalovant_skillkit._tools.discovery import NOT_SKILL_CODE, Checkout, Skill
from thalovant_skillkit._tools.entry_points import parse_groups, skill_pairs

__all__ = ["check_artifacts"]

_NEVER_SHIPPED = frozenset(
    {"__pycache__", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".git"}
    | {".DS_Store", "Thumbs.db", ".gitignore", ".gitkeep"}
)
# When the checkout is itself the package, these folders and its subpackages are what it ships.
_RESOURCE_FOLDERS = frozenset({"dialog", "gui", "locale", "regex", "res", "ui", "vocab"})


@dataclass
class _Declared:
    """The source files that each archive must hold, by their path in that archive."""

    root: Path
    wheel: dict[str, Path] = field(default_factory=dict)
    sdist: dict[str, Path] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def add(self, declared: str | Path, wheel_path: str | None) -> None:
        """Expect a file or folder; `wheel_path` is None if only the sdist must hold it."""
        path = Path(os.path.normpath(self.root / declared))
        if not path.is_relative_to(self.root):
            self.problems.append(f"source: {declared} is outside {self.root}")
        elif path.resolve() != path:
            self.problems.append(f"source: {declared} is or passes through a symlink")
        elif not path.exists():
            self.problems.append(f"source: {declared} does not exist")
        else:
            files = list(self._files(path))
            if not files:
                self.problems.append(f"source: {declared} holds no files")
            for file in files:
                self.sdist[file.relative_to(self.root).as_posix()] = file
                if wheel_path is not None:
                    self.wheel[Path(wheel_path, file.relative_to(path)).as_posix()] = file

    def _files(self, path: Path) -> Iterator[Path]:
        pending = [path]
        while pending:
            path = pending.pop()
            if path.is_symlink():
                self.problems.append(f"source: {path.relative_to(self.root)} is a symlink")
            elif path.is_dir():
                pending += sorted(filter(_is_shipped, path.iterdir()), reverse=True)
            elif path.is_file():
                yield path

    def add_skill(self, skill: Skill) -> None:
        folder, in_wheel = skill.package_dir, skill.package.replace(".", "/")
        if folder == skill.import_root:
            self.add(skill.module_file, skill.module_file.name)
        elif folder != self.root:
            self.add(folder.relative_to(self.root), in_wheel)
        else:
            for child in sorted(filter(_is_runtime_part, folder.iterdir())):
                self.add(child.name, f"{in_wheel}/{child.name}")


def _is_shipped(path: Path) -> bool:
    name = path.name
    is_litter = name.startswith("._") or name.endswith((".pyc", ".pyo", ".swp", "~"))
    return name not in _NEVER_SHIPPED and not is_litter


def _is_runtime_part(path: Path) -> bool:
    if path.is_dir():
        is_package = (path / "__init__.py").is_file() and path.name not in NOT_SKILL_CODE
        return is_package or (path.name in _RESOURCE_FOLDERS and any(path.iterdir()))
    return path.suffix == ".py" and path.stem.isidentifier() and path.name != "setup.py"


def check_artifacts(
    source_root: str | Path,
    *,
    wheel: str | Path | None = None,
    sdist: str | Path | None = None,
    package_dirs: Iterable[str | Path] | None = None,
    runtime_paths: Iterable[str | Path] = (),
    source_paths: Iterable[str | Path] = (),
    wheel_excludes: Iterable[str] = (),
    wheel_counts: Mapping[str, int] | None = None,
    sdist_counts: Mapping[str, int] | None = None,
) -> list[str]:
    """The ways in which the archives fail to match the checkout; empty if they do match.

    `package_dirs` (by default, the checkout's skills) and `runtime_paths` must be in both
    archives, and `source_paths` in the sdist, byte for byte.
    """
    if wheel is None and sdist is None:
        return ["give at least one archive: a wheel or an sdist"]
    declared = _Declared(Path(source_root).resolve())
    checkout = Checkout(declared.root)
    try:
        _declare_packages(declared, checkout, package_dirs)
        for path in runtime_paths:
            declared.add(path, os.path.relpath(declared.root / path, declared.root))
        for path in source_paths:
            declared.add(path, None)
    except OSError as error:
        declared.problems.append(f"source: {error}")
    problems = declared.problems
    identities = []
    for kind, archive, expected, counts, excludes in (
        ("wheel", wheel, declared.wheel, wheel_counts, list(wheel_excludes)),
        ("sdist", sdist, declared.sdist, sdist_counts, []),
    ):
        if archive is None:
            continue
        try:
            inventory = archives.read(Path(archive), is_wheel=kind == "wheel")
        except archives.Refused as error:
            problems.append(f"{kind}: {archive} {error}")
            continue
        identities.append(_wheel_identity(inventory) if kind == "wheel" else _unwrap(inventory))
        found = [
            *inventory.problems,
            *_compare(expected, inventory.digests),
            *_policy(inventory.digests, counts or {}, excludes),
        ]
        if kind == "wheel":
            found += _entry_points(inventory, checkout, expected, is_skill=package_dirs is None)
        problems += [f"{kind}: {problem}" for problem in found]
    if len(set(filter(None, identities))) > 1:
        problems.append(f"the wheel is {identities[0]} but the sdist is {identities[1]}")
    return list(dict.fromkeys(problems))


def _declare_packages(
    declared: _Declared, checkout: Checkout, package_dirs: Iterable[str | Path] | None
) -> None:
    if package_dirs is not None:
        for folder in package_dirs:
            path = Path(os.path.normpath(declared.root / folder))
            names = (s.package for s in checkout.skills if s.package_dir == path != s.import_root)
            declared.add(folder, next((name.replace(".", "/") for name in names), path.name))
        return
    skills = [s for s in checkout.skills if s.package_dir.is_relative_to(s.root)]
    if not skills:
        declared.problems.append(f"source: no skill in {declared.root}: name it with --package")
    for skill in skills:
        declared.add_skill(skill)


def _entry_points(
    inventory: Inventory, checkout: Checkout, expected: dict[str, Path], *, is_skill: bool
) -> Iterator[str]:
    """Whether OVOS would find the checkout's skills, and no others, once the wheel is installed."""
    files = [data for name, data in inventory.metadata.items() if name.endswith(".txt")]
    built = dict(skill_pairs(parse_groups(b"\n".join(files).decode(errors="replace"))))
    points = checkout.entry_points
    targets = {entry.target for entry in points.built}
    declared = points.built + [entry for entry in points.dropped if entry.target not in targets]
    for entry in declared:
        if entry.name not in built and not (entry.dropped and points.unsure and built):
            why = entry.dropped or "the wheel is older, or the build backend does not read it"
            yield f"entry_points.txt lacks {entry.name!r} of {entry.file.name}, since {why}"
        elif built.get(entry.name, entry.target).replace(" ", "") != entry.target.replace(" ", ""):
            yield f"the entry point {entry.name!r} differs from the source: build again"
    if not built and not declared and checkout.skills and (is_skill or points.unsure):
        yield "entry_points.txt names no skill, so OVOS finds none: declare one in opm.skill"
    known = {entry.name for entry in points.built + points.dropped}
    for name, target in built.items():
        stem = target.partition(":")[0].strip().replace(".", "/")
        # An expected file that is missing has been reported.
        homes = (f"{stem}.py", f"{stem}/__init__.py")
        if not any(home in inventory.digests or home in expected for home in homes):
            yield f"the entry point {name!r} names {target!r}, which is no module of the wheel"
        elif declared and name not in known and not points.unsure:
            yield f"the entry point {name!r} is not in the source: build again"


def _identity(inventory: Inventory, name: str) -> str | None:
    """`name version` from a metadata file, in a form that two archives can be compared by."""
    from packaging.utils import canonicalize_name
    from packaging.version import InvalidVersion, Version

    headers = HeaderParser().parsestr(inventory.metadata[name].decode(errors="replace"))
    if not headers["Name"] or not headers["Version"]:
        inventory.problems.append(f"{name} lacks Name or Version")
        return None
    try:
        return f"{canonicalize_name(headers['Name'].strip())} {Version(headers['Version'])}"
    except InvalidVersion:
        inventory.problems.append(f"{name} has the invalid version {headers['Version']!r}")
        return None


def _wheel_identity(inventory: Inventory) -> str | None:
    tops = {name.partition("/")[0] for name in inventory.digests}
    folders = sorted(top for top in tops if top.endswith(".dist-info"))
    if len(folders) != 1:
        inventory.problems.append(f"needs one .dist-info folder, and has {len(folders)}")
        return None
    required = [f"{folders[0]}/{name}" for name in ("METADATA", "WHEEL", "RECORD")]
    inventory.problems += [f"{n} is missing" for n in required if n not in inventory.digests]
    return _identity(inventory, required[0]) if required[0] in inventory.metadata else None


def _unwrap(inventory: Inventory) -> str | None:
    """Make an sdist's paths relative to its one top folder, and give its identity."""
    tops = sorted({name.partition("/")[0] for name in inventory.digests})
    if len(tops) != 1:
        inventory.problems.append(f"needs one top folder, and has {len(tops)}")
    inventory.digests = {name.partition("/")[2]: sha for name, sha in inventory.digests.items()}
    for name in inventory.metadata:
        if name.endswith("/PKG-INFO"):
            return _identity(inventory, name)
    inventory.problems.append("PKG-INFO is missing")
    return None


def _compare(expected: dict[str, Path], digests: dict[str, str]) -> Iterator[str]:
    for name, source in expected.items():
        if name not in digests:
            yield f"{name} is missing: declare it in the packaging, and build again"
            continue
        try:
            with source.open("rb") as stream:
                if archives.digest(stream)[0] != digests[name]:
                    yield f"{name} differs from the source: build again"
        except OSError as error:
            yield f"{name} cannot be compared: {error}"


def _policy(digests: dict[str, str], counts: Mapping[str, int], excludes: list[str]) -> list[str]:
    problems = [
        f"{name} is excluded by {pattern!r}"
        for pattern in excludes
        for name in digests
        if name == pattern
        or name.startswith(pattern.rstrip("/") + "/")
        or fnmatchcase(name, pattern)
    ]
    for pattern, wanted in counts.items():
        found = sum(fnmatchcase(name, pattern) for name in digests)
        if found != wanted:
            problems.append(f"{pattern!r} matches {found} file(s), not {wanted}")
    return problems
