"""The `thalovant-conformance mixed` command."""

from __future__ import annotations

import argparse
import json
import signal
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import patches
from ..judging.verdict import RED
from ..report.model import SCHEMA
from ..report.terminal import show
from ..running import sandbox
from ..text_files import check_writable, write_text
from . import environments, judge, ledger
from .ledger import Cell

_LOG_KEPT = 50_000
_LOG_LINES_SHOWN = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--cell", action="append", metavar="SKILL/CORE", help="only this pair; repeatable")
    add("--envs", type=Path, metavar="DIR", help="holds one environment per stack, named after it")
    add("--locks", type=Path, metavar="DIR", help="build those with uv, from DIR/STACK.txt")
    add(
        "--env",
        action="append",
        default=[],
        type=_named_path,
        metavar="STACK=PATH",
        help="one stack's environment, or its Python; repeatable",
    )
    add("--gaps", type=Path, default=ledger.BUILT_IN, metavar="FILE", help="your own ledger")
    add("--json", type=Path, metavar="FILE", help="write the grid, for `report`")


def run(options: argparse.Namespace) -> int:
    known = ledger.load(options.gaps)
    cells = list(dict.fromkeys(map(Cell.parse, options.cell) if options.cell else known.cells))
    if options.json:
        check_writable(options.json)
    stacks = dict.fromkeys(stack for cell in cells for stack in cell)
    pythons = environments.pythons(stacks, dict(options.env), options.envs, options.locks)
    records: list[dict[str, Any]] = []
    try:
        with _throwaway_home() as folder:
            # Importing OVOS writes to the home.
            from .observe import observe

            for number, cell in enumerate(cells):
                seen = observe(pythons[cell.skill], pythons[cell.core], folder / str(number))
                records.append(_record(cell, seen, judge.judge(cell, seen, known)))
                show("\n".join(_lines(cell, records[-1])))
    finally:
        if options.json:
            grid = {"schema": SCHEMA, "complete": len(records) == len(cells), "mixed": records}
            write_text(options.json, json.dumps(grid, indent=1) + "\n")
    counts = Counter(check["status"] for record in records for check in record["checks"].values())
    show(", ".join(f"{count} {status}" for status, count in counts.most_common()))
    return int(not counts.keys().isdisjoint(RED))


def _named_path(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise argparse.ArgumentTypeError("must be STACK=PATH")
    return name, Path(path).expanduser()


@contextmanager
def _throwaway_home() -> Iterator[Path]:
    # Being terminated must stop the children too, as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="thalovant-mixed-") as folder:
            surroundings = sandbox.environment(Path(folder, "judge"))
            with patches.environment(surroundings, clear=True):
                yield Path(folder)
    finally:
        signal.signal(signal.SIGTERM, before)


def _record(
    cell: Cell, seen: judge.Observation, verdicts: Mapping[str, judge.Verdict]
) -> dict[str, Any]:
    record: dict[str, Any] = {
        **cell._asdict(),
        "checks": {name: asdict(verdict) for name, verdict in verdicts.items()},
        "packages": judge.versions(seen),
        "binds": seen.binds,
        "topics": {name: turn.topics for name, turn in seen.turns.items()},
    }
    if any(verdict.status in RED for verdict in verdicts.values()):
        record["logs"] = {name: log[-_LOG_KEPT:] for name, log in seen.logs.items()}
    return record


def _lines(cell: Cell, record: Mapping[str, Any]) -> Iterator[str]:
    checks = record["checks"]
    yield f"{cell}: " + ", ".join(f"{name} {check['status']}" for name, check in checks.items())
    for name, check in checks.items():
        if check["status"] in RED:
            yield f"  {name}: {check['reason']}"
            if name == "vintage":
                break
            if topics := record["topics"].get(name):
                yield f"    on the wire: {', '.join(topics)}"
    for name, log in record.get("logs", {}).items():
        yield f"  The {name}'s log ends:"
        yield from (f"    {line[:300]}" for line in log.splitlines()[-_LOG_LINES_SHOWN:])
