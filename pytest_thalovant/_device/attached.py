"""Runs turns against a running device, of which only the bus can be seen."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from types import SimpleNamespace
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant._device.remote import RemoteRunner
from pytest_thalovant._errors import DeviceError, ReportedError
from pytest_thalovant._options import Options
from pytest_thalovant._voice.routing import Match, read_match
from pytest_thalovant._voice.runner import Step
from pytest_thalovant._voice.sessions import Sessions
from pytest_thalovant._voice.turn import QUESTION_CLOSED, session_of
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import Record, Work, announce, captured, real_monotonic, wait_until
from pytest_thalovant.rig.labelled import TestersClient

#: Seconds without traffic after which a turn whose handlers have returned is over.
QUIET = 0.5
_POLL = 0.05
_ENDS = ("ovos.utterance.handled", "ovos.utterance.cancelled", "complete_intent_failure")
_PROMPTS = (*captured.SPEECH, "mycroft.mic.listen", QUESTION_CLOSED)
#: How a skill's code begins and ends, for each way of calling it.
_CALLS = (
    (r"mycroft\.skill\.handler\.start", r"mycroft\.skill\.handler\.(complete|error)"),
    (r".+\.converse\.request", r"skill\.converse\.response"),
    (r"ovos\.skills\.fallback\..+\.request", r"ovos\.skills\.fallback\..+\.response"),
)
#: The topics on which a core that announces no match dispatches, by kind of stage.
_DISPATCHES = (
    ("converse", r"(?P<skill>.+)\.converse\.(request|get_response)"),
    ("fallback", r"ovos\.skills\.fallback\.(?P<skill>.+)\.request"),
    ("stop", r"mycroft\.stop|(?P<skill>.+)\.stop"),
    ("common-query", r"question:action(\.(?P<skill>.+))?"),
    ("", r"(?P<skill>[^:]+):.+"),
)
_ERROR_TOPICS = re.compile(
    r"mycroft\.skill\.handler\.error|skill\.converse\.response|.+\.stop\.response"
)


class AttachedRunner(RemoteRunner):
    because = "a running device shows nothing but its bus"

    def __init__(self, bus: TestersClient, url: str, watch: Watch, options: Options) -> None:
        # With no stages in its session, an utterance takes the device's own.
        super().__init__(bus, [], watch, options)
        self.broken = False
        self.skill_ids: list[str] = []
        self._url = url
        self._sent_at: dict[Work, tuple[int, Step]] = {}
        self._judged: set[int] = set()
        bus.settle = self.settle_own_emit

    def ask_for_skills(self) -> None:
        __tracebackhide__ = True
        self.bus.inject(Message("skillmanager.list"))

        def answer() -> Record | None:
            return next((r for r in self.records if r.frame.topic == "mycroft.skills.list"), None)

        wait_until(lambda: answer() or self.bus.lost, self.timeout)
        if (found := answer()) is None:
            raise self._broke(f"has a bus, but no ovos-core answered in {self.timeout:g} s")
        self.skill_ids = [name for name, skill in found.frame.data.items() if skill.get("active")]

    def leave(self) -> None:
        """Take back the questions that the test left open, and stop what it left running."""
        running = [step for step in self.steps if step.end is None and step.room]
        self.closed = True
        announce()
        for room, question in self.sessions.open_questions().items():
            if any(room in (step.room, *step.asked_in) for step in self.steps):
                context = question.frame.context
                self.bus.inject(
                    Message("mycroft.skills.abort_question", question.frame.data, context)
                )
                wait_until(lambda room=room: room not in self.sessions.open_questions(), 2)  # type: ignore[misc]
        for step in running:
            if skill_id := self._match_in(self.records[step.start :], step.room).skill_id:
                context = self.records[step.start].frame.context
                self.bus.inject(Message(f"{skill_id}.stop", {}, context))
        self.bus.catch_up()

    def prepare(self) -> None:
        __tracebackhide__ = True
        self._require_connection()
        self.bus.catch_up()

    def before_sending(self, step: Step) -> None:
        self._sent_at[self.bus.latest_work] = len(self.records), step

    def questions(self) -> list[tuple[Work, str]]:
        asked = self.sessions.open_questions().items()
        return [(question.work, room) for room, question in asked if question.work]

    def give_up(self, room: str) -> None:
        raise NotImplementedError("`needs` skips the test before it comes to this")

    def come_to_rest(self, works: Collection[Work], timeout: float, **options: Any) -> bool:
        __tracebackhide__ = True
        sent = sorted((self._sent_at[w] for w in works if w in self._sent_at), key=lambda s: s[0])
        own, step = sent[-1] if sent else (len(self.records), Step("", None, 0))
        # A question that this step answers was asked by an earlier one's handler.
        first = next((at for at, one in sent if one.room == step.room), own)
        heard, since = 0, real_monotonic()

        def at_rest() -> bool:
            nonlocal heard, since
            if (count := len(self._in_room(own, step.room))) != heard:
                heard, since = count, real_monotonic()
            quiet = real_monotonic() - since > QUIET and not self.bus.is_handling
            return quiet and self._is_dealt_with(step, first, own)

        rested = wait_until(lambda: self.closed or self.bus.lost or at_rest(), timeout, _POLL)
        self._require_connection()
        if step.own_work:
            self.matches[step.own_work] = self._match_in(self.records[own:], step.room)
        self._note_errors(step.room, first)
        return rested

    def where_stuck(self, works: Collection[Work]) -> str:
        topics = [record.frame.topic for record in self.records[-5:]]
        return f"The device's last messages: {', '.join(topics)}"

    def _in_room(self, start: int, room: str | None) -> list[Record]:
        return [r for r in self.records[start:] if room is None or session_of(r) == room]

    def _is_dealt_with(self, step: Step, first: int, own: int) -> bool:
        topics = [record.frame.topic for record in self._in_room(first, step.room)]
        latest = [record.frame.topic for record in self._in_room(own, step.room)]
        if step.answers and not any(topic in _PROMPTS for topic in latest):
            return False
        asked = Sessions(self._in_room(first, step.room)).open_questions()
        waiting = sum(topic.endswith(".get_response.waiting") for topic in topics)
        if asked and waiting > topics.count(QUESTION_CLOSED):
            return True
        if step.said and not step.answers and not any(topic in _ENDS for topic in latest):
            return False
        return all(_count(start, topics) <= _count(end, topics) for start, end in _CALLS)

    def _match_in(self, records: Sequence[Record], room: str | None) -> Match:
        frames = [r.frame for r in records if room in (None, session_of(r)) and not r.injected]
        for frame in frames:
            if frame.topic == "ovos.intent.matched":
                data = frame.data
                announced = _found(data.get("intent_name"), data.get("slots"), data.get("skill_id"))
                return read_match(announced, data.get("pipeline_id") or "", self.skill_ids)
        for frame in frames:
            for kind, pattern in _DISPATCHES:
                if not (found := re.fullmatch(pattern, frame.topic)):
                    continue
                skill_id = found["skill"] or frame.data.get("skill_id")
                if skill_id in self.skill_ids or frame.topic == "mycroft.stop":
                    extras = ("utterances", "utterance", "lang")
                    slots = {k: v for k, v in frame.data.items() if k not in extras}
                    match = read_match(_found(frame.topic, slots, skill_id), kind, self.skill_ids)
                    return Match(match.skill_id, match.intent, match.slots)
        return Match()

    def _note_errors(self, room: str | None, start: int) -> None:
        for record in self._in_room(start, room):
            topic, data = record.frame.topic, record.frame.data
            text = data.get("exception") or data.get("error")
            failed = _ERROR_TOPICS.fullmatch(topic) and (text or topic.endswith(".error"))
            if failed and id(record) not in self._judged:
                self._judged.add(id(record))
                who = data.get("name") or data.get("skill_id") or "a handler"
                error = ReportedError(f"{who} failed: {text}")
                self.watch.add(error, f"It came on {topic}; the device's log has the traceback.")

    def _require_connection(self) -> None:
        __tracebackhide__ = True
        if self.bus.lost and not self.closed:
            raise self._broke("closed the connection")

    def _broke(self, what: str) -> DeviceError:
        self.broken = True
        return DeviceError(f"the device at {self._url} {what}")


def _count(pattern: str, topics: Sequence[str]) -> int:
    return sum(bool(re.fullmatch(pattern, topic)) for topic in topics)


def _found(topic: Any, slots: Any, skill_id: Any) -> SimpleNamespace:
    return SimpleNamespace(match_type=topic, match_data=slots, skill_id=skill_id)
