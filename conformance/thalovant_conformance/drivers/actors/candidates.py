"""Scripted skills that take part in converse and fallback polls, in the stack's own dialect."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ovos_bus_client.message import Message

from ..base.bench import Bench
from ..base.trace import Trace
from .skill import ScriptedSkill

#: As a verdict, a field or a context key: leave it out.
OMITTED = "<omitted>"

_CONVERSE_PING = "ovos.converse.ping"


@dataclass(frozen=True)
class _Answer:
    verdict: Any
    after: float = 0
    data: Mapping[str, Any] = field(default_factory=dict)
    context: Mapping[str, Any] = field(default_factory=dict)
    stale: bool = False


class Candidate(ScriptedSkill):
    """`verdict` is its answer to each poll: any JSON value, or None for silence."""

    def __init__(self, bench: Bench, verdict: Any, *, after: float = 0, **options: Any) -> None:
        super().__init__(bench, **options)
        self._answers: list[_Answer] = []
        self._last_ping: Message | None = None
        if verdict is not None:
            self.answers(verdict, after=after)

    def answers(
        self,
        verdict: Any,
        *,
        after: float = 0,
        context: Mapping[str, Any] | None = None,
        stale: bool = False,
        **data: Any,
    ) -> None:
        """Send one more pong for each ping. A `stale` one replies to the ping before it."""
        self._answers.append(_Answer(verdict, after, data, context or {}, stale))

    def now_answers(self, verdict: Any, *, after: float = 0) -> None:
        self._answers = [_Answer(verdict, after)]

    def _pong(self, ping: Message, topic: str, verdict_field: str, **data: Any) -> None:
        previous, self._last_ping = self._last_ping, ping
        for answer in self._answers:
            if question := previous if answer.stale else ping:
                body = {"skill_id": self.id, verdict_field: answer.verdict, **data, **answer.data}
                routing = question.reply(topic).context
                context = {**routing, "skill_id": self.id, **answer.context}
                pong = Message(topic, _given(body), _given(context))
                self._bench.later(answer.after, partial(self._bench.send, pong))

    def _takes_legacy(self, topic: str, intent: str, *reports: str) -> None:
        """Note a dispatch under its older name as a run of `intent`, and report its end."""

        def handle(dispatch: Message) -> None:
            self._bench.note(self.ran, {**dispatch.data, "intent": intent}, dispatch.context)
            for report in reports:
                done = dispatch.forward(report, {"skill_id": self.id, "result": True})
                self._bench.send(done)

        self._bench.on(topic, handle)


class Owner(Candidate):
    """Takes converse turns and awaited answers. An `uninvited` one answers though not listed."""

    def __init__(
        self, bench: Bench, verdict: Any = False, *, uninvited: bool = False, **options: Any
    ) -> None:
        super().__init__(bench, verdict, **options)
        self._uninvited = uninvited
        self._heard_broadcast = False
        self.deafen("*.converse.ping", "*.converse.request", "*.converse.get_response")
        self.converse = self.handles("converse")
        self.response = self.handles("response")
        self._takes_legacy(f"{self.id}.converse.request", "converse", "skill.converse.response")
        self._takes_legacy(
            f"{self.id}.converse.get_response", "response", "mycroft.skill.handler.complete"
        )
        bench.on(_CONVERSE_PING, self._answer_broadcast)
        bench.on(f"{self.id}.converse.ping", self._answer_addressed)
        if uninvited:
            bench.on("message", self._overhear)

    def _answer_broadcast(self, ping: Message) -> None:
        self._heard_broadcast = True
        listed = ping.context["session"].get("converse_handlers") or []
        if self._uninvited or any(entry["skill_id"] == self.id for entry in listed):
            self._pong(ping, "ovos.converse.pong", "result")

    def _answer_addressed(self, ping: Message) -> None:
        # A core in transition asks both ways.
        if not self._heard_broadcast:
            self._pong(ping, "skill.converse.pong", "can_handle")

    def _overhear(self, frame: Any) -> None:
        message = Message.deserialize(frame)
        if message.msg_type.endswith(".test.converse.ping"):
            self._answer_addressed(message)


class Fallback(Candidate):
    """A fallback skill. With a `priority` it registers at once, for every session."""

    def __init__(
        self, bench: Bench, priority: int | None, verdict: Any = True, **options: Any
    ) -> None:
        super().__init__(bench, verdict, **options)
        self.fallback = self.handles("fallback")
        legacy = f"ovos.skills.fallback.{self.id}"
        self._takes_legacy(f"{legacy}.request", "fallback", f"{legacy}.start", f"{legacy}.response")
        bench.when_started(lambda: bench.on(self._spelt("ping"), self._answer))
        if priority is not None:
            bench.when_started(lambda: self.register(priority))

    def register(self, priority: int, *, topic: str | None = None, **options: Any) -> Trace:
        """`scope` and `sender` go in the context; other options are extra data."""
        return self._tell(topic or self._spelt("register"), priority=priority, **options)

    def deregister(self, *, topic: str | None = None, **options: Any) -> Trace:
        return self._tell(topic or self._spelt("deregister"), **options)

    def _tell(
        self, topic: str, *, scope: str = "default", sender: str | None = None, **data: Any
    ) -> Trace:
        context = _given({"skill_id": sender or self.id, "session": {"session_id": scope}})
        return self._bench.emit(topic, {"skill_id": self.id, **data}, **context)

    def _answer(self, ping: Message) -> None:
        first = next(iter(ping.data.get("utterances", [])), OMITTED)
        self._pong(ping, self._spelt("pong"), "can_handle", utterance=first)

    def _spelt(self, verb: str) -> str:
        legacy = self._bench.hears("ovos.skills.fallback.register")
        return f"ovos.skills.fallback.{verb}" if legacy else f"ovos.fallback.{verb}"


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value != OMITTED}
