"""Templates on their way from a real skill's files to an engine's slots."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from ... import probes
from ..base import skills
from ..base.bench import Bench
from ..base.trace import Trace
from ..dialects.registrations import ENTITY, TEMPLATE, TOPICS, Intent
from .engines import Engine

SKILL_ID = "author.test"


def registering(bench: Bench, files: Mapping[str, str]) -> Trace:
    """Load a skill with these files, by path under `locale/`, and give all that was sent."""
    from ovos_workshop.skills import OVOSSkill

    def initialize(skill: Any) -> None:
        for file in map(PurePosixPath, files):
            if file.suffix == ".intent":
                skill.register_intent_file(file.name, lambda message: None)
            elif file.suffix == ".entity":
                skill.register_entity_file(file.name)

    skill_class = type("Author", (OVOSSkill,), {"initialize": initialize})
    skills.load(bench, skill_class, skill_id=SKILL_ID, files=files)
    return bench.everything()


def registration(trace: Trace, name: str, kind: str = "intent") -> Any:
    """The payload that registered an intent or an entity, in the newest dialect that was sent."""
    __tracebackhide__ = True
    topic = TOPICS[TEMPLATE] if kind == "intent" else ENTITY
    for message in trace.all(topic, **{f"{kind}_name": name}):
        return message.data
    # Older skills add the extension to an intent's name, and a hash to an entity's.
    older_name = re.compile(rf"{SKILL_ID}:{name}(\.intent|_[0-9a-f]{{32}})?")
    for message in trace.all(f"padatious:register_{kind}"):
        if older_name.fullmatch(message.data["name"]):
            return message.data
    raise AssertionError(f"expected the {kind} {name} to be registered, saw {trace}")


def intent_names(trace: Trace) -> set[str]:
    """The bare names of the intents that were registered, in either dialect."""
    names = [m.data["intent_name"] for m in trace.all("ovos.intent.register.*")]
    for topic in ("padatious:register_intent", "register_intent"):
        names += [m.data["name"].rpartition(":")[2] for m in trace.all(topic)]
    return {name.removesuffix(".intent") for name in names}


def filling(engine: Engine, intent: Intent, said: str, slot: str, **options: Any) -> Any:
    """The dispatch's data, for a clause that takes a filled slot for granted.

    An engine that fills none is at fault under the clauses that demand it, and skips this one.
    """
    dispatches = engine.say(said, **options).all(intent.topic)
    if not any(dispatch.data.get(slot) for dispatch in dispatches):
        probes.guard(
            "slot-filling", f"{engine.plugin_id} fills no slot here, so the case cannot arise"
        )
    return dispatches[0].data
