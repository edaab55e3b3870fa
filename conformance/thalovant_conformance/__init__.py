"""Judges the installed OVOS stack against the architecture specs, clause by clause."""
