"""`run`: judge the installed stack."""

from __future__ import annotations

import argparse
import json
import math
import os
import sys
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path

from .. import ROOT, m2v_model, probes
from ..judging import catalogue
from ..judging.ledger import Ledgers
from ..live import command as live
from ..refusal import Refused, require
from ..report import engine_scores, gate, junit, model, terminal
from ..running import added_suites, components, pytest_options, suite_files
from ..running.runner import DEFAULT_TIMEOUT, Job, Run
from ..running.shards import MOST_SHARDS
from ..text_files import check_writable, read_text, write_text
from . import baseline

INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "What follows `--` goes to pytest, as in: run stop_1 -- -k ping -x -s"
    add = parser.add_argument
    add("targets", nargs="*", metavar="SUITE", help="collect only these folders, files or tests")
    add("--spec", action="append", default=[], metavar="ID", help="only this spec; repeatable")
    add("--clause", action="append", default=[], metavar="GLOB", help="only these; repeatable")
    add(
        "--gate",
        action="store_true",
        help="use the nearest stack's ledger; print only what this stack breaks or fixes, "
        "and fail only for what it breaks",
    )
    add(
        "--component",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="only the suites that a change to this package can affect; repeatable",
    )
    add("--shard", type=_shard, metavar="I/N", help="only part I of N; `report` joins the parts")
    add("--engine", metavar="PIPELINE_ID", help="put one intent engine on trial")
    add("--engine-settings", type=Path, metavar="FILE", help="its settings, as a JSON object")
    add(
        "--add-suites",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="also run DIR/suites, with the clauses in DIR/clauses; repeatable",
    )
    add("--bus", metavar="URL", help="judge the stack that runs at ws://HOST:PORT/core")
    add("--gaps", action="append", default=[], type=Path, metavar="FILE", help="your own ledgers")
    add("--stack", metavar="NAME", help="use this known stack's ledger, whatever is installed")
    add("--no-ledger", action="store_true", help="excuse no known gap: each failure is red")
    add("--name", help="what to call the stack in the report")
    add("--no-topic-mirror", action="store_true", help="turn the legacy-topic mirror off")
    add("--json", type=Path, metavar="FILE", help="write the run report")
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML, one case per clause")
    add("--summary", type=Path, metavar="FILE", help="write the gate's verdict for a job summary")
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


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count) <= MOST_SHARDS:
        return int(index), int(count)
    raise argparse.ArgumentTypeError(f"must be as in 1/4: from 1/N to N/N, N at most {MOST_SHARDS}")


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


def _check_usage(options: argparse.Namespace) -> None:
    if options.summary and not options.gate:
        raise Refused("--summary holds the gate's verdict: add --gate")
    if options.engine_settings and not options.engine:
        raise Refused("--engine-settings is for the engine on trial: add --engine")
    if options.gate and options.engine:
        raise Refused("--gate judges a whole stack; for a known engine, add --component PACKAGE")
    if options.gate and options.show_gaps:
        raise Refused("--gate prints no known gap: leave out --gate or --show-gaps")
    if options.no_ledger and (options.gate or options.gaps):
        raise Refused("--no-ledger excuses nothing: leave it out, or --gate and --gaps")
    if options.component and options.targets:
        raise Refused("--component chooses the suites: leave it out, or name no SUITE")
    if options.bus is not None:
        live.check_usage(options)
    elif options.engine is not None and options.root == ROOT:
        _check_engine(options.engine)
    pytest_options.check(options.pytest_args, options.n)
    added_suites.check(options.root, options.add_suites)
    m2v_model.folder()  # refuses a wrong setting once, not in every m2v test
    for path in filter(None, (options.json, options.junit, options.summary)):
        check_writable(path)


