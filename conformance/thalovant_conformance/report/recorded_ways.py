"""The part of `update-gaps` that records how each excused test fails."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import tomlkit

from ..judging.verdict import Gap, Ways
from .model import Report


def brought_up(report: Report, gaps: Sequence[Gap], recorded: Ways, accept: bool) -> Ways:
    """`recorded` after the run. Only with `accept` does a clause that has ways get others."""
    ways = {}
    for clause in {clause for gap in gaps for clause in gap.clauses}:
        before = recorded.get(clause, {})
        if clause not in report.clauses:
            ways[clause] = dict(before)
            continue
        results = report.results_of(clause)
        seen = _seen(report, clause, gaps)
        undecided = [r for r in results if r.outcome != "passed"]
        # A test that is not in the report is gone, unless its file or engine was not collected.
        kept = {
            test: way
            for test, way in before.items()
            if (report.engine and test not in report.tests)
            or any(test == r.id or (r.is_file and test.startswith(r.id)) for r in undecided)
        }
        left_out = any(r.outcome == "not-run" or r.unreached for r in results)
        is_whole = not report.engine and not left_out
        if before and not accept:
            # A clause left with no ways would be excused whatever it did.
            ways[clause] = kept or dict(before)
        elif before or is_whole:
            ways[clause] = {**kept, **seen}
    return {clause: tests for clause, tests in ways.items() if tests}


def changes(report: Report, gaps: Sequence[Gap], recorded: Ways) -> Iterator[str]:
    """Each excused test that fails otherwise than its clause's ways say."""
    for clause in sorted(recorded.keys() & report.clauses.keys()):
        for test, way in _seen(report, clause, gaps).items():
            if (before := recorded[clause].get(test, "nothing")) != way:
                yield f"{clause}, {test}\n  recorded: {before}\n  now:      {way}"


def lacking(report: Report, gaps: Sequence[Gap], recorded: Ways) -> list[str]:
    """The clauses that were excused in the run, and would be however they failed."""
    listed = {clause for gap in gaps for clause in gap.clauses} & report.clauses.keys()
    return sorted(clause for clause in listed - recorded.keys() if _seen(report, clause, gaps))


def as_toml(ways: Ways) -> str:
    """Sorted, and a line for each test, so that changes to different specs merge."""
    return "".join(
        f"\n[ways.{_quoted(clause)}]\n"
        + "".join(f"{_quoted(test)} = {_quoted(way)}\n" for test, way in sorted(tests.items()))
        for clause, tests in sorted(ways.items())
    )


def _seen(report: Report, clause: str, gaps: Sequence[Gap]) -> Mapping[str, str]:
    return {
        result.id: result.way
        for result in report.results_of(clause)
        if result.outcome == "failed" and result.way and any(g.covers(clause, result) for g in gaps)
    }


def _quoted(text: str) -> str:
    is_literal = '"' in text and "'" not in text and text.isprintable()
    return tomlkit.string(text, literal=is_literal).as_string()
