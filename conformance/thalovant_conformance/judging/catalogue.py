"""The clauses of every specification: the denominator of all coverage figures."""

from __future__ import annotations

import fnmatch
import functools
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .. import ROOT
from ..refusal import Refused, unknown
from ..text_files import read_toml
from .schema import Table

LEVELS = ("MUST", "SHOULD")
KINDS = ("spec", "proposal", "behaviour")
OBSERVATIONS = ("bus", "call", "wire", "log", "none")
SPECS_REPOSITORY = "https://github.com/OpenVoiceOS/architecture"
_PLACEHOLDER = re.compile(r"<[^<>]+>|\{[^{}]+\}")


@dataclass(frozen=True)
class Clause:
    id: str
    spec: str
    level: str
    role: str
    observe: str
    says: str
    check: str = ""
    withdrawn: str = ""
    disputed: str = ""
    disputed_with: str = ""
    unobservable: str = ""
    untested: str = ""

    @property
    def exemption(self) -> tuple[str, str] | None:
        """The status and reason of a clause that no stack is judged on."""
        if self.withdrawn:
            return "withdrawn", self.withdrawn
        if self.disputed:
            other = f" (against {self.disputed_with})" if self.disputed_with else ""
            return "disputed", self.disputed + other
        if self.observe == "none":
            return "unobservable", self.unobservable or self.check
        return None


@dataclass(frozen=True)
class Shape:
    """A topic, session field, file format or call that a spec defines."""

    name: str
    kind: str
    section: str = ""
    facts: str = ""
    legacy: str = ""


@dataclass(frozen=True)
class Spec:
    id: str
    title: str
    kind: str
    version: str
    commit: str
    shapes: tuple[Shape, ...]
    clauses: tuple[Clause, ...]
    #: Its file in the specs' repository.
    path: str = ""
    #: What is catalogued from a revision after `commit`.
    later: str = ""

    def url(self, commit: str = "") -> str:
        """The text at the catalogued commit, or at the one that a report names; "" if none."""
        commit = commit or self.commit
        if not (self.path and commit):
            return ""
        return f"{SPECS_REPOSITORY}/blob/{quote(commit, safe='')}/{quote(self.path)}"


@dataclass(frozen=True)
class Topic:
    """A topic's name, in which `<...>` stands for any text."""

    name: str
    spec: str
    legacy: bool

    def matches(self, topic: str) -> bool:
        literals = map(re.escape, _PLACEHOLDER.split(self.name))
        return re.fullmatch(".+".join(literals), topic) is not None


class Catalogue:
    def __init__(self, specs: Sequence[Spec]) -> None:
        ordered = sorted(specs, key=lambda spec: (KINDS.index(spec.kind), spec.id))
        self.specs = {spec.id: spec for spec in ordered}
        self.clauses = {clause.id: clause for spec in ordered for clause in spec.clauses}

    @functools.cached_property
    def digest(self) -> str:
        """Identifies what is counted. Rewording a clause leaves it alone."""
        lines = sorted(
            f"{c.id} {c.level} {self.specs[c.spec].kind} {c.exemption[0] if c.exemption else ''}"
            for c in self.clauses.values()
        )
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]

    def topics(self) -> tuple[Topic, ...]:
        """Every topic that a spec defines, under its name and under its legacy name."""
        return tuple(
            Topic(name, spec.id, legacy)
            for spec in self.specs.values()
            for shape in spec.shapes
            if shape.kind == "topic"
            for name, legacy in ((shape.name, False), (shape.legacy, True))
            if name
        )

    def select(self, specs: Sequence[str] = (), globs: Sequence[str] = ()) -> set[str]:
        """The ids of the clauses that are in any of `specs` and match any of `globs`."""
        wanted = {name.upper().replace("_", "-") for name in specs}
        for name in sorted(wanted - set(self.specs)):
            raise Refused(unknown("spec", name, self.specs))
        chosen = [c.id for c in self.clauses.values() if not wanted or c.spec in wanted]
        matched: set[str] = set()
        for glob in globs:
            found = fnmatch.filter(chosen, glob)
            if not found:
                raise Refused(unknown("clause", glob, chosen))
            matched.update(found)
        return matched if globs else set(chosen)

    def named_in(self, source: str) -> set[str]:
        """The clauses that a suite's source may name, for files that were not imported.

        An id assembled from pieces counts when the source holds its spec and its slug.
        """
        words = set(re.findall(r"[\w./-]+", source))
        named = words & self.clauses.keys()
        slugs = {word.rpartition("/")[2] for word in words - named}
        for spec in self.specs.values():
            if any(word.startswith(spec.id) for word in words - named):
                named.update(c.id for c in spec.clauses if c.id.rpartition("/")[2] in slugs)
        return named


@functools.cache
def load(folder: Path = ROOT / "clauses", *more: Path) -> Catalogue:
    """Read every `*.toml` of the folders, by default the catalogue that ships in the package."""
    specs: dict[str, Spec] = {}
    for path in [path for each in (folder, *more) for path in sorted(each.glob("*.toml"))]:
        spec = _read_spec(path)
        if specs.setdefault(spec.id, spec) is not spec:
            raise Refused(f"{path}: another file already defines {spec.id}")
    if not specs:
        raise Refused(f"{folder}: no clause files")
    return Catalogue(list(specs.values()))


def _read_spec(path: Path) -> Spec:
    document = Table(read_toml(path), str(path))
    head = Table(document.values.get("spec", {}), f"{path}: [spec]")
    spec = head.text("id")
    clauses: dict[str, Clause] = {}
    for values in document.get("clause", list, []):
        label = Table(values, f"{path}: clause").values.get("id", len(clauses) + 1)
        entry = Table(values, f"{path}: clause {label}")
        for key in ("id", "role", "says"):
            entry.text(key)
        entry.one_of("level", LEVELS)
        entry.one_of("observe", OBSERVATIONS)
        if not label.startswith(spec + "/"):
            raise entry.refusal(f"the id must start with {spec}/")
        if label in clauses:
            raise entry.refusal("the id is used twice")
        clauses[label] = Clause(**{**_fields(Clause, values), "spec": spec})
    shapes = document.get("shape", list, [])
    for values in shapes:
        name = Table(values, f"{path}: shape").text("name")
        Table(values, f"{path}: shape {name}").text("kind")
    return Spec(
        id=spec,
        title=head.text("title"),
        kind=head.one_of("kind", KINDS, "spec"),
        version=str(head.values.get("version", "")),
        commit=head.get("commit", str, ""),
        shapes=tuple(Shape(**_fields(Shape, values)) for values in shapes),
        clauses=tuple(clauses.values()),
        path=head.get("path", str, ""),
        later=head.get("later", str, ""),
    )


def _fields(cls: Any, entry: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in entry.items() if key in cls.__dataclass_fields__}
