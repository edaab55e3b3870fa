"""Which messages may leave for somebody's running stack, and what takes each one back.

It is a list of what is allowed: a topic that installs, reconfigures or shuts down, today or in a
later stack, is refused by not being here.
"""

from __future__ import annotations

import re
from typing import Any

from ovos_spec_tools.session import Session

from pytest_thalovant.rig import Frame

UTTERANCES = ("ovos.utterance.handle", "recognizer_loop:utterance")
READ_DEFAULT_SESSION = "ovos.session.sync"
WRITE_DEFAULT_SESSION = "ovos.session.update_default"

_TEST_SKILL = re.compile(r"[\w-]+\.test(\.\w+)?")
_OWN_TOPIC = re.compile(r"test\..+|(ovos\.skills\.fallback\.)?[\w-]+\.test[.:].+")
#: Questions, speech, a request to stop, and what a skill answers or reports.
_PASSING = re.compile(
    r"""
    ovos\.(intent\.(list|describe)|skills\.list|converse\.active\.list) | skillmanager\.list
    | intent\.service\.(intent|active_skills)\.get | ovos\.pipeline\.[\w-]+\.intents\.list
    | ovos\.utterance\.(handle|speak) | recognizer_loop:utterance | speak
    | ovos\.stop(\.ping)? | mycroft\.stop | ovos-stop-pipeline-plugin:global_stop
    | (ovos|skill)\.(stop|converse)\.pong | ovos\.(skills\.)?fallback\.pong
    | (mycroft\.skill|ovos\.intent)\.handler\.(start|complete|error)
    | skill\.converse\.response | ovos\.utterance\.handled
    """,
    re.VERBOSE,
)
_DEREGISTER_SKILL = "ovos.skill.deregister"
#: What a test skill may leave in the stack, and the topic that removes it.
_REMOVED_BY = {
    "ovos.intent.register.keyword": _DEREGISTER_SKILL,
    "ovos.intent.register.template": _DEREGISTER_SKILL,
    "ovos.entity.register": _DEREGISTER_SKILL,
    "ovos.skill.loaded": _DEREGISTER_SKILL,
    "register_intent": "detach_skill",
    "register_vocab": "detach_skill",
    "padatious:register_intent": "detach_skill",
    "padatious:register_entity": "detach_skill",
    "ovos.intent.disable": "ovos.intent.enable",
    "ovos.fallback.register": "ovos.fallback.deregister",
    "ovos.skills.fallback.register": "ovos.skills.fallback.deregister",
    "ovos.scheduler.schedule": "ovos.scheduler.cancel",
}
#: A test skill may do these to itself, or to another test skill.
_ON_TEST_SKILLS = {
    *_REMOVED_BY,
    *_REMOVED_BY.values(),
    *("ovos.intent.deregister", "ovos.entity.deregister", "detach_intent"),
    *("ovos.scheduler.get", "ovos.scheduler.list", "mycroft.skills.train"),
    *("intent.service.skills.activate", "intent.service.skills.deactivate"),
    *("skill.converse.get_response.enable", "skill.converse.get_response.disable"),
    *("add_context", "remove_context"),
}


class ForbiddenError(Exception):
    """A message that a live run does not send."""


def is_test_skill(name: Any) -> bool:
    return isinstance(name, str) and bool(_TEST_SKILL.fullmatch(name))


def check(frame: Frame) -> None:
    topic = frame.topic
    if not _is_sound(_mapping(frame.context).get("session")):
        # An OVOS skill that cannot read it apologises in that session, hears that, and so for ever.
        raise ForbiddenError("a malformed session, which the stack's own skills would get too")
    if topic in _ON_TEST_SKILLS:
        if strangers := [name for name in _skills_named(frame) if not is_test_skill(name)]:
            raise ForbiddenError(f"{topic} for {strangers[0]!r}, which is no test skill")
        # An engine might take a removal that names nobody for one of everybody.
        if not _skills_named(frame) and not topic.startswith(("ovos.scheduler.", "mycroft.")):
            raise ForbiddenError(f"{topic} for no skill")
    elif not (_PASSING.fullmatch(topic) or _OWN_TOPIC.fullmatch(topic)):
        raise ForbiddenError(topic)


def undoing(frame: Frame) -> list[Frame]:
    """The messages that remove what `frame` may leave behind."""
    if (topic := _REMOVED_BY.get(frame.topic)) is None:
        return []
    data = _mapping(frame.data)
    kept = {"ovos.intent.enable": ("intent_name", "lang"), "ovos.scheduler.cancel": ("id",)}
    details = {key: data[key] for key in kept.get(topic, ()) if key in data}
    scope = {"session_id": session_id_of(frame)}
    return [
        Frame(topic, {"skill_id": skill, **details}, {"skill_id": skill, "session": scope})
        for skill in _skills_named(frame)
    ]


def session_id_of(frame: Frame) -> str:
    """A message with no usable id is on the default session."""
    name = _mapping(_mapping(frame.context).get("session")).get("session_id")
    return name if name and isinstance(name, str) else "default"


def _is_sound(session: Any) -> bool:
    try:
        # A subscriber fills the language in before it reads the rest.
        Session.from_dict(None if session is None else {"lang": "en-US", **session})
    except (AttributeError, KeyError, TypeError, ValueError):
        return False
    return True


def _skills_named(frame: Frame) -> list[Any]:
    data = _mapping(frame.data)
    names = [data.get("skill_id"), _mapping(frame.context).get("skill_id")]
    # The older dialect has the owner in front of the intent's name.
    qualified = (data.get(key) for key in ("name", "intent_name"))
    names += [name.partition(":")[0] for name in qualified if isinstance(name, str) and ":" in name]
    names = [name.removesuffix(":") if isinstance(name, str) else name for name in names]
    return [name for n, name in enumerate(names) if name is not None and name not in names[:n]]


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
