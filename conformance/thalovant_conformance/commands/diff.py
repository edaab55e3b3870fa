"""`diff`: what an upgrade breaks and fixes."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..refusal import Refused
from ..report import diff, files, terminal
from ..text_files import write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", type=Path, metavar="OLD.json")
    add("new", type=Path, metavar="NEW.json")
    add("--markdown", type=Path, metavar="FILE", help="write it for a job summary too")
    add(
        "--gate",
        action="store_true",
        help="also fail for errors, new ways of failing, and tests that NEW skips or leaves out",
    )


def run(options: argparse.Namespace) -> int:
    old, new = files.read_report(options.old), files.read_report(options.new)
    files.check_no_shard_missing(old)
    files.check_no_shard_missing(new)
    comparison = diff.Comparison(old, new, options.gate)
    if path := options.markdown:
        if path.resolve() in (options.old.resolve(), options.new.resolve()):
            raise Refused(f"{path} is one of the runs; writing there would lose it")
        write_text(path, comparison.markdown())
    terminal.show(comparison.text())
    return int(bool(comparison.objections))
