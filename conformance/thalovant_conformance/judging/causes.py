"""A ledger's gaps, grouped by cause and put in order of harm."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .labels import IMPACTS, Labels
from .verdict import Gap


@dataclass(frozen=True)
class Cause:
    component: str
    reason: str
    labels: Labels
    #: Each clause that it fails, with the cases that it is limited to.
    clauses: Mapping[str, tuple[str, ...]]


def by_harm(gaps: Iterable[Gap], levels: Mapping[str, str]) -> list[Cause]:
    """By impact, with the unlabelled last; then by the MUST clauses, and all, that it fails."""
    groups: dict[tuple[str, str, Labels], dict[str, tuple[str, ...]]] = {}
    for gap in gaps:
        clauses = groups.setdefault((gap.component, gap.reason, gap.labels), {})
        for clause in gap.clauses:
            # No cases means every case.
            is_limited = gap.cases and clauses.get(clause, gap.cases)
            cases = {*clauses.get(clause, ()), *gap.cases} if is_limited else ()
            clauses[clause] = tuple(sorted(cases))

    def rank(cause: Cause) -> tuple[int, int, int, str, list[str], str]:
        impact = [*IMPACTS, ""].index(cause.labels.impact)
        must = sum(levels[clause] == "MUST" for clause in cause.clauses)
        return impact, -must, -len(cause.clauses), cause.component, [*cause.clauses], cause.reason

    causes = (Cause(*key, dict(sorted(clauses.items()))) for key, clauses in groups.items())
    return sorted(causes, key=rank)
