"""Phrases that several messages and summaries share."""

from __future__ import annotations

from collections.abc import Sequence


def near_misses(wanted: str, known: Sequence[str], *, noun: str) -> str:
    """A sentence that offers the nearest of `known`, or else lists them."""
    import difflib

    near = [name for name in known if wanted and wanted.lower() in name.lower()]
    near = near or difflib.get_close_matches(wanted, known, n=2, cutoff=0.75)
    if near:
        return f"Did you mean {' or '.join(map(repr, near[:3]))}?"
    return f"Known {noun}: {', '.join(sorted(known)) or 'none'}."


def share(part: int, whole: int) -> str:
    """Rounded down, so that only all of it is 100%."""
    return f"{part}/{whole} ({part * 1000 // whole / 10:g}%)" if whole else "0/0"


def summary_of(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0].removesuffix(": ")
