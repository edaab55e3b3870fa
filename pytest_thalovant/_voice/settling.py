"""Decides when a turn is over. No bus message says so: a dialogue has one end marker in all."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection

from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import Naps, Record, Work, frames, real_monotonic, upstream, wait_until

#: How long a turn waits for the threads that a skill started itself, which may never end.
LINGER = 2.0
# An answer crosses two polling loops, and the first reads before it sleeps.
_IDLE_POLLS = 3


class Settler:
    def __init__(self, watch: Watch, naps: Naps, records: list[Record]) -> None:
        self._records = records
        self._watch = watch
        self._naps = naps

    def settle(
        self,
        works: Collection[Work],
        timeout: float,
        *,
        linger: float = LINGER,
        cancelled: Callable[[], object] = lambda: False,
    ) -> bool:
        """Wait until each handler has returned or is napping. False if time ran out first."""
        deadline = real_monotonic() + timeout
        background: set[threading.Thread] = set()
        idle_polls = 0
        polled: object = None

        def wait(condition: Callable[[], bool], at_most: float) -> bool:
            limit = min(at_most, deadline - real_monotonic(), threading.TIMEOUT_MAX)
            return wait_until(lambda: cancelled() or condition(), limit)

        while not cancelled():
            if not wait(lambda: not self._holding_up(works, None), timeout):
                return False
            if not wait(lambda: not self._holding_up(works, background), linger):
                if self._holding_up(works, None):
                    continue
                background.update(filter(None, (t for work in works for t in work.threads())))
            polls = self._naps.where(lambda nap: nap.question and nap.work in works)
            state = (polls.keys(), sum(record.work in works for record in self._records))
            idle_polls = idle_polls + 1 if state == polled else 0
            if not polls or idle_polls == _IDLE_POLLS:
                break
            polled = state
            for thread in polls:
                self._naps.wake(thread)
        return True

    def where_stuck(self, works: Collection[Work]) -> str:
        stuck = [thread for work in works for thread in work.threads() if thread]
        in_skill = [thread for thread in stuck if self._watch.runs_watched_code(thread)]
        awake = [thread for thread in in_skill if thread not in self._naps.taking]
        return frames.where(awake or in_skill or stuck)

    def _holding_up(
        self, works: Collection[Work], background: Collection[threading.Thread] | None
    ) -> bool:
        """Whether a thread is to be waited for. With no `background`, no skill's own thread is."""
        for work in works:
            for thread, busy in work.threads().items():
                if thread is None:
                    return True
                if thread is work.thread or upstream.is_killable(thread):
                    # A handler counts even in a long wait: it has yet to return.
                    if busy or thread not in self._naps.taking:
                        return True
                elif busy and (
                    thread not in self._watch.own_threads
                    or (background is not None and thread not in background)
                ):
                    return True
        return False
