"""Judges the installed OVOS stack against the architecture specs, clause by clause."""

from pathlib import Path

#: The folder that holds `clauses/`, `gaps/` and `suites/`.
ROOT = Path(__file__).resolve().parent
