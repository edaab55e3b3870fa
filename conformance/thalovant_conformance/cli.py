"""The `thalovant-conformance` command."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import io
import math
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import catalogue, probes
from ._files import ROOT, Refused, check_writable, write_text
from .ledger import Ledgers
from .report import junit, model, terminal
from .runner import DEFAULT_TIMEOUT, Job, run_suites

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0: nothing unexpected. 1: red, stale or regressed. 2: bad usage or input."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if words[:1] == ["mutate"]:
            return int(importlib.import_module("thalovant_conformance.mutate").main(words[1:]) or 0)
        parser, commands = _parser()
        if not words or words[0] not in commands:
            parser.parse_args(words)
        name, *words = words
        cut = words.index("--") if name == "run" and "--" in words else len(words)
        options = commands[name].parse_intermixed_args(words[:cut])
        options.pytest_args = words[cut + 1 :]
        return int(options.handler(options))
    except Refused as refusal:
        print(f"thalovant-conformance: {refusal}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="thalovant-conformance",
        description="Judge the installed OVOS stack against the specs, clause by clause.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: object, about: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        sub.set_defaults(handler=handler)
        # Another folder of clauses/, gaps/ and suites/, for the engine's own tests.
        sub.add_argument("--root", type=Path, default=ROOT, help=argparse.SUPPRESS)
        return sub

    run = command("run", _run, "run the suites and print a table by spec")
    run.epilog = "What follows `--` goes to pytest, as in: run stop_1 -- -k ping -x -s"
    add = run.add_argument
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
    add("-n", type=_workers, default=1, metavar="N", help="test processes, or `auto` (default: 1)")
    add("--shuffle", type=int, metavar="SEED", help="run in a random order")
    add(
        "--timeout",
        type=_seconds,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="the limit for one test, boot included (default: %(default).0f)",
    )
    command("mutate", None, "prove that the tests can fail, by sabotaging the stack")
    return parser, dict(commands.choices)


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


def _require(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise Refused(f"{module} is missing: install this package's `conformance` extra")


def _run(options: argparse.Namespace) -> int:
    _require("pytest", "pytest_timeout")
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

    run = run_suites(job, None if options.brief else terminal.Progress(choice.gaps))

    report = model.build(clauses, choice, job, run)
    if options.json:
        write_text(options.json, report.to_json())
    if options.junit:
        write_text(options.junit, junit.render(report))
    for text in terminal.failures(report, options.brief):
        terminal.show(text)
    is_partial = bool(is_filtered or job.targets or job.args or job.engine)
    if table := terminal.table(report, only_run=is_partial):
        terminal.show(f"\n{table}\n")
    terminal.show(terminal.summary(report))
    if run.interrupted:
        return _INTERRUPTED
    if report.is_red or not report.complete:
        return 1
    if is_partial and not run.selected and {"--co", "--collect-only"}.isdisjoint(job.args):
        raise Refused("no test matches the selection")
    return 0
