"""The mixed-version ledger: the cells, what each stack must be, and the known breaks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..judging.schema import Table
from ..refusal import Refused
from ..text_files import read_toml

SCHEMA = 1
BUILT_IN = Path(__file__).with_name("ledger.toml")
#: What a gap can excuse. `vintage` is not among them.
CHECKS = ("template", "keyword", "converse", "stop", "fallback", "end-marker", "stop-end-marker")


class Cell(NamedTuple):
    skill: str
    core: str

    @classmethod
    def parse(cls, text: str) -> Cell:
        names = text.split("/")
        if len(names) != 2 or not all(name.strip(". ") for name in names):
            raise Refused(f"{text!r} is no cell: write SKILL_STACK/CORE_STACK, as in release/alpha")
        return cls(*names)

    def __str__(self) -> str:
        return f"{self.skill}/{self.core}"


@dataclass(frozen=True)
class Vintage:
    pins: Mapping[str, str]
    binds: Sequence[str]
    strips_suffix: bool


@dataclass(frozen=True)
class Break:
    component: str
    reason: str
    #: The one failure that it excuses, word for word.
    seen: str


@dataclass(frozen=True)
class MixedLedger:
    cells: Sequence[Cell]
    stacks: Mapping[str, Vintage]
    gaps: Mapping[tuple[Cell, str], Break]


def load(path: Path = BUILT_IN) -> MixedLedger:
    document = Table(read_toml(path), str(path))
    document.check_schema(SCHEMA)
    cells = _cells(document.allow("schema", "cells", "stack", "gap"))
    stacks = {}
    for name, values in document.get("stack", dict, {}).items():
        stack = Table(values, f"{path}: stack {name}").allow("pins", "binds", "strips_suffix")
        pins = stack.table("pins")
        stack.get("binds", list)
        versions = {package: pins.get(package, str) for package in pins.values}
        stacks[name] = Vintage(versions, [*stack.texts("binds")], stack.get("strips_suffix", bool))
    gaps: dict[tuple[Cell, str], Break] = {}
    for n, values in enumerate(document.get("gap", list, []), 1):
        gap = Table(values, f"{path}: gap {n}")
        gap.allow("component", "reason", "cells", "check", "seen")
        check = gap.must_know("check", gap.text("check"), CHECKS)
        reason = " ".join(gap.text("reason").split())
        gap.text("seen")
        for cell in _cells(gap):
            gap.must_know("cell", str(cell), [*map(str, cells)])
            if (cell, check) in gaps:
                raise gap.refusal(f"{check} of {cell} already has a gap")
            gaps[cell, check] = Break(gap.text("component"), reason, values["seen"])
    return MixedLedger(cells, stacks, gaps)


def _cells(table: Table) -> list[Cell]:
    texts = table.names("cells", required=True)
    try:
        return [Cell.parse(text) for text in texts]
    except Refused as refusal:
        raise table.refusal(str(refusal)) from None
