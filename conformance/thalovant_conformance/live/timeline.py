"""Real time, behind the calls with which a bench moves its virtual time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from . import reach
from .bus import LiveBus
from .stack import Stack

#: Seconds of silence that a test sits through. A longer wait would need the stack's clock.
LONGEST_WAIT = 3.0
SILENCE = f"it waits on a stack that has been silent for {LONGEST_WAIT:g} s"
_OUTLASTS = "it skips the time for which a handler waits"
#: Seconds after which a subscriber that is still running is taken to be waiting on purpose.
_SHORT_WORK = 0.3
#: Seconds for which the stack is still listened to after a test's last message.
_GRACE = 0.04
_MOST_ROUNDS = 200
_POLL = 0.05


@dataclass(frozen=True)
class Pace:
    #: Seconds for which the bus must also be silent before it counts as at rest.
    quiet: float = 0.0
    #: Whether to sit through a silence for as long as a bench would.
    is_patient: bool = False


class LiveWork:
    """A provocation, on a thread of its own."""

    def __init__(self) -> None:
        self.returned = False
        self.result: Any = None
        self.error: BaseException | None = None

    def stacks(self) -> str:
        return "a live run follows no threads"


class LiveTimeline:
    def __init__(self, stack: Stack, bus: LiveBus, pace: Pace) -> None:
        self._stack, self._link, self._bus, self._pace = stack, stack.link, bus, pace
        self._began = perf_counter()
        self._rested_at = 0
        self._works: list[LiveWork] = []
        self._timers: dict[threading.Timer, float] = {}

    @property
    def now(self) -> float:
        return reach.Moment(perf_counter() - self._began)

    def freeze_wall_clock(self) -> None:
        """A test that depends on it has the `in_process` marker."""

    def start(self, provoke: Callable[[], Any]) -> LiveWork:
        work = LiveWork()

        def run() -> None:
            self._bus.charge_to(work)
            try:
                work.result = provoke()
            except BaseException as error:
                work.error = error
            work.returned = True
            self._link.announce()

        self._works.append(work)
        threading.Thread(target=run, daemon=True).start()
        self._link.wait_until(lambda: work.returned, _SHORT_WORK)
        return work

    def later(self, seconds: float, action: Callable[[], Any]) -> None:
        def ring() -> None:
            try:
                action()
            finally:
                self._timers.pop(timer, None)
                self._link.announce()

        timer = threading.Timer(seconds, ring)
        timer.daemon = True
        self._timers[timer] = perf_counter() + seconds
        timer.start()

    def run_until(self, condition: Callable[[], object], within: float) -> bool:
        deadline = perf_counter() + within
        count, since = self._bus.count, perf_counter()
        while not condition():
            now = perf_counter()
            if self._bus.count != count:
                count, since = self._bus.count, now
            reach.give_up_if_unmet()
            if now > deadline:
                return False
            if now - since > LONGEST_WAIT and not self._is_idle():
                reach.beyond(_OUTLASTS)
            if now - since > LONGEST_WAIT and not self._pace.is_patient:
                self._stack.catch_up()
                reach.beyond(SILENCE)
            state = self._state()
            self._link.wait_until(lambda state=state: self._state() != state, _POLL)  # type: ignore[misc]
        return True

    def drain(self, work: LiveWork, aftermath: float) -> None:
        """Wait for the actors' delayed messages and sleeping handlers that are soon due."""
        horizon = perf_counter() + aftermath

        def is_over() -> bool:
            is_due = any(due <= horizon for due in list(self._timers.values()))
            return not is_due and not self._bus.is_handling

        self.come_to_rest()
        while not is_over() and perf_counter() < horizon + _SHORT_WORK:
            self._link.wait_until(is_over, horizon + _SHORT_WORK - perf_counter())
            self.come_to_rest()
        if self._bus.is_handling:
            reach.beyond(_OUTLASTS)
        self._bus.end_trace(work)

    def elapse(self, seconds: float) -> None:
        if seconds >= LONGEST_WAIT:
            reach.beyond("it moves the clock")
        self._bus.reopen_traces()
        self._link.wait_until(lambda: False, seconds)
        self.come_to_rest()

    def come_to_rest(self) -> None:
        """A bus has no signal for it. The core must answer twice, with nothing new in between.

        The end of a turn, or the response to a request, counts as the first answer.
        """
        for _ in range(_MOST_ROUNDS):
            reach.give_up_if_unmet()
            if self._bus.count == self._rested_at:
                return
            self._link.wait_until(self._is_idle, _SHORT_WORK)
            if not self._bus.was_answered:
                self._stack.catch_up()
            count = self._bus.count
            self._link.wait_until(self._is_idle, _SHORT_WORK)
            self._link.wait_until(lambda count=count: self._bus.count != count, self._pace.quiet)  # type: ignore[misc]
            self._stack.catch_up()
            self._rested_at = count
        raise RuntimeError("the bus never fell quiet")

    def linger(self) -> None:
        self._link.wait_until(lambda: False, self._bus.stirred_at + _GRACE - perf_counter())

    def close(self) -> None:
        for timer in list(self._timers):
            timer.cancel()

    def _is_idle(self) -> bool:
        return not self._bus.is_handling and all(work.returned for work in self._works)

    def _state(self) -> tuple[int, int]:
        return self._bus.count, sum(work.returned for work in self._works)
