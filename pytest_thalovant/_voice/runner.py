"""Runs turns, wherever the stack is: begins each, waits for it, and picks out its traffic."""

from __future__ import annotations

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_thalovant._debugging import with_time_to_debug
from pytest_thalovant._options import Options
from pytest_thalovant._voice.routing import Match
from pytest_thalovant._voice.sessions import Sessions
from pytest_thalovant._voice.stand_ins import StandIns
from pytest_thalovant._voice.turn import AUDIBLE, Turn, session_of
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import Record, Work, announce, captured, wait_until

_FOR_EVER = 1e6


@dataclass(eq=False)
class Step:
    """One thing that the test did."""

    #: For the transcript.
    title: str
    #: The room whose traffic it holds; None for everybody's.
    room: str | None
    #: Its first record.
    start: int
    #: The sentence, if something was said.
    said: str | None = None
    #: What it provoked, and the questions that it may resume.
    works: list[Work] = field(default_factory=list)
    #: Those of them that have not been seen to end. A move of the clock may have thousands.
    live: list[Work] = field(default_factory=list)
    own_work: Work | None = None
    #: Its last record, plus one, once it is over.
    end: int | None = None
    asked_in: frozenset[str] = frozenset()
    in_background: bool = False
    answers: bool = False
    match_only: bool = False
    timed_out: bool = False
    #: For the transcript, if nothing else is to be said.
    note: str | None = None


