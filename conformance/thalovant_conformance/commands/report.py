"""`report`: join shards, and make pages from runs."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..judging import catalogue
from ..judging.verdict import RED
from ..refusal import Refused, require
from ..report import files, gate, markdown, terminal
from ..text_files import check_writable, is_regular_file, read_text, write_texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="RUN.json")
    add("--markdown", type=Path, metavar="FILE", help="write one Markdown document")
    add("--markdown-dir", type=Path, metavar="DIR", help="write coverage.md, gaps.md, matrix.md")
    add("--html", type=Path, metavar="FILE", help="write one self-contained page")
    add("--badge", type=Path, metavar="FILE", help="write an SVG badge for the first run's stack")
    add("--json", type=Path, metavar="FILE", help="write one stack's shards as one run report")
    add("--gate", action="store_true", help="give the gate's verdict, as for runs made with --gate")
    add("--summary", type=Path, metavar="FILE", help="write the gate's verdict for a job summary")
    add("--check", action="store_true", help="write nothing; exit 1 if the files on disk differ")


def run(options: argparse.Namespace) -> int:
    # Only the page can say of a clause that a run did not know it.
    only_page = bool(options.html) and not (options.markdown or options.markdown_dir)
    matrix = files.read_matrix(options.runs, any_catalogue=only_page)
    for report in matrix.reports:
        files.check_no_shard_missing(report)
    is_gate = options.gate or options.summary
    verdicts = [gate.Verdict(report) for report in matrix.reports if report.gate or is_gate]
    if is_gate and (not verdicts or any(report.bus for report in matrix.reports)):
        raise Refused("the gate judges runs of an installed stack")
    outputs: dict[Path, str] = {}
    if options.summary:
        outputs[options.summary] = "\n".join(verdict.markdown() for verdict in verdicts)
    if options.markdown:
        outputs[options.markdown] = markdown.document(matrix)
    if options.markdown_dir:
        outputs |= {options.markdown_dir / n: text for n, text in markdown.pages(matrix).items()}
    if options.html or options.badge:
        require("jinja2")
        from ..report import page

        if options.html:
            outputs[options.html] = page.html(matrix, catalogue.load(options.root / "clauses"))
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
    is_red = not outputs and _show_tables(matrix, is_gate)
    # The gate's last line is the command's, so one that fails goes last.
    for verdict in sorted(verdicts, key=lambda verdict: not verdict.passes):
        if all(map(is_regular_file, outputs)):
            terminal.show(f"{verdict.report.label}\n{verdict.text()}")
    return int(is_red or not all(verdict.passes for verdict in verdicts))


def _show_tables(matrix: files.Matrix, is_gate: bool) -> bool:
    """Print what no gate judges, and say whether any of it is red."""
    plain = [report for report in matrix.reports if not report.gate and not is_gate]
    for count, report in enumerate(sorted(plain, key=lambda report: report.is_red)):
        gap = "\n" * bool(count)
        terminal.show(f"{gap}{report.label}\n{terminal.table(report)}\n{terminal.summary(report)}")
    for cell in matrix.mixed:
        checks = ", ".join(f"{name} {status}" for name, (status, _) in cell.checks.items())
        terminal.show(f"skill of {cell.skill}, core of {cell.core}: {checks}")
    statuses = {status for cell in matrix.mixed for status, _ in cell.checks.values()}
    return any(report.is_red for report in plain) or not statuses.isdisjoint(RED)


def _check(outputs: dict[Path, str]) -> int:
    if not outputs:
        raise Refused("--check needs files to check: name them with --markdown or --markdown-dir")
    stale = [p for p, text in outputs.items() if not p.is_file() or read_text(p) != text]
    for path in stale:
        terminal.show(f"{path} is stale: run this command without --check")
    return int(bool(stale))
