"""Decides when a turn is over. No bus message says so: a dialogue has one end marker in all."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from pytest_thalovant._debugging import is_debugging
from pytest_thalovant._voice.standing import StandingThreads
from pytest_thalovant._voice.vain_waits import Hurried, skip_a_vain_wait, sleeps_at_start_up
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import (
    POLL,
    Naps,
    Strand,
    VirtualTime,
    Work,
    frames,
    real_monotonic,
    upstream,
    wait_until,
)

#: How long a turn waits for the threads that a skill started itself, which may never end.
LINGER = 2.0
# An answer crosses two polling loops, and the first reads before it sleeps.
_IDLE_POLLS = 3


class Settler:
    def __init__(
        self, watch: Watch, naps: Naps, bus: Any, claimed: Callable[[], set[Work]]
    ) -> None:
        self.standing = StandingThreads(watch, naps)
        self._records = bus.recorder.records
        self._courier = bus.courier
        self._claimed = claimed
        #: With it, OVOS's waits for what nobody will send take no real time.
        self.time: VirtualTime | None = None
        #: Takes the place of that skipping, for exploring.
        self.hurry: Callable[[Collection[Work]], object] | None = None
        self._own_pauses: Hurried | None = None
        self._watch = watch
        self._naps = naps

    @contextmanager
    def starting_up(self) -> Iterator[None]:
        self._own_pauses = sleeps_at_start_up(self.time, self._watch) if self.time else None
        try:
            yield
        finally:
            self._own_pauses = None

    def settle(
        self,
        works: Collection[Work],
        timeout: float,
        *,
        linger: float = LINGER,
        standing: bool = True,
        cancelled: Callable[[], object] = lambda: False,
    ) -> bool:
        """Wait until each handler has returned or is napping. False if time ran out first.

        With `standing`, also for the workers that were there before, if they were given something.
        """
        deadline = real_monotonic() + timeout
        background: set[threading.Thread] = set()
        idle_polls = 0
        polled: object = None
        lingering = linger > 0
        first_record = len(self._records)

        def wait(condition: Callable[[], bool], at_most: float) -> bool:
            limit = min(at_most, deadline - real_monotonic(), threading.TIMEOUT_MAX)
            return wait_until(lambda: cancelled() or condition(), limit, POLL)

        def handlers_returned() -> bool:
            quiet = self._courier.is_quiet()
            if not self._holding_up(works, None):
                return True
            if quiet:
                self._skip_a_vain_wait(works)
            return False

        def all_quiet() -> bool:
            if not (handlers_returned() and self._others_are_quiet(works)):
                return False
            if self._holding_up(works, background):
                self._skip_a_vain_wait(works)
                return False
            return not (standing and self.standing.busy(self._spoken_for(works)))

        def linger_on() -> bool:
            """On a busy machine, a thread that is still running gets its seconds as CPU time."""
            enough = time.process_time() + linger
            if wait(all_quiet, linger):
                return True
            wait(lambda: time.process_time() > enough or not self._courier.is_at_work(), timeout)
            return wait(all_quiet, 0)

        while not cancelled():
            if real_monotonic() > deadline and is_debugging():
                return False
            if not wait(handlers_returned, timeout):
                return False
            self.standing.begin_waiting()
            if lingering and not linger_on():
                if is_debugging():
                    continue
                background.update(thread for work in works for thread in work.threads())
                self.standing.give_up(self._spoken_for(works))
                lingering = False
                continue
            polls = self._naps.where(lambda nap: nap.question and nap.work in works)
            if not polls:
                break
            state = (polls.keys(), sum(r.work in works for r in self._records[first_record:]))
            idle_polls = idle_polls + 1 if state == polled else 0
            if idle_polls == _IDLE_POLLS:
                break
            polled = state
            for thread in polls:
                self._naps.wake(thread)
        return True

    def where_stuck(self, works: Collection[Work]) -> str:
        stuck = [thread for work in works for thread in work.threads()]
        in_skill = [thread for thread in stuck if self._watch.runs_watched_code(thread)]
        awake = [thread for thread in in_skill if thread not in self._naps.taking]
        return frames.where(awake or in_skill or stuck)

    def _skip_a_vain_wait(self, works: Collection[Work]) -> None:
        # While a started turn runs, the test itself may be about to answer.
        if not self.time or (self._claimed() and not self.hurry) or not self._courier.is_quiet():
            return
        if self.standing.at_work(self._spoken_for(works)):
            return
        if self.hurry:
            self.hurry(works)
        else:
            skip_a_vain_wait(works, self._watch, self.time, self._own_pauses)

    def _spoken_for(self, works: Collection[Work]) -> set[threading.Thread]:
        return {thread for work in {*works, *self._claimed()} for thread in work.threads()}

    def _others_are_quiet(self, works: Collection[Work]) -> bool:
        """Whether what other threads sent has been dealt with. A started turn goes its own way."""
        return self._courier.is_quiet() or bool(self._claimed() - set(works))

    def _holding_up(
        self, works: Collection[Work], background: Collection[threading.Thread] | None
    ) -> bool:
        """Whether a thread is to be waited for. With no `background`, no skill's own thread is."""
        return any(
            self._holds_up(strand, busy, background)
            for work in works
            for strand, busy in work.strands().items()
        )

    def _holds_up(
        self, strand: Strand, busy: bool, background: Collection[threading.Thread] | None
    ) -> bool:
        thread = strand.thread
        if thread is None:
            return True
        own = thread in self._watch.own_threads
        if strand.is_handler or (upstream.is_killable(thread) and not own):
            # A handler counts even in a long wait: it has yet to return.
            return busy or thread not in self._naps.taking
        if not busy or (background is not None and thread not in background):
            return busy
        return not (
            own or (upstream.is_pool_worker(thread) and self._watch.runs_watched_code(thread))
        )
