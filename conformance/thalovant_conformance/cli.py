"""The `thalovant-conformance` command."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from . import ROOT, m2v_model
from .bisection import command as bisection
from .commands import diff as diff_command
from .commands import explain as explain_command
from .commands import gaps as gaps_command
from .commands import report as report_command
from .commands import run as run_command
from .judging import catalogue
from .judging.ledger import Ledgers
from .mixed import command as mixed
from .mutate import command as mutate
from .refusal import Refused, require
from .report import files, model, terminal
from .running import suite_files
from .text_files import write_text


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
        return run_command.INTERRUPTED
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

    about = "run the suites and print a table by spec"
    run_command.add_arguments(command("run", run_command.run, about))
    about = "make pages from runs; shards of one stack merge"
    report_command.add_arguments(command("report", report_command.run, about))
    diff_command.add_arguments(
        command("diff", diff_command.run, "what an upgrade breaks and fixes")
    )

    add = command("update-gaps", _update_gaps, "bring a ledger up to a run").add_argument
    add("run", type=Path, metavar="RUN.json")
    add(
        "--gaps",
        type=Path,
        metavar="FILE",
        help="the ledger to edit or create (default: the run's)",
    )
    add("--accept-ways", action="store_true", help="record known gaps that fail in a new way too")

    about = "known gaps by cause, most harmful first"
    gaps_command.add_arguments(command("gaps", gaps_command.run, about))
    about = "a clause, its tests and its known gaps; or a bug report"
    explain_command.add_arguments(command("explain", explain_command.run, about))

    about = "name the release that flipped a clause"
    bisection.add_arguments(command("bisect", bisection.run, about))
    command("fetch-model", _fetch_model, "build the small model that the m2v engine is judged with")
    mixed.add_arguments(command("mixed", mixed.run, "run a skill on the core of another stack"))
    command("mutate", None, "prove that the tests can fail, by sabotaging the stack")
    return parser, dict(commands.choices)


def _fetch_model(options: argparse.Namespace) -> int:
    terminal.show(f"The m2v model is in {m2v_model.fetch()}")
    return 0


def _update_gaps(options: argparse.Namespace) -> int:
    require("tomlkit")
    from .report import ledger_update

    report = files.read_report(options.run)
    # The run may have had clauses of the user's own.
    clauses = {*catalogue.load(options.root / "clauses").clauses, *report.clauses}
    ledgers = Ledgers(options.root / "gaps", clauses)
    path = options.gaps or _ledger_of(report, ledgers)
    update = ledger_update.update(report, path, ledgers, options.accept_ways)
    if update.unknown and report.suites != suite_files.version(options.root):
        raise Refused(
            f"{options.run} was made with other suites than these, and lacks a test that "
            f"{path} names: {update.unknown[0]}. Run the suites again."
        )
    if not path.exists() or update.closed or update.added or update.recorded or update.skips:
        write_text(path, update.text)
    for change in update.changed:
        terminal.show(f"{'accepted' if options.accept_ways else 'fails in a new way'}: {change}")
    for clause in update.closed:
        terminal.show(f"closed: {clause}")
    for clause in update.unrecorded:
        terminal.show(f"no way recorded, since not all of its tests ran: {clause}")
    terminal.show(f"{path}: {len(update.closed)} closed, {update.added} new.")
    if update.recorded:
        terminal.show(f"Clauses whose ways of failing were brought up to date: {update.recorded}.")
    if update.skips:
        terminal.show("The record of the tests that skip was brought up to date.")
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
    elif not report.topic_mirror or report.engine or report.bus:
        why = f"the ledger of {known} is for the stack as it ships, and this is {report.label}"
    elif {"site-packages", "dist-packages"} & set(ledgers.paths[known].parts):
        why = f"the ledger of {known} is part of the installed package"
    else:
        return ledgers.paths[known]
    raise Refused(f"{why}: name a ledger to edit or create with --gaps FILE")
