"""A skill that does as it is told.

It lives in a real ovos-workshop shell, so that it takes dispatches and reports their end in
whichever dialect the installed stack speaks.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from ovos_bus_client.message import Message

from ... import patches, probes
from ..base import skills
from ..base.driver import Driver
from ..dialects import versions
from .stage import Claim

_SPEC_STOP_PING = "ovos.stop.ping"

Handler = Callable[[Message], Any] | Exception | None


class ScriptedSkill:
    """`can_stop` is its answer to a stop poll: any JSON value, or None for silence."""

    def __init__(self, bench: Driver, *, can_stop: Any = False, skill_id: str = "") -> None:
        self.id = skill_id or f"{bench.fresh('skill')}.test"
        #: Noted for each run of a handler, with `intent` added to the dispatch's data.
        self.ran = f"@{self.id}.ran"
        #: The live `OVOSSkill`, once the stack has started.
        self.shell: Any = None
        self._bench = bench
        self._stop_answers: list[tuple[float, str, Mapping[str, Any]]] = []
        self._polled_by_broadcast = False
        if can_stop is not None:
            self.answers_stop_poll({"skill_id": self.id, "can_handle": can_stop})
        bench.when_started(self._load)

    def handles(
        self, intent: str, handler: Handler = None, *, samples: Sequence[str] = (), **claim: Any
    ) -> Claim:
        """Take dispatches of `intent`, and give the `Claim` that leads a stage to it.

        `handler` gets the dispatch; an exception, given or returned, is raised. With `samples`
        the intent is also registered as a template, as a real skill would.
        """

        def handle(message: Message) -> None:
            self._bench.note(self.ran, {**message.data, "intent": intent}, message.context)
            outcome = self._bench.script(handler, message) if callable(handler) else handler
            if isinstance(outcome, Exception):
                raise outcome

        def subscribe() -> None:
            if samples:
                file = {f"locale/en-US/{intent}.intent": "\n".join(samples)}
                folder = self._bench.folder / self._bench.fresh("resources")
                patches.move_resources(self.shell, skills.write_files(folder, file))
                self._bench.do(lambda: self.shell.register_intent_file(f"{intent}.intent", handle))
            else:
                topic = f"{self.id}:{intent}"
                self.shell.add_event(topic, handle, "mycroft.skill.handler", is_intent=True)

        self._bench.when_started(subscribe)
        return Claim(self.id, intent, **claim)

    def answers_stop_poll(
        self, data: Mapping[str, Any], *, after: float = 0, sender: str | None = None
    ) -> None:
        """Send one more pong with exactly this data for each poll, in `sender`'s name if given."""
        self._stop_answers.append((after, sender or self.id, data))

    def deafen(self, *patterns: str) -> None:
        """Unsubscribe the shell from the topics that match, so that a script can answer."""

        def unsubscribe() -> None:
            for topic, handler in list(self.shell.events):
                if any(fnmatchcase(topic, pattern) for pattern in patterns):
                    self._bench.bus.remove(topic, handler)

        self._bench.when_started(unsubscribe)

    def _load(self) -> None:
        from ovos_workshop.skills import OVOSSkill

        self.shell = skills.load(self._bench, OVOSSkill, skill_id=self.id, files={})
        if not probes.holds(versions.PLUGGABLE_CORE):
            # ovos-core 1 goes on to the next skill unless this one reports that it stopped.
            self.shell.stop_session = lambda session: True
        self.deafen("*.stop.ping")
        self._bench.on(_SPEC_STOP_PING, self._answer_stop_poll)
        self._bench.on(f"{self.id}.stop.ping", self._answer_stop_poll)

    def _answer_stop_poll(self, ping: Message) -> None:
        broadcast = ping.msg_type == _SPEC_STOP_PING
        # A core in transition asks both ways.
        if self._polled_by_broadcast and not broadcast:
            return
        self._polled_by_broadcast = broadcast
        topic = "ovos.stop.pong" if broadcast else "skill.stop.pong"
        for delay, sender, data in self._stop_answers:
            pong = ping.reply(topic, dict(data), {"skill_id": sender})
            self._bench.later(delay, lambda pong=pong: self._bench.send(pong))  # type: ignore[misc]
