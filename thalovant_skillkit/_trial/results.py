"""What the steps found, and how the terminal shows it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from thalovant_skillkit._tools.output import printable

STEPS = ("install", "check", "audit", "explore", "tests")
_SHOWN_PER_STEP = 10
_LINES_SHOWN = 40

#: A finding, in the form of the report page's entries.
Card = dict[str, Any]


def card(kind: str, title: str, text: str = "") -> Card:
    empty: Card = {"cause": "", "languages": [], "test": "", "conversation": []}
    return {"kind": kind, "title": title, "text": text, **empty}


@dataclass
class Step:
    #: Its cell in the table.
    result: str
    failed: bool = False
    cards: list[Card] = field(default_factory=list)
    #: What it did not try, and its figures.
    remarks: list[str] = field(default_factory=list)
    #: Of each pytest item.
    outcomes: list[str] = field(default_factory=list)
    #: The skill never finishes loading, so whatever else loads it would hang.
    hangs: bool = False
    reached_nothing: bool = False

    @classmethod
    def failure(cls, result: str, title: str, text: str = "") -> Step:
        return cls(result, True, [card("fault", title, text)])


@dataclass
class Row:
    stack: str
    core: str = "-"
    skill: str = "-"
    steps: dict[str, Step] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return any(step.failed for step in self.steps.values())


def merged(rows: Sequence[Row], step: str) -> list[tuple[Card, list[str]]]:
    """Each finding of a step once, with the stacks that it was found on. Notes come last."""
    found: dict[tuple[str, ...], tuple[Card, list[str]]] = {}
    for row in (row for row in rows if step in row.steps):
        for one in row.steps[step].cards:
            key = (one["kind"], one["title"], one["cause"], one["text"] * (step == "install"))
            stacks = found.setdefault(key, (one, []))[1]
            stacks += [row.stack] * (row.stack not in stacks)
    return sorted(found.values(), key=lambda pair: pair[0]["kind"] == "note")


def as_text(rows: Sequence[Row], *, everything: bool) -> Iterator[str]:
    return map(printable, _lines(rows, everything))


def _lines(rows: Sequence[Row], everything: bool) -> Iterator[str]:
    for step in STEPS:
        findings = [pair for pair in merged(rows, step) if pair[0]["kind"] != "explored"]
        shown = findings if everything else findings[:_SHOWN_PER_STEP]
        body = [
            line
            for one, stacks in shown
            for line in _finding(one, stacks if len(rows) > 1 else (), everything)
        ]
        if len(shown) < len(findings):
            body.append(f"... {len(findings) - len(shown)} more; --all shows them")
        for row in rows:
            if remarks := row.steps[step].remarks if step in row.steps else ():
                body += [f"On {row.stack}:", *_indented(remarks, everything)]
        yield from ["", f"== {step} ==", *body] if body else ()
    yield ""
    yield from _table(rows)
    failed = [row.stack for row in rows if row.failed]
    blind = [row.stack for row in rows if any(one.reached_nothing for one in row.steps.values())]
    but = f", but exploring reached nothing on {', '.join(blind)}" * bool(blind)
    yield f"failed on {', '.join(failed)}" if failed else f"ok: no fault was found{but}"


def _finding(one: Card, stacks: Sequence[str], everything: bool) -> Iterator[str]:
    where = [", ".join(names) for names in (one["languages"], stacks) if names]
    label = "note" if one["kind"] == "note" else "FAULT"
    yield f"{label}: {one['title']}" + (f" ({'; '.join(where)})" if where else "")
    cause = [one["cause"]] if one["cause"] and one["cause"] not in one["text"] else []
    yield from _indented([*cause, *one["text"].strip("\n").splitlines()], everything)
    if one["test"] and (everything or one["kind"] != "note"):
        yield from ("", *one["test"].splitlines(), "")  # Not indented, so that it can be pasted.


def _indented(lines: Sequence[str], everything: bool) -> Iterator[str]:
    if not everything and len(lines) > _LINES_SHOWN:
        half = _LINES_SHOWN // 2
        lines = [*lines[:half], "... --all shows the rest", *lines[-half:]]
    return (textwrap.indent(line.expandtabs(), "    ") for line in lines)


def _table(rows: Sequence[Row]) -> Iterator[str]:
    cells = [["stack", "ovos-core", "skill", *STEPS]]
    for row in rows:
        results = (row.steps[step].result if step in row.steps else "not run" for step in STEPS)
        cells.append([row.stack, row.core, row.skill, *results])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        yield "  ".join(map(str.ljust, line, widths)).rstrip()
