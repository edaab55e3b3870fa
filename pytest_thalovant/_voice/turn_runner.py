"""Runs turns on a stack in this process."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection
from typing import Any

from pytest_thalovant._debugging import with_time_to_debug
from pytest_thalovant._errors import SkillError
from pytest_thalovant._options import Options
from pytest_thalovant._voice.routing import Router
from pytest_thalovant._voice.runner import Runner, Step
from pytest_thalovant._voice.settling import Settler
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import POLL, Naps, Work, announce, upstream, wait_until

_CATCHING_UP = 0.5


class TurnRunner(Runner):
    def __init__(
        self,
        bus: Any,
        router: Router | None,
        stages: list[str],
        watch: Watch,
        naps: Naps,
        options: Options,
    ) -> None:
        super().__init__(bus, stages, watch, options)
        #: Loading and shutting down: what the skills' long-lived threads belong to.
        self.other_works = [bus.own_work]
        self.naps = naps
        #: Leaves a started turn that speaks without end time to be interrupted.
        self.background_speech_seconds = 0.1
        #: Whether to end a turn that is still at work, for exploring.
        self.has_seen_enough: Callable[[], bool] = lambda: False
        self.settler = Settler(watch, naps, bus, self.claimed)
        if router:
            self.follow(router)
        bus.settle = self._settle_own_emit
        bus.courier.may_spin = bus.is_a_skills = watch.runs_watched_code

    def follow(self, router: Router) -> None:
        """Call it for each core that starts."""
        router.matches.update(self.matches)
        router.heard.update(self.heard)
        self.matches, self.heard = router.matches, router.heard
        self.utterance_topic = upstream.utterance_topic(self.bus)

    def open(self) -> None:
        self.closed = self.naps.closed = False

    def needs(self, what: str) -> None:
        pass

    def prepare(self) -> None:
        # The test may have edited a file that the core watches.
        wait_until(lambda: self.claimed() or self.bus.courier.is_quiet(), _CATCHING_UP, POLL)
        self.settler.standing.note_places()

    def provoke(self, step: Step, action: Callable[[], Any], *, on_the_clock: bool = False) -> None:
        known = threading.Event()

        def act() -> None:
            known.wait()  # The work's first sleep must find it registered.
            action()

        work = Work(act, name=step.title)
        if on_the_clock:
            self.naps.on_the_clock.add(work)
        self.include(step, work)
        self.bus.courier.latest_work = work
        step.own_work = step.own_work or work
        known.set()

    def come_to_rest(self, works: Collection[Work], timeout: float, **options: Any) -> bool:
        def cancelled() -> bool:
            return self.closed or self.has_seen_enough()

        return self.settler.settle(works, timeout, cancelled=cancelled, **options)

    def topics_heard(self) -> Collection[str] | None:
        return self.bus.ee.event_names()

    def where_stuck(self, works: Collection[Work]) -> str:
        return self.settler.where_stuck(works)

    def questions(self) -> list[tuple[Work, str]]:
        naps = self.naps.taking.copy().values()
        return [(nap.work, nap.question[1]) for nap in naps if nap.question]

    def give_up(self, room: str) -> None:
        for nap in self.naps.where(lambda nap: nap.question and nap.question[1] == room).values():
            upstream.give_up_question(*nap.question or ())

    def run_aside(self, title: str, action: Callable[[], Any]) -> Work:
        """Run skill code that is no turn. The threads that it starts are not waited for."""
        __tracebackhide__ = True
        work = Work(action, name=title)
        self.other_works.append(work)
        self._settle_aside(title, work, self.load_timeout, "load_timeout")
        return work

    def _settle_own_emit(self) -> None:
        __tracebackhide__ = True
        if self.watch.whole_device:
            title, limit, option = "a message that the test sent", self.timeout, "timeout"
        else:
            title, limit, option = "starting the core", self.load_timeout, "load_timeout"
        self._settle_aside(title, self.bus.own_work, limit, option)

    def _settle_aside(self, title: str, work: Work, timeout: float, option: str) -> None:
        __tracebackhide__ = True
        if not with_time_to_debug(lambda: self.settler.settle([work], timeout, linger=0)):
            stuck = self.settler.where_stuck([work])
            raise SkillError(
                f"{title} timed out after {timeout:g} s\n{stuck}\nIf it is merely slow, raise "
                f"ovos({option}=...) or the ini option ovos_{option}."
            )

    def close(self) -> None:
        """End the handlers that wait for an answer or for the clock."""
        self.closed = True
        announce()
        for thread in self.naps.close():
            thread.join(self.timeout)

    def cancel_timers(self) -> None:
        for work in filter(None, (*self._steps_of, *self.other_works)):
            work.cancel_timers()
