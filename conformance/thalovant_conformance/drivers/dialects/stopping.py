"""Whom a stop reached, and how to ask a skill to stop, in any stack's dialect."""

from __future__ import annotations

from typing import NamedTuple

from ..base.bench import Bench
from ..base.topics import off_spec
from ..base.trace import Seen, Trace
from .polls import heard

#: The target of a global stop.
EVERYONE = "everyone"


class Stop(NamedTuple):
    target: str
    message: Seen


def stops(trace: Trace) -> list[Stop]:
    """Every stop that went out, targeted ones first."""
    targeted = _originals(trace, "*:stop") or _originals(trace, off_spec("*.test.stop"))
    global_ = _originals(trace, "*:global_stop") or broadcasts(trace)
    return [
        *(Stop(message.topic[: -len(":stop")], message) for message in targeted),
        *(Stop(EVERYONE, message) for message in global_),
    ]


def stopped(trace: Trace) -> list[str]:
    return [stop.target for stop in stops(trace)]


def stop_of(trace: Trace, target: str) -> Seen:
    """The dispatch that stopped `target`."""
    __tracebackhide__ = True
    for stop in stops(trace):
        if stop.target == target:
            return stop.message
    raise AssertionError(f"expected a stop for {target}, saw {stopped(trace) or 'none'}")


def broadcasts(trace: Trace) -> list[Seen]:
    return _originals(trace, "ovos.stop") or _originals(trace, "mycroft.stop")


def pings(trace: Trace) -> list[Seen]:
    return trace.all("ovos.stop.ping") or trace.all(off_spec("*.test.stop.ping"))


def pongs(trace: Trace) -> list[Seen]:
    return _originals(trace, "ovos.stop.pong") or _originals(trace, "skill.stop.pong")


def ping_topic(bench: Bench, skill_id: str) -> str:
    return heard(bench, "ovos.stop.ping", f"{skill_id}.stop.ping")


def stop_topic(bench: Bench, skill_id: str) -> str:
    return heard(bench, f"{skill_id}:stop", f"{skill_id}.stop")


def broadcast_topic(bench: Bench) -> str:
    return heard(bench, "mycroft.stop", "ovos.stop")


def _originals(trace: Trace, topic: str) -> list[Seen]:
    return [message for message in trace.all(topic) if not message.mirrored]
