"""A virtual clock that drives the real scheduler service. It needs a bus and nothing else."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any
from unittest import mock

from pytest_thalovant.rig import upstream

#: The most instants that one `advance` stops at.
MAX_STOPS = 10_000
# Timestamps are floats and schedules count microseconds: land just after an instant, not on it.
_JUST_AFTER = 1e-5


class VirtualClock:
    """Moves the wall clock (`time.time`, `datetime.now`) and `time.monotonic` of the process."""

    def __init__(self, bus: Any, store: Path, cleanup: ExitStack, *, ticking: bool) -> None:
        self._bus = bus
        self._store = store
        self._cleanup = cleanup
        self._ticking = ticking
        self._traveller: Any = None
        self._skipped = 0.0
        self._real_monotonic = time.monotonic
        self._frozen_monotonic = time.monotonic()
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
        for _ in range(MAX_STOPS):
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
        self.step(seconds)
        self._skipped += seconds

    def step(self, seconds: float) -> None:
        """Move the wall clock alone, either way and with no tick, as a time server does."""
        self.set(time.time() + seconds)

    def set(self, timestamp: float) -> None:
        """Set the wall clock alone, with no tick."""
        if self._traveller is None:
            import time_machine

            trip = time_machine.travel(timestamp, tick=self._ticking)
            self._traveller = self._cleanup.enter_context(trip)
        else:
            self._traveller.move_to(timestamp)

    def tick(self) -> None:
        """Have the scheduler fire what is due, on this thread."""
        if self.scheduler:
            self.scheduler.tick()

    def next_due(self) -> float | None:
        return upstream.next_due(self.scheduler) if self.scheduler else None

    def start_scheduler(self) -> None:
        """Start a service on the same store, which replays as it does when its thread starts."""
        self.scheduler = upstream.start_scheduler(self._bus, self._store)
        if hasattr(self.scheduler, "replay"):
            self.scheduler.replay()

    def stop_scheduler(self) -> None:
        scheduler, self.scheduler = self.scheduler, None
        if scheduler:
            upstream.stop_scheduler(scheduler)

    def _monotonic(self) -> float:
        return (self._real_monotonic() if self._ticking else self._frozen_monotonic) + self._skipped


@contextmanager
def virtual_clock(
    bus: Any, store: Path, *, start: datetime | None = None, ticking: bool = False
) -> Iterator[VirtualClock]:
    """A clock, and a scheduler on `bus` that keeps its schedules in the file `store`.

    Time stands still between moves unless `ticking`, which code that polls a clock needs.
    """
    with ExitStack() as cleanup:
        clock = VirtualClock(bus, store, cleanup, ticking=ticking)
        cleanup.enter_context(mock.patch.object(time, "monotonic", clock._monotonic))
        if start or not ticking:
            clock.set(start.timestamp() if start else time.time())
        clock.start_scheduler()
        try:
            yield clock
        finally:
            clock.stop_scheduler()
