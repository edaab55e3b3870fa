"""The skill under check: each file is read once, and shared by every rule."""

from __future__ import annotations

import ast
import codecs
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from thalovant_skillkit._runtime.files import _OLD_LAYOUT_FOLDERS, is_litter
from thalovant_skillkit._tools import locale_tree, sources
from thalovant_skillkit._tools.discovery import NOT_SKILL_CODE, Checkout, Skill
from thalovant_skillkit._tools.findings import Finding, Severity
from thalovant_skillkit._tools.locale_tree import TEXT_SUFFIXES
from thalovant_skillkit._tools.sources import SourceError

MAX_FILES = 50_000

_RULE_OF_KIND = {"size": "limit", "stale": "regional"}


@dataclass(eq=False)
class Resource:
    """A text file of one language. `text` is None if it cannot be read; `error` says why."""

    path: str
    name: str
    suffix: str

    @cached_property
    def _read(self) -> tuple[str | None, bool, SourceError | None]:
        path = Path(self.path)
        try:
            data = sources.read_bytes(path)
            return sources.decode(path, data), data.startswith(codecs.BOM_UTF8), None
        except SourceError as error:
            return None, False, error

    @property
    def text(self) -> str | None:
        return self._read[0]

    @property
    def has_bom(self) -> bool:
        return self._read[1]

    @property
    def error(self) -> SourceError | None:
        return self._read[2]

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        return sources.content_lines(self.text or "")

    @cached_property
    def placeholders(self) -> dict[str, int]:
        return locale_tree.file_placeholders(self.text or "", self.suffix)

    @property
    def stem(self) -> str:
        return self.name.removesuffix(self.suffix)


@dataclass
class Language:
    name: str
    folder: Path
    resources: list[Resource] = field(default_factory=list)

    def having(self, *suffixes: str) -> list[Resource]:
        return [resource for resource in self.resources if resource.suffix in suffixes]

    @cached_property
    def by_name(self) -> dict[str, list[Resource]]:
        """OVOS finds a resource by its file name, in whatever subfolder."""
        found: dict[str, list[Resource]] = {}
        for resource in self.resources:
            found.setdefault(resource.name, []).append(resource)
        return found


def relative(root: Path, path: str | Path) -> str:
    inside = str(path).removeprefix(f"{root}{os.sep}")
    return ("." if inside == str(root) else inside).replace(os.sep, "/")


def source_finding(root: Path, error: SourceError, rule: str | None = None) -> Finding:
    rule = rule or _RULE_OF_KIND.get(error.kind, error.kind)
    return Finding("error", relative(root, error.path), error.line, rule, error.reason)


class Subject:
    def __init__(self, checkout: Checkout, skill: Skill) -> None:
        self.checkout = checkout
        self.root = checkout.root
        self.skill = skill

    def finding(
        self, rule: str, path: str | Path, line: int, message: str, severity: Severity = "error"
    ) -> Finding:
        return Finding(severity, relative(self.root, path), line, rule, message)

    def unreadable(self, resources: list[Resource]) -> Iterator[Finding]:
        for resource in resources:
            if resource.error:
                yield source_finding(self.root, resource.error)

    @cached_property
    def languages(self) -> dict[str, Language]:
        """By folder name. Raises `SourceError` past `MAX_FILES`."""
        home = self.skill.package_dir
        parents = [self.skill.locale_dir] if self.skill.locale_dir else []
        parents += [home / name for name in _OLD_LAYOUT_FOLDERS]
        languages: dict[str, Language] = {}
        files = 0
        for parent in parents:
            for name in locale_tree.folder_names(parent):
                if parent != self.skill.locale_dir and not locale_tree.is_tag(name):
                    continue
                language = languages.setdefault(name, Language(name, parent / name))
                prefix = os.path.join(parent, name, "")
                for file in sources.walk(parent / name):
                    files += 1
                    if files > MAX_FILES:
                        reason = f"holds more than {MAX_FILES:,} files: keep only resources here"
                        raise SourceError(parent, "size", reason)
                    base = file.rpartition("/")[2]
                    if (suffix := os.path.splitext(base)[1]) in TEXT_SUFFIXES:
                        language.resources.append(Resource(prefix + file, base, suffix))
        return languages

    @cached_property
    def baseline(self) -> Language | None:
        name = locale_tree.name_for(locale_tree.SOURCE_LOCALE, self.languages)
        return self.languages[name] if name else None

    @cached_property
    def code(self) -> dict[Path, ast.Module | SourceError]:
        """The skill's Python files, parsed."""
        parsed: dict[Path, ast.Module | SourceError] = {}
        for path in self._python_files():
            try:
                parsed[path] = sources.read_python(path)
            except SourceError as error:
                parsed[path] = error
        return parsed

    @property
    def syntax_errors(self) -> list[Finding]:
        errors = (tree for tree in self.code.values() if isinstance(tree, SourceError))
        return [source_finding(self.root, error) for error in errors]

    @cached_property
    def nodes(self) -> list[tuple[Path, ast.AST]]:
        trees = ((path, tree) for path, tree in self.code.items() if isinstance(tree, ast.Module))
        return [(path, node) for path, tree in trees for node in ast.walk(tree)]

    def _python_files(self) -> Iterator[Path]:
        home = self.skill.package_dir
        if home == self.skill.import_root:
            yield self.skill.module_file
            return
        for current, folders, files in os.walk(home):
            here = Path(current)
            skipped = NOT_SKILL_CODE if here == self.root else ("test", "tests")
            folders[:] = sorted(
                name
                for name in folders
                if name.isidentifier()
                and name not in ("locale", *skipped)
                and not is_litter(name)
                and not (here / name / "pyvenv.cfg").exists()
            )
            for name in sorted(files):
                is_tooling = here == self.root and name.startswith(("setup.", "conftest.", "test_"))
                if name.endswith(".py") and not is_tooling and not is_litter(name):
                    yield here / name
