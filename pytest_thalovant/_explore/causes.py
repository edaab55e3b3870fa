"""Decides whose fault an error is, and names its cause so that its sightings fall together."""

from __future__ import annotations

import ast
import linecache
import os
import re
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_thalovant._errors import LoggedError, MissingDialog, MissingFile
from pytest_thalovant._explore.listener import BadSpeech
from pytest_thalovant._explore.source import mentions
from pytest_thalovant._project.subjects import Subject
from pytest_thalovant._wording import summary_of
from pytest_thalovant.rig import frames, upstream

FAULT, NOTE = "fault", "note"
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+), in (.+)')
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_CHAINED = re.compile(r"\n\n(?:During handling of the above|The above exception was).*\n\n")
_LONGEST_TITLE = 200


@dataclass(frozen=True)
class Place:
    #: From the folder above the skill's package, so that it is the same on every machine.
    file: str = ""
    line: int = 0
    function: str = ""
    source: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Sighting:
    severity: str
    #: An exception's type, or a few words.
    kind: str
    title: str
    place: Place = Place()
    detail: str = ""
    #: The assertion that its test ends with, if no error fails it.
    ending: str = ""
    #: What its title gained when it became a note.
    doubt: str = ""

    @property
    def cause(self) -> str:
        if self.place.file:
            return f"{self.kind} at {self.place}"
        return self.title.removesuffix(self.doubt)

    @property
    def lasting_name(self) -> str:
        """For the known misses: with no line number, so that other edits leave it alone."""
        if not self.place.file:
            return self.title
        return f"{self.kind} in {self.place.function}: {self.place.source}"

    def as_note(self, because: str) -> Sighting:
        doubt = f" ({because})"
        return replace(self, severity=NOTE, title=self.title + doubt, doubt=self.doubt + doubt)


class OwnCode:
    """The files of the skills that are explored."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._subjects = subjects
        self._roots = {_root(subject.module_file) for subject in subjects}
        self._roots |= {
            locale.folder.parent for subject in subjects for locale in subject.locales.values()
        }
        self.prefixes = [f"{root}{os.sep * root.is_dir()}" for root in sorted(self._roots)]

    def knows_dialog(self, name: str) -> bool:
        """Whether the source spells this name, or some language has the file."""
        locales = (locale for one in self._subjects for locale in one.locales.values())
        filed = any(path.stem == name for locale in locales for path in locale.files(".dialog"))
        return filed or mentions(self._subjects, f'"{name}"', f"'{name}'")

    def places(self, text: str, *, by_statement: bool = False) -> list[Place]:
        """The skill's own lines in a traceback, outermost first."""
        found = []
        for file, line, function in _FRAME.findall(text):
            root = next((r for r in sorted(self._roots) if Path(file).is_relative_to(r)), None)
            if root and "site-packages" not in Path(file).relative_to(root).parts:
                name = Path(file).relative_to(root.parent).as_posix()
                line = _start_of_statement(file, int(line)) if by_statement else line
                source = linecache.getline(file, int(line)).strip()
                found.append(Place(name, int(line), function, source))
        return found

    def _without_library_frames(self, text: str) -> str:
        """Past the skill's last line, only the one that raised says anything."""
        parts = re.split(r'(?m)^(?=  File ")', text)
        own = [number for number, part in enumerate(parts) if self.places(part)]
        if own and len(parts) - own[-1] > 3:
            parts[own[-1] + 1 : -1] = ["  ...\n"]
        return "".join(parts)

    def sighting_of(self, error: BaseException, text: str) -> Sighting:
        ours = isinstance(error, BadSpeech | MissingDialog | MissingFile | LoggedError)
        title = _ADDRESS.sub("", str(error) if ours else summary_of(error))
        title = title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}..."
        last = _CHAINED.split(text)[-1]
        # For this error Python names another line once it has fused a hot function's instructions.
        places = self.places(last, by_statement=isinstance(error, UnboundLocalError))
        severity = FAULT if places or _is_about_the_skill(error) else NOTE
        if isinstance(error, LoggedError) or upstream.trips_over_a_value(error):
            severity = NOTE
        place = places[-1] if places else Place()
        detail = _shortened(self._without_library_frames(last), title)
        return Sighting(severity, type(error).__name__, title, place, detail)


def _is_about_the_skill(error: BaseException) -> bool:
    """With none of its lines: OVOS could not call a handler, or use what that gave."""
    if isinstance(error, MissingDialog):
        return True
    stack = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not stack:
        return False
    if stack[-1].f_code.co_name == "can_stop":
        # OVOS's own game classes have a `stop`, and lack the `can_stop` that must go with it.
        stops = (getattr(stack[-1].f_locals.get("self"), n, None) for n in ("stop", "stop_session"))
        return any(not stop.__module__.startswith("ovos_workshop.") for stop in stops if stop)
    by_workshop = frames.module_of(stack[-1]).startswith(("ovos_workshop.", "ovos_utils.events"))
    return by_workshop and isinstance(error, TypeError | NotImplementedError)


def _start_of_statement(file: str, line: int) -> int:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if not isinstance(node, ast.stmt) or hasattr(node, "body"):
                continue
            if node.lineno <= line <= (node.end_lineno or 0):
                return node.lineno
    return line


def _root(module_file: Path) -> Path:
    root = module_file
    while (root.parent / "__init__.py").is_file():
        root = root.parent
    return root


def _shortened(text: str, title: str) -> str:
    lines = [line for line in text.splitlines() if line.strip(" ^~")]
    lines = lines[1:] if lines[:1] in ([title], ["Traceback (most recent call last):"]) else lines
    return "\n".join(lines if len(lines) <= 14 else [*lines[:9], "  ...", *lines[-3:]])
