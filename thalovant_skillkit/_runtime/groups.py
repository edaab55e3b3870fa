"""Choices `(a|b)` and optional parts `[x]`, for the lines that are matched or spoken.

The expander of ovos-spec-tools enumerates every sentence, however many, and refuses the format
specifications that dialogs use (`{price:.2f}`). This one is bounded and can draw a single
sentence without listing the others. The tests hold the two to the same results.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

MAX_SENTENCES = 20_000
_MAX_CHARACTERS = 5_000_000

_TOKEN = re.compile(r"(\{[^{}]*\}|<[a-z][a-z0-9_]*>|[()\[\]|])")
_REFERENCE = re.compile(r"<[a-z][a-z0-9_]*>")
_CLOSERS = {"(": ")", "[": "]"}

Sentences = Sequence[str]


class BadTemplate(ValueError):
    """A line whose groups cannot be expanded."""


def _refuse_if_huge(sentences: int, characters: int = 0) -> None:
    if sentences > MAX_SENTENCES or characters > _MAX_CHARACTERS:
        raise BadTemplate(
            f"it stands for more than {MAX_SENTENCES:,} sentences or {_MAX_CHARACTERS:,} characters"
        )


def _joined(heads: Sentences, tails: Sentences) -> list[str]:
    characters = sum(map(len, heads)) * len(tails) + sum(map(len, tails)) * len(heads)
    _refuse_if_huge(len(heads) * len(tails), characters)
    return [head + tail for head in heads for tail in tails]


def _sentences(
    line: str, keep: Callable[[Sentences], Sentences], vocabulary: Callable[[str], Sentences] | None
) -> list[str]:
    # For each open group: its closing bracket, the text before it, its finished branches.
    groups: list[tuple[str, list[str], list[str]]] = []
    current = [""]
    for token in filter(None, _TOKEN.split(line)):
        if token in _CLOSERS:
            groups.append((_CLOSERS[token], current, []))
            current = [""]
        elif token == "|":
            if not groups:
                raise BadTemplate("it has a | outside a group")
            groups[-1][2].extend(current)
            _refuse_if_huge(len(groups[-1][2]))
            current = [""]
        elif token in ")]":
            if not groups or groups[-1][0] != token:
                raise BadTemplate(f"its {token} closes nothing")
            _, before, branches = groups.pop()
            current = _joined(before, keep(branches + current + ([""] if token == "]" else [])))
        elif vocabulary and _REFERENCE.fullmatch(token):
            current = _joined(current, vocabulary(token[1:-1]))
        else:
            current = _joined(current, [token])
    if groups:
        raise BadTemplate(f"it lacks a {groups[-1][0]}")
    return [" ".join(sentence.split()) for sentence in current]


def all_sentences(line: str, vocabulary: Callable[[str], Sentences]) -> list[str]:
    """Everything that `line` stands for; `vocabulary` gives the terms of a `<name>`."""
    return list(dict.fromkeys(filter(None, _sentences(line, lambda every: every, vocabulary))))


def has_groups(line: str) -> bool:
    """Whether a dialog line has brackets outside its placeholders."""
    return any(token in _CLOSERS for token in _TOKEN.findall(line))


def first(options: Sentences) -> str:
    return options[0]


def one_sentence(line: str, choose: Callable[[Sentences], str]) -> str:
    """One wording of a dialog line. Brackets that form no group, as in ":(", are left as text."""
    if not has_groups(line):
        return line
    try:
        (sentence,) = _sentences(line, lambda options: [choose(options)], None)
        # A line that is optional throughout must still say something.
        return sentence or _sentences(line, lambda options: [max(options, key=len)], None)[0]
    except BadTemplate:
        return line
