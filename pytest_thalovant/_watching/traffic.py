"""Tells, from the call stack, which skill sent a message and what it was handling."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

from pytest_thalovant.rig import Party, Record, party_of

_SENDING = ("emit", "wait_for_response", "collect_responses")


@dataclass(frozen=True)
class Cause:
    """The message that the skill was handling."""

    topic: str
    context: dict[str, Any]


@dataclass(frozen=True)
class Sent:
    """A message from a skill, or from the framework on its behalf."""

    record: Record
    skill_id: str
    #: The skill's own code made it, not a helper such as `speak`.
    by_hand: bool
    #: The nearest line of the skill's own code, if any is on the stack.
    where: tuple[str, int] | None
    cause: Cause | None

    @property
    def topic(self) -> str:
        return self.record.frame.topic

    @property
    def data(self) -> dict[str, Any]:
        return self.record.frame.data

    @property
    def context(self) -> dict[str, Any]:
        return self.record.frame.context


def trace(record: Record) -> Sent | None:
    """Call it while the message is being sent. None if no skill is sending it."""
    skills = sys.modules.get("ovos_workshop.skills.ovos")
    if record.injected or skills is None:
        return None
    frames = list(_sender_frames(sys._getframe(2)))
    selves = (f.f_locals.get("self") if _has_self(f) else None for f in frames)
    own = [(at, one) for at, one in enumerate(selves) if isinstance(one, skills.OVOSSkill)]
    if not own or _is_a_pipeline(own[0][1]):
        return None
    code = (f for f in frames[: own[-1][0] + 1] if party_of(f) not in Party.FRAMEWORK)
    nearest = next(code, None)
    return Sent(
        record,
        str(own[0][1].skill_id),
        by_hand=nearest is frames[0],
        where=(nearest.f_code.co_filename, nearest.f_lineno) if nearest else None,
        cause=_cause(frames, own[-1][0]),
    )


def _is_a_pipeline(sender: object) -> bool:
    """OCP's is a skill underneath."""
    return any(base.__module__.endswith("templates.pipeline") for base in type(sender).__mro__)


def _sender_frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame and (
        party_of(frame) in Party.RIG | Party.BUS
        or (frame.f_code.co_name in _SENDING and party_of(frame) in Party.FRAMEWORK)
    ):
        frame = frame.f_back
    # Past the plumbing, the stack belongs to whoever sent the message that is being handled.
    while frame and party_of(frame) not in Party.PLUMBING:
        yield frame
        frame = frame.f_back


def _cause(frames: list[FrameType], outermost_of_skill: int) -> Cause | None:
    """The outermost message among the arguments; a handler need not take one itself."""
    from ovos_bus_client.message import Message

    for at in reversed(range(len(frames))):
        frame, code = frames[at], frames[at].f_code
        if at <= outermost_of_skill or party_of(frame) in Party.FRAMEWORK:
            arguments = frame.f_locals
            for name in code.co_varnames[: code.co_argcount]:
                if isinstance(message := arguments.get(name), Message):
                    return Cause(str(message.msg_type), dict(message.context))
    return None


def _has_self(frame: FrameType) -> bool:
    return "self" in frame.f_code.co_varnames[:1] or "self" in frame.f_code.co_freevars
