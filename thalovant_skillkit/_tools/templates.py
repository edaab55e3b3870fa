"""Count and sample the sentences of an OVOS-INTENT-1 template without listing them.

ovos-spec-tools can only list a template's sentences, and 25 optional words make 33 million.
This module parses the line once, so that any sentence can be built from its number.
"""

from __future__ import annotations

import random
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import prod

from thalovant_skillkit._runtime.groups import TemplateError, read_groups

MAX_COMBINATIONS = 100_000
MAX_DEPTH = 50
MAX_LENGTH = 20_000

_TOO_DEEP = f"groups nest more than {MAX_DEPTH} deep: write separate lines"
_TOKEN = re.compile(r"\{\{[^{}]*\}\}|\{[^{}]*\}|<[^<>]*>|[^()\[\]{}<>|]+|.", re.DOTALL)
_MULTIPLIES = re.compile(r"[(\[<]")
_NOT_GROUPS = re.compile(r"[{}<>]|\(\s*\)")
_SLOT = re.compile(r"(?:[a-z][a-z0-9_]*:)?([a-z][a-z0-9_]*)")
_NAME = re.compile(r"[a-z][a-z0-9_]*")


class TemplateTooLarge(TemplateError):
    """A line past `MAX_COMBINATIONS`, `MAX_DEPTH` or `MAX_LENGTH`."""


class _Node:
    """A piece of a template, with what is true of some sentence that it gives."""

    count = 1
    length = 0
    depth = 0
    can_be_empty = False
    can_start_with_slot = False
    can_end_with_slot = False
    slots: frozenset[str] = frozenset()
    fault: str | None = None

    def text(self, number: int) -> str:
        raise NotImplementedError


class _Words(_Node):
    def __init__(self, words: str) -> None:
        self.words = words
        self.length = len(words)
        self.can_be_empty = words.isspace()

    def text(self, number: int) -> str:
        return self.words


class _Slot(_Words):
    can_start_with_slot = can_end_with_slot = True

    def __init__(self, name: str) -> None:
        super().__init__("{" + name + "}")
        self.slots = frozenset([name])


class _Run(_Node):
    """Parts said one after the other."""

    def __init__(self, parts: list[_Node]) -> None:
        self.parts = parts
        self.length = sum(part.length for part in parts)
        if self.length > MAX_LENGTH:
            raise TemplateTooLarge(f"its sentences run past {MAX_LENGTH:,} characters: shorten it")
        self.can_be_empty = True
        for part in parts:
            self.count *= part.count
            self.depth = max(self.depth, part.depth)
            self.fault = self.fault or part.fault
            if part.slots:
                self._add_slots(part)
            self.can_end_with_slot = part.can_end_with_slot or (
                self.can_end_with_slot and part.can_be_empty
            )
            self.can_be_empty = self.can_be_empty and part.can_be_empty

    def _add_slots(self, part: _Node) -> None:
        if self.can_end_with_slot and part.can_start_with_slot:
            self.fault = self.fault or "two slots can touch: put a word between them"
        if repeated := self.slots & part.slots:
            self.fault = self.fault or f"{{{min(repeated)}}} can occur twice: rename one"
        self.slots |= part.slots
        if self.can_be_empty and part.can_start_with_slot:
            self.can_start_with_slot = True

    def text(self, number: int) -> str:
        pieces = []
        for part in self.parts:
            number, own = divmod(number, part.count)
            pieces.append(part.text(own))
        return "".join(pieces)


class _Choice(_Node):
    """Branches of which one is said."""

    def __init__(self, branches: list[_Run]) -> None:
        self.branches = branches
        self.starts = list(accumulate((branch.count for branch in branches), initial=0))
        self.count = self.starts[-1]
        # A group adds to the length even when empty, which is what bounds `count`.
        self.length = 1 + max(branch.length for branch in branches)
        self.depth = 1 + max(branch.depth for branch in branches)
        if self.depth > MAX_DEPTH:
            raise TemplateTooLarge(_TOO_DEEP)
        for branch in branches:
            self.can_be_empty |= branch.can_be_empty
            self.fault = self.fault or branch.fault
            if branch.slots:
                self.can_start_with_slot |= branch.can_start_with_slot
                self.can_end_with_slot |= branch.can_end_with_slot
                self.slots |= branch.slots

    def text(self, number: int) -> str:
        index = bisect_right(self.starts, number) - 1
        return self.branches[index].text(number - self.starts[index])


def refuse_if_long(line: str) -> None:
    if len(line) > MAX_LENGTH:
        raise TemplateTooLarge(f"it is longer than {MAX_LENGTH:,} characters: split it")


