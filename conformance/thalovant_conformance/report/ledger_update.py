"""`update-gaps`: bring a ledger up to a run, keeping its reasons and comments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomlkit

from ..judging import verdict
from ..judging.ledger import SCHEMA, Ledgers
from ..judging.verdict import Gap, Result
from ..text_files import read_text
from . import recorded_skips, recorded_ways
from .model import Report

# Tests use fresh ids, which would make every assertion line different.
_FRESH_ID = re.compile(r"(?<![0-9a-f])(?=[0-9a-f-]*\d)[0-9a-f][0-9a-f-]{5,}|(?<=[a-z_.-])\d+")
_ENTRY_START = re.compile(r"(?m)^(?:#.*\n)*\[\[gap\]\]")


@dataclass
class Update:
    text: str = ""
    closed: list[str] = field(default_factory=list)
    added: int = 0
    #: How many clauses' ways were written or taken out.
    recorded: int = 0
    #: The excused tests that fail in a new way.
    changed: list[str] = field(default_factory=list)
    #: The gaps that failed in the run, and still have no way.
    unrecorded: list[str] = field(default_factory=list)
    #: The tests that the ledger names and the run does not know.
    unknown: list[str] = field(default_factory=list)
    #: How many tests were written into the skips or taken out; 1 for a new and empty record.
    skips: int = 0


def update(report: Report, path: Path, ledgers: Ledgers, accept: bool = False) -> Update:
    """The new text of the ledger at `path`, which need not exist yet."""
    base = ledgers.used_by(report.ledgers)
    if path.exists():
        ledger = ledgers.read(path, allow_blanks=True)
        text, inherited, entries = read_text(path), ledger.inherited, ledger.entries
        own_ways, old_skips, base_skips = ledger.ways, ledger.skips, ledger.inherited_skips
    else:
        text, entries, own_ways = _new_ledger(report, base), (), {}
        parent = ledgers.known(base) if base else None
        inherited = parent.gaps if parent else ()
        old_skips = base_skips = parent.skips if parent else None
    document, change = tomlkit.parse(text), Update()
    new: list[tuple[Gap, str]] = []
    named = {test for tests in own_ways.values() for test in tests}
    change.unknown = _unknown_to(report, named | (old_skips or set()) - (base_skips or set()))

    own = [gap for parts in entries for gap in parts]
    # Schema 1 has no cases for one clause, so there what stays open gets an entry of its own.
    in_place = document["schema"] != 1
    for index, parts in reversed(list(enumerate(entries))):
        entry = document["gap"][index]
        narrowings = {gap.cases: (gap, _narrowed(gap, report, change)) for gap in parts}
        _narrow_entry(entry, {cases: n for cases, (_, n) in narrowings.items()}, in_place)
        if not entry["clauses"]:
            del document["gap"][index]
        if not in_place:
            new += [rest for narrowing in narrowings.values() for rest in _remainders(*narrowing)]

    # `drop` takes a clause out of every inherited entry, so what is still open is restated.
    inherits = [(gap, _narrowed(gap, report, change)) for gap in inherited]
    dropped = sorted({clause for _, narrowed in inherits for clause in narrowed})
    if dropped:
        head: Any = document["stack"]
        head["drop"] = _array([*head.get("drop", []), *dropped])
    for gap, narrowed in inherits:
        untouched = [c for c in gap.clauses if c in dropped and c not in narrowed]
        new += _remainders(gap, narrowed)
        new += [(replace(gap, clauses=tuple(untouched)), "")] * bool(untouched)

    failures = _new_gaps(report, [*report.gaps, *inherited, *own])
    change.added = len(failures)

    gaps = [*inherited, *own, *(gap for gap, _ in failures)]
    before = {clause: tests for gap in gaps for clause, tests in gap.ways.items()}
    after = recorded_ways.brought_up(report, gaps, before, accept)
    change.changed = list(recorded_ways.changes(report, gaps, before))
    change.unrecorded = recorded_ways.lacking(report, gaps, after)
    listed = {_id(item) for entry in document.get("gap", []) for item in entry["clauses"]}
    listed |= {clause for gap, _ in new + failures for clause in gap.clauses}
    listed |= {clause for gap in inherited for clause in gap.clauses if clause not in dropped}
    ways = {
        clause: tests
        for clause, tests in after.items()
        if clause in listed
        and (clause in own_ways or clause in dropped or tests != before.get(clause))
    }
    change.recorded = sum(ways.get(c) != own_ways.get(c) for c in {*ways, *own_ways})
    skips = recorded_skips.brought_up(report, old_skips, base_skips)
    if skips is not None and skips != old_skips:
        change.skips = len(skips ^ (old_skips or set())) or 1
    document.pop("ways", None)
    document.pop("skips", None)
    if ways or skips is not None:
        document["schema"] = SCHEMA
    specs = [_spec(entry["clauses"]) for entry in document.get("gap", [])]
    text = _with_entries(tomlkit.dumps(document), specs, new + failures)
    change.text = text + recorded_ways.as_toml(ways) + recorded_skips.as_toml(skips, base_skips)
    return change


def _unknown_to(report: Report, tests: set[str]) -> list[str]:
    """A run on one engine does not collect the others' tests, so it can tell of none."""
    uncollected = tuple(name for name, result in report.tests.items() if result.is_file)
    unknown = () if report.engine else tests - report.tests.keys()
    return sorted(test for test in unknown if not test.startswith(uncollected))


