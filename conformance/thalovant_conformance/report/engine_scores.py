"""An engine's score over the clauses that bind engines, beside those of the known engines."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from ..text_files import read_text
from .model import Report
from .terminal import aligned

#: Under the package: what `recorded` makes of a whole run of alpha.
KNOWN = Path("measured", "engines.json")
_HOLDS, _FAILS = "holds", "fails"


def verdicts(report: Report) -> dict[str, dict[str, str]]:
    """By engine and clause, whether it holds or fails, whatever a ledger excuses."""
    found: dict[str, dict[str, str]] = {}
    for result in report.ran:
        if result.engine and result.outcome != "skipped":
            clauses = found.setdefault(result.engine, {})
            for clause in result.clauses:
                holds = result.outcome == "passed" and clauses.get(clause) != _FAILS
                clauses[clause] = _HOLDS if holds else _FAILS
    return found


def recorded(report: Report, engines: Collection[str]) -> str:
    """Of these engines alone: one that ran on few of the clauses would not compare."""
    known = {name: said for name, said in verdicts(report).items() if name in engines}
    return json.dumps(known, indent=0, sort_keys=True) + "\n"


def table(report: Report, root: Path) -> str:
    """Every engine on the clauses that this trial ran, so that a partial one compares too."""
    clauses = {clause for result in report.ran for clause in result.clauses}
    known = json.loads(read_text(root / KNOWN)) if (root / KNOWN).exists() else {}

    def row(name: str, said: Mapping[str, str]) -> list[str]:
        count = Counter(said.get(clause) for clause in clauses)
        decided = count[_HOLDS] + count[_FAILS]
        share = f"{100 * count[_HOLDS] // decided}%" if decided else "-"
        return [name, *map(str, (count[_HOLDS], count[_FAILS], count[None])), share]

    on_trial = next(iter(verdicts(report).values()), {})
    others = sorted((row(f"{name} (alpha)", said) for name, said in known.items()), key=_by_holds)
    head = [f"engine, on {len(clauses)} clauses", "hold", "fail", "skipped", "hold of decided"]
    return aligned([head, row(str(report.engine), on_trial), *others])


def _by_holds(row: list[str]) -> tuple[int, str]:
    return -int(row[1]), row[0]