class Template:
    """One parsed line. Get one from `parse` or `Grammar.parse`."""

    def __init__(self, root: _Run, steps: int) -> None:
        self._root = root
        #: Ways through the line. Two ways that give the same words both count.
        self.count = root.count
        #: Slot names, without their types.
        self.slots = root.slots
        #: Combinations that ovos-spec-tools tries: it multiplies nested groups too.
        self.steps = max(steps, root.count)

    @property
    def fault(self) -> str | None:
        """Why OVOS refuses one of the sentences, and so the line; None if it takes them all."""
        if self._root.can_be_empty:
            return "it can be empty: keep at least one word outside the optional parts"
        if len(self._root.parts) == 1 and isinstance(self._root.parts[0], _Slot):
            return "it is only a slot: add a word for the engine to match"
        return self._root.fault

    def refuse_if_huge(self) -> None:
        if self.steps > MAX_COMBINATIONS:
            count = f"{self.steps:,}" if self.steps < 10**15 else "too many"
            raise TemplateTooLarge(
                f"it has {count} combinations, counted but not listed, and OVOS lists them all: "
                f"keep a line under {MAX_COMBINATIONS:,}"
            )

    def sentence(self, number: int) -> str:
        """Sentence `number` of `count`, single-spaced, each slot written `{name}`."""
        return " ".join(self._root.text(number).split())

    def sample(self, limit: int, seed: int | str = 0) -> list[str]:
        """At most `limit` distinct sentences: all if `count <= limit`, else a seeded draw.

        The sentence made of every group's first branch always comes first.
        """
        found: dict[str, None] = {}
        for number in self._numbers(limit, seed):
            if len(found) >= limit:
                break
            found[self.sentence(number)] = None
        return list(found)

    def _numbers(self, limit: int, seed: int | str) -> Iterator[int]:
        if self.count <= limit:
            yield from range(self.count)
            return
        yield 0
        rng = random.Random(seed)
        # Twice the draws make up for repeats; a line with few distinct sentences gives fewer.
        if self.count <= 4 * limit:
            yield from rng.sample(range(1, self.count), min(self.count - 1, 2 * limit))
        else:
            yield from (rng.randrange(self.count) for _ in range(2 * limit))


class Grammar:
    """Parses the lines of one language, reading each `<vocabulary>` only once."""

    def __init__(self, vocabularies: Mapping[str, Sequence[str]] | None = None) -> None:
        self._vocabularies = vocabularies or {}
        self._parsed: dict[str, _Choice | TemplateError] = {}

    def parse(self, line: str) -> Template:
        """Raise `TemplateError` for bad syntax; see `Template.fault` for bad sentences."""
        widths: list[int] = []
        root = self._read(line, (), widths)
        return Template(root, prod(widths))

    def refuse_if_huge(self, line: str) -> None:
        """Raise `TemplateTooLarge` alone. OVOS may list a line before it sees a mistake in it."""
        refuse_if_long(line)
        if not _MULTIPLIES.search(line):
            return
        groups_alone = _NOT_GROUPS.sub("x", line)
        for reading in (line, groups_alone, f"({groups_alone})"):
            try:
                self.parse(reading).refuse_if_huge()
                return
            except TemplateTooLarge:
                raise
            except TemplateError:
                continue

    def _read(self, line: str, chain: tuple[str, ...], widths: list[int]) -> _Run:
        def add_token(parts: list[_Node], token: str) -> list[_Node]:
            parts.append(self._leaf(token, chain))
            return parts

        def end_branch(branches: list[_Run], parts: list[_Node]) -> None:
            branches.append(_Run(parts))

        def add_group(parts: list[_Node], branches: list[_Run]) -> list[_Node]:
            if len(branches) == 1 and all(map(_is_blank, branches[0].parts)):
                raise TemplateError("() is an empty group: fill it or remove it")
            widths.append(len(branches))
            parts.append(_Choice(branches))
            return parts

        refuse_if_long(line)
        tokens = _TOKEN.findall(line.strip())
        return _Run(read_groups(tokens, list, add_token, end_branch, add_group))

    def _leaf(self, token: str, chain: tuple[str, ...]) -> _Node:
        if token in ("{", "}", "<", ">"):
            raise TemplateError(f"a {token} has no partner: write {{slot}} or <vocabulary>")
        if token[0] == "{":
            slot = _SLOT.fullmatch(token.strip("{}"))
            if slot is None:
                raise TemplateError(f"{token} is no slot name: use a-z, 0-9 and _, a letter first")
            return _Slot(slot[1])
        if token[0] == "<":
            return self._vocabulary(token[1:-1], chain)
        return _Words(token)

    def _vocabulary(self, name: str, chain: tuple[str, ...]) -> _Choice:
        if name not in self._parsed:
            try:
                self._parsed[name] = self._read_vocabulary(name, chain)
            except TemplateError as error:
                self._parsed[name] = error
        parsed = self._parsed[name]
        if isinstance(parsed, TemplateError):
            raise parsed.with_traceback(None)
        return parsed

    def _read_vocabulary(self, name: str, chain: tuple[str, ...]) -> _Choice:
        if not _NAME.fullmatch(name):
            raise TemplateError(f"<{name}> is no vocabulary name: use a-z, 0-9 and _")
        if name in chain:
            raise TemplateError(f"<{name}> includes itself: remove the loop")
        if len(chain) >= MAX_DEPTH:
            raise TemplateTooLarge(_TOO_DEEP)
        if not self._vocabularies.get(name):
            raise TemplateError(f"<{name}> has no words in this language: add {name}.voc")
        members = [self._read(line, (*chain, name), []) for line in self._vocabularies[name]]
        choice = _Choice(members)
        if choice.slots or choice.can_be_empty:
            raise TemplateError(f"{name}.voc has a slot or a line that can be empty: use words")
        return choice


def _is_blank(part: _Node) -> bool:
    return isinstance(part, _Words) and part.can_be_empty


def parse(line: str, vocabularies: Mapping[str, Sequence[str]] | None = None) -> Template:
    """Parse one line; `vocabularies` maps each `<name>` to the lines of its `.voc` file."""
    return Grammar(vocabularies).parse(line)
