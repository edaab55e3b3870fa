"""What skills registered, read from the bus under current and legacy topics."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant._project.rows import bare
from pytest_thalovant.rig import Frame, Record

INTENT_TOPICS = (
    "ovos.intent.register.template",
    "ovos.intent.register.keyword",
    "padatious:register_intent",
    "register_intent",
)
_SWITCHED_OFF = (
    "ovos.intent.disable",
    "ovos.intent.deregister",
    "mycroft.skill.disable_intent",
    "detach_intent",
)


@dataclass
class Registration:
    disabled: bool = False
    #: The keys that a session's `intent_context` needs for it to match.
    contexts: set[str] = field(default_factory=set)
    blacklist: set[str] = field(default_factory=set)


def intent_named_in(frame: Frame) -> tuple[str, str]:
    """The skill id and the bare intent name."""
    name = str(frame.data.get("intent_name") or frame.data.get("name") or "")
    owner = frame.data.get("skill_id") or name.rpartition(":")[0] or frame.context.get("skill_id")
    return str(owner), bare(name)


def registrations(records: Iterable[Record]) -> dict[tuple[str, str], Registration]:
    found: dict[tuple[str, str], Registration] = {}
    switched_off = set()
    for frame in (record.frame for record in records):
        if frame.topic in INTENT_TOPICS:
            one = found.setdefault(intent_named_in(frame), Registration())
            switched_off.discard(intent_named_in(frame))
            words = frame.data.get("blacklist") or frame.data.get("blacklisted_words") or ()
            one.blacklist.update(str(word).lower() for word in words)
            gates = frame.data.get("requires_context") or ()
            one.contexts.update(_context_key(gate, intent_named_in(frame)[0]) for gate in gates)
        elif frame.topic in _SWITCHED_OFF:
            switched_off.add(intent_named_in(frame))
        elif frame.topic == "ovos.intent.enable":
            switched_off.discard(intent_named_in(frame))
    for name in switched_off & found.keys():
        found[name].disabled = True
    return found


def _context_key(gate: Any, skill_id: str) -> str:
    gate = gate if isinstance(gate, dict) else {"key": gate}
    return (
        str(gate.get("key")) if gate.get("scope") == "shared" else f"{skill_id}:{gate.get('key')}"
    )
