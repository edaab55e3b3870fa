"""Speaking to whoever sent a message, from a skill on any base class."""

from __future__ import annotations

from copy import deepcopy
from functools import cache
from typing import Any

from thalovant_skillkit._runtime import upstream
from thalovant_skillkit._runtime.languages import DEFAULT_LANG
from thalovant_skillkit.message import context_of, message_lang
from thalovant_skillkit.ssml import SSML_KEY, speech_parts

__all__ = ["bus_of", "emit_speech", "speak_to", "speech_topic"]

_DEFAULT_WAIT = 15


@cache
def speech_topic() -> str:
    """The topic on which the installed Workshop speaks."""
    return upstream.native_speech_topic()


def _attribute(skill: Any, name: str) -> Any:
    try:
        return getattr(skill, name)
    except Exception:
        # On a skill that has not started, Workshop's properties raise a bare Exception.
        return None


def bus_of(skill: Any) -> Any:
    """The skill's bus, or `None` if it has none yet."""
    bus = _attribute(skill, "bus")
    return upstream.unexposed_bus(skill) if bus is None else bus


def _skill_lang(skill: Any) -> str:
    return _attribute(skill, "lang") or DEFAULT_LANG


def emit_speech(
    skill: Any,
    message: Any,
    text: str,
    *,
    lang: str,
    expect_response: bool = False,
    written: str | None = None,
    meta: dict | None = None,
    wait: bool | int = False,
    ssml: str | None = None,
) -> Any:
    """Emit, and return, the message that `OVOSSkill.speak` would, with the extra fields."""
    from ovos_bus_client.message import Message

    bus = bus_of(skill)
    if bus is None:
        raise RuntimeError(f"{type(skill).__name__} cannot speak: it has no bus yet")
    skill_id = getattr(skill, "skill_id", "")
    words, own_markup = speech_parts(text, skill_id)
    meta = {**(meta or {}), "skill": skill_id}
    data = {"utterance": words, "expect_response": expect_response, "meta": meta, "lang": lang}
    if ssml or own_markup:
        data[SSML_KEY] = ssml or own_markup
    if written and written != words:
        data["utterance_written"] = str(written)

    if hasattr(message, "forward"):
        speech = message.forward(speech_topic(), data)
    else:
        speech = Message(speech_topic(), data, context_of(message))
    # An older bus client forwards the sender's own dictionary.
    speech.context = {**deepcopy(speech.context), "skill_id": skill_id}
    if "translation_data" in meta:
        earlier = speech.context.get("translation_data", {})
        speech.context["translation_data"] = {**earlier, **meta["translation_data"]}
    bus.emit(speech)
    if wait:
        _wait_until_said(speech, _DEFAULT_WAIT if wait is True else wait)
    return speech


def _wait_until_said(speech: Any, timeout: float) -> None:
    from ovos_bus_client.session import SessionManager

    session = SessionManager.get(speech)
    session.is_speaking = True
    SessionManager.wait_while_speaking(timeout, session)


def speak_to(
    skill: Any,
    message: Any,
    text: str,
    *,
    lang: str | None = None,
    expect_response: bool = False,
    written: str | None = None,
    meta: dict | None = None,
    wait: bool | int = False,
) -> Any:
    """Say `text` in the room, and by default the language, that `message` came from.

    Blank text sends nothing and gives `None`; otherwise you get the speak message back. A skill
    that is not on a bus yet cannot speak, which is a `RuntimeError`.
    """
    if not text or not text.strip():
        return None
    return emit_speech(
        skill,
        message,
        text,
        lang=lang or message_lang(message, _skill_lang(skill)),
        expect_response=expect_response,
        written=written,
        meta=meta,
        wait=wait,
    )
