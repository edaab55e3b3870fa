"""What is behind the bus. Nothing can be asked of a package index there, so each part is tried."""

from __future__ import annotations

import threading
import time
import timeit
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant.rig import Frame

from ..drivers.components import engines
from ..drivers.dialects import registrations
from ..drivers.dialects.registrations import LEGACY, SPEC, Intent
from ..drivers.dialects.stage_ids import CONVERSE, FALLBACK, STOP
from ..refusal import Refused
from . import outbound
from .link import Arrival, Link
from .stack import ASIDE, ROLL_CALLS, Stack

STAGES = (STOP, CONVERSE, FALLBACK)
SCHEDULER, HANDLER_EVENTS, MANIFEST = "scheduler", "handler events", "manifest"
#: The request for a session's converse owners, in the spec's spelling and in ovos-core's.
OWNERS, OLD_OWNERS = "ovos.converse.active.list", "intent.service.active_skills.get"
TRIAL, TRIAL_ANSWER = "intent.service.intent.get", "intent.service.intent.reply"
ENTRY, END = "ovos.utterance.handle", "ovos.utterance.handled"

#: Seconds in which a core ends a turn that asks nothing of it.
_FIRST_ANSWER = 8
#: Seconds for which a part that may be absent is waited for, once the core has caught up.
_OPTIONAL = 1.5
_LONGEST_TURN = 45
#: Seconds that a round trip takes at least, if it waits for a delayed acknowledgement.
_HELD_BACK = 0.02
_PHRASES = {SPEC: "polish the walnut gondola", LEGACY: "measure those velvet trumpets"}
_PROBE = "probe.test"
#: Questions that not every core takes, by topic: the data, and the topic of the answer.
_QUESTIONS: dict[str, tuple[dict[str, Any], str]] = {
    "ovos.skills.list": ({}, "ovos.skills.list.response"),
    TRIAL: ({"utterance": "flibber", "lang": "en-US"}, TRIAL_ANSWER),
    OWNERS: ({}, f"{OWNERS}.response"),
    OLD_OWNERS: ({}, "intent.service.active_skills.reply"),
}


@dataclass
class Survey:
    roll_call: str = ENTRY
    #: The pipeline plugins and other parts that showed themselves.
    parts: list[str] = field(default_factory=list)
    #: The registration dialects in which each engine learnt an intent, by plugin id.
    dialects: dict[str, list[str]] = field(default_factory=dict)
    has_classifier: bool = False
    #: The topics of the optional questions that the core answered.
    answers: list[str] = field(default_factory=list)
    #: Whether the fallback stage takes registrations under the name that precedes the spec's.
    has_old_fallbacks: bool = False
    #: The stack's own skills, and the stages and language of a session that names none.
    residents: list[str] = field(default_factory=list)
    pipeline: list[str] = field(default_factory=list)
    lang: str = ""
    #: As found; None if the stack gives no way to put it back, so that no test may touch it.
    default_session: dict[str, Any] | None = None
    #: Whether padded messages reach the core sooner; see `Link.pads`.
    pads: bool = False


def find_core(link: Link) -> Survey:
    """Changes nothing. Refuses a bus with no core of the specs' age behind it."""
    heard: list[Arrival] = []
    link.listeners.append(heard.append)
    data, _ = ROLL_CALLS[ENTRY]
    end = link.ask(Frame(ENTRY, data, {"session": ASIDE}), END, _FIRST_ANSWER)
    link.listeners.remove(heard.append)
    if not any(arrival.sender for arrival in heard):
        raise Refused(f"{link.url} is no OVOS bus: it does not hand a message back to its sender")
    if end is None:
        raise Refused(
            f"{link.url} has a bus, but no core answered {ENTRY} with {END} in {_FIRST_ANSWER} s. "
            "Start one. A core from before that topic is judged without --bus, installed beside it"
        )
    survey = Survey()
    data, answer = ROLL_CALLS["ovos.intent.list"]
    if link.ask(Frame("ovos.intent.list", data, {"session": ASIDE}), answer, _FIRST_ANSWER):
        survey.roll_call = "ovos.intent.list"
        survey.parts.append(MANIFEST)
    return survey


