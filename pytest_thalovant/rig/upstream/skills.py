"""How ovos-workshop calls a skill, and how a skill asks and waits."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from types import FrameType
from typing import Any
from unittest import mock

from thalovant_skillkit._testing.frames import module_of

#: Where the framework calls into a skill and swallows what it raises: (module, function).
_HANDLER_CALLERS = frozenset(
    {
        ("ovos_utils.events", "wrapper"),
        ("ovos_workshop.skill_launcher", "_create_skill_instance"),
        ("ovos_workshop.skills.converse", "_handle_converse_request"),
        ("ovos_workshop.skills.fallback", "_handle_fallback_request"),
        ("ovos_workshop.skills.ovos", "__handle_question_query"),
        ("ovos_workshop.skills.ovos", "_handle_converse_request"),
        ("ovos_workshop.skills.ovos", "_handle_session_stop"),
    }
)


#: The functions that poll, by sleeping, for the answer to a question.
_ANSWER_POLLERS = frozenset(
    {
        ("ovos_workshop.skills.ovos", "__get_response"),
        ("ovos_workshop.skills.ovos", "_wait_response"),
    }
)


def give_up_question(skill: Any, session_id: str) -> None:
    """End one session's question as running out of retries does. An abort would end them all."""
    skill._OVOSSkill__responses[session_id] = None
    skill._OVOSSkill__validated_responses[session_id] = None


def calls_handlers(frame: FrameType) -> bool:
    return (module_of(frame), frame.f_code.co_name) in _HANDLER_CALLERS


def question_polled_by(frame: FrameType) -> tuple[Any, str] | None:
    """The skill and the session id, if the frame is waiting for an answer."""
    if (module_of(frame), frame.f_code.co_name) not in _ANSWER_POLLERS:
        return None
    return frame.f_locals["self"], frame.f_locals["session"].session_id


def options_offered(innermost_first: Iterable[FrameType]) -> list[str]:
    """The choices of the `ask_selection` that these frames are in."""
    asking = (frame for frame in innermost_first if frame.f_code.co_name == "ask_selection")
    return [str(option) for frame in asking for option in frame.f_locals.get("options") or ()]


def polling_with(time_module: Any) -> AbstractContextManager[Any]:
    return mock.patch("ovos_workshop.skills.ovos.time", time_module)


def withheld_answer(innermost_first: Iterable[FrameType]) -> tuple[Any, Any] | None:
    """ovos-workshop sends an answer of low confidence as no answer at all."""
    for frame in innermost_first:
        if frame.f_code.co_name == "__handle_question_query":
            return frame.f_locals.get("answer"), frame.f_locals.get("confidence")
    return None


def is_killable(thread: threading.Thread | None) -> bool:
    """Whether OVOS runs a question or a killable handler on it."""
    return type(thread).__module__.startswith("kthread")


def interrupting_with(interrupt: Callable[[Any, Any], bool]) -> AbstractContextManager[Any]:
    """OVOS kills a question with an asynchronous exception, which a waiting thread never sees."""
    from kthread import KThread

    later = KThread.raise_exc
    return mock.patch.object(KThread, "raise_exc", lambda *args: interrupt(*args) or later(*args))


def rereading_class_config() -> AbstractContextManager[Any]:
    """Refresh the part of the configuration that older releases copy when they are imported."""
    from ovos_config import Configuration
    from ovos_workshop.skills.fallback import FallbackSkill

    if not hasattr(FallbackSkill, "fallback_config"):
        return ExitStack()
    fallbacks = Configuration().get("skills", {}).get("fallbacks", {})
    return mock.patch.object(FallbackSkill, "fallback_config", fallbacks)


def skill_apis_on(bus: Any) -> AbstractContextManager[Any]:
    return mock.patch("ovos_workshop.skills.api.SkillApi.bus", bus)


def waiting_for_speech_with(wait: Callable[..., None]) -> AbstractContextManager[Any]:
    return mock.patch("ovos_bus_client.session.SessionManager.wait_while_speaking", wait)


def mocked_members(skill_type: Any) -> list[str]:
    members = (item for base in getattr(skill_type, "__mro__", ()) for item in vars(base).items())
    return [name for name, member in members if isinstance(member, mock.NonCallableMock)]
