"""Find the skills of a checkout by reading its files; nothing in it is imported or run."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from thalovant_skillkit._tools import sources
from thalovant_skillkit._tools.entry_points import SKILL_ENTRY_GROUPS, EntryPoint, EntryPoints
from thalovant_skillkit._tools.packaging import Packaging
from thalovant_skillkit._tools.setup_py import last_name
from thalovant_skillkit._tools.sources import SourceError

if TYPE_CHECKING:
    from importlib.metadata import Distribution

_TARGET = re.compile(r"\s*(\w+(?:\.\w+)*)\s*(?::\s*(\w+)[\w.]*)?\s*(?:\[.*\])?\s*")
_SKILL_FOLDER = re.compile(r"(thalovant|ovos|neon|mycroft)_skill_\w+|skill_\w+|\w+_skill")
_MAX_REEXPORTS = 10
#: Folders that hold no skill code, even when the checkout itself is the package.
NOT_SKILL_CODE = frozenset(
    {"build", "dist", "docs", "env", "examples", "scripts", "test", "tests", "translations", "venv"}
)


class NoSkillError(ValueError):
    """A path holds no usable skill. The message says what to do."""


@dataclass(frozen=True)
class Skill:
    """One skill of a checkout. All paths are absolute."""

    root: Path
    #: The entry point's name; without one, the package's.
    skill_id: str
    #: Dotted name of the module to import, and the class in it (None if none was seen).
    module: str
    class_name: str | None
    #: The file of `module`, and the one that defines the class (None if it was not found).
    module_file: Path
    class_file: Path | None
    #: The folder of `package`; for a lone module, the folder that it is in.
    package_dir: Path
    #: What to put on `sys.path`. None when the folder is not named after the package, as with
    #: a root `__init__.py` in `ovos-skill-x/`: load `package_dir` under the name `package`.
    import_root: Path | None
    locale_dir: Path | None
    entry_point: EntryPoint | None
    #: The top-level package, or the dotted one that the packaging gives a folder of its own.
    package: str


class Checkout:
    """All that can be learned of a folder, even if its packaging is broken."""

    def __init__(self, path: str | Path, groups: tuple[str, ...] = SKILL_ENTRY_GROUPS) -> None:
        """With other entry-point `groups`, their plugins are found as skills are."""
        self.root = Path(path).resolve()
        self.packaging = Packaging(self.root)
        self.entry_points = EntryPoints(self.packaging, groups)
        #: Entry points whose module was found by its name alone.
        self.guessed: list[EntryPoint] = []
        #: Entry points that lead to no file.
        self.dangling: list[EntryPoint] = []
        self.skills: list[Skill] = []
        for entry in self.entry_points.built or self.entry_points.dropped:
            target = _TARGET.fullmatch(entry.target)
            located = self._locate(target[1], entry) if target else None
            if target and located:
                self.skills.append(_skill(self.root, target[1], target[2], *located, entry))
            else:
                self.dangling.append(entry)
        if not self.skills and self.root.is_dir():
            self.skills.extend(self._undeclared())

    def _search_folders(self) -> list[Path]:
        folders = (Path(os.path.normpath(self.root / name)) for name in self.packaging.source_roots)
        return list(filter(os.path.isdir, dict.fromkeys(folders)))

    def _locate(self, module: str, entry: EntryPoint) -> tuple[Path, Path, str] | None:
        """The module's file, and the folder and name of the package that it is in."""
        mapping = self.packaging.package_dirs
        mapped = [name for name in mapping if f"{module}.".startswith(f"{name}.")]
        package = max(mapped, key=len, default=module.partition(".")[0])
        inner = module.split(".")[package.count(".") + 1 :]
        folders = [base / package for base in self._search_folders()]
        guesses: list[Path] = []
        if mapped:
            # The other backends may add a mapped folder's files to a package of that name.
            others = [] if self.packaging.backend == "setuptools" else folders
            folders = [Path(os.path.realpath(self.root / mapping[package])), *others]
        elif self.packaging.layout_is_unsure:
            if self.packaging.setup("package_dir"):
                folders.append(self.root)  # A computed mapping: by custom it names the checkout.
            for parent in sorted([*self.root.glob("*/"), *self.root.glob("*/*/")]):
                top = parent.relative_to(self.root).parts[0]
                if top not in NOT_SKILL_CODE and not top.startswith("."):
                    guesses.append(parent / package)
        for folder in folders + guesses:
            if file := _module_file(folder.joinpath(*inner)):
                self.guessed += [entry] * (folder not in folders)
                return file, folder if folder.is_dir() else folder.parent, package
        return None

    def _undeclared(self) -> Iterator[Skill]:
        """Packages that look like skills, for a checkout with no entry point that works."""
        folders = [self.root]
        for base in self._search_folders():
            folders += sorted(child for child in base.iterdir() if child.name.isidentifier())
        for folder in folders:
            file = folder / "__init__.py"
            if (folder.name in NOT_SKILL_CODE and folder != self.root) or not file.is_file():
                continue
            named_like_one = folder != self.root and _SKILL_FOLDER.fullmatch(folder.name)
            class_name = _skill_class(file)
            if class_name or named_like_one or (folder / "locale").is_dir():
                module = re.sub(r"\W|^(?=\d)", "_", folder.name)
                yield _skill(self.root, module, class_name, file, folder, module, None)
                if folder == self.root:
                    return


