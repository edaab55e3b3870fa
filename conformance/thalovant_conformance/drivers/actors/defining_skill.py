"""A real ovos-workshop skill, told which intents to define. What it sends is workshop's work."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base import skills
from ..base.bench import Bench
from ..base.trace import Trace
from ..dialects.registrations import KEYWORD, TEMPLATE, TOPICS
from ..dialects.versions import skills_name_for

_LEGACY_TOPICS = {KEYWORD: "register_intent", TEMPLATE: "padatious:register_intent"}


class Definition(NamedTuple):
    """A registration, in whichever dialect it was sent."""

    skill_id: str
    name: str
    lang: str | None
    method: str
    data: Any


def overridden(bench: Bench, files: Mapping[str, str]) -> str:
    """The id for a new skill, whose user has put these `files` over it, by path under `locale/`."""
    from ovos_config.locations import get_xdg_data_save_path

    skill_id = f"{bench.fresh('overridden')}.test"
    folder = Path(get_xdg_data_save_path(), "resources", skill_id)
    skills.write_files(folder / "locale", files)
    bench.cleanup.callback(shutil.rmtree, folder)
    return skill_id


class DefiningSkill:
    """`files` are by path under `locale/`; a bare file name is English."""

    def __init__(self, bench: Bench, files: Mapping[str, str], skill_id: str | None = None) -> None:
        from ovos_workshop.skills import OVOSSkill

        paths = {(name if "/" in name else f"en-US/{name}"): text for name, text in files.items()}
        self.shell = skills.load(bench, OVOSSkill, skill_id=skill_id, files=paths)
        self.id: str = self.shell.skill_id
        #: Noted for each run of a handler, with `handler` added to the data that it was given.
        self.ran = f"@{self.id}.ran"
        self._bench = bench
        self._handlers: dict[str, Callable[[Any], None]] = {}

    def keyword(
        self,
        name: str,
        *required: str,
        optional: Sequence[str] = (),
        one_of: Sequence[Sequence[str]] = (),
        excluded: Sequence[str] = (),
        handler: str | None = None,
    ) -> Trace:
        from ovos_workshop.intents import IntentBuilder

        builder = IntentBuilder(name)
        for vocabulary in required:
            builder.require(vocabulary)
        for vocabulary in optional:
            builder.optionally(vocabulary)
        for group in one_of:
            builder.one_of(*group)
        for vocabulary in excluded:
            builder.exclude(vocabulary)
        run = self._handler(handler or name)
        return self._bench.do(lambda: self.shell.register_intent(builder, run))

    def template(self, name: str, *, handler: str | None = None) -> Trace:
        run = self._handler(handler or name)
        return self._bench.do(lambda: self.shell.register_intent_file(f"{name}.intent", run))

    def entity(self, name: str) -> Trace:
        return self._bench.do(lambda: self.shell.register_entity_file(f"{name}.entity"))

    def withdraw(self, name: str) -> Trace:
        """Workshop's one way to take an intent back is called disabling."""
        return self._bench.do(lambda: self.shell.disable_intent(skills_name_for(self.shell, name)))

    def unload(self) -> Trace:
        return self._bench.do(self.shell.default_shutdown)

    def definitions(self) -> list[Definition]:
        """Every intent registration so far: the spec's messages, or failing those the old ones."""
        trace = self._bench.everything()
        found = [
            Definition(m.data["skill_id"], m.data["intent_name"], m.data["lang"], method, m.data)
            for method, topic in TOPICS.items()
            for m in trace.all(topic)
        ]
        return found or [
            Definition(skill_id, name, m.data.get("lang"), method, m.data)
            for method, topic in _LEGACY_TOPICS.items()
            for m in trace.all(topic)
            for skill_id, _, name in [m.data["name"].partition(":")]
        ]

    def _handler(self, label: str) -> Callable[[Any], None]:
        def handle(message: Any) -> None:
            self._bench.note(self.ran, {**message.data, "handler": label}, message.context)

        return self._handlers.setdefault(label, handle)
