"""Skips the waiting: time-outs, timers and sleeps end in order, once nothing else can run.

A half-second poll then costs nothing, and a busy machine cannot change which of two waits ends
first. Only the threads of a `Work` are affected.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pytest_thalovant.rig.time.source import (
    VirtualTime,
    modules_that_import_time,
    real_join,
    virtual_time,
)
from pytest_thalovant.rig.work import (
    SHORT_WAIT,
    Waiter,
    Work,
    current_work,
    is_stalled,
    timed_wait_hooks,
    wait_until,
)

# A wait still ends by itself this much later, in case a thread that looks busy is in fact blocked
# on a plain lock that the waiter holds.
_SAFETY_MARGIN = SHORT_WAIT + 3
_JOIN_STEP = 0.01


class StuckError(RuntimeError):
    """Work neither finished nor came to rest."""


class Timeline:
    def __init__(self, source: VirtualTime, cleanup: ExitStack, patience: float) -> None:
        #: Seconds skipped so far. Computing takes none of them.
        self.now = 0.0
        self._cleanup = cleanup
        self._patience = patience
        self._works: list[Work] = []
        self._deadlines: list[tuple[float, Waiter]] = []
        self._source = source
        source.sleeper, source.joiner = self._sleep, self._join

    def start(self, provoke: Callable[[], Any]) -> Work:
        """Begin work, and return once it can go no further without time passing."""
        work = Work(provoke)
        self._works.append(work)
        self._cleanup.callback(work.cancel_timers)
        self.come_to_rest()
        return work

    def come_to_rest(self) -> None:
        if not wait_until(lambda: is_stalled(self._works), self._patience):
            stacks = "\n".join(work.stacks() for work in self._works if not work.at_rest)
            raise StuckError(f"still running after {self._patience:g} s:\n{stacks}")

    def run_until(self, done: Callable[[], object], within: float) -> bool:
        """Let up to `within` seconds pass, stopping early when `done` or nothing is due."""
        limit = self.now + within
        self.come_to_rest()
        while not done():
            due = min(self._pending(), key=lambda entry: entry[0], default=None)
            if due is None or due[0] > limit:
                return False
            self._skip_to(due[0])
            due[1].time_out()
            self.come_to_rest()
        return True

    def elapse(self, seconds: float) -> None:
        end = self.now + seconds
        self.run_until(lambda: False, seconds)
        self._skip_to(end)

    def drain(self, work: Work, within: float) -> None:
        """Let the waits of `work` that are due `within` seconds run out."""
        limit = self.now + within
        self.run_until(
            lambda: not any(w.work is work and due <= limit for due, w in self._pending()), within
        )

    def freeze_wall_clock(self) -> None:
        """Let only waiting move `time.time`, for code that measures a short window with it."""
        self._source.freeze_wall_clock()

    def _pending(self) -> list[tuple[float, Waiter]]:
        return [entry for entry in list(self._deadlines) if not entry[1].over]

    def _postpone(self, waiter: Waiter, timeout: float) -> float:
        self._deadlines = [*self._pending(), (self.now + timeout, waiter)]
        return min(timeout + _SAFETY_MARGIN, threading.TIMEOUT_MAX)

    def _skip_to(self, moment: float) -> None:
        if moment > self.now:
            self._source.skip(moment - self.now)
            self.now = moment

    def _sleep(self, seconds: float, caller: object = None) -> bool:
        if followed := bool(current_work() and seconds > 0):
            threading.Event().wait(seconds)
        return followed

    def _join(self, thread: threading.Thread, timeout: float | None) -> bool:
        """Join in steps that the timeline can see; a plain join looks like a busy thread."""
        if not current_work():
            return False
        deadline = self.now + (float("inf") if timeout is None else timeout)
        real_join(thread, 0)
        while thread.is_alive() and self._postpone in timed_wait_hooks and self.now < deadline:
            self._sleep(_JOIN_STEP)
            real_join(thread, _JOIN_STEP / 10)
        return True


@contextmanager
def skipping_waits(patience: float = 30) -> Iterator[Timeline]:
    """A timeline; use it inside `following_threads`. `patience` bounds real, unbroken running."""
    with virtual_time() as source, ExitStack() as cleanup:
        timeline = Timeline(source, cleanup, patience)
        source.reach(modules_that_import_time())
        timed_wait_hooks.append(timeline._postpone)
        cleanup.callback(timed_wait_hooks.remove, timeline._postpone)
        yield timeline
