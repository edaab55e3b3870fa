"""The self-contained HTML page, and the badge."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from ..judging.verdict import EXEMPT, RED
from ..text_files import read_text
from .files import Matrix
from .model import Report

_TEMPLATES = Path(__file__).with_name("templates")
_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
#: Each status has a sign and a word, so that none rests on colour.
_LEGEND = {
    "green": ("✓", "its tests ran and passed"),
    "xfail": ("△", "it fails, and the ledger says why"),
    "fail": ("✗", "an unlisted failure"),
    "error": ("!", "a broken set-up, a crash or a hang"),
    "gap-closed": ("↑", "a listed gap that now passes"),
    "skip-guarded": ("○", "something it needs is not installed"),
    "untested": ("·", "no test yet"),
    "not-run": ("…", "left out of this run"),
    "unobservable": ("–", "no black-box test can decide"),
    "withdrawn": ("–", "dropped from the spec"),
    "disputed": ("–", "the specs disagree"),
}


def html(matrix: Matrix) -> str:
    script = read_text(_TEMPLATES / "page.js")
    return _render(
        "page.html",
        matrix=matrix,
        reports=matrix.reports,
        legend=_LEGEND,
        badges=[badge(report) for report in matrix.reports],
        data=[_details(report) for report in matrix.reports],
        style=read_text(_TEMPLATES / "page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def badge(report: Report) -> str:
    """An SVG that says how many of the countable MUST clauses hold."""
    figures = report.figures()
    green, red = figures.statuses["green"], sum(e.status in RED for e in report.clauses.values())
    value = f"{green} of {figures.countable} hold"
    if figures.statuses["not-run"]:
        value += ", partial run"
    if report.is_red:
        value += f", {red} red" if red else ", broken run"
    colour = "#b42318" if report.is_red else "#1a7f37" if green == figures.countable else "#0b63b6"
    label = f"OVOS conformance: {report.label}"
    left, right = (round(6.3 * len(text)) + 14 for text in (label, value))
    return _render("badge.svg", label=label, value=value, colour=colour, left=left, right=right)


def _details(report: Report) -> dict[str, Any]:
    """What the page's script shows when a cell is opened."""
    numbers: dict[str, int] = {}
    clauses = {}
    for entry in report.clauses.values():
        tests = [[numbers.setdefault(r.id, len(numbers)), s] for s, r in report.tests_of(entry)]
        if tests or entry.reason:
            blamed = sorted({gap.component for gap in report.gaps_of(entry.id)})
            has_gap = entry.status in ("xfail", "gap-closed")
            command = report.command("--clause", entry.id, *["--show-gaps"] * has_gap)
            clauses[entry.id] = {
                "reason": entry.reason,
                "component": ", ".join(blamed) if has_gap else "",
                "command": command if tests and entry.status not in EXEMPT else "",
                "tests": tests,
            }
    results = (report.tests[name] for name in numbers)
    return {
        "label": report.label,
        "clauses": clauses,
        "tests": [[r.id, r.message, r.detail, r.trace] for r in results],
    }


def _render(template: str, **values: Any) -> str:
    return _JINJA.get_template(template).render(values) + "\n"
