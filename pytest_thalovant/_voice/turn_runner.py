"""Runs the turns of a booted stack: begins each, waits for it, and picks out its traffic."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_thalovant._options import Options
from pytest_thalovant._voice.routing import Match, Router
from pytest_thalovant._voice.settling import Settler
from pytest_thalovant._voice.turn import AUDIBLE, Turn, open_questions, session_of
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import Naps, Record, RigBus, Work, announce, wait_until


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


class TurnRunner:
    def __init__(
        self,
        bus: RigBus,
        router: Router,
        stages: list[str],
        watch: Watch,
        naps: Naps,
        options: Options,
    ) -> None:
        self.stages = stages
        #: Loading and shutting down: what the skills' long-lived threads belong to.
        self.other_works: list[Work] = []
        self.bus = bus
        self.records = bus.recorder.records
        self.watch = watch
        self.naps = naps
        self.steps: list[Step] = []
        self.settler = Settler(watch, naps, self.records)
        self.timeout = options.timeout
        self.load_timeout = max(options.timeout, options.load_timeout)
        self.closed = False
        self._router = router
        self._works: set[Work] = set()
        self._started: list[Step] = []

    def begin(
        self, title: str, room: str | None, *, said: str | None = None, background: bool = False
    ) -> Step:
        __tracebackhide__ = True
        if not self.watch.allow_errors:
            self.watch.check()
        questions = open_questions(self.records)
        if room in questions:
            # A question that a started turn has just asked is that turn's until it is parked.
            asker = questions[room].work
            wait_until(lambda: asker not in self.claimed(), self.timeout)
        polls = self.naps.where(lambda nap: nap.question).values()
        resumable = {
            nap.work
            for nap in polls
            if nap.question and (not background or nap.question[1] == room)
        }
        step = Step(title, room, len(self.records), said, in_background=background)
        step.answers = room in questions
        step.works.extend(resumable - self.claimed())
        self.steps.append(step)
        self._started += [step] if background else []
        return step

    def provoke(self, step: Step, action: Callable[[], Any], *, on_the_clock: bool = False) -> None:
        known = threading.Event()

        def act() -> None:
            known.wait()  # The work's first sleep must find it registered.
            action()

        work = Work(act, name=step.title)
        self._works.add(work)
        if on_the_clock:
            self.naps.on_the_clock.add(work)
        step.works.append(work)
        step.own_work = step.own_work or work
        known.set()

    def settle(self, step: Step, timeout: float | None) -> None:
        __tracebackhide__ = True
        timeout = self.timeout if timeout is None else timeout
        if not self.settler.settle(step.works, timeout):
            self.time_out(step, f"{step.title} timed out after {timeout:g} s")
        for work in step.works:
            if isinstance(work.error, Exception):
                raise work.error

    def settle_in_background(self, step: Step) -> None:
        def settle() -> None:
            self.settler.settle(step.works, threading.TIMEOUT_MAX, cancelled=lambda: self.closed)
            self.end(step)

        threading.Thread(target=settle, name=f"settling {step.title}", daemon=True).start()

    def time_out(self, step: Step, text: str) -> None:
        __tracebackhide__ = True
        step.timed_out = True
        stuck = self.settler.where_stuck(step.works)
        self.watch.check()
        hint = "\nIf it runs until it is stopped, begin it with room.start()."
        hint = hint if step.said and not step.in_background else ""
        raise AssertionError(f"{text}\n{stuck}{hint}")

    def end(self, step: Step) -> None:
        polls = self.naps.where(lambda nap: nap.question).values()
        asked_in = {nap.question[1] for nap in polls if nap.question}
        asked_in &= open_questions(self.records).keys()
        step.asked_in = frozenset(asked_in if step.room is None else asked_in & {step.room})
        step.end = len(self.records)
        announce()

    def finish(self, step: Step, session_id: str | None = None) -> Turn:
        __tracebackhide__ = True
        if step.end is None:
            self.end(step)
        errors = self.watch.check()
        records = [record for record in self.caused_by(step) if self.reaches(step, record)]
        return Turn(records, session_id or step.room, self.match_of(step), step.asked_in, errors)

    def match_of(self, step: Step) -> Match:
        match = self._router.matches.get(step.own_work, Match()) if step.own_work else Match()
        # ovos-core 1 does not tell an answer from converse.
        if step.answers and match.intent == "converse":
            return replace(match, intent="get_response")
        return match

    def heard_by(self, step: Step) -> str | None:
        return self._router.heard.get(step.own_work) if step.own_work else None

    def caused_by(self, step: Step) -> Iterable[Record]:
        """The step's records, and those of the time that belong to no step."""
        for record in self.records[step.start : step.end]:
            if record.work in step.works or record.work not in self._works:
                yield record

    def reaches(self, step: Step, record: Record) -> bool:
        session = session_of(record)
        if step.room in (None, session):
            return True
        # The screen and other services are addressed with no session. Sound sent that way is
        # heard on the device itself, not in the room.
        sessionless = session == "default" and record.work in step.works
        return sessionless and record.frame.topic not in AUDIBLE

    def close(self) -> None:
        """End the handlers that wait for an answer or for the clock."""
        self.closed = True
        announce()
        for thread in self.naps.close():
            thread.join(self.timeout)

    def cancel_timers(self) -> None:
        for work in (*self._works, *self.other_works):
            work.cancel_timers()

    def claimed(self) -> set[Work]:
        """The works of the started turns that are still running."""
        running = (step for step in self._started if step.end is None)
        return {work for step in running for work in step.works}
