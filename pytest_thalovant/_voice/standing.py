"""Tells whether a skill's long-lived workers have dealt with what a turn gave them.

A C queue, a socket, an event loop or a polled flag hands work over with no signal. So a worker
counts as busy until it is blocked again at the line where it stood before the turn.
"""

from __future__ import annotations

import asyncio
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import SHORT_WAIT, Naps, activity, frames, is_abandoned, upstream

# A worker that sleeps this briefly may be polling, so it is given one more look.
_LONGEST_POLL = 0.5
# After holding up this many turns in vain, a worker is taken to be always busy.
_TRIES = 2


class StandingThreads:
    def __init__(self, watch: Watch, naps: Naps) -> None:
        self._watch = watch
        self._naps = naps
        #: By thread or task: the lines where it has been seen idle.
        self._idle_places: dict[Any, set[object]] = defaultdict(set)
        self._old_timers: set[int] = set()
        self._first_pauses: dict[threading.Thread, object] = {}
        self._in_vain: Counter[threading.Thread] = Counter()

    def note_places(self) -> None:
        """Call it between turns."""
        self._old_timers.clear()
        for thread in self._workers(()):
            self._idle_places[thread].add(self._place(thread))
            if loop := upstream.event_loop_of(thread):
                self._old_timers |= set(map(id, upstream.timers_of(loop)))
                for task in asyncio.all_tasks(loop):
                    self._idle_places[task].add(_place_of_task(task))

    def begin_waiting(self) -> None:
        self._first_pauses.clear()

    def busy(self, others: Collection[threading.Thread]) -> list[threading.Thread]:
        """Poll it, under `wait_until`."""
        return [thread for thread in self._workers(others) if self._is_busy(thread)]

    def at_work(self, others: Collection[threading.Thread]) -> bool:
        """Whether one is busy in a way that has no known end."""
        return any(thread not in activity.pauses for thread in self.busy(others))

    def give_up(self, others: Collection[threading.Thread]) -> None:
        self._in_vain.update(self.busy(others))
        self.note_places()

    def _workers(self, others: Collection[threading.Thread]) -> Iterator[threading.Thread]:
        for thread in threading.enumerate():
            if (
                thread not in others
                and thread not in (threading.main_thread(), threading.current_thread())
                and self._in_vain[thread] < _TRIES
                and not is_abandoned(thread)
                and not _is_a_pools(thread)
                and not _is_a_waiting_timer(thread)
                and (
                    thread in self._watch.own_threads
                    or self._watch.runs_watched_code(thread)
                    or upstream.event_loop_of(thread)
                )
            ):
                yield thread

    def _is_busy(self, thread: threading.Thread) -> bool:
        if pause := activity.pauses.get(thread):
            if pause.seconds is None or pause.seconds > SHORT_WAIT:
                return False
            first = self._first_pauses.setdefault(thread, pause)
            if pause is first and pause.seconds <= _LONGEST_POLL:
                return True
        elif not activity.is_blocked(thread):
            return True
        if loop := upstream.event_loop_of(thread):
            return self._is_loop_busy(loop)
        places = self._idle_places.get(thread)
        return bool(places) and self._place(thread) not in self._idle_places[thread]

    def _is_loop_busy(self, loop: asyncio.AbstractEventLoop) -> bool:
        tasks = asyncio.all_tasks(loop)
        return any(_place_of_task(t) not in self._idle_places.get(t, ()) for t in tasks) or any(
            id(timer) not in self._old_timers and timer.when() - loop.time() <= SHORT_WAIT
            for timer in upstream.timers_of(loop)
        )

    def _place(self, thread: threading.Thread) -> object:
        own = filter(self._watch.is_watched, frames.frames_of(thread))
        return next(((frame.f_code, frame.f_lineno) for frame in own), None)


def _is_a_pools(thread: threading.Thread) -> bool:
    """A pool's jobs, and the bus's, are followed one by one."""
    return thread.name == "bus" or upstream.is_pool_worker(thread)


def _is_a_waiting_timer(thread: threading.Thread) -> bool:
    """There may be hundreds, and reading their stacks is slow."""
    if not isinstance(thread, threading.Timer) or thread.interval <= SHORT_WAIT:
        return False
    return (pause := activity.pauses.get(thread)) is not None and pause.seconds == thread.interval


def _place_of_task(task: asyncio.Task[Any]) -> object:
    return next((frame.f_lineno for frame in task.get_stack(limit=1)), None)