class Surveyor:
    """Fills `survey` in. What it registers is in the journal, like any test's."""

    def __init__(self, stack: Stack, survey: Survey, interrupt: threading.Event) -> None:
        self._stack, self._link, self._survey = stack, stack.link, survey
        self._interrupt = interrupt

    def look(self) -> None:
        self._find_residents()
        self._try_default_session()
        self._try_padding()
        self._try_questions()
        self._try_scheduler()
        self._try_polls()
        self._try_engines()

    def _ask(self, topic: str, answer: str, **context: Any) -> Frame | None:
        heard = self._exchange(Frame(topic, {}, {"session": ASIDE, **context}), answer, _OPTIONAL)
        return next((frame for frame in heard if frame.topic == answer), None)

    def _exchange(
        self, frame: Frame, last: str, seconds: float, react: Callable[[Frame], Any] = bool
    ) -> list[Frame]:
        """What the stack derives from `frame`, up to a message on the topic `last`."""
        if self._interrupt.is_set():
            raise KeyboardInterrupt
        mark, heard = uuid.uuid4().hex, list[Frame]()

        def listen(arrival: Arrival) -> None:
            if arrival.mark == mark and arrival.sender is None:
                heard.append(arrival.frame)
                if isinstance(reply := react(arrival.frame), Frame):
                    self._link.send(reply, mark=mark)

        self._link.listeners.append(listen)
        try:
            self._link.send(frame, mark=mark)
            self._stack.catch_up()
            self._link.wait_until(lambda: any(one.topic == last for one in heard), seconds)
        finally:
            self._link.listeners.remove(listen)
        return heard

    def _find_residents(self) -> None:
        names: set[Any] = set()
        for topic, key in (("ovos.intent.list", "intents"), ("ovos.skills.list", "skills")):
            if answer := self._ask(topic, f"{topic}.response"):
                entries = answer.data.get(key) or []
                names.update(e.get("skill_id") for e in entries if isinstance(e, dict))
        # ovos-core's answer to this derives from nothing.
        heard: list[Arrival] = []
        self._link.listeners.append(heard.append)
        self._link.send(Frame("skillmanager.list", {}, {"session": ASIDE}))
        self._stack.catch_up()

        def listed() -> list[Frame]:
            return [a.frame for a in heard if a.frame.topic == "mycroft.skills.list"]

        self._link.wait_until(listed, _OPTIONAL)
        self._link.listeners.remove(heard.append)
        names.update(name for frame in listed() for name in frame.data)
        known = sorted(name for name in names if isinstance(name, str) and name not in STAGES)
        if taken := [name for name in known if outbound.is_test_skill(name)]:
            raise Refused(
                f"the stack at {self._link.url} has a skill {taken[0]}, and ids that end in .test "
                "are the tests' own. If another run is under way, wait for it; if one was killed, "
                "restart the core"
            )
        self._survey.residents = known

    def _try_default_session(self) -> None:
        if (found := self._link.default_session(_FIRST_ANSWER)) is None:
            return
        self._survey.lang = str(found.get("lang"))
        self._survey.pipeline = list(found.get("pipeline") or [])
        # A stack that can only merge would keep the entry; it lapses with the next turn.
        entry = {f"{_PROBE}:trial": {"value": None, "expires_at": 1.0}}
        marked = {**found, "intent_context": {**(found.get("intent_context") or {}), **entry}}
        taken = [self._stack.takes_default_session(one, found=found) for one in (marked, found)]
        self._survey.default_session = found if all(taken) else None
        self._link.journal.clear()

    def _try_padding(self) -> None:
        """Only on a core that acts like ovos-core: another's socket may limit a message's size."""
        if self._survey.default_session is not None and (plain := self._round_trip()) > _HELD_BACK:
            self._link.pads = True
            self._link.pads = self._survey.pads = self._round_trip() < plain / 2

    def _round_trip(self) -> float:
        """Seconds at best, for a question that closely follows another."""
        self._stack.catch_up()
        return min(timeit.repeat(self._stack.catch_up, number=1, repeat=5))

    def _try_questions(self) -> None:
        for topic, (data, answer) in _QUESTIONS.items():
            heard = self._exchange(Frame(topic, data, {"session": ASIDE}), answer, _OPTIONAL)
            if any(frame.topic == answer for frame in heard):
                self._survey.answers.append(topic)

    def _try_scheduler(self) -> None:
        """The suite's owners may have schedules from a run that was killed: those outlive all."""
        for owner in ("a.test", "b.test"):
            topic = "ovos.scheduler.list"
            if (answer := self._ask(topic, f"{topic}.response", skill_id=owner)) is None:
                return
            for pair in answer.data.get("schedules") or []:
                self._tell("ovos.scheduler.cancel", {"id": pair["record"]["id"]}, owner)
        self._survey.parts.append(SCHEDULER)

    def _try_polls(self) -> None:
        listed = [{"skill_id": _PROBE, "activated_at": time.time()}]
        owned = {"active_handlers": listed, "converse_handlers": listed}
        for plugin, stage in ((STOP, f"{STOP}-high"), (CONVERSE, CONVERSE)):
            topics = [frame.topic for frame in self._say("stop", [stage], **owned)]
            if any(topic.endswith(".ping") or topic.startswith(_PROBE) for topic in topics):
                self._survey.parts.append(plugin)
        for namespace in ("ovos.fallback", "ovos.skills.fallback"):
            self._tell(f"{namespace}.register", {"skill_id": _PROBE, "priority": 60}, _PROBE)
        topics = [frame.topic for frame in self._say("flibber", [f"{FALLBACK}-medium"])]
        if any(topic.endswith("fallback.ping") for topic in topics):
            self._survey.parts.append(FALLBACK)
            self._survey.has_old_fallbacks = "ovos.fallback.ping" not in topics

    def _try_engines(self) -> None:
        intents = {dialect: Intent(f"{dialect}-{_PROBE}", "go") for dialect in _PHRASES}
        for dialect, intent in intents.items():
            for method in registrations.TOPICS:
                definition = registrations.of_phrase(method, _PHRASES[dialect], f"{dialect}_probe")
                for payload in registrations.messages(dialect, method, intent, "en-US", definition):
                    self._tell(*payload, intent.skill_id)
        self._tell("mycroft.skills.train", {}, _PROBE)
        # Asking a classifier makes it train. One is enough to leave the engines' clauses open.
        for row in sorted(engines.TABLE, key=lambda row: row.name == "linha-fina"):
            if row.is_classifier and self._survey.has_classifier:
                continue
            for dialect, intent in intents.items():
                heard = self._say(_PHRASES[dialect], engines.stages(row.plugin_id))
                if any(frame.topic == intent.topic for frame in heard):
                    self._survey.dialects.setdefault(row.plugin_id, []).append(dialect)
                    self._survey.has_classifier |= row.is_classifier
                    self._read_turn(heard)

    def _read_turn(self, heard: list[Frame]) -> None:
        is_announced = any(frame.topic == "ovos.intent.handler.start" for frame in heard)
        if is_announced and HANDLER_EVENTS not in self._survey.parts:
            self._survey.parts.append(HANDLER_EVENTS)

    def _tell(self, topic: str, data: dict[str, Any], skill_id: str) -> None:
        context = {"skill_id": skill_id, "session": {"session_id": "default"}}
        self._link.send(Frame(topic, data, context), mark="survey")
        self._stack.catch_up()

    def _say(self, text: str, stages: Sequence[str], **fields: Any) -> list[Frame]:
        def complete(frame: Frame) -> Frame | None:
            skill_id, is_dispatch, _ = frame.topic.partition(":")
            if not (is_dispatch and outbound.is_test_skill(skill_id)):
                return None
            return Frame("mycroft.skill.handler.complete", {}, frame.context)

        session = {**ASIDE, "lang": "en-US", "pipeline": stages, **fields}
        session["blacklisted_skills"] = self._survey.residents
        entry = Frame(ENTRY, {"utterances": [text], "lang": "en-US"}, {"session": session})
        return self._exchange(entry, END, _LONGEST_TURN, complete)
