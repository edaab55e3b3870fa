"""What skills registered, read from the bus under current and legacy topics."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from pytest_thalovant.audit._rows import bare
from pytest_thalovant.rig.recorder import Frame, Record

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
    #: Why a new session cannot reach it, by the skill's own wish.
    dormant: str | None = None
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
            if frame.data.get("requires_context"):
                one.dormant = "needs a context that a new session lacks"
        elif frame.topic in _SWITCHED_OFF:
            switched_off.add(intent_named_in(frame))
        elif frame.topic == "ovos.intent.enable":
            switched_off.discard(intent_named_in(frame))
    for name in switched_off & found.keys():
        found[name].dormant = "is disabled when the skill starts"
    return found
