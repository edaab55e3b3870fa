"""`report`: join shards, and make pages from runs."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..refusal import Refused, require
from ..report import files, markdown, terminal
from ..text_files import check_writable, is_regular_file, read_text, write_texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="RUN.json")
    add("--markdown", type=Path, metavar="FILE", help="write one Markdown document")
    add("--markdown-dir", type=Path, metavar="DIR", help="write coverage.md, gaps.md, matrix.md")
    add("--html", type=Path, metavar="FILE", help="write one self-contained page")
    add("--badge", type=Path, metavar="FILE", help="write an SVG badge for the first run's stack")
    add("--json", type=Path, metavar="FILE", help="write one stack's shards as one run report")
    add("--check", action="store_true", help="write nothing; exit 1 if the files on disk differ")


def run(options: argparse.Namespace) -> int:
    matrix = files.read_matrix(options.runs)
    outputs: dict[Path, str] = {}
    if options.markdown:
        outputs[options.markdown] = markdown.document(matrix)
    if options.markdown_dir:
        outputs |= {options.markdown_dir / n: text for n, text in markdown.pages(matrix).items()}
    if options.html or options.badge:
        require("jinja2")
        from ..report import page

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
