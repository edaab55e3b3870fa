"""What a run does otherwise than the stack whose ledger it used. Pure functions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .verdict import WAY_IN, Gap, Result, status_of_test

#: The kinds of finding that fail the gate.
BREAKS = ERROR, FAILS, NEW_WAY, STOPS_RUNNING = "error", "fails", "new way", "stops running"
#: A test that the ledger's stack fails, or cannot run, passes.
FIXED = "fixed"
#: A test that the ledger's stack cannot run fails: it never held, so it was not broken.
NEWLY_JUDGED = "newly judged"
#: A test skips, and the ledger does not say whether it always did.
UNTOLD = "untold"
#: A test has no verdict, since something is not installed.
WANTING = "wanting"


@dataclass(frozen=True)
class Finding:
    kind: str
    clause: str
    result: Result


def findings(
    results: Iterable[Result], gaps: Sequence[Gap], skips: Collection[str] | None
) -> Iterator[Finding]:
    """Test by test, so that neither a gap nor a pass of the same clause can hide one."""
    for result in results:
        for clause in result.clauses:
            if kind := _kind(clause, result, [g for g in gaps if clause in g.clauses], skips):
                yield Finding(kind, clause, result)


def _kind(clause: str, result: Result, gaps: Sequence[Gap], skips: Collection[str] | None) -> str:
    used_to_skip = result.id in (skips or ())
    used_to_fail = any(result.id in gap.ways.get(clause, ()) for gap in gaps)
    match status_of_test(clause, result, gaps):
        case "error":
            return ERROR
        case "fail" if used_to_skip:
            return NEWLY_JUDGED
        case "fail" | "green" if used_to_fail and result.absent:
            # With a part left out, it cannot see what the ledger recorded.
            return WANTING
        case "fail":
            return NEW_WAY if used_to_fail else FAILS
        case "skip-guarded" if result.unreached == WAY_IN:
            return ""
        case "skip-guarded" if not used_to_skip and result.absent:
            return WANTING
        case "skip-guarded" if not used_to_skip:
            return UNTOLD if skips is None else STOPS_RUNNING
        case "green" if used_to_skip or used_to_fail:
            return FIXED
    return ""
