"""Gap ledgers: reading them, and choosing the one for the installed stack."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from .. import probes
from ..text_files import Refused, read_toml, unknown
from .verdict import Gap

SCHEMA = 1
_STACK_KEYS = ("name", "description", "extends", "drop", "present", "requires", "versions")


@dataclass(frozen=True)
class Stack:
    """A ledger's `[stack]` table, with what it inherits."""

    name: str
    present: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    versions: Mapping[str, SpecifierSet] = field(default_factory=dict)

    def differences(self, packages: Mapping[str, str]) -> list[str]:
        """Why `packages` are not this stack; empty when they are."""
        absent = [f"{name} is not installed" for name in self.present if name not in packages]
        return absent + [
            f"{name} is {packages[name]}, not {str(wanted).removeprefix('==')}"
            for name, wanted in self.versions.items()
            if name in packages and not _satisfies(packages[name], wanted)
        ]


@dataclass(frozen=True)
class Ledger:
    path: Path
    stack: Stack | None
    inherited: tuple[Gap, ...]
    own: tuple[Gap, ...]

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return self.inherited + self.own


@dataclass(frozen=True)
class Choice:
    """The stack that a run is taken for, and the gaps that it is excused."""

    stack: Stack
    gaps: tuple[Gap, ...]
    sources: tuple[str, ...]
    hint: str = ""


class Ledgers:
    """The known stacks' ledgers in `folder`, and any other that extends one."""

    def __init__(self, folder: Path, clauses: Collection[str]) -> None:
        self.paths = {path.stem: path for path in sorted(folder.glob("*.toml"))}
        self._clauses = clauses

    def known(self, name: str) -> Ledger:
        if name not in self.paths:
            raise Refused(unknown("stack", name, self.paths))
        return self.read(self.paths[name])

    def used_by(self, sources: Sequence[str]) -> str | None:
        """The known stack whose ledger a run's `sources` name, if that is what it used."""
        return next((name for name in self.paths if f"gaps/{name}.toml" in sources), None)

    def read(self, path: Path, allow_blanks: bool = False) -> Ledger:
        document = self._document(path)
        entries = document.get("gap", [])
        if not isinstance(entries, list):
            raise Refused(f"{path}: write each entry as [[gap]], with two brackets")
        gaps = [self._gap(e, f"{path}: gap {n}", allow_blanks) for n, e in enumerate(entries, 1)]
        stack = self._stack(path)
        head, where = document.get("stack", {}), f"{path}: [stack]"
        inherited = self.read(self.paths[head["extends"]]).gaps if "extends" in head else ()
        dropped = _strings(head, "drop", where)
        # The parent may since have closed a dropped gap, so only the id is checked.
        for clause in sorted(set(dropped).difference(self._clauses)):
            raise Refused(f"{where}: `drop`: {unknown('clause', clause, self._clauses)}")
        kept = [
            replace(gap, clauses=tuple(c for c in gap.clauses if c not in dropped))
            for gap in inherited
        ]
        return Ledger(path, stack, tuple(gap for gap in kept if gap.clauses), tuple(gaps))

    def choose(
        self, packages: Mapping[str, str], files: Sequence[Path] = (), name: str | None = None
    ) -> Choice:
        """Pick the stack by `name` or by the installed `packages`; `files` replace its gaps."""
        hint = ""
        if name is None:
            name, hint = self._recognise(packages)
        elif name not in self.paths:
            raise Refused(unknown("stack", name, self.paths))
        stack = (self._stack(self.paths[name]) if name else None) or Stack(name or "unknown")
        if not files:
            gaps = self.known(name).gaps if name else ()
            return Choice(stack, gaps, (f"gaps/{name}.toml",) if name else (), hint)
        own = [self.read(path) for path in files]
        return Choice(
            stack=next((ledger.stack for ledger in own if ledger.stack), stack),
            gaps=tuple(dict.fromkeys(gap for ledger in own for gap in ledger.gaps)),
            sources=tuple(str(path.absolute()) for path in files),
        )

    def _recognise(self, packages: Mapping[str, str]) -> tuple[str | None, str]:
        """The matching stack's name, or None and a hint about the nearest."""
        ranked = sorted(
            (len(differences := stack.differences(packages)), -len(stack.present), n, differences)
            for n, path in self.paths.items()
            if (stack := self._stack(path)) and stack.present
        )
        if not ranked:
            return None, ""
        count, _, name, differences = ranked[0]
        if not count:
            return name, ""
        more = f"; {count - 3} more" if count > 3 else ""
        return None, (
            f"The nearest known stack is {name} ({'; '.join(differences[:3])}{more}). "
            f"Use its ledger with `--stack {name}`, or `diff` a run of it against this one."
        )

    def _document(self, path: Path) -> dict[str, Any]:
        document = read_toml(path)
        schema = document.get("schema")
        if type(schema) is not int or schema < 1:
            raise Refused(f"{path}: a ledger starts with `schema = {SCHEMA}`")
        if schema > SCHEMA:
            raise Refused(f"{path}: schema {schema} is newer than this release reads; upgrade it")
        if "extends" in document:
            raise Refused(f"{path}: `extends` belongs in the [stack] table")
        _check_keys(document, ("schema", "stack", "gap"), str(path))
        return document

    def _stack(self, path: Path, children: tuple[Path, ...] = ()) -> Stack | None:
        head, where = self._document(path).get("stack"), f"{path}: [stack]"
        if head is None:
            return None
        _check_keys(head, _STACK_KEYS, where)
        parent = Stack("")
        if "extends" in head:
            base = _text(head, "extends", where)
            if base not in self.paths:
                raise Refused(f"{where}: `extends`: {unknown('stack', base, self.paths)}")
            if path in children:
                raise Refused(f"{where}: `extends` leads back to this ledger")
            parent = self._stack(self.paths[base], (*children, path)) or parent
        requires = _strings(head, "requires", where)
        for probe in requires:
            if not probes.is_name(probe):
                raise Refused(f"{where}: `requires`: {probe!r} is not a probe's name")
        present = map(canonicalize_name, _strings(head, "present", where))
        return Stack(
            name=_text(head, "name", where) if "name" in head else path.stem,
            present=tuple(dict.fromkeys([*parent.present, *present])),
            requires=tuple(dict.fromkeys([*parent.requires, *requires])),
            versions={**parent.versions, **_versions(head.get("versions", {}), where)},
        )

    def _gap(self, entry: Any, where: str, allow_blanks: bool) -> Gap:
        _check_keys(entry, ("component", "reason", "clauses", "cases"), where)
        clauses = _strings(entry, "clauses", where)
        if not clauses:
            raise Refused(f"{where}: `clauses` is missing or empty")
        for clause in clauses:
            if clause not in self._clauses:
                raise Refused(f"{where}: {unknown('clause', clause, self._clauses)}")
        where = f"{where} ({clauses[0]})"
        if entry.get("cases") == []:
            raise Refused(f"{where}: `cases` is empty; leave it out to mean every case")
        reason = " ".join(_text(entry, "reason", where, allow_blanks).split())
        component = _text(entry, "component", where, allow_blanks)
        return Gap(component, reason, clauses, _strings(entry, "cases", where))


