"""`run`: judge the installed stack."""

from __future__ import annotations

import argparse
import math
import os
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from .. import ROOT, m2v_model, probes
from ..judging import catalogue
from ..judging.ledger import Ledgers
from ..refusal import Refused, require
from ..report import junit, model, terminal
from ..running.runner import DEFAULT_TIMEOUT, Job, run_suites
from ..text_files import check_writable, write_text

INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "What follows `--` goes to pytest, as in: run stop_1 -- -k ping -x -s"
    add = parser.add_argument
    add("targets", nargs="*", metavar="SUITE", help="collect only these folders, files or tests")
    add("--spec", action="append", default=[], metavar="ID", help="only this spec; repeatable")
    add("--clause", action="append", default=[], metavar="GLOB", help="only these; repeatable")
    add("--engine", metavar="PIPELINE_ID", help="put one intent engine on trial")
    add("--gaps", action="append", default=[], type=Path, metavar="FILE", help="your own ledgers")
    add("--stack", metavar="NAME", help="use this known stack's ledger, whatever is installed")
    add("--name", help="what to call the stack in the report")
    add("--no-topic-mirror", action="store_true", help="turn the legacy-topic mirror off")
    add("--json", type=Path, metavar="FILE", help="write the run report")
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML, one case per clause")
    add("--brief", action="store_true", help="one line per red test, and no progress")
    add("--show-gaps", action="store_true", help="print the failures behind known gaps too")
    add("-n", type=_workers, default=1, metavar="N", help="test processes, or `auto` (default: 1)")
    add("--shuffle", type=int, metavar="SEED", help="run in a random order")
    add(
        "--timeout",
        type=_seconds,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="the limit for one test, boot included (default: %(default).0f)",
    )


def _workers(text: str) -> int:
    if text == "auto":
        return os.cpu_count() or 1
    if not text.isdecimal() or not 1 <= int(text) <= 64:
        raise argparse.ArgumentTypeError("must be from 1 to 64, or `auto`")
    return int(text)


def _seconds(text: str) -> float:
    seconds = float(text)
    if not math.isfinite(seconds) or seconds <= 0:
        raise argparse.ArgumentTypeError("must be a positive number of seconds")
    return seconds


def _check_engine(plugin_id: str) -> None:
    installed = sorted(metadata.entry_points(group="opm.pipeline").names)
    if plugin_id not in installed:
        raise Refused(
            f"--engine: no pipeline plugin {plugin_id!r} is installed here; "
            f"the `opm.pipeline` entry points are: {', '.join(installed) or 'none'}"
        )


def run(options: argparse.Namespace) -> int:
    require("pytest", "pytest_timeout")
    if options.engine is not None and options.root == ROOT:
        _check_engine(options.engine)
    m2v_model.folder()  # refuses a wrong setting once, not in every m2v test
    clauses = catalogue.load(options.root / "clauses")
    is_filtered = bool(options.spec or options.clause)
    selected = clauses.select(options.spec, options.clause) if is_filtered else None
    ledgers = Ledgers(options.root / "gaps", clauses.clauses)
    choice = ledgers.choose(probes.installed(), options.gaps, options.stack)
    if options.name:
        choice = replace(choice, stack=replace(choice.stack, name=options.name))
    for path in filter(None, (options.json, options.junit)):
        check_writable(path)
    job = Job(
        targets=options.targets,
        clauses=selected,
        args=options.pytest_args,
        workers=options.n,
        timeout=options.timeout,
        shuffle=options.shuffle,
        engine=options.engine,
        topic_mirror=not options.no_topic_mirror,
        requires=choice.stack.requires,
        gaps=choice.gaps,
        root=options.root,
    )
    sources = ", ".join(choice.sources) or "none"
    terminal.show(f"Stack: {choice.stack.name}. Ledger: {sources}. {choice.hint}".strip())

    done = run_suites(job, None if options.brief else terminal.Progress(choice.gaps))

    report = model.build(clauses, choice, job, done)
    if options.json:
        write_text(options.json, report.to_json())
    if options.junit:
        write_text(options.junit, junit.render(report))
    for text in terminal.failures(report, options.brief, options.show_gaps):
        terminal.show(text)
    is_partial = bool(is_filtered or job.targets or job.args or job.engine)
    if table := terminal.table(report, only_run=is_partial):
        terminal.show(f"\n{table}\n")
    terminal.show(terminal.summary(report))
    if done.interrupted:
        return INTERRUPTED
    if report.is_red or not report.complete:
        return 1
    if is_partial and not done.selected and {"--co", "--collect-only"}.isdisjoint(job.args):
        raise Refused("no test matches the selection")
    if job.engine and {done.results[name].outcome for name in done.selected} == {"skipped"}:
        raise Refused(
            f"every test of {job.engine} was skipped: {done.results[done.selected[0]].message}"
        )
    return 0
