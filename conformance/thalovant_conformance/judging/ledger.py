"""Gap ledgers: reading them, and choosing the one for the installed stack."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from ..refusal import Refused, unknown
from ..text_files import read_toml
from . import labels, nearest
from .schema import Table, is_probe
from .verdict import Gap, Ways

SCHEMA = 2
_STACK_KEYS = (
    *("name", "description", "extends", "drop"),
    *("present", "requires", "versions", "model_labelled"),
)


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
            f"{name} is {packages[name]}, not {str(self.versions[name]).removeprefix('==')}"
            for name in self.moved(packages)
        ]

    def moved(self, packages: Mapping[str, str]) -> list[str]:
        """Those of `packages` that have another version than this stack's."""
        return [
            name
            for name, wanted in self.versions.items()
            if name in packages and not _satisfies(packages[name], wanted)
        ]


@dataclass(frozen=True)
class Ledger:
    path: Path
    stack: Stack | None
    inherited: tuple[Gap, ...]
    #: Each of the file's own entries, as one gap for each set of cases that it has.
    entries: tuple[tuple[Gap, ...], ...]
    #: The ways that the file itself records.
    ways: Ways = field(default_factory=dict)
    #: The tests that skip on the stack, and on the one that it extends. None if not recorded.
    skips: frozenset[str] | None = None
    inherited_skips: frozenset[str] | None = None

    @property
    def own(self) -> tuple[Gap, ...]:
        return tuple(gap for entry in self.entries for gap in entry)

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
    skips: frozenset[str] | None = None


class Ledgers:
    """The known stacks' ledgers in `folder`, and any other that extends one."""

    def __init__(self, folder: Path, clauses: Collection[str]) -> None:
        self.paths = {path.stem: path for path in sorted(folder.glob("*.toml"))}
        self._clauses = clauses
        # Choosing a ledger goes back to each file several times.
        self._read_toml = functools.cache(read_toml)

    def known(self, name: str) -> Ledger:
        if name not in self.paths:
            raise Refused(unknown("stack", name, self.paths))
        return self.read(self.paths[name])

    def used_by(self, sources: Sequence[str]) -> str | None:
        """The known stack whose ledger a run's `sources` name, if that is what it used."""
        return next((name for name in self.paths if f"gaps/{name}.toml" in sources), None)

    def read(self, path: Path, allow_blanks: bool = False) -> Ledger:
        document = self._document(path)
        entries = document.values.get("gap", [])
        if not isinstance(entries, list):
            raise document.refusal("write each entry as [[gap]], with two brackets")
        stack = self._stack(path)
        head = Table(document.values.get("stack", {}), f"{path}: [stack]")
        by_model = head.get("model_labelled", bool, False)
        own = [
            self._entry(Table(values, f"{path}: gap {n}"), allow_blanks, by_model)
            for n, values in enumerate(entries, 1)
        ]
        base = self.known(head.text("extends")) if "extends" in head.values else None
        inherited = base.gaps if base else ()
        # The parent may since have closed a dropped gap, so only the id is checked.
        dropped = [head.must_know("clause", name, self._clauses) for name in head.names("drop")]
        kept = [
            replace(gap, clauses=tuple(c for c in gap.clauses if c not in dropped))
            for gap in inherited
        ]
        own_ways = self._ways(document)
        # A ledger from before ways were recorded goes on excusing all that it did.
        parents = kept if document.values["schema"] > 1 else []
        ways = {c: gap.ways[c] for gap in parents for c in gap.clauses if c in gap.ways} | own_ways

        def with_ways(gaps: Sequence[Gap]) -> tuple[Gap, ...]:
            return tuple(
                replace(gap, ways={c: ways[c] for c in gap.clauses if c in ways})
                for gap in gaps
                if gap.clauses
            )

        base_skips = base.skips if base else None
        skips = _skips(document, base_skips), base_skips
        return Ledger(path, stack, with_ways(kept), tuple(map(with_ways, own)), own_ways, *skips)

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
        if not files and not name:
            return Choice(stack, (), (), hint)
        own = [self.read(path) for path in files] or [self.known(str(name))]
        skips = [ledger.skips for ledger in own if ledger.skips is not None]
        return Choice(
            stack=next((ledger.stack for ledger in own if ledger.stack), stack),
            gaps=tuple(dict.fromkeys(gap for ledger in own for gap in ledger.gaps)),
            sources=tuple(str(path.absolute()) for path in files) or (f"gaps/{name}.toml",),
            skips=frozenset[str]().union(*skips) if skips else None,
        )

    def nearest(self, packages: Mapping[str, str]) -> tuple[str, Stack] | None:
        """The known stack that `packages` are, or else are most like."""
        stacks = {n: s for n, path in self.paths.items() if (s := self._stack(path)) and s.present}
        votes = nearest.votes(packages, {name: stack.versions for name, stack in stacks.items()})

        def remoteness(name: str) -> tuple[int, ...]:
            present, differences = stacks[name].present, stacks[name].differences(packages)
            if not differences:
                return 0, -len(present)
            lacking = len(set(present) - set(packages))
            return 1, lacking, -votes[name], len(differences), -len(present)

        name = min(stacks, key=remoteness, default=None)
        return None if name is None else (name, stacks[name])

    def _recognise(self, packages: Mapping[str, str]) -> tuple[str | None, str]:
        """The matching stack's name, or None and a hint about the nearest."""
        found = self.nearest(packages)
        if not found:
            return None, ""
        name, stack = found
        if not (differences := stack.differences(packages)):
            return name, ""
        return None, (
            f"The nearest known stack is {name} ({some_of(differences)}). "
            f"Use its ledger with `--gate` or `--stack {name}`."
        )

    def _document(self, path: Path) -> Table:
        document = Table(self._read_toml(path), str(path))
        document.check_schema(SCHEMA)
        if "extends" in document.values:
            raise document.refusal("`extends` belongs in the [stack] table")
        return document.allow("schema", "stack", "gap", "ways", "skips")

    def _ways(self, document: Table) -> dict[str, Mapping[str, str]]:
        table = Table(document.get("ways", dict, {}), f"{document.where}: [ways]")
        for clause in table.values:
            table.must_know("clause", clause, self._clauses)
        return {clause: ways for clause, ways in read_ways(table).items() if ways}

    def _stack(self, path: Path, children: tuple[Path, ...] = ()) -> Stack | None:
        values = self._document(path).values.get("stack")
        if values is None:
            return None
        head, parent = Table(values, f"{path}: [stack]").allow(*_STACK_KEYS), Stack("")
        if "extends" in values:
            base = head.must_know("stack", head.text("extends"), self.paths)
            if path in children:
                raise head.refusal("`extends` leads back to this ledger")
            parent = self._stack(self.paths[base], (*children, path)) or parent
        requires = head.names("requires")
        for probe in requires:
            if not is_probe(probe):
                raise head.refusal(f"`requires`: {probe!r} is not a probe's name")
        present = map(canonicalize_name, head.names("present"))
        return Stack(
            name=head.text("name") if "name" in values else path.stem,
            present=tuple(dict.fromkeys([*parent.present, *present])),
            requires=tuple(dict.fromkeys([*parent.requires, *requires])),
            versions={**parent.versions, **_versions(head.table("versions", {}))},
        )

    def _entry(self, entry: Table, allow_blanks: bool, by_model: bool) -> list[Gap]:
        entry.allow("component", "reason", "clauses", "cases", *labels.KEYS)
        items = [
            Table(item if isinstance(item, dict) else {"id": item}, f"{entry.where}: `clauses`")
            for item in entry.get("clauses", list, [])
        ]
        if not items:
            raise entry.refusal("`clauses` is missing or empty")
        clauses = [item.allow("id", "cases").get("id", str) for item in items]
        for clause in clauses:
            entry.must_know("clause", clause, self._clauses)
        entry = Table(entry.values, f"{entry.where} ({clauses[0]})")
        usual = _cases(entry)
        by_cases: dict[tuple[str, ...], dict[str, None]] = {}
        for clause, item in zip(clauses, items, strict=True):
            by_cases.setdefault(_cases(item) or usual, {})[clause] = None
        reason = " ".join(entry.text("reason", allow_blanks).split())
        component = entry.text("component", allow_blanks)
        said = labels.read_labels(entry, by_model)
        return [
            Gap(component, reason, tuple(ids), cases, labels=said)
            for cases, ids in by_cases.items()
        ]


