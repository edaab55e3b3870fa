"""Reading run reports back, and joining the shards of each stack."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from ..judging.verdict import OUTCOMES, STATUSES, Gap, Result
from ..text_files import Refused, read_text
from .model import SCHEMA, Entry, Report

_REQUIRED = object()


@dataclass(frozen=True)
class Cell:
    """A skill of one stack on the core of another: each check's status and reason."""

    skill: str
    core: str
    checks: Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class Matrix:
    """One report per stack, newest core first, and the mixed-version grid."""

    reports: Sequence[Report]
    mixed: Sequence[Cell] = ()

    @property
    def checks(self) -> list[str]:
        return list(dict.fromkeys(name for cell in self.mixed for name in cell.checks))


def read_report(path: Path) -> Report:
    report, _ = _read(path)
    if report is None:
        raise Refused(f"{path}: holds a mixed-version grid, not a run of the suites")
    return report


def read_matrix(paths: Sequence[Path]) -> Matrix:
    stacks: dict[str, Report] = {}
    cells: dict[tuple[str, str], Cell] = {}
    first: tuple[Path, Report] | None = None
    for path in paths:
        report, mixed = _read(path)
        for cell in mixed:
            cells[cell.skill, cell.core] = _join(cells.get((cell.skill, cell.core)), cell, path)
        if report is not None:
            first = first or (path, report)
            check_same_catalogue(*first, path, report)
            earlier = stacks.get(report.label)
            stacks[report.label] = _merge(earlier, report, path) if earlier else report
    reports = sorted(stacks.values(), key=lambda report: report.label)
    reports.sort(key=_core_version, reverse=True)
    return Matrix(reports, [cells[key] for key in sorted(cells)])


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
    if set(one.gaps) != set(other.gaps):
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
        seconds=one.seconds + other.seconds,
    ).judged()


def _join(one: Cell | None, other: Cell, path: Path) -> Cell:
    checks = dict(one.checks) if one else {}
    for name, check in other.checks.items():
        if checks.setdefault(name, check)[0] != check[0]:
            raise Refused(
                f"{path}: another file has a different result for {name!r}, "
                f"with a skill of {other.skill} on the core of {other.core}"
            )
    return replace(other, checks=checks)


def _read(path: Path) -> tuple[Report | None, list[Cell]]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path}: cut short, or not JSON: {error}") from None
    schema = document.get("schema") if isinstance(document, dict) else None
    if type(schema) is not int or schema < 1:
        raise Refused(f"{path}: not a run report, since it has no `schema` number")
    if schema > SCHEMA:
        raise Refused(f"{path}: schema {schema} is newer than this release reads; upgrade it")
    try:
        if not _get(document, "complete", bool):
            raise Refused(f"{path}: the run is incomplete (interrupted, or stopped by -x)")
        mixed = [_cell(cell) for cell in _get(document, "mixed", list, [])]
        is_grid = "mixed" in document and not {"stack", "clauses"} & document.keys()
        return None if is_grid else _report(document), mixed
    except ValueError as error:
        raise Refused(f"{path}: damaged report: {error}") from None


def _report(document: dict[str, Any]) -> Report:
    stack, mode = _get(document, "stack", dict), _get(document, "mode", dict, {})
    tests = {name: _result(name, test) for name, test in _get(document, "tests", dict, {}).items()}
    clauses = {name: _entry(name, e) for name, e in _get(document, "clauses", dict).items()}
    gaps = [
        Gap(*(_get(g, key, str) for key in ("component", "reason")), *_lists(g, "clauses", "cases"))
        for g in _get(document, "gaps", list, [])
    ]
    mentioned = set[str]().union(*(t.clauses for t in tests.values()), *(g.clauses for g in gaps))
    for clause in sorted(mentioned - clauses.keys()):
        raise ValueError(f"clause {clause} is missing, so its catalogue is not whole")
    for test in sorted({name for e in clauses.values() for name in e.tests} - tests.keys()):
        raise ValueError(f"test {test} is missing")
    heads, packages = _get(document, "specs", dict, {}), _get(stack, "packages", dict)
    return Report(
        name=_get(stack, "name", str),
        packages={name: _get(packages, name, str) for name in packages},
        catalogue=_get(document, "catalogue", str, ""),
        specs={
            spec: {
                key: _get(heads.get(spec, {}), key, str, "")
                for key in ("title", "kind", "version", "commit")
            }
            for spec in [*heads, *(entry.spec for entry in clauses.values())]
        },
        clauses=clauses,
        tests=tests,
        gaps=gaps,
        ledgers=_lists(stack, "ledgers")[0],
        unplayed_roles=_lists(stack, "unplayed_roles")[0],
        python=_get(stack, "python", str, ""),
        topic_mirror=_get(mode, "topic_mirror", bool, True),
        engine=_get(mode, "engine", str, None),
        problems=_lists(document, "problems")[0],
        seconds=_get(document, "seconds", (int, float), 0.0),
    )


def _entry(name: str, record: Any) -> Entry:
    return Entry(
        id=name,
        spec=name.partition("/")[0],
        level=_get(record, "level", str),
        status=_one_of(record, "status", STATUSES),
        tests=_lists(record, "tests")[0],
        **{key: _get(record, key, str, "") for key in ("role", "says", "reason")},
    )


def _result(name: str, record: Any) -> Result:
    clauses, parts = _lists(record, "clauses", "parts")
    return Result(
        id=name,
        clauses=list(clauses),
        outcome=_one_of(record, "outcome", OUTCOMES),
        parts=list(parts),
        seconds=_get(record, "seconds", (int, float), 0.0),
        **{key: _get(record, key, str, "") for key in ("message", "detail", "trace")},
    )


def _cell(record: Any) -> Cell:
    checks = {
        name: (_one_of(check, "status", STATUSES), _get(check, "reason", str, ""))
        for name, check in _get(record, "checks", dict).items()
    }
    return Cell(_get(record, "skill", str), _get(record, "core", str), checks)


def _get(record: Any, key: str, kind: Any, default: Any = _REQUIRED) -> Any:
    if not isinstance(record, dict):
        raise ValueError(f"found {record!r:.40} where an object with `{key}` should be")
    if record.get(key) is None and default is not _REQUIRED:
        return default
    if not isinstance(record.get(key), kind):
        raise ValueError(f"`{key}` is missing or of the wrong type")
    return record[key]


def _lists(record: Any, *keys: str) -> list[tuple[str, ...]]:
    found = [tuple(_get(record, key, list, [])) for key in keys]
    if not all(isinstance(item, str) for items in found for item in items):
        raise ValueError(f"`{'` or `'.join(keys)}` holds something other than text")
    return found


def _one_of(record: Any, key: str, allowed: Sequence[str]) -> str:
    value: str = _get(record, key, str)
    if value not in allowed:
        raise ValueError(f"{value!r} is no {key}")
    return value
