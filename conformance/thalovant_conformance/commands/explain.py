"""`explain`: what is known of one clause, or a bug report about it."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from .. import m2v_model, probes
from ..judging import catalogue
from ..judging.ledger import Ledgers
from ..refusal import Refused, require
from ..report import explain, files, issue, model, terminal
from ..running.runner import Job, run_suites
from ..running.suite_files import files_naming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("clause", metavar="CLAUSE")
    add("runs", nargs="*", type=Path, metavar="RUN.json", help="show its status in these runs too")
    add(
        "--issue",
        action="store_true",
        help="print a bug report in Markdown, from the run or else by running the clause's tests",
    )
    add("--component", metavar="NAME", help="whose bug to report, where several fail the clause")


def run(options: argparse.Namespace) -> int:
    if options.component is not None and not options.issue:
        raise Refused("--component chooses whose bug to report: add --issue")
    reports = files.read_matrix(options.runs).reports
    if not options.issue:
        for line in explain.explain(options.clause, options.root, reports):
            terminal.show(line)
        return 0
    if options.runs and len(reports) != 1:
        raise Refused("--issue reports on one stack: give its run, or none to run the tests here")
    clauses = catalogue.load(options.root / "clauses")
    clause = explain.clause_named(
        options.clause, reports[0].clauses if reports else clauses.clauses
    )
    ledgers = Ledgers(options.root / "gaps", clauses.clauses)
    report = reports[0] if reports else _run_here(clause, options.root, ledgers)
    if not report.ledgers and not report.gaps and (nearest := ledgers.nearest(report.packages)):
        # Its causes are named only for the tests that fail here as they do there.
        known = ledgers.known(nearest[0]).gaps
        report = replace(report, gaps=[gap for gap in known if gap.ways.get(clause)])
    bugs = issue.bugs(report, clause)
    bug = issue.chosen(bugs, options.component)
    terminal.show(issue.render(bug, report, clauses))
    if others := [other.component for other in bugs if other is not bug and other.component]:
        print(f"It also fails in {', '.join(others)}: choose with --component.", file=sys.stderr)
    return 0


def _run_here(clause: str, root: Path, ledgers: Ledgers) -> model.Report:
    require("pytest", "pytest_timeout")
    m2v_model.folder()  # refuses a wrong setting
    clauses = catalogue.load(root / "clauses")
    if exemption := clauses.clauses[clause].exemption:
        raise Refused("nothing to report: {} is {}. {}".format(clause, *exemption))
    if not (targets := files_naming(clause, root)):
        raise Refused(f"nothing to report: no test names {clause}")
    choice = ledgers.choose(probes.installed())
    job = Job(targets=targets, clauses={clause}, requires=choice.stack.requires, root=root)
    print(f"Running the tests of {clause}.", file=sys.stderr)
    done = run_suites(job)
    if done.interrupted:
        raise KeyboardInterrupt
    if done.problems:
        raise Refused(f"the tests could not be run: {done.problems[0]}")
    return model.build(clauses, choice, job, done)
