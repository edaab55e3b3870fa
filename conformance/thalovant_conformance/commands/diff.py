"""`diff`: what an upgrade breaks and fixes."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..report import diff, files, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", type=Path, metavar="OLD.json")
    add("new", type=Path, metavar="NEW.json")


def run(options: argparse.Namespace) -> int:
    old, new = files.read_report(options.old), files.read_report(options.new)
    files.check_same_catalogue(options.old, old, options.new, new)
    changes = diff.changes(old, new)
    terminal.show(diff.render(old, new, changes))
    return int(any(change.kind == diff.REGRESSION for change in changes))
