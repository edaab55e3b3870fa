"""Markdown that a CI job's summary page can hold."""

from __future__ import annotations

from collections.abc import Sequence

from .markdown import escaped as text

__all__ = ["section", "text"]

# GitHub drops a summary of more than 1 MiB.
_MOST_ROWS = 50
_LONGEST_CELL = 500


def section(heading: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The blocks of a heading and its table; none if there is no row."""
    if not rows:
        return []
    shown = ([text(cell[:_LONGEST_CELL]) for cell in row] for row in rows[:_MOST_ROWS])
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *shown)]
    more = [f"And {len(rows) - _MOST_ROWS} more, in the job's log."] * (len(rows) > _MOST_ROWS)
    return [f"### {heading}", "\n".join(lines), *more]
