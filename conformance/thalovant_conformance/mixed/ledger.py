"""The mixed-version ledger: the cells, what each stack must be, and the known breaks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..text_files import Refused, read_toml, unknown

SCHEMA = 1
BUILT_IN = Path(__file__).with_name("ledger.toml")
#: What a gap can excuse. `vintage` is not among them.
CHECKS = ("template", "keyword", "converse", "stop", "fallback", "end-marker", "stop-end-marker")

_KINDS = {int: "a number", str: "text", bool: "true or false", list: "a list", dict: "a table"}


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
class Gap:
    component: str
    reason: str
    #: The one failure that it excuses, word for word.
    seen: str


@dataclass(frozen=True)
class Ledger:
    cells: Sequence[Cell]
    stacks: Mapping[str, Vintage]
    gaps: Mapping[tuple[Cell, str], Gap]


def load(path: Path = BUILT_IN) -> Ledger:
    document = read_toml(path)
    try:
        return _ledger(document)
    except Refused as refusal:
        raise Refused(f"{path}: {refusal}") from None


def _ledger(document: dict[str, Any]) -> Ledger:
    schema = document.get("schema")
    if type(schema) is not int or schema < 1:
        raise Refused(f"it must begin with `schema = {SCHEMA}`")
    if schema > SCHEMA:
        raise Refused(f"schema {schema} is newer than this release reads; upgrade it")
    document = {"stack": {}, "gap": []} | document
    _check("the ledger", document, schema=int, cells=list, stack=dict, gap=list)
    cells = _cells(document["cells"])
    stacks = {}
    for name, stack in document["stack"].items():
        _check(f"stack {name}", stack, pins=dict, binds=list, strips_suffix=bool)
        _check_texts([*stack["pins"].values(), *stack["binds"]])
        stacks[name] = Vintage(**stack)
    gaps: dict[tuple[Cell, str], Gap] = {}
    for number, gap in enumerate(document["gap"], 1):
        where = f"gap {number}"
        _check(where, gap, component=str, reason=str, cells=list, check=str, seen=str)
        if gap["check"] not in CHECKS:
            raise Refused(f"{where}: {unknown('check', gap['check'], CHECKS)}")
        for cell in _cells(gap["cells"]):
            if cell not in cells:
                raise Refused(f"{where}: {unknown('cell', str(cell), map(str, cells))}")
            if (cell, gap["check"]) in gaps:
                raise Refused(f"{where}: {gap['check']} of {cell} already has a gap")
            reason = " ".join(gap["reason"].split())
            gaps[cell, gap["check"]] = Gap(gap["component"], reason, gap["seen"])
    return Ledger(cells, stacks, gaps)


def _cells(texts: list[Any]) -> list[Cell]:
    _check_texts(texts)
    if not texts:
        raise Refused("`cells` is empty")
    return [Cell.parse(text) for text in texts]


def _check_texts(values: list[Any]) -> None:
    for value in values:
        if not isinstance(value, str):
            raise Refused(f"{value!r} must be text: put it in quotes")


def _check(where: str, table: Any, **kinds: type) -> None:
    if not isinstance(table, dict):
        raise Refused(f"{where} must be a table")
    for key in sorted(table.keys() - kinds.keys()):
        raise Refused(f"{where}: {unknown('key', key, kinds)}")
    for key, kind in kinds.items():
        value = table.get(key)
        if not isinstance(value, kind) or (isinstance(value, str) and not value.strip()):
            raise Refused(f"{where} needs `{key}`, as {_KINDS[kind]}")