class Runner(ABC):
    """The abstract methods are all that differs between pytest's own process and a device."""

    def __init__(self, bus: Any, stages: list[str], watch: Watch, options: Options) -> None:
        self.stages = stages
        self.bus = bus
        self.records = bus.recorder.records
        self.sessions = Sessions(self.records)
        self.watch = watch
        self.steps: list[Step] = []
        self.stand_ins = StandIns(bus, watch)
        self.timeout = options.timeout
        self.load_timeout = max(options.timeout, options.load_timeout)
        self.closed = False
        #: Every core takes it, in this spelling or as a mirror.
        self.utterance_topic = "recognizer_loop:utterance"
        #: Where each work's utterance went, and the sentence that the stages got.
        self.matches: dict[Work | None, Match] = {}
        self.heard: dict[Work | None, str] = {}
        #: The steps that each work has been part of.
        self._steps_of: dict[Work | None, list[Step]] = {}
        self._started: list[Step] = []
        self._ended: list[Step] = []
        self._last_step_in: dict[str | None, Step] = {}

    @abstractmethod
    def needs(self, what: str) -> None:
        """Skip the test unless this kind of stack can give `what`, such as `voice.clock`."""

    @abstractmethod
    def prepare(self) -> None:
        """Before each step."""

    @abstractmethod
    def provoke(self, step: Step, action: Callable[[], Any]) -> None:
        """Run `action` as a new work of the step."""

    @abstractmethod
    def come_to_rest(self, works: Collection[Work], timeout: float, **options: Any) -> bool:
        """As `Settler.settle`."""

    @abstractmethod
    def where_stuck(self, works: Collection[Work]) -> str: ...

    @abstractmethod
    def questions(self) -> list[tuple[Work, str]]:
        """The works that wait for an answer, each with the session id that it asked."""

    @abstractmethod
    def give_up(self, room: str) -> None:
        """End the room's questions, as running out of retries does."""

    def topics_heard(self) -> Collection[str] | None:
        """The topics that have a subscriber, where that can be known."""
        return None

    def begin(
        self, title: str, room: str | None, *, said: str | None = None, background: bool = False
    ) -> Step:
        __tracebackhide__ = True
        self.prepare()
        if not self.watch.allow_errors:
            self.watch.check()
        questions = self.sessions.open_questions()
        if room in questions:
            # A question that a started turn has just asked is that turn's until it is parked.
            asker = questions[room].work
            wait_until(lambda: asker not in self.claimed(), self.timeout)
        resumable = {work for work, asked in self.questions() if not background or asked == room}
        step = Step(title, room, len(self.records), said, in_background=background)
        step.answers = room in questions
        for work in resumable - self.claimed():
            self.include(step, work)
        self.steps.append(step)
        self._last_step_in[room] = step
        running = [started for started in self._started if started.end is None]
        self._started = [*running, step] if background else running
        return step

    def include(self, step: Step, work: Work) -> None:
        steps = self._steps_of.setdefault(work, [])
        if steps[-1:] != [step]:
            steps.append(step)
            step.works.append(work)
        if work not in step.live:
            step.live.append(work)

    def settle(self, step: Step, timeout: float | None, *, standing: bool = True) -> None:
        __tracebackhide__ = True
        timeout = self.timeout if timeout is None else timeout
        if not with_time_to_debug(lambda: self.come_to_rest(step.live, timeout, standing=standing)):
            self.time_out(step, f"{step.title} timed out after {timeout:g} s")
        for work in step.live:
            if isinstance(work.error, Exception):
                raise work.error
        step.live[:-1] = [work for work in step.live[:-1] if work.strands()]

    def settle_in_background(self, step: Step) -> None:
        def settle() -> None:
            self.come_to_rest(step.works, _FOR_EVER)
            self.end(step)

        threading.Thread(target=settle, name=f"settling {step.title}", daemon=True).start()

    def time_out(self, step: Step, text: str) -> None:
        __tracebackhide__ = True
        step.timed_out = True
        stuck = self.where_stuck(step.works)
        self.watch.check()
        hint = "\nIf it runs until it is stopped, begin it with room.start()."
        hint = hint if step.said and not step.in_background else ""
        raise AssertionError(f"{text}\n{stuck}{hint}")

    def end(self, step: Step) -> None:
        asked_in = {room for _, room in self.questions()} & self.sessions.open_questions().keys()
        step.asked_in = frozenset(asked_in if step.room is None else asked_in & {step.room})
        step.end = len(self.records)
        self._ended.append(step)
        announce()

    def finish(self, step: Step, session_id: str | None = None) -> Turn:
        __tracebackhide__ = True
        if step.end is None:
            self.end(step)
        errors = self.watch.check()
        records = [record for record in self.caused_by(step) if self.reaches(step, record)]
        room, match = session_id or step.room, self.match_of(step)
        return Turn(records, room, match, step.asked_in, errors, step.said, self.needs)

    def match_of(self, step: Step) -> Match:
        match = self.matches.get(step.own_work, Match()) if step.own_work else Match()
        # ovos-core 1 does not tell an answer from converse.
        if step.answers and match.intent == "converse":
            return replace(match, intent="get_response")
        return match

    def heard_by(self, step: Step) -> str | None:
        return self.heard.get(step.own_work) if step.own_work else None

    def caused_by(self, step: Step) -> Iterable[Record]:
        """The records of the step's time, other than those that are in another turn."""
        for at, record in enumerate(self.records[step.start : step.end], step.start):
            others = self._steps_of.get(record.work, ()) if record.work else ()
            if step in others or not any(self._holds(other, at) for other in others):
                yield record

    def unheard(self, room: str) -> list[Record]:
        """What was said to `room` outside any turn, since its last one began."""
        own = self._last_step_in.get(room)
        since = own.start if own else 0
        ended = itertools.takewhile(lambda step: (step.end or 0) > since, reversed(self._ended))
        later = [
            step for step in (*ended, *self._started, own) if step and step.room in (None, room)
        ]
        return [
            record
            for at, record in enumerate(self.records[since:], since)
            if record.frame.topic in captured.SPEECH
            and session_of(record) == room
            and not any(self._holds(step, at) for step in later)
        ]

    def _holds(self, step: Step, at: int) -> bool:
        during = step.start <= at and (step.end is None or at < step.end)
        return during and self.reaches(step, self.records[at])

    def reaches(self, step: Step, record: Record) -> bool:
        session = session_of(record)
        if step.room in (None, session):
            return True
        # The screen and other services are addressed with no session. Sound sent that way is
        # heard on the device itself, not in the room.
        sessionless = session == "default" and step in self._steps_of.get(record.work, ())
        return sessionless and record.frame.topic not in AUDIBLE

    def claimed(self) -> set[Work]:
        """The works of the started turns that are still running."""
        running = (step for step in self._started if step.end is None)
        return {work for step in running for work in step.works}
