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


def unexposed_bus(skill: Any) -> Any:
    """Where Workshop keeps the bus. Skills' unit tests set it on objects that have no `bus`."""
    return getattr(skill, "_bus", None)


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


def _date_parser(language: str) -> Any:
    import ovos_date_parser

    # It goes by a code's first letters, and would speak Finnish (fi) to Filipinos (fil).
    if len(language) != 2 and language not in ("ast", "kab"):
        raise LookupError(f"ovos-date-parser has no language {language!r}")
    return ovos_date_parser


def date_words(function: str, value: Any, language: str, **options: Any) -> str:
    """Call one of ovos-date-parser's `nice_*` functions."""
    return getattr(_date_parser(language), function)(value, language, **options)


def date_time_template(language: str) -> str:
    """How ovos-date-parser joins a date and a time. A `LookupError` if it has no template."""
    formats = _date_parser(language).date_time_format
    formats.cache(language)
    return formats.lang_config[language]["date_time_format"]["date_time"]
