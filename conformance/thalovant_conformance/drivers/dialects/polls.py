"""Converse and fallback rounds in any stack's dialect, for clauses that are not about that."""

from __future__ import annotations

import importlib
import inspect
import re
import time
from collections.abc import Mapping
from typing import Any

from ovos_bus_client.message import Message

from ... import probes
from ..base.bench import Bench
from ..base.skills import id_of
from ..base.topics import off_spec
from ..base.trace import Seen, Trace

#: An age, in seconds, beyond any deployment's time-to-live for an owner.
WEEK = 7 * 24 * 3600


def listing(*owners: Any) -> dict[str, Any]:
    """Session options that make these the owners, newest first. Old cores poll the active list."""
    return {"conversing": owners, "active": owners}


def window(holder: Any, seconds: float) -> dict[str, Any]:
    """A `response_mode` that ends so many seconds from now."""
    return {"skill_id": id_of(holder), "expires_at": time.time() + seconds}


def takers(trace: Trace, intent: str) -> list[str]:
    """The scripted skills that were handed the utterance as `intent`."""
    return [note.topic[1 : -len(".ran")] for note in trace.all("@*.ran", intent=intent)]


def owners(message: Seen) -> list[str]:
    """The converse owners in a message's session, head first."""
    return [skill_id for skill_id, _ in stamps(message)]


def stamps(message: Seen) -> list[tuple[str, float]]:
    if probes.holds("session:converse_handlers"):
        entries = message.session.get("converse_handlers") or []
        return [(entry["skill_id"], entry["activated_at"]) for entry in entries]
    return [(skill_id, at) for skill_id, at in message.session["active_skills"]]


def holders(message: Seen) -> list[str]:
    """Who awaits an answer, according to a message's session."""
    if probes.holds("session:response_mode"):
        mode = message.session.get("response_mode")
        return [mode["skill_id"]] if mode else []
    states = message.session.get("utterance_states") or {}
    return [skill_id for skill_id, state in states.items() if state == "response"]


def converse_pings(trace: Trace) -> list[Seen]:
    return trace.all("ovos.converse.ping") or trace.all("*.converse.ping")


def converse_pongs(trace: Trace) -> list[Seen]:
    return trace.all("ovos.converse.pong") or trace.all("skill.converse.pong")


def fallback_pings(trace: Trace) -> list[Seen]:
    return trace.all("ovos.fallback.ping") or trace.all("ovos.skills.fallback.ping")


def fallback_pongs(trace: Trace) -> list[Seen]:
    return trace.all("ovos.fallback.pong") or trace.all("ovos.skills.fallback.pong")


def claims(pong: Seen) -> Any:
    return pong.data["result" if "result" in pong.data else "can_handle"]


def first(messages: list[Seen], what: str) -> Seen:
    __tracebackhide__ = True
    if not messages:
        raise AssertionError(f"expected {what}, saw none")
    return messages[0]


def heard(bench: Bench, topic: str, otherwise: str) -> str:
    """`topic` if anything subscribes to it."""
    return topic if bench.hears(topic) else otherwise


def ask_for_owners(core: Bench, session: Mapping[str, Any] | None) -> tuple[list[str], Seen]:
    """The orchestrator's account of a session's owners, and the message that gave it."""
    __tracebackhide__ = True
    request = Message(list_request(core), {}, {"session": dict(session)} if session else {})
    return reported_owners(core, core.emit(request))


def list_request(core: Bench) -> str:
    return heard(core, "ovos.converse.active.list", "intent.service.active_skills.get")


def reported_owners(core: Bench, trace: Trace) -> tuple[list[str], Seen]:
    """The same, from a trace in which someone sent `list_request`."""
    __tracebackhide__ = True
    if list_request(core) == "ovos.converse.active.list":
        answer = trace.one("ovos.converse.active.list.response")
        return [entry["skill_id"] for entry in answer.data["converse_handlers"]], answer
    answer = trace.one(off_spec("intent.service.active_skills.reply"))
    return answer.data["skills"], answer


def timing_settings(service: str) -> set[str]:
    """The specs name no setting for a poll's length, so these are the plugin's own candidates."""
    source = inspect.getsource(importlib.import_module(f"ovos_core.intent_services.{service}"))
    quoted = re.findall(r"""["'](\w+)["']""", source)
    timing = re.compile("time|wait|window|ceiling|grace|sec|ping|pong|poll")
    # `skill_timeouts` is a table of owners' lifetimes, and takes no number.
    return {"timeout", *filter(timing.search, quoted)} - {"skill_timeouts"}
