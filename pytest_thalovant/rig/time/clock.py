"""A virtual clock that drives the real scheduler service. It needs a bus and nothing else."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from pytest_thalovant.rig import upstream
from pytest_thalovant.rig.time.source import VirtualTime, virtual_time

#: The most instants that one `advance` stops at.
MAX_STOPS = 10_000
# A repeating event may well cancel itself. One that has come this far is taken to go on.
_STOPS_BEFORE_FORECAST = 1000
# Timestamps are floats and schedules count microseconds: land just after an instant, not on it.
_JUST_AFTER = 1e-5


class VirtualClock:
    """Moves time from one schedule to the next."""

    def __init__(self, bus: Any, store: Path, source: VirtualTime) -> None:
        self.source = source
        self._bus = bus
        self._store = store
        #: The live scheduler service, which has no thread. None while it is stopped.
        self.scheduler: Any = None

    @property
    def now(self) -> datetime:
        return datetime.now(timezone.utc)

    def advance(
        self,
        seconds: float,
        *,
        tick: Callable[[], None] | None = None,
        also_due: Callable[[], float | None] = lambda: None,
    ) -> None:
        """Let time pass, stopping to tick whenever a schedule or `also_due()` is due."""
        __tracebackhide__ = True
        if seconds < 0:
            raise ValueError("time cannot pass backwards; set the clock instead")
        end = time.time() + seconds
        for stops in range(MAX_STOPS):
            if stops == _STOPS_BEFORE_FORECAST and stops + self._forecast(end) > MAX_STOPS:
                break
            due = min(filter(None, (self.next_due(), also_due())), default=None)
            last = due is None or due > end + _JUST_AFTER
            self.skip(max((end if due is None or last else due + _JUST_AFTER) - time.time(), 0))
            (tick or self.tick)()
            if last or (self.scheduler and not getattr(self.scheduler, "clock_synced", True)):
                self.skip(max(end - time.time(), 0))
                return
        raise ValueError(
            f"more than {MAX_STOPS:,} scheduled events are due in that time: advance by less, or "
            "set the clock, which jumps"
        )

    def skip(self, seconds: float) -> None:
        """Move both clocks with no tick, as when the process is suspended or down."""
        self.source.skip(seconds)

    def step(self, seconds: float) -> None:
        """Move the wall clock alone, either way and with no tick, as a time server does."""
        self.set(time.time() + seconds)

    def set(self, timestamp: float) -> None:
        """Set the wall clock alone, with no tick."""
        self.source.set(timestamp)

    def tick(self) -> None:
        """Have the scheduler fire what is due, on this thread."""
        if self.scheduler:
            self.scheduler.tick()

    def next_due(self) -> float | None:
        schedules = upstream.due_times(self.scheduler) if self.scheduler else []
        return min((due for times in schedules for due in itertools.islice(times, 1)), default=None)

    def _forecast(self, end: float) -> int:
        """The instants up to `end` at which a schedule is due, counted up to the limit."""
        schedules = upstream.due_times(self.scheduler) if self.scheduler else []
        ahead = (itertools.takewhile(lambda due: due <= end, times) for times in schedules)
        return len({due for times in ahead for due in itertools.islice(times, MAX_STOPS)})

    def start_scheduler(self) -> None:
        """Start a service on the same store, which replays as it does when its thread starts."""
        self.scheduler = upstream.start_scheduler(self._bus, self._store)
        if hasattr(self.scheduler, "replay"):
            self.scheduler.replay()

    def stop_scheduler(self) -> None:
        scheduler, self.scheduler = self.scheduler, None
        if scheduler:
            upstream.stop_scheduler(scheduler)


@contextmanager
def virtual_clock(
    bus: Any, store: Path, *, start: datetime | None = None, ticking: bool = False
) -> Iterator[VirtualClock]:
    """A clock, and a scheduler on `bus` that keeps its schedules in the file `store`.

    Time stands still between moves unless `ticking`, which code that polls a clock needs.
    """
    with virtual_time(ticking=ticking) as source:
        clock = VirtualClock(bus, store, source)
        if start or not ticking:
            clock.set(start.timestamp() if start else time.time())
        clock.start_scheduler()
        try:
            yield clock
        finally:
            clock.stop_scheduler()
