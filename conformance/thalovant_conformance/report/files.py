"""Reading run reports back, and joining the shards of each stack."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from ..judging.labels import read_labels
from ..judging.ledger import read_ways
from ..judging.schema import NUMBER, Table
from ..judging.verdict import OUTCOMES, STATUSES, Gap, Result
from ..refusal import Refused
from ..running.shards import MOST_SHARDS
from ..text_files import read_text
from .model import SCHEMA, Entry, Report, Shards


@dataclass(frozen=True)
class CellResult:
    """A skill of one stack on the core of another: each check's status and reason."""

    skill: str
    core: str
    checks: Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class Matrix:
    """One report per stack, newest core first, and the mixed-version grid."""

    reports: Sequence[Report]
    mixed: Sequence[CellResult] = ()

    @property
    def checks(self) -> list[str]:
        return list(dict.fromkeys(name for cell in self.mixed for name in cell.checks))


def read_report(path: Path) -> Report:
    report, _ = _read(path)
    if report is None:
        raise Refused(f"{path}: holds a mixed-version grid, not a run of the suites")
    return report


def read_matrix(paths: Sequence[Path], any_catalogue: bool = False) -> Matrix:
    """Whatever `any_catalogue` says, the shards of one stack must have the same."""
    stacks: dict[str, Report] = {}
    cells: dict[tuple[str, str], CellResult] = {}
    firsts: dict[str, tuple[Path, Report]] = {}
    for path in paths:
        report, mixed = _read(path)
        for cell in mixed:
            cells[cell.skill, cell.core] = _join(cells.get((cell.skill, cell.core)), cell, path)
        if report is not None:
            first = firsts.setdefault(report.label if any_catalogue else "", (path, report))
            check_same_catalogue(*first, path, report)
            earlier = stacks.get(report.label)
            stacks[report.label] = _merge(earlier, report, path) if earlier else report
    reports = sorted(stacks.values(), key=lambda report: report.label)
    reports.sort(key=_core_version, reverse=True)
    return Matrix(reports, [cells[key] for key in sorted(cells)])


def check_no_shard_missing(report: Report) -> None:
    if report.shards and (missing := report.shards.missing):
        raise Refused(
            f"the run of {report.label} lacks shard {', '.join(missing)}: "
            "give `report` all of them; its --json joins them in one file"
        )


def check_same_catalogue(path: Path, report: Report, other_path: Path, other: Report) -> None:
    apart = sorted(report.clauses.keys() ^ other.clauses.keys())
    if apart or report.catalogue != other.catalogue or report.specs.keys() != other.specs.keys():
        how = f"only one has {apart[0]}" if apart else "they count the same clauses differently"
        raise Refused(
            f"{path} and {other_path} were made with different catalogues ({how}); "
            "run both with one release of thalovant-conformance"
        )


def _core_version(report: Report) -> Version:
    try:
        return Version(report.packages.get("ovos-core", "0"))
    except InvalidVersion:
        return Version("0")


def _merge(one: Report, other: Report, path: Path) -> Report:
    apart = sorted(one.packages.items() ^ other.packages.items())
    if apart:
        raise Refused(
            f"{path}: another run is also called {one.label!r}, but differs in {apart[0][0]}; "
            "tell them apart with `run --name`"
        )
    if _excuses(one) != _excuses(other):
        raise Refused(f"{path}: another run of {one.label!r} used a different ledger")
    tests = dict(one.tests)
    for name, result in other.tests.items():
        rivals = (tests.get(name, result), result)
        tests[name] = max(rivals, key=lambda rival: OUTCOMES.index(rival.outcome))
    # A file stood in for its tests in the shards that did not import it.
    files = {Path(name.partition("::")[0]) for name in tests if "::" in name}
    imported = {str(place) for file in files for place in (file, *file.parents)}
    return replace(
        one,
        tests={n: r for n, r in tests.items() if n not in imported or r.outcome != "not-run"},
        problems=list(dict.fromkeys([*one.problems, *other.problems])),
        seconds=round(one.seconds + other.seconds, 1),
        shards=_joined_shards(one, other, path),
        gate=one.gate or other.gate,
        started=min(filter(None, (one.started, other.started)), default=""),
    ).judged()


def _excuses(report: Report) -> object:
    return set(report.gaps), report.skips


def _joined_shards(one: Report, other: Report, path: Path) -> Shards | None:
    first, second = one.shards, other.shards
    if not first or not second:
        return first or second
    if first.count != second.count:
        raise Refused(f"{path}: is one of {second.count} shards, and another is of {first.count}")
    if (first.selection, one.suites) != (second.selection, other.suites):
        raise Refused(
            f"{path}: another shard was cut from other tests; "
            "run all with the same options and release of thalovant-conformance"
        )
    return replace(first, held=tuple(sorted({*first.held, *second.held})))


