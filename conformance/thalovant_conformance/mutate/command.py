"""Runs the suites under sabotage, and lists the green clauses that nothing turned red."""

from __future__ import annotations

import argparse
import collections
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ..judging import catalogue
from ..judging.verdict import Result
from ..running.runner import Job, run_suites

# One test is run up to a few dozen times under one limit.
_TIMEOUT = 600.0


@dataclass(frozen=True)
class Finding:
    """What sabotage did to one green clause."""

    clause: str
    survives_silence: bool
    #: The first sabotage, other than silence, that turned one of its tests red.
    caught: str
    excuse: str


def findings(results: Iterable[Result], wanted: Collection[str]) -> list[Finding]:
    clauses = catalogue.load().clauses
    tests_of = collections.defaultdict(list)
    for result in results:
        if result.outcome in ("passed", "failed", "error"):
            for name in set(result.clauses).intersection(wanted):
                tests_of[name].append(result)
    found = []
    for name, tests in sorted(tests_of.items()):
        if any(test.outcome != "passed" for test in tests):
            continue
        runs = [test.properties["mutation"] for test in tests]
        found.append(
            Finding(
                name,
                clauses[name].observe == "bus" and all(run["survives_silence"] for run in runs),
                next((run["caught"] for run in runs if run["caught"]), ""),
                next((run["excuse"] for run in runs if run["excuse"]), ""),
            )
        )
    return found


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="thalovant-conformance mutate",
        description="Rerun the green clauses against a sabotaged stack. Exit 1 if one stays green "
        "on a silent stack, or notices no other sabotage and records no reason.",
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="only these folders or files")
    parser.add_argument("--spec", action="append", default=[], metavar="ID")
    parser.add_argument("--clause", action="append", default=[], metavar="GLOB")
    parser.add_argument("-n", type=int, default=1, choices=range(1, 65), metavar="N")
    parser.add_argument("-v", action="store_true", help="say what turned each clause red")
    options = parser.parse_args(argv)

    wanted = catalogue.load().select(options.spec, options.clause)
    plugins = ["thalovant_conformance.mutate.plugin"]
    run = run_suites(
        Job(options.suites, wanted, plugins=plugins, workers=options.n, timeout=_TIMEOUT)
    )
    found = findings(run.results.values(), wanted)
    errors = [result for result in run.results.values() if result.outcome == "error"]
    for result in errors:
        print(f"error {result.id}: {result.message}")
    for problem in run.problems:
        print(problem)
    for finding in found:
        if finding.survives_silence:
            print(f"GREEN ON A SILENT STACK {finding.clause}")
        if not finding.caught:
            print(f"survived {finding.clause}: {finding.excuse or 'NO REASON RECORDED'}")
        elif options.v:
            print(f"caught   {finding.clause}: {finding.caught}")
    print(_summary(found))
    defective = any(f.survives_silence or not (f.caught or f.excuse) for f in found)
    return int(bool(defective or errors or run.problems or not run.complete or not found))


def _summary(found: Sequence[Finding]) -> str:
    if not found:
        return "No green clause to sabotage."
    caught = sum(bool(finding.caught) for finding in found)
    silent = sum(finding.survives_silence for finding in found)
    return (
        f"{len(found)} green clauses: {caught} ({caught / len(found):.1%}) turned red by a "
        f"targeted sabotage; {silent} bus clauses stayed green on a silent stack."
    )