def run(options: argparse.Namespace) -> int:
    require("pytest", "pytest_timeout")
    options.add_suites = [folder.resolve() for folder in options.add_suites]
    _check_usage(options)
    folders = [root / "clauses" for root in (options.root, *options.add_suites)]
    clauses = catalogue.load(*folders)
    is_filtered = bool(options.spec or options.clause)
    selected = clauses.select(options.spec, options.clause) if is_filtered else None
    ledgers = Ledgers(options.root / "gaps", clauses.clauses)
    choose = baseline.for_gate if options.gate else baseline.for_plain_run
    choose = live.choose_ledger if options.bus else choose
    choice = choose(ledgers, options.gaps, options.stack)
    if options.no_ledger:
        choice = replace(choice, gaps=(), sources=(), hint="")
    if options.name:
        choice = replace(choice, stack=replace(choice.stack, name=options.name))
    targets, concern = _targets(options, ledgers)
    job = Job(
        targets=targets,
        clauses=selected,
        args=options.pytest_args,
        env=_engine_settings(options.engine_settings),
        workers=options.n,
        timeout=options.timeout,
        shuffle=options.shuffle,
        engine=options.engine,
        topic_mirror=not options.no_topic_mirror,
        bus=options.bus or "",
        requires=choice.stack.requires,
        gaps=choice.gaps,
        root=options.root,
        clause_folders=folders,
        shard=options.shard,
    )
    sources = ", ".join(choice.sources) or "none"
    terminal.show(f"Stack: {choice.stack.name}. Ledger: {sources}. {choice.hint}".strip())
    if concern:
        terminal.show(f"Running {concern}.")

    is_quiet = options.brief or (options.gate and not sys.stderr.isatty())
    progress = None if is_quiet else terminal.Progress(choice.gaps)
    run_job = partial(added_suites.run_with, added=options.add_suites, on_result=progress)
    done = live.run_live(job, run_job) if job.bus else run_job(job)

    report = model.build(clauses, choice, job, done)
    report = replace(report, gate=options.gate, options=_options_to_repeat(options))
    if options.json:
        write_text(options.json, report.to_json())
    if options.junit:
        write_text(options.junit, junit.render(report))
    if report.complete and not report.is_red:
        _refuse_an_empty_run(job, done)
    passes = _show_gate(report, options) if options.gate else _show(report, job, options, ledgers)
    return INTERRUPTED if done.interrupted else int(not passes)


def _targets(options: argparse.Namespace, ledgers: Ledgers) -> tuple[list[str], str]:
    """What to collect and, under `--component`, why."""
    if not options.component:
        return options.targets, ""
    _, stack = ledgers.nearest(probes.installed()) or (None, None)
    concern = components.concern(options.component, stack, options.root)
    if concern.suites is None:
        return [], concern.why
    own = [name for root in options.add_suites for name in suite_files.names(root)]
    return [*concern.suites, *own], concern.why


def _engine_settings(path: Path | None) -> dict[str, str]:
    if path is None:
        return {}
    try:
        settings = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path}: not JSON: {error}") from None
    if not isinstance(settings, dict):
        raise Refused(f'{path}: settings are a JSON object, such as {{"conf_high": 0.9}}')
    return {"THALOVANT_CONFORMANCE_ENGINE_SETTINGS": json.dumps(settings)}


def _options_to_repeat(options: argparse.Namespace) -> list[str]:
    words = [word for folder in options.add_suites for word in ("--add-suites", str(folder))]
    if options.engine_settings:
        words += ["--engine-settings", str(options.engine_settings.resolve())]
    return words


def _is_partial(job: Job) -> bool:
    return bool(job.clauses is not None or job.targets or job.args or job.engine or job.shard)


def _refuse_an_empty_run(job: Job, done: Run) -> None:
    if _is_partial(job) and not done.selection and not pytest_options.only_lists(job.args):
        raise Refused("no test matches the selection")
    outcomes = {done.results[name].outcome for name in done.selected}
    if job.engine and not job.shard and outcomes == {"skipped"}:
        raise Refused(
            f"every test of {job.engine} was skipped: {done.results[done.selected[0]].message}"
        )


def _show_gate(report: model.Report, options: argparse.Namespace) -> bool:
    verdict = gate.Verdict(report)
    if options.summary:
        write_text(options.summary, verdict.markdown())
    terminal.show(verdict.text(options.brief))
    return verdict.passes


def _show(report: model.Report, job: Job, options: argparse.Namespace, ledgers: Ledgers) -> bool:
    for text in terminal.failures(report, options.brief, options.show_gaps):
        terminal.show(text)
    if job.engine:
        terminal.show(f"\n{engine_scores.table(report, job.root)}\n")
    elif table := terminal.table(report, only_run=_is_partial(job)):
        terminal.show(f"\n{table}\n")
    terminal.show(terminal.summary(report, baseline.advice(report, ledgers)))
    return report.complete and not report.is_red
