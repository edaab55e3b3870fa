"""Makes an error of speech that no user should hear."""

from __future__ import annotations

import inspect
import re
import string
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from pytest_thalovant._voice.probe import Probe
from pytest_thalovant._wording import summary_of
from pytest_thalovant.rig import Record, captured
from thalovant_skillkit._tools.sources import content_lines, text_or_empty

_NONE = re.compile(r"(?<![\w'-])None(?![\w'-])")
_PLACEHOLDER = re.compile(r"\{+ *[^\W\d]\w* *\}+|<[\w. <>]+ at 0x[0-9a-f]+>")
_HANDLED = "mycroft.skill.handler.complete"
_BRACES = re.compile(r"[{} ]")


class BadSpeech(Exception):
    __module__ = "pytest_thalovant"


class BrokenDialog(BadSpeech):
    """A line of a dialog cannot be rendered with the values that its other lines can."""


class SpokenPlaceholder(BadSpeech):
    """`None`, a `{name}` or an object's address was spoken."""


class WrongRoom(BadSpeech):
    """An answer went to another room than the one that spoke."""


class Listener:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._watch = probe.watch
        self._said = ""
        #: Whether a dialog that this turn rendered has the word "None" in its own text.
        self._none_is_a_word = False
        self._answered = False
        self._elsewhere: tuple[BadSpeech, str] | None = None

    def read_lines(
        self, name: str, file: str, lines: list[tuple[str, Exception | None]], values: Any
    ) -> None:
        self._none_is_a_word |= any(_NONE.search(line) for line, _ in lines)
        if all(error for _, error in lines):
            return  # The skill's own call is about to raise.
        for line, error in lines:
            if error:
                text = f"this line of {name}.dialog raises {summary_of(error)}: {line!r}"
                where = f'  File "{file}", line {_line_number(file, line)}, in {name}\n    {line}'
                self._watch.add(BrokenDialog(text), f"{text}\n{where}")
            elif empty := [slot for slot in _slots(line) if values.get(slot, "") is None]:
                self._blame(SpokenPlaceholder(f'{name}.dialog says "None" for {{{empty[0]}}}'))

    def hear(self, record: Record) -> None:
        data = record.frame.data
        if record.injected and "utterances" in data:
            self._said, self._none_is_a_word = str(data["utterances"]), False
            self._answered, self._elsewhere = False, None
        # An announcement is meant for other rooms, but then the room that asked hears of it too.
        if record.frame.topic == _HANDLED and self._elsewhere and not self._answered:
            self._watch.add(*self._elsewhere)
        sentence = data.get("utterance") if record.frame.topic in captured.SPEECH else None
        if record.injected or not isinstance(sentence, str):
            return
        if not self._watch.runs_watched_code(threading.current_thread()):
            return
        if (left := _PLACEHOLDER.search(sentence)) and left[0] not in self._said:
            self._blame(SpokenPlaceholder(f"the skill said {left[0]}, in {sentence!r}"))
        elif self._says_none(sentence, data.get("meta")):
            self._blame(SpokenPlaceholder(f'the skill said "None", in {sentence!r}'))
        rooms = self._probe.misdirected(record)
        if not rooms:
            self._answered = True
        elif rooms[1] == "default":
            self._blame(
                WrongRoom(f"{sentence!r} was said on the device, not in the room that asked")
            )
        elif rooms[1] not in self._said:
            error = WrongRoom(f"{sentence!r} was said in another room than the one that asked")
            self._elsewhere = error, self._described(error)

    def _says_none(self, sentence: str, meta: Any) -> bool:
        found = _NONE.search(sentence)
        if not found or self._none_is_a_word or "none" in self._said.lower():
            return False
        values = meta.get("data") if isinstance(meta, dict) else None
        if isinstance(values, dict) and None in values.values():
            return False  # Reported with the dialog's lines.
        if sentence[found.end() :].startswith((" of ", " the ", " but ")):
            return False
        return not any(_NONE.search(text) for text in self._own_strings())

    def _own_strings(self) -> Iterator[str]:
        for frame, _ in self._own_frames():
            constants = frame.f_code.co_consts
            # The first may be the docstring.
            yield from (text for text in constants[1:] if isinstance(text, str))

    def _own_frames(self) -> list[tuple[FrameType, int]]:
        stack = list(traceback.walk_stack(inspect.currentframe()))[::-1]
        return [(frame, line) for frame, line in stack if self._watch.is_watched(frame)]

    def _described(self, error: BadSpeech) -> str:
        own = traceback.StackSummary.extract(iter(self._own_frames()[-2:]))
        return f"{error}\n{''.join(own.format())}".rstrip()

    def _blame(self, error: BadSpeech) -> None:
        if self._own_frames():
            self._watch.add(error, self._described(error))


def _slots(line: str) -> list[str]:
    with suppress(ValueError):
        return [name for _, name, _, _ in string.Formatter().parse(line) if name]
    return []


def _line_number(file: str, line: str) -> int:
    lines = content_lines(text_or_empty(Path(file)))
    bare = _BRACES.sub("", line)
    return next((number for number, text in lines if _BRACES.sub("", text) == bare), 1)
