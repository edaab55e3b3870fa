"""Runs the suites under sabotage, and lists the green clauses that nothing turned red."""

from __future__ import annotations

import argparse
import collections
import importlib.util
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..judging import catalogue
from ..judging.verdict import Result
from ..refusal import Refused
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
    source = parser.add_argument_group("mutating upstream's source in place of sabotage")
    source.add_argument("--source", action="store_true", help="plant bugs in a copy of it")
    source_options = _add_source_options(source.add_argument)
    options = parser.parse_args(argv)
    if options.source:
        return _mutate_source(options)
    for option in source_options:
        if getattr(options, option.dest) != option.default:
            parser.error(f"{option.option_strings[0]} goes with --source")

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


def _add_source_options(add: Callable[..., argparse.Action]) -> list[argparse.Action]:
    repeated: dict[str, Any] = {"action": "append", "default": []}
    return [
        add("--draw", type=_count, default=200, metavar="N", help="how many (default: 200)"),
        add("--seed", type=int, default=1, help="which draw (default: 1)"),
        add("--after", type=_draw, metavar="SEED:N", help="leave that draw out", **repeated),
        add("--mutant", metavar="ID", help="try this one, and draw none", **repeated),
        add("--file", metavar="GLOB", help="mutate these, as in ovos_core/*.py", **repeated),
        add("--tests", type=_count, metavar="N", help="give a mutant at most N tests"),
        add("--keep", type=Path, metavar="DIR", help="keep the work here, and resume it"),
        add("--stack", metavar="NAME", help="use this known stack's ledger"),
        add("--afresh", action="store_true", help="retry each, in a process that imports it"),
    ]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a positive whole number")
    return int(text)


def _draw(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(-?\d+):(\d+)", text)):
        raise argparse.ArgumentTypeError("must be a seed and a count, as in 1:600")
    return int(match[1]), int(match[2])


def _mutate_source(options: argparse.Namespace) -> int:
    for module in ("mutmut", "coverage"):
        if importlib.util.find_spec(module) is None:
            raise Refused(f"{module} is missing: install this package's `mutation` extra")
    from .source import command

    return command.main(options)


def _summary(found: Sequence[Finding]) -> str:
    if not found:
        return "No green clause to sabotage."
    caught = sum(bool(finding.caught) for finding in found)
    silent = sum(finding.survives_silence for finding in found)
    return (
        f"{len(found)} green clauses: {caught} ({caught / len(found):.1%}) turned red by a "
        f"targeted sabotage; {silent} bus clauses stayed green on a silent stack."
    )
