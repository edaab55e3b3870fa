"""Turns the lines of `.intent` files into sentences that somebody could say."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pytest_thalovant._project.rows import Row
from thalovant_skillkit._tools.locale_tree import TEMPLATE_SUFFIXES
from thalovant_skillkit._tools.sources import (
    SourceError,
    content_lines,
    read_text,
    text_or_empty,
    walk,
)
from thalovant_skillkit._tools.templates import Grammar, TemplateError, TemplateTooLarge

_SLOT = re.compile(r"\{(\w+)\}")
_FILLINGS = 3
# For a slot with no .entity file: words that are in nobody's templates, and a number.
_MADE_UP = ("zorblat", "7", "quim vandor")


class Locale:
    """One language folder of a skill."""

    def __init__(self, folder: Path, lang: str) -> None:
        self.folder = folder
        self.lang = lang
        self._values: dict[str, list[str]] = {}

    @cached_property
    def _files(self) -> list[Path]:
        return [self.folder / name for name in walk(self.folder)]

    def files(self, suffix: str) -> list[Path]:
        return [path for path in self._files if path.suffix == suffix]

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar({path.stem.lower(): _lines(path) for path in self.files(".voc")[::-1]})

    def rows(self, path: Path, skill_id: str) -> Iterator[Row]:
        try:
            lines = content_lines(read_text(path))
        except SourceError as error:
            yield Row(error.line, "", self.lang, path.stem, skill_id, fault=error.reason)
            return
        for number, line in lines:
            try:
                self._grammar.refuse_if_huge(line)
                fault = self._grammar.parse(line).fault
            except TemplateError as error:
                fault = str(error)
            yield Row(number, line, self.lang, path.stem, skill_id, fault=fault)

    def huge_lines(self) -> Iterator[tuple[Path, int, str]]:
        """The lines past the limits, in every kind of file that OVOS expands."""
        for path in (path for path in self._files if path.suffix in TEMPLATE_SUFFIXES):
            for number, line in content_lines(text_or_empty(path)):
                try:
                    self._grammar.refuse_if_huge(line)
                except TemplateTooLarge as error:
                    yield path, number, f"this line is too large; {error}"

    @property
    def sentence_count(self) -> int:
        """Of all the `.intent` files."""
        count = 0
        for line in (line for path in self.files(".intent") for line in _lines(path)):
            with suppress(TemplateError):
                count += self._grammar.parse(line).count
        return count

    def examples(self) -> list[str]:
        """What `skill.json` tells users to say."""
        for path in (path for path in self.files(".json") if path.name == "skill.json"):
            with suppress(ValueError, LookupError, TypeError):
                if isinstance(listed := json.loads(text_or_empty(path))["examples"], list):
                    return [text for text in listed if isinstance(text, str) and text.strip()]
        return []

    def sentences(self, template: str, limit: int) -> list[list[str]]:
        """A sample that depends on the line alone; each sentence with several slot fillings."""
        rng = random.Random(template)
        found = []
        for sentence in self._grammar.parse(template).sample(limit, template):
            values = {name: self._draw(name, rng) for name in _SLOT.findall(sentence)}
            fillings = (_filled(sentence, values, turn) for turn in range(_FILLINGS))
            found.append(list(dict.fromkeys(fillings)))
        return found

    def wordings(self, template: str, limit: int, seed: str = "") -> list[str]:
        """A sample of the line's sentences, with `{slots}` left in. Empty if it is malformed."""
        try:
            return [text for text in self._grammar.parse(template).sample(limit, seed) if text]
        except TemplateError:
            return []

    def phrases(self, path: Path) -> list[str]:
        """One sentence from each line of a file."""
        return [text for line in _lines(path) for text in self.wordings(line, 1)]

    def _draw(self, slot: str, rng: random.Random) -> list[str]:
        values = self.entity_values(slot)
        return rng.sample(values, min(len(values), _FILLINGS)) or list(_MADE_UP)

    def entity_values(self, slot: str) -> list[str]:
        if slot not in self._values:
            barred = {value.lower() for value in self._expanded(slot, ".blacklist")}
            values = self._expanded(slot, ".entity")
            self._values[slot] = [value for value in values if value.lower() not in barred]
        return self._values[slot]

    def _expanded(self, name: str, suffix: str) -> list[str]:
        found = []
        for line in (ln for path in self.files(suffix) if path.stem == name for ln in _lines(path)):
            try:
                template = self._grammar.parse(line)
            except TemplateError:
                continue  # `thalovant-skillkit check` names it.
            if not template.slots:
                # padatious reads # as any digit.
                found += [text.replace("#", "7") for text in template.sample(_FILLINGS) if text]
        return found


def _filled(sentence: str, values: dict[str, list[str]], turn: int) -> str:
    return _SLOT.sub(lambda slot: values[slot[1]][turn % len(values[slot[1]])], sentence)


def _lines(path: Path) -> list[str]:
    return [line for _, line in content_lines(text_or_empty(path))]