def _with_entries(text: str, specs: list[str], new: Sequence[tuple[Gap, str]]) -> str:
    """Each goes beside its spec's other entries, so that changes to different specs merge."""
    starts = [match.start() for match in _ENTRY_START.finditer(text)]
    if len(starts) != len(specs):
        starts, specs = [], []
    head, *blocks = (text[a:b] for a, b in zip([0, *starts], [*starts, None], strict=True))
    for gap, seen in new:
        spec = _spec(gap.clauses)
        nearest = max(
            ((other, n) for n, other in enumerate(specs, 1) if other <= spec), default=("", 0)
        )
        specs.insert(nearest[1], spec)
        blocks.insert(nearest[1], _entry(gap, seen))
    return "\n".join(block.rstrip("\n") + "\n" for block in [head, *blocks])


def _spec(clauses: Sequence[Any]) -> str:
    return _id(clauses[0]).partition("/")[0]


def _id(item: Any) -> str:
    """An item of `clauses` is an id, or a table of an id and its cases."""
    return str(item["id"] if isinstance(item, dict) else item)


def _narrow_entry(
    entry: Any, narrowed: Mapping[tuple[str, ...], Mapping[str, Sequence[str]]], in_place: bool
) -> None:
    """`narrowed` has the cases that stay open, by the cases that were listed and the clause."""
    items = entry["clauses"]
    for index, item in reversed(list(enumerate(items))):
        holder = item if isinstance(item, dict) and "cases" in item else entry
        left = narrowed[tuple(dict.fromkeys(holder.get("cases", ())))].get(_id(item))
        if left and in_place:
            items[index] = tomlkit.inline_table().add("id", _id(item)).add("cases", list(left))
        elif left is not None:
            del items[index]


def _narrowed(gap: Gap, report: Report, change: Update) -> dict[str, tuple[str, ...]]:
    """The clauses of `gap` that closed, each with the cases that are still open."""
    narrowed = {}
    for clause in gap.clauses:
        results = report.results_of(clause) if clause in report.clauses else []
        closed = verdict.closed(gap, results, bool(report.engine))
        if closed:
            narrowed[clause] = tuple(case for case in gap.cases if case not in closed)
            change.closed.append(clause + f" [{', '.join(closed)}]" * bool(gap.cases))
    return narrowed


def _remainders(gap: Gap, narrowed: dict[str, tuple[str, ...]]) -> list[tuple[Gap, str]]:
    by_cases: dict[tuple[str, ...], list[str]] = {}
    for clause, cases in narrowed.items():
        if cases:
            by_cases.setdefault(cases, []).append(clause)
    return [(replace(gap, clauses=tuple(c), cases=cases), "") for cases, c in by_cases.items()]


def _new_gaps(report: Report, known: Sequence[Gap]) -> list[tuple[Gap, str]]:
    """Blank entries for the unlisted failures, one for each first line of an assertion."""
    groups: dict[tuple[str, tuple[str, ...]], tuple[str, list[str]]] = {}
    for entry in report.clauses.values():
        results = report.results_of(entry.id)
        by_line: dict[str, list[Result]] = {}
        for result in results:
            if result.outcome == "failed" and not any(g.covers(entry.id, result) for g in known):
                by_line.setdefault(_FRESH_ID.sub("#", result.headline), []).append(result)
        for line, failed in by_line.items():
            others = [r for r in results if r not in failed and not r.is_file]
            cases = _cases(failed, others) if others or report.engine else ()
            groups.setdefault((line, cases), (failed[0].headline, []))[1].append(entry.id)
    return [(Gap("", "", tuple(ids), cases), seen) for (_, cases), (seen, ids) in groups.items()]


def _cases(failed: Sequence[Result], others: Sequence[Result]) -> tuple[str, ...]:
    """The shortest names that pick out the failed tests and leave the others strict."""
    if not all(result.case for result in failed):
        return ()
    cases = set()
    for result in failed:
        own = (p for p in result.parts if p and not any(other.is_case(p) for other in others))
        cases.add(next(own, result.case) if others else result.case)
    return tuple(sorted(cases))


def _new_ledger(report: Report, base: str | None) -> str:
    head: dict[str, Any] = {"extends": base} if base else {"present": ["ovos-core"]}
    if not base:
        head["versions"] = {n: v for n, v in report.packages.items() if n.startswith("ovos-")}
    return tomlkit.dumps({"schema": SCHEMA, "stack": head})


def _entry(gap: Gap, seen: str) -> str:
    fields: dict[str, Any] = {"component": gap.component, "reason": gap.reason}
    fields |= gap.labels.stored()
    fields["clauses"] = _array(gap.clauses)
    if gap.cases:
        fields["cases"] = list(gap.cases)
    printable = "".join(letter if letter.isprintable() else " " for letter in seen[:200])
    return "[[gap]]\n" + f"# Seen: {printable}\n" * bool(seen) + tomlkit.dumps(fields)


def _array(values: Iterable[str]) -> Any:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(True)
