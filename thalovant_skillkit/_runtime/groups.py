"""Choices `(a|b)` and optional parts `[x]`, for the lines that are matched or spoken.

The expander of ovos-spec-tools enumerates every sentence, however many, and refuses the format
specifications that dialogs use (`{price:.2f}`). This one is bounded and can draw a single
sentence without listing the others. The tests hold the two to the same results.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

MAX_SENTENCES = 20_000
_MAX_CHARACTERS = 5_000_000

_TOKEN = re.compile(r"(\{[^{}]*\}|<[a-z][a-z0-9_]*>|[()\[\]|])")
_REFERENCE = re.compile(r"<[a-z][a-z0-9_]*>")
_CLOSERS = {"(": ")", "[": "]"}

Sentences = Sequence[str]
Run = TypeVar("Run")
Branch = TypeVar("Branch")


class TemplateError(ValueError):
    """A line that cannot be used. The message says what to write instead."""


def read_groups(
    tokens: Iterable[str],
    start: Callable[[], Run],
    add_token: Callable[[Run, str], Run],
    end_branch: Callable[[list[Branch], Run], None],
    add_group: Callable[[Run, list[Branch]], Run],
) -> Run:
    """Pair a line's brackets. The callbacks build its runs of words, and the groups among them."""
    # For each open group: its bracket, the run before it, its finished branches.
    groups: list[tuple[str, Run, list[Branch]]] = []
    run = start()
    for token in tokens:
        if token in _CLOSERS:
            groups.append((token, run, []))
            run = start()
        elif token == "|":
            if not groups:
                raise TemplateError("a | stands outside any group: write (a|b), or two lines")
            end_branch(groups[-1][2], run)
            run = start()
        elif token in (")", "]"):
            if not groups or _CLOSERS[groups[-1][0]] != token:
                raise TemplateError(f"a {token} closes nothing: pair the brackets")
            opener, before, branches = groups.pop()
            end_branch(branches, run)
            if opener == "[":
                end_branch(branches, start())
            run = add_group(before, branches)
        else:
            run = add_token(run, token)
    if groups:
        opener = groups[-1][0]
        raise TemplateError(f"a {opener} is never closed: add the {_CLOSERS[opener]}")
    return run


def _refuse_if_huge(sentences: int, characters: int = 0) -> None:
    if sentences > MAX_SENTENCES or characters > _MAX_CHARACTERS:
        raise TemplateError(
            f"it stands for more than {MAX_SENTENCES:,} sentences or {_MAX_CHARACTERS:,} characters"
        )


def _joined(heads: Sentences, tails: Sentences) -> list[str]:
    characters = sum(map(len, heads)) * len(tails) + sum(map(len, tails)) * len(heads)
    _refuse_if_huge(len(heads) * len(tails), characters)
    return [head + tail for head in heads for tail in tails]


def _sentences(
    line: str, keep: Callable[[Sentences], Sentences], vocabulary: Callable[[str], Sentences] | None
) -> list[str]:
    def add_token(heads: list[str], token: str) -> list[str]:
        if vocabulary and _REFERENCE.fullmatch(token):
            return _joined(heads, vocabulary(token[1:-1]))
        return _joined(heads, [token])

    def end_branch(options: list[str], branch: list[str]) -> None:
        options += branch
        _refuse_if_huge(len(options))

    def add_group(heads: list[str], options: list[str]) -> list[str]:
        return _joined(heads, keep(options))

    tokens = filter(None, _TOKEN.split(line))
    sentences = read_groups(tokens, lambda: [""], add_token, end_branch, add_group)
    return [" ".join(sentence.split()) for sentence in sentences]


def all_sentences(line: str, vocabulary: Callable[[str], Sentences]) -> list[str]:
    """Everything that `line` stands for; `vocabulary` gives the terms of a `<name>`."""
    return list(dict.fromkeys(filter(None, _sentences(line, lambda every: every, vocabulary))))


def has_groups(line: str) -> bool:
    """Whether a dialog line has brackets outside its placeholders."""
    return any(token in _CLOSERS for token in _TOKEN.findall(line))


def one_sentence(line: str, choose: Callable[[Sentences], str]) -> str:
    """One wording of a dialog line. Brackets that form no group, as in ":(", are left as text."""
    if not has_groups(line):
        return line
    try:
        (sentence,) = _sentences(line, lambda options: [choose(options)], None)
        # A line that is optional throughout must still say something.
        return sentence or _sentences(line, lambda options: [max(options, key=len)], None)[0]
    except TemplateError:
        return line
