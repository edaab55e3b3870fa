"""The `thalovant-conformance` command."""

from __future__ import annotations

import argparse
import importlib.util
import io
import math
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from . import ROOT, m2v_model, probes
from .judging import catalogue
from .judging.ledger import Ledgers
from .mixed import command as mixed
from .mutate import command as mutate
from .refusal import Refused
from .report import diff, explain, files, junit, markdown, model, terminal
from .running.runner import DEFAULT_TIMEOUT, Job, run_suites
from .text_files import check_writable, is_regular_file, read_text, write_text, write_texts

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0: nothing unexpected. 1: red, stale or regressed. 2: bad usage or input."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if words[:1] == ["mutate"]:
            return mutate.main(words[1:])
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

    add = command("report", _report, "make pages from runs; shards of one stack merge").add_argument
    add("runs", nargs="+", type=Path, metavar="RUN.json")
    add("--markdown", type=Path, metavar="FILE", help="write one Markdown document")
    add("--markdown-dir", type=Path, metavar="DIR", help="write coverage.md, gaps.md, matrix.md")
    add("--html", type=Path, metavar="FILE", help="write one self-contained page")
    add("--badge", type=Path, metavar="FILE", help="write an SVG badge for the first run's stack")
    add("--json", type=Path, metavar="FILE", help="write one stack's shards as one run report")
    add("--check", action="store_true", help="write nothing; exit 1 if the files on disk differ")

    add = command("diff", _diff, "what an upgrade breaks and fixes").add_argument
    add("old", type=Path, metavar="OLD.json")
    add("new", type=Path, metavar="NEW.json")

    add = command("update-gaps", _update_gaps, "bring a ledger up to a run").add_argument
    add("run", type=Path, metavar="RUN.json")
    add(
        "--gaps",
        type=Path,
        metavar="FILE",
        help="the ledger to edit or create (default: the run's)",
    )
    add("--accept-ways", action="store_true", help="record known gaps that fail in a new way too")

    add = command("explain", _explain, "a clause, its tests and its known gaps").add_argument
    add("clause", metavar="CLAUSE")
    add("runs", nargs="*", type=Path, metavar="RUN.json", help="show its status in these runs too")

    command("fetch-model", _fetch_model, "build the small model that the m2v engine is judged with")
    mixed.add_arguments(command("mixed", mixed.run, "run a skill on the core of another stack"))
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


def _fetch_model(options: argparse.Namespace) -> int:
    terminal.show(f"The m2v model is in {m2v_model.fetch()}")
    return 0


def _check_engine(plugin_id: str) -> None:
    installed = sorted(metadata.entry_points(group="opm.pipeline").names)
    if plugin_id not in installed:
        raise Refused(
            f"--engine: no pipeline plugin {plugin_id!r} is installed here; "
            f"the `opm.pipeline` entry points are: {', '.join(installed) or 'none'}"
        )


def _run(options: argparse.Namespace) -> int:
    _require("pytest", "pytest_timeout")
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

    run = run_suites(job, None if options.brief else terminal.Progress(choice.gaps))

    report = model.build(clauses, choice, job, run)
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
    if run.interrupted:
        return _INTERRUPTED
    if report.is_red or not report.complete:
        return 1
    if is_partial and not run.selected and {"--co", "--collect-only"}.isdisjoint(job.args):
        raise Refused("no test matches the selection")
    if job.engine and {run.results[name].outcome for name in run.selected} == {"skipped"}:
        raise Refused(
            f"every test of {job.engine} was skipped: {run.results[run.selected[0]].message}"
        )
    return 0


