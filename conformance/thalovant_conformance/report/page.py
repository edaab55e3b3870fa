"""The self-contained HTML page, and the badge."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from ..judging.catalogue import Catalogue
from ..judging.labels import IMPACTS
from ..judging.verdict import RED
from ..text_files import read_text
from .files import Matrix
from .model import Report
from .page_data import Column, clauses_of, specs_of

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
    "green": ("✓", "holds", "its tests ran and passed"),
    "xfail": ("△", "known gap", "it fails, and the ledger says why"),
    "fail": ("✗", "fails", "an unlisted failure"),
    "error": ("!", "error", "a broken set-up, a crash or a hang"),
    "gap-closed": ("↑", "gap closed", "a listed gap that now passes"),
    "skip-guarded": ("○", "skipped", "something it needs is absent"),
    "untested": ("?", "untested", "no test yet"),
    "not-run": ("…", "not run", "left out of this run"),
    "unobservable": ("–", "unobservable", "no black-box test can decide"),
    "withdrawn": ("–", "withdrawn", "dropped from the spec"),
    "disputed": ("–", "disputed", "the specs disagree"),
}
_SCRIPTS = ("page-base.js", "page-detail.js", "page-filter.js", "page.js")


def html(matrix: Matrix, catalogue: Catalogue) -> str:
    columns = [Column(report) for report in matrix.reports]
    stacks = [column.for_script() for column in columns]
    gaps = [gap for stack in stacks for gap in stack["gaps"]]
    specs = specs_of(matrix.reports, catalogue)
    script = "".join(read_text(_TEMPLATES / name) for name in _SCRIPTS)
    return _render(
        "page.html",
        matrix=matrix,
        columns=columns,
        specs=specs,
        clauses=clauses_of(matrix.reports, list(specs)),
        components=sorted({gap["component"] for gap in gaps}),
        impacts=IMPACTS if any(gap["impact"] for gap in gaps) else {},
        legend=_LEGEND,
        badges=[badge(report) for report in matrix.reports],
        data={"stacks": stacks, "specs": specs, "legend": _LEGEND},
        style=read_text(_TEMPLATES / "page.css"),
        narrow_style=read_text(_TEMPLATES / "page-narrow.css"),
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


def _render(template: str, **values: Any) -> str:
    return _JINJA.get_template(template).render(values) + "\n"
