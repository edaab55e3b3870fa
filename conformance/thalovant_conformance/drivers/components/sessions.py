"""Rounds and readings for the clauses on the envelope and the session."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any

from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from ..actors.skill import Handler, ScriptedSkill
from ..base.driver import Driver
from ..base.topics import off_spec
from ..base.trace import END_MARKER, Seen, Trace
from ..calls import call, seen
from ..core import Core, PendingTurn
from ..dialects import default_session

HELLO = "hello there friend"
GIBBERISH = "purple monkey dishwasher"
#: For `entry`: no session key at all.
ABSENT: Any = object()

_CHAINS = ("audio", "utterance", "metadata", "intent", "dialog", "tts")
_LANGUAGES = ("lang", "output_lang", "stt_lang", "request_lang", "detected_lang")
#: The JSON type of each field that SESSION-1 registers.
FIELD_TYPES: dict[str, type] = {
    **dict.fromkeys(("session_id", *_LANGUAGES, "persona_id", "site_id"), str),
    **dict.fromkeys(("intent_context", "response_mode", "location"), dict),
    **dict.fromkeys(("active_handlers", "converse_handlers", "fallback_handlers"), list),
    **dict.fromkeys(("secondary_langs", "pipeline"), list),
    **{f"blacklisted_{what}": list for what in ("skills", "intents", "pipelines")},
    **{f"{not_}{chain}_transformers": list for not_ in ("", "blacklisted_") for chain in _CHAINS},
}
LISBON = {"lat": 38.5, "lon": -9.25, "tz": "Europe/Lisbon"}
#: Configuration for a deployment in Tokyo.
IN_TOKYO = {
    "location": {
        "coordinate": {"latitude": 35.5, "longitude": 139.75},
        "timezone": {"code": "Asia/Tokyo"},
    }
}


def greeter(bench: Driver, then: Handler = None, *, said: str = HELLO) -> ScriptedSkill:
    """A skill that takes `said` as its intent `greet` and by default speaks. Starts the stack."""
    skill = ScriptedSkill(bench, can_stop=True)
    skill.handles("greet", then or (lambda message: skill.shell.speak("hi")), samples=[said])
    bench.start()
    return skill


def entry(core: Core, session: Any = ABSENT, said: str = HELLO, **data: Any) -> Message:
    """An utterance with exactly this session, and no language unless `data` gives one."""
    message = core.utterance(said, session={}, data=data)
    message.context["session"] = copy.deepcopy(session)
    if session is ABSENT:
        del message.context["session"]
    return message


def hear(core: Core, session: Any = ABSENT, said: str = HELLO, **data: Any) -> Trace:
    """One turn on `entry`. A session that the receiving library chokes on is a lost message."""
    message = entry(core, session, said, **data)

    def deliver() -> None:
        try:
            if not default_session.is_merged_on_arrival():
                core.admit(message)
            core.send(message)
        except (AttributeError, AssertionError, TypeError, ValueError) as error:
            core.note("@receiver.raised", {"error": repr(error)})

    return PendingTurn(core, deliver).finish()


def ask_which_intent(core: Core, **context: Any) -> Seen:
    """The answer to a query that opens no round, sent with exactly this context."""
    query = Message("intent.service.intent.get", {"utterance": HELLO, "lang": "en-US"}, context)
    return core.emit(query).one(off_spec("intent.service.intent.reply"))


def on_the_bus(trace: Trace) -> Trace:
    """Without notes and log lines."""
    return trace.where(lambda message: not message.topic.startswith("@"))


def last_session(trace: Trace) -> Any:
    """The session that a round ended with."""
    return trace.some(END_MARKER)[-1].session


def active_ids(session: Mapping[str, Any]) -> list[str]:
    """The active skills, in either dialect."""
    if entries := session.get("active_handlers"):
        return [entry["skill_id"] for entry in entries]
    return [pair[0] for pair in session.get("active_skills") or []]


def registered(session: Mapping[str, Any]) -> dict[str, Any]:
    return {name: session[name] for name in FIELD_TYPES if name in session}


def session_of(carrier: Any) -> Any:
    """The library's reading of a received session. Start the bench first."""
    message = Message("test.topic", {}, {"session": copy.deepcopy(carrier)})
    return SessionManager.get(message)


def effective(carrier: Any) -> dict[str, Any]:
    """The registered fields of that reading."""
    return call(lambda: registered(session_of(carrier).serialize()))


def unless_refused(produce: Callable[[], Any]) -> Any:
    """What the library produces, or None where it is free to refuse and does."""
    try:
        result = produce()
    except (AssertionError, TypeError, ValueError):
        result = None
    return seen(result)


def mark(key: str) -> dict[str, Any]:
    """An intent context with one shared entry."""
    return {key: {"value": "set"}}


def write_mark(message: Message, key: str) -> None:
    """Add that entry through the library, as a handler or a plugin would."""
    session = SessionManager.get(message)
    session.intent_context = {**(session.intent_context or {}), **mark(key)}
    SessionManager.update(session)


def marks(message: Seen) -> Any:
    return message.session.get("intent_context") or {}
