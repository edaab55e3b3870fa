"""The published skills that every stack has. Clauses on what a skill ships are judged on them."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import Any

from ... import probes
from ..base.bench import Bench
from ..base.trace import Trace
from .polled_skills import published

#: Case ids. Each is the distribution's name without `ovos-skill-`.
NAMES = ("hello-world", "parrot", "fallback-unknown")
INPUT_ROLES = (".intent", ".entity", ".voc", ".blacklist")
LINE_ROLES = (*INPUT_ROLES, ".dialog", ".required")
ROLES = (*LINE_ROLES, ".prompt")
#: Noted when a handler speaks a dialog: `name`, and the `slots` that it gave values for.
DIALOG_SPOKEN = "@dialog.spoken"

_SLOT = re.compile(r"\{\{?(?:(\w+):)?([^{}:]*)\}?\}")


@dataclass(frozen=True)
class Resource:
    #: From the skill's package down.
    path: str
    content: bytes

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).stem

    @property
    def role(self) -> str:
        return PurePosixPath(self.path).suffix

    @property
    def lang(self) -> str:
        """Empty outside `locale/<lang>/`."""
        parts = PurePosixPath(self.path).parts
        return parts[1] if len(parts) > 2 and parts[0] == "locale" else ""

    @property
    def lines(self) -> list[str]:
        lines = map(str.strip, self.content.decode("utf-8-sig", "replace").splitlines())
        return [line for line in lines if line and not line.startswith("#")]


def slots(*templates: str, untyped: bool = False) -> frozenset[str]:
    found = (slot for template in templates for slot in _SLOT.findall(template))
    return frozenset(name for kind, name in found if not (untyped and kind))


def resources(name: str) -> tuple[Resource, ...]:
    return shipped_by(f"ovos-skill-{name}")


@functools.cache
def shipped_by(distribution: str) -> tuple[Resource, ...]:
    """Its files that have a resource's extension, in any letter case."""
    probes.need(distribution)
    files = metadata.distribution(distribution).files or []
    return tuple(
        Resource("/".join(file.parts[1:]), Path(file.locate()).read_bytes())
        for file in sorted(files)
        if file.suffix.lower() in ROLES
    )


def run_handlers(bench: Bench, name: str) -> Iterator[Trace]:
    """Load the skill, and dispatch each of its intents in turn."""
    skill = published(bench, f"ovos-skill-{name}")
    owner, speak_dialog = skill.skill_id, skill.speak_dialog

    def noting(key: str, data: Any = None, *args: Any, **options: Any) -> None:
        bench.note(DIALOG_SPOKEN, {"name": key, "slots": sorted(data or {})})
        speak_dialog(key, data, *args, **options)

    skill.speak_dialog = noting
    for topic in sorted({topic for topic, _ in skill.events if topic.startswith(f"{owner}:")}):
        yield bench.emit(topic, {"utterance": "hello", "lang": "en-US"}, skill_id=owner)