def _skill(
    root: Path,
    module: str,
    name: str | None,
    file: Path,
    folder: Path,
    package: str,
    entry: EntryPoint | None,
) -> Skill:
    if file == folder / f"{module}.py":
        import_root: Path | None = folder
    else:
        import_root = folder.parent if folder.name == package else None
    class_file = _defining_file(file, name, package, folder) if name else None
    # OVOS looks beside the file that defines the class; the others are for `check` to judge.
    homes = ((class_file or file).parent, folder, root)
    locales = (home / "locale" for home in homes)
    return Skill(
        root=root,
        skill_id=entry.name if entry else package,
        module=module,
        class_name=name,
        module_file=file,
        class_file=class_file,
        package_dir=folder,
        import_root=import_root,
        locale_dir=next((locale for locale in locales if locale.is_dir()), None),
        entry_point=entry,
        package=package,
    )


def skills_of(distribution: Distribution, root: Path) -> list[Skill]:
    """An installed distribution's skills, standing for those of the checkout at `root`."""
    site = Path(str(distribution.locate_file("")))
    found = {}
    for point in distribution.entry_points:
        if point.group not in SKILL_ENTRY_GROUPS:
            continue
        file = _module_file(site.joinpath(*point.module.split(".")))
        if file is None:
            raise NoSkillError(f"{point.name!r} names {point.module}, which is not in the wheel")
        package = point.module.partition(".")[0]
        folder = site / package if (site / package).is_dir() else site
        name = point.attr and point.attr.partition(".")[0]
        skill = _skill(folder, point.module, name, file, folder, package, None)
        found[point.name] = replace(skill, root=root, skill_id=point.name)
    return list(found.values())


def find_skills(path: str | Path) -> list[Skill]:
    """The skills of the checkout at `path`, in declared order; at least one, or `NoSkillError`."""
    if not Path(path).is_dir():
        raise NoSkillError(f"{path} is not a folder: give the folder of the skill's repository")
    checkout = Checkout(path)
    if checkout.packaging.errors:
        raise NoSkillError(str(checkout.packaging.errors[0]))
    for entry in checkout.dangling:
        raise NoSkillError(f"{entry.file}:{entry.line}: {dangling_reason(entry)}")
    if not checkout.skills:
        raise NoSkillError(f"{checkout.root}: {NO_SKILL}")
    return checkout.skills


NO_SKILL = (
    "no skill found: give the folder of the skill's repository, or declare the skill in "
    'pyproject.toml under [project.entry-points."opm.skill"] as "skill.id" = "package:Class"'
)


def dangling_reason(entry: EntryPoint) -> str:
    return (
        f"the entry point {entry.name!r} names {entry.target!r}, which is no module of this "
        'checkout: write "package:Class", with the package that holds the skill'
    )


def _module_file(stem: Path) -> Path | None:
    files = (stem / "__init__.py", stem.parent / f"{stem.name}.py")
    return next((file for file in files if os.path.isfile(file)), None)


def _statements(file: Path) -> Iterator[ast.stmt]:
    """A module's top-level statements, those under `if` and `try` too; none if it is broken."""
    try:
        pending: list[ast.AST] = list(sources.read_python(file).body)
    except SourceError:
        return
    for node in pending:
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            pending.extend(ast.iter_child_nodes(node))
        elif isinstance(node, ast.stmt):
            yield node


def _skill_class(file: Path) -> str | None:
    """The last class of `file` that derives from something named like a skill."""
    found = None
    for node in _statements(file):
        if isinstance(node, ast.ClassDef) and any("Skill" in last_name(b) for b in node.bases):
            found = node.name
    return found


def _defining_file(
    file: Path, name: str, package: str, folder: Path, hops: int = _MAX_REEXPORTS
) -> Path | None:
    """Follow imports inside the package to the file that defines `name`."""
    for node in _statements(file) if hops else ():
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
            return file
        if isinstance(node, ast.Assign) and name in map(last_name, node.targets):
            return file
        if not isinstance(node, ast.ImportFrom):
            continue
        for alias in node.names:
            if alias.name != "*" and (alias.asname or alias.name) != name:
                continue
            parts = node.module.split(".") if node.module else []
            if node.level:
                stem = file.parents[min(node.level, len(file.parents)) - 1].joinpath(*parts)
            elif f"{node.module}.".startswith(f"{package}."):
                stem = folder.joinpath(*parts[package.count(".") + 1 :])
            elif alias.name == "*":
                continue
            else:
                return file  # From another distribution, which cannot be followed.
            source = _module_file(stem)
            wanted = name if alias.name == "*" else alias.name
            if source and (found := _defining_file(source, wanted, package, folder, hops - 1)):
                return found
    return None
