"""`voice.clock`: the virtual clock, with each move read back as a turn."""

from __future__ import annotations

import functools
import time
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pytest_thalovant._voice.runner import Step
from pytest_thalovant._voice.turn import Turn
from pytest_thalovant._voice.turn_runner import TurnRunner
from pytest_thalovant.rig import VirtualClock, upstream


class Clock:
    """The time that skills and the scheduler see. Between moves it runs at the usual speed."""

    __module__ = "pytest_thalovant"

    def __init__(self, runner: TurnRunner, clock: VirtualClock) -> None:
        self._runner = runner
        self._clock = clock

    @property
    def now(self) -> datetime:
        """In the configured time zone."""
        return datetime.now(_configured_zone())

    def advance(self, **timedelta_args: float) -> Turn:
        """Let time pass. Each event fires at its own instant, a repeating one every time."""
        __tracebackhide__ = True
        span = timedelta(**timedelta_args)
        if span < timedelta(0):
            raise ValueError("time cannot pass backwards: use voice.clock.set()")
        self._clock.source.require_movable()
        step = self._runner.begin(f"the clock advances by {span}", None)
        tick = functools.partial(self._tick, step)
        self._clock.advance(span.total_seconds(), tick=tick, also_due=self._next_waking)
        return self._finish(step)

    def set(self, moment: datetime) -> Turn:
        """Jump to `moment`; a naive one is in the configured time zone.

        What is overdue fires once, late, as after a suspend. Going back fires nothing.
        """
        __tracebackhide__ = True
        if not isinstance(moment, datetime):
            raise TypeError(f"the clock is set to a datetime, not {moment!r}")
        moment = moment if moment.tzinfo else moment.replace(tzinfo=_configured_zone())
        self._clock.source.require_movable()
        step = self._runner.begin(f"the clock is set to {moment}", None)
        self._clock.skip(max(moment.timestamp() - time.time(), 0))
        self._clock.set(moment.timestamp())
        self._tick(step)
        return self._finish(step)

    def _catch_up(self, step: Step) -> None:
        """After a restart: fire what fell due while the device was off."""
        __tracebackhide__ = True
        self._tick(step)
        self._runner.settle(step, None)

    def _finish(self, step: Step) -> Turn:
        __tracebackhide__ = True
        self._runner.settle(step, None)
        due = self._clock.next_due()
        if step.own_work:
            step.note = "an event fired, and nothing was spoken"
        elif due is None:
            step.note = "nothing fired, and nothing is scheduled"
        else:
            left = timedelta(seconds=round(due - time.time()))
            step.note = f"nothing fired; the next event is due in {left}"
        return self._runner.finish(step)

    def _next_waking(self) -> float | None:
        untils = [nap.until for nap in self._runner.naps.taking.copy().values() if nap.until]
        return time.time() + min(untils) - time.monotonic() if untils else None

    def _tick(self, step: Step) -> None:
        __tracebackhide__ = True
        runner = self._runner
        now = time.monotonic() + 1e-3
        for thread, nap in runner.naps.where(lambda nap: nap.until and nap.until <= now).items():
            runner.include(step, nap.work)
            runner.naps.wake(thread)
            runner.settle(step, None, standing=False)
        # Sent afterwards, each on a thread of its own: a handler must not hold up the scheduler.
        fired = upstream.due_messages(self._clock.scheduler)
        for message in fired:
            runner.provoke(step, functools.partial(runner.bus.emit, message), on_the_clock=True)
            runner.settle(step, None, standing=False)

    def __repr__(self) -> str:
        return f"<Clock at {self.now:%Y-%m-%d %H:%M:%S %Z}>"


def _configured_zone() -> Any:
    from ovos_config import Configuration

    return ZoneInfo(Configuration()["location"]["timezone"]["code"])
