"""Alias tables, where a translator's lost `|` leaves a whole list as one alias."""

from __future__ import annotations

import re
from collections.abc import Iterator

from thalovant_skillkit._tools.findings import Finding
from thalovant_skillkit._tools.sources import content_lines
from thalovant_skillkit.checks._subject import Subject

LIST_PUNCTUATION = (",", "，", "、", "،")

_LITERAL = re.compile(r"^[ \t]*#[ \t]*skillkit:[ \t]*literal-alias[ \t]+(.+)$", re.MULTILINE)
_MAX_WORDS = 100


def collapsed_alias(alias: str) -> str | None:
    """Why `alias` looks like several aliases run together, or None."""
    words = alias.casefold().split()
    if not words or "".join(words).isdigit():
        return None
    if mark := next((mark for mark in LIST_PUNCTUATION if mark in alias), None):
        return f"holds a list joined by {mark!r}"
    if len(words) > _MAX_WORDS:
        return f"has more than {_MAX_WORDS} words"
    # Shortest first: a phrase is doubled where the words that follow it spell it again.
    for gap in range(1, len(words)):
        streak = 0
        for end, (word, later) in enumerate(zip(words, words[gap:], strict=False), start=1):
            streak = streak + 1 if word == later else 0
            if streak == gap:
                return f"repeats {' '.join(words[end - gap : end])!r}"
    if len(words) == 1:
        word = words[0]
        period = (word + word).find(word, 1)
        if period < len(word):
            return f"repeats {word[:period]!r}"
    return None


def vocab_problems(text: str) -> list[tuple[int, str, str]]:
    """The line number, alias and reason of each suspect alias in the text of a table."""
    literal = {alias.strip().casefold() for alias in _LITERAL.findall(text)}
    problems = []
    for number, line in content_lines(text.removeprefix("\ufeff")):
        key, *aliases = (field.strip() for field in line.split("|"))
        for alias in aliases or [key]:
            if alias.casefold() not in literal and (reason := collapsed_alias(alias)):
                problems.append((number, alias, reason))
    return problems


def table_aliases(subject: Subject) -> Iterator[Finding]:
    for language in subject.languages.values():
        for resource in language.having(".table"):
            for number, alias, reason in vocab_problems(resource.text or ""):
                message = (
                    f"the alias {alias[:80]!r} {reason}: separate aliases with |, or if it is "
                    f"meant add the line `# skillkit: literal-alias {alias[:80]}`"
                )
                yield subject.finding("table-alias", resource.path, number, message)
