"""What differs between OVOS versions, and every private OVOS name that the library uses.

Importing this module loads no OVOS code.
"""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any


def conversational_base() -> type:
    """In old Workshops every skill could converse and there was no separate base."""
    try:
        from ovos_workshop.skills.converse import ConversationalSkill
    except ImportError:
        from ovos_workshop.skills.ovos import OVOSSkill

        return type("ConversationalSkill", (OVOSSkill,), {})
    return ConversationalSkill


def common_play_base() -> type | None:
    """The Open Common Play base, which Workshop has deprecated, or `None` once it is gone."""
    try:
        from ovos_workshop.skills.common_play import OVOSCommonPlaybackSkill
    except ImportError:
        return None
    return OVOSCommonPlaybackSkill


def fallback_handlers(skill: Any) -> list[Callable]:
    """The handlers that a fallback skill has registered."""
    return [handler for _, handler in getattr(skill, "_fallback_handlers", ())]


def native_dialog_lines(skill: Any, key: str) -> tuple[str, ...]:
    """The lines from which OVOS would draw this dialog, an operator's override included."""
    return tuple(getattr(skill.dialog_renderer, "templates", {}).get(key, ()))


def native_speech_topic() -> str:
    """The topic that the installed `OVOSSkill.speak` emits, found by letting it speak."""
    from ovos_bus_client.message import Message
    from ovos_workshop.skills.ovos import OVOSSkill

    emitted: list[Any] = []
    stand_in = SimpleNamespace(
        skill_id="thalovant-skillkit", lang="en-US", bus=SimpleNamespace(emit=emitted.append)
    )

    # `speak` answers the nearest Message argument on the stack, and Workshop 8 writes into that
    # message's context. This one keeps it from reaching the caller's.
    def speak(message: Any) -> None:
        OVOSSkill.speak(stand_in, "topic")

    speak(Message("thalovant.skillkit.topic"))
    topic = emitted[0].msg_type
    return getattr(topic, "value", topic)