def _cases(table: Table) -> tuple[str, ...]:
    if table.values.get("cases") == []:
        raise table.refusal("`cases` is empty; leave it out to mean every case")
    return table.names("cases")


def _skips(document: Table, inherited: frozenset[str] | None) -> frozenset[str] | None:
    if "skips" not in document.values:
        # As with ways, a ledger from before they were recorded inherits none.
        return inherited if document.values["schema"] > 1 else None
    own = Table(document.values["skips"], f"{document.where}: [skips]").allow("tests", "drop")
    return (inherited or frozenset()).union(own.names("tests")).difference(own.names("drop"))


def some_of(texts: Sequence[str], limit: int = 3, separator: str = "; ") -> str:
    more = [f"{len(texts) - limit} more"] if len(texts) > limit else []
    return separator.join([*texts[:limit], *more])


def read_ways(table: Table) -> Ways:
    tests = {clause: table.table(clause) for clause in table.values}
    return {clause: {test: t.get(test, str) for test in t.values} for clause, t in tests.items()}


def _satisfies(version: str, wanted: SpecifierSet) -> bool:
    try:
        return wanted.contains(version, prereleases=True)
    except InvalidVersion:
        return False


def _versions(table: Table) -> dict[str, SpecifierSet]:
    versions: dict[str, SpecifierSet] = {}
    for name in table.values:
        text = table.text(name)
        try:
            versions[canonicalize_name(name)] = SpecifierSet("==" * text[0].isdigit() + text)
        except InvalidSpecifier:
            raise table.refusal(f"{name}: {text!r} is no version or specifier") from None
    return versions