def _satisfies(version: str, wanted: SpecifierSet) -> bool:
    try:
        return wanted.contains(version, prereleases=True)
    except InvalidVersion:
        return False


def _versions(table: Any, where: str) -> dict[str, SpecifierSet]:
    if not isinstance(table, dict):
        raise Refused(f"{where}: `versions` must be a table of package = version")
    versions: dict[str, SpecifierSet] = {}
    for name in table:
        text = _text(table, name, where)
        try:
            versions[canonicalize_name(name)] = SpecifierSet("==" * text[0].isdigit() + text)
        except InvalidSpecifier:
            raise Refused(f"{where}: {name}: {text!r} is no version or specifier") from None
    return versions


def _check_keys(table: Any, allowed: Sequence[str], where: str) -> None:
    if not isinstance(table, dict):
        raise Refused(f"{where}: must be a table")
    for key in table:
        if key not in allowed:
            raise Refused(f"{where}: {unknown('key', key, allowed)}")


def _text(table: dict[str, Any], key: str, where: str, allow_blank: bool = False) -> str:
    value = table.get(key, "")
    if not isinstance(value, str):
        raise Refused(f"{where}: `{key}` must be text in quotes")
    if not value.strip() and not allow_blank:
        raise Refused(f"{where}: `{key}` is blank; write it")
    return value.strip()


def _strings(table: dict[str, Any], key: str, where: str) -> tuple[str, ...]:
    value = table.get(key, [])
    if not isinstance(value, list) or not all(isinstance(v, str) and v for v in value):
        raise Refused(f'{where}: `{key}` must be a list of names, such as ["a", "b"]')
    return tuple(dict.fromkeys(value))