def _report(options: argparse.Namespace) -> int:
    matrix = files.read_matrix(options.runs)
    outputs: dict[Path, str] = {}
    if options.markdown:
        outputs[options.markdown] = markdown.document(matrix)
    if options.markdown_dir:
        outputs |= {options.markdown_dir / n: text for n, text in markdown.pages(matrix).items()}
    if options.html or options.badge:
        _require("jinja2")
        from .report import page

        if options.html:
            outputs[options.html] = page.html(matrix)
        if options.badge:
            label = files.read_report(options.runs[0]).label
            outputs[options.badge] = page.badge(next(r for r in matrix.reports if r.label == label))
    if options.json:
        if len(matrix.reports) != 1 or matrix.mixed:
            raise Refused("--json joins the shards of one stack, and takes no other file")
        outputs[options.json] = matrix.reports[0].to_json()
    if options.check:
        return _check(outputs)
    for path in outputs:
        check_writable(path)
        if path != options.json and any(path.resolve() == run.resolve() for run in options.runs):
            raise Refused(f"{path} is one of the runs; writing there would lose it")
    write_texts(outputs)
    for path in filter(is_regular_file, outputs):
        terminal.show(f"Wrote {path}")
    if not outputs:
        for report in matrix.reports:
            terminal.show(f"{report.label}\n{terminal.table(report)}\n{terminal.summary(report)}\n")
        for cell in matrix.mixed:
            checks = ", ".join(f"{name} {status}" for name, (status, _) in cell.checks.items())
            terminal.show(f"skill of {cell.skill}, core of {cell.core}: {checks}")
    return 0


def _check(outputs: dict[Path, str]) -> int:
    if not outputs:
        raise Refused("--check needs files to check: name them with --markdown or --markdown-dir")
    stale = [p for p, text in outputs.items() if not p.is_file() or read_text(p) != text]
    for path in stale:
        terminal.show(f"{path} is stale: run this command without --check")
    return int(bool(stale))


def _diff(options: argparse.Namespace) -> int:
    old, new = files.read_report(options.old), files.read_report(options.new)
    files.check_same_catalogue(options.old, old, options.new, new)
    changes = diff.changes(old, new)
    terminal.show(diff.render(old, new, changes))
    return int(any(change.kind == diff.REGRESSION for change in changes))


def _update_gaps(options: argparse.Namespace) -> int:
    _require("tomlkit")
    from .report import ledger_update

    report = files.read_report(options.run)
    ledgers = Ledgers(options.root / "gaps", catalogue.load(options.root / "clauses").clauses)
    path = options.gaps or _ledger_of(report, ledgers)
    update = ledger_update.update(report, path, ledgers, options.accept_ways)
    if not path.exists() or update.closed or update.added or update.recorded:
        write_text(path, update.text)
    for change in update.changed:
        terminal.show(f"{'accepted' if options.accept_ways else 'fails in a new way'}: {change}")
    for clause in update.closed:
        terminal.show(f"closed: {clause}")
    terminal.show(f"{path}: {len(update.closed)} closed, {update.added} new.")
    if update.recorded:
        terminal.show(f"Clauses whose ways of failing were brought up to date: {update.recorded}.")
    if update.changed and not options.accept_ways:
        terminal.show("New ways stay red. If a gap's reason explains them, add --accept-ways.")
    if update.added:
        terminal.show("Write each new entry's component and reason; until then it is refused.")
    if any(entry.status == "error" for entry in report.clauses.values()):
        terminal.show("The run also has errors, which no ledger excuses.")
    return 0


def _ledger_of(report: model.Report, ledgers: Ledgers) -> Path:
    known = ledgers.used_by(report.ledgers)
    if len(report.ledgers) != 1:
        why = f"the run used {'several ledgers' if report.ledgers else 'no ledger'}"
    elif not known:
        return Path(report.ledgers[0])
    elif not report.topic_mirror or report.engine:
        why = f"the ledger of {known} is for the stack as it ships, and this is {report.label}"
    elif {"site-packages", "dist-packages"} & set(ledgers.paths[known].parts):
        why = f"the ledger of {known} is part of the installed package"
    else:
        return ledgers.paths[known]
    raise Refused(f"{why}: name a ledger to edit or create with --gaps FILE")


def _explain(options: argparse.Namespace) -> int:
    reports = files.read_matrix(options.runs).reports
    for line in explain.explain(options.clause, options.root, reports):
        terminal.show(line)
    return 0
