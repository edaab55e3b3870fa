"""From test outcomes and known gaps to a clause's status. Pure functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .labels import Labels

RED = ("error", "fail", "gap-closed")
DECIDED = ("green", "xfail")
EXEMPT = ("unobservable", "withdrawn", "disputed")
STATUSES = (*DECIDED, "skip-guarded", "fail", "error", "gap-closed", "untested", *EXEMPT, "not-run")
#: A test's outcomes. Where it has several (set-up, body, teardown, shards), the later one wins.
OUTCOMES = ("not-run", "passed", "skipped", "failed", "error")

#: What a live run lacked: more of the stack than a bus gives; or any answer from one of its parts.
WAY_IN, ANSWER = UNREACHED = "live:way-in", "live:answer"

#: How the excused tests fail: by clause, then by test.
Ways = Mapping[str, Mapping[str, str]]


@dataclass
class Result:
    """What one test did, before any ledger is consulted.

    `outcome` is `passed`, `failed` (an assertion in the test's body), `error`, `skipped` (by a
    probe) or `not-run`. A file that was not imported stands in for its tests, under its path.
    """

    id: str
    clauses: list[str]
    outcome: str = "not-run"
    #: The parts of the parametrize id, which they give when joined by `-`.
    parts: list[str] = field(default_factory=list)
    message: str = ""
    detail: str = ""
    trace: str = ""
    seconds: float = 0.0
    #: The test's other `user_properties`. They do not go into reports.
    properties: dict[str, Any] = field(default_factory=dict)
    #: Of a failed test: the assertion and what it saw, the same in every run.
    way: str = ""
    #: Of a test that a live run skipped, though the stack may well fail it: `WAY_IN` or `ANSWER`.
    unreached: str = ""
    #: What is not installed, for want of which the test skipped or left a part out.
    absent: str = ""
    #: Of a per-engine test: the engine's case id.
    engine: str = ""

    @property
    def case(self) -> str:
        return "-".join(self.parts)

    @property
    def is_file(self) -> bool:
        return "::" not in self.id

    @property
    def headline(self) -> str:
        return self.message.strip().partition("\n")[0]

    @property
    def gist(self) -> str:
        """The headline; or, where that is only bare values, the statement that saw them."""
        return self.way if self.way and self.headline.startswith("assert ") else self.headline

    def is_case(self, case: str) -> bool:
        """Whether `case` is the parametrize id, one of its parts, or several in a row."""
        count = len(self.parts)
        spans = ((start, end) for start in range(count) for end in range(start + 1, count + 1))
        return any("-".join(self.parts[start:end]) == case for start, end in spans)


@dataclass(frozen=True)
class Gap:
    """One cause of failure, and the clauses that it fails."""

    component: str
    reason: str
    clauses: tuple[str, ...]
    cases: tuple[str, ...] = ()
    #: A clause that has none is excused however it fails.
    ways: Ways = field(default_factory=dict, hash=False)
    labels: Labels = field(default_factory=Labels)

    def covers(self, clause: str, result: Result) -> bool:
        return clause in self.clauses and (not self.cases or any(map(result.is_case, self.cases)))

    def excuses(self, clause: str, result: Result) -> bool:
        ways = self.ways.get(clause)
        return self.covers(clause, result) and (not ways or ways.get(result.id) == result.way)


def status_of_test(clause: str, result: Result, gaps: Sequence[Gap]) -> str:
    """One test's part in a clause's status. A gap excuses a failed assertion, nothing else."""
    if result.outcome == "failed":
        return "xfail" if any(gap.excuses(clause, result) for gap in gaps) else "fail"
    return {"passed": "green", "skipped": "skip-guarded"}.get(result.outcome, result.outcome)


def new_way(clause: str, result: Result, gaps: Sequence[Gap]) -> str:
    """Both ways, if the ledger lists this test's failure but not as it happened."""
    listed = [gap for gap in gaps if gap.covers(clause, result)]
    if not listed or status_of_test(clause, result, listed) != "fail":
        return ""
    recorded = listed[0].ways[clause].get(result.id, "nothing for this test")
    return f"a known gap, but it fails in a new way\nrecorded: {recorded}\nnow:      {result.way}"


def closed(gap: Gap, results: Sequence[Result], one_engine: bool = False) -> list[str]:
    """The cases of `gap` that one clause's `results` prove closed; `""` stands for all.

    A test that did not run may be the one that fails, so it keeps the gap open. So do the
    other engines, which a run on `one_engine` does not even collect.
    """
    if not gap.cases:
        return [""] if not one_engine and _all_pass(results) else []
    return [c for c in gap.cases if _all_pass([r for r in results if r.is_file or r.is_case(c)])]


def judge(
    clause: str, results: Sequence[Result], gaps: Sequence[Gap], one_engine: bool = False
) -> tuple[str, str]:
    """A clause's status and its reason, given every test that names it."""
    if not results:
        return "untested", ""
    gaps = [gap for gap in gaps if clause in gap.clauses]
    having: dict[str, list[Result]] = {}
    for result in results:
        having.setdefault(status_of_test(clause, result, gaps), []).append(result)
    for status in ("error", "fail"):
        if status in having:
            first = having[status][0]
            return status, new_way(clause, first, gaps) or first.headline
    for gap in gaps:
        if cases := closed(gap, results, one_engine):
            which = f" for {', '.join(cases)}" if gap.cases else ""
            return "gap-closed", f"passes{which}, but the ledger says: {gap.reason}"
    if "xfail" in having:
        used = (g.reason for g in gaps if any(g.covers(clause, r) for r in having["xfail"]))
        return "xfail", "\n".join(dict.fromkeys(used))
    if "not-run" in having:
        others = ", ".join(sorted({r.id.partition("::")[0] for r in having["not-run"]}))
        return "not-run", f"tests in {others} did not run" if len(having) > 1 else ""
    if unreached := sorted({result.headline for result in results if result.unreached}):
        return "skip-guarded", "\n".join(unreached)
    if "green" in having:
        return "green", ""
    return "skip-guarded", "\n".join(sorted({result.headline for result in results}))


def _all_pass(results: Sequence[Result]) -> bool:
    outcomes = {r.outcome for r in results if r.outcome != "skipped" or r.unreached}
    return outcomes == {"passed"}