def _join(one: CellResult | None, other: CellResult, path: Path) -> CellResult:
    checks = dict(one.checks) if one else {}
    for name, check in other.checks.items():
        if checks.setdefault(name, check)[0] != check[0]:
            raise Refused(
                f"{path}: another file has a different result for {name!r}, "
                f"with a skill of {other.skill} on the core of {other.core}"
            )
    return replace(other, checks=checks)


def _read(path: Path) -> tuple[Report | None, list[CellResult]]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path}: cut short, or not JSON: {error}") from None
    head = Table(document if isinstance(document, dict) else {}, str(path))
    head.check_schema(SCHEMA, "not a run report, since it has no `schema` number")
    body = Table(document, f"{path}: damaged report")
    if not body.get("complete", bool):
        raise head.refusal("the run is incomplete (interrupted, or stopped by -x)")
    mixed = [_cell(Table(cell, body.where)) for cell in body.get("mixed", list, [])]
    is_grid = "mixed" in document and not {"stack", "clauses"} & document.keys()
    return None if is_grid else _report(body), mixed


def _report(document: Table) -> Report:
    stack, mode = document.table("stack"), document.table("mode", {})
    tests = {name: _result(name, test) for name, test in _members(document.table("tests", {}))}
    clauses = {name: _entry(name, entry) for name, entry in _members(document.table("clauses"))}
    gaps = [_gap(Table(values, document.where)) for values in document.get("gaps", list, [])]
    mentioned = set[str]().union(*(t.clauses for t in tests.values()), *(g.clauses for g in gaps))
    for clause in sorted(mentioned - clauses.keys()):
        raise document.refusal(f"clause {clause} is missing, so its catalogue is not whole")
    for test in sorted({name for e in clauses.values() for name in e.tests} - tests.keys()):
        raise document.refusal(f"test {test} is missing")
    heads, packages = document.table("specs", {}), stack.table("packages")
    return Report(
        name=stack.get("name", str),
        packages={name: packages.get(name, str) for name in packages.values},
        catalogue=document.get("catalogue", str, ""),
        specs={
            spec: _texts(heads.table(spec, {}), "title", "kind", "version", "commit")
            for spec in [*heads.values, *(entry.spec for entry in clauses.values())]
        },
        clauses=clauses,
        tests=tests,
        gaps=gaps,
        ledgers=stack.texts("ledgers"),
        unplayed_roles=stack.texts("unplayed_roles"),
        python=stack.get("python", str, ""),
        topic_mirror=mode.get("topic_mirror", bool, True),
        engine=mode.get("engine", str, None),
        bus=mode.get("bus", str, ""),
        problems=document.texts("problems"),
        seconds=document.get("seconds", NUMBER, 0.0),
        shards=_shards(document.table("shards")) if "shards" in document.values else None,
        gate=mode.get("gate", bool, False),
        skips=frozenset(stack.texts("skips")) if "skips" in stack.values else None,
        options=mode.texts("options"),
        **_texts(document, "harness", "started", "suites"),
    )


def _shards(record: Table) -> Shards:
    count, held = record.values.get("count"), record.get("held", list)
    is_count = type(count) is int and 0 < count <= MOST_SHARDS
    if not is_count or not all(type(number) is int for number in held):
        raise record.refusal("`shards` must have a `count` and the numbers that are `held`")
    return Shards(record.values["count"], tuple(held), record.get("selection", str))


def _gap(record: Table) -> Gap:
    cause = record.get("component", str), record.get("reason", str)
    ways = read_ways(record.table("ways", {}))
    return Gap(*cause, record.texts("clauses"), record.texts("cases"), ways, read_labels(record))


def _entry(name: str, record: Table) -> Entry:
    return Entry(
        id=name,
        spec=name.partition("/")[0],
        level=record.get("level", str),
        status=record.one_of("status", STATUSES),
        tests=record.texts("tests"),
        **_texts(record, "role", "says", "reason"),
    )


def _result(name: str, record: Table) -> Result:
    return Result(
        id=name,
        clauses=list(record.texts("clauses")),
        outcome=record.one_of("outcome", OUTCOMES),
        parts=list(record.texts("parts")),
        seconds=record.get("seconds", NUMBER, 0.0),
        unreached=record.get("unreached", str, ""),
        **_texts(record, "message", "detail", "trace", "way", "absent", "engine"),
    )


def _cell(record: Table) -> CellResult:
    checks = {
        name: (check.one_of("status", STATUSES), check.get("reason", str, ""))
        for name, check in _members(record.table("checks"))
    }
    return CellResult(record.get("skill", str), record.get("core", str), checks)


def _members(table: Table) -> list[tuple[str, Table]]:
    return [(name, table.table(name)) for name in table.values]


def _texts(record: Table, *keys: str) -> dict[str, Any]:
    return {key: record.get(key, str, "") for key in keys}
