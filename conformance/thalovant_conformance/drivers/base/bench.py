"""A recorded bus in a pristine OVOS process, on which a test starts and provokes components."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from ovos_bus_client.message import Message

from pytest_thalovant.rig import Record, RigBus, StuckError, Timeline, skipping_waits, wait_until

from ... import patches
from . import sabotage
from .driver import Driver
from .trace import Seen, Trace, as_sent, received

T = TypeVar("T")

#: Seconds of skipped waiting after which a provocation that has not returned counts as stuck.
LONGEST_CALL = 120
#: A provocation's timers and time-outs that are due this soon after it still belong to it.
AFTERMATH = 2


class Pending:
    """Something under way. Time stands still until the test waits on it."""

    def __init__(self, bench: Bench, provoke: Callable[[], Any]) -> None:
        self._bench = bench
        self._first = len(bench.records)
        self.work = bench.timeline.start(provoke)

    @property
    def so_far(self) -> Trace:
        """All that the stack could do without time passing. More may come, so `none` refuses."""
        return self._trace(settled=False)

    def wait_for(self, topic: str, /, *, within: float = 30, **data: Any) -> Seen:
        """Let time pass until the message comes. Fails the test if it does not."""
        __tracebackhide__ = True
        self._bench.timeline.run_until(lambda: self.so_far.all(topic, **data), within)
        return self.so_far.some(topic, **data)[0]

    def finish(self) -> Trace:
        """Let time pass until it is over, and give everything that was sent since it began."""
        timeline = self._bench.timeline
        if not timeline.run_until(lambda: self.work.returned, LONGEST_CALL):
            raise StuckError(f"it never returned:\n{self.work.stacks()}")
        if self.work.error:
            raise self.work.error
        self._wind_down()
        timeline.drain(self.work, AFTERMATH)
        return self._trace(settled=True)

    def _trace(self, *, settled: bool) -> Trace:
        self._bench.settle()
        return Trace(received(self._bench.records[self._first :]), settled=settled)

    def _wind_down(self) -> None:
        """Wait for whatever else a kind of provocation ends with."""


class Bench(Driver):
    """Follows the threads that a provocation starts, and skips their waiting."""

    _timeline: Timeline

    @property
    def timeline(self) -> Timeline:
        self.start()
        return self._timeline

    @property
    def records(self) -> list[Record]:
        self.start()
        return self.recorder.records

    def begin_emit(self, message: str | Message, data: Any = None, **context: Any) -> Pending:
        whole = self.message(message, data, **context) if isinstance(message, str) else message
        return self.begin(lambda: self.send(whole))

    def do(self, action: Callable[[], Any]) -> Trace:
        return self.begin(action).finish()

    def begin(self, action: Callable[[], Any]) -> Pending:
        return Pending(self, action)

    def result_of(self, action: Callable[[], T]) -> T:
        """What `action` returns, with its waiting skipped."""
        pending = self.begin(action)
        pending.finish()
        result: T = pending.work.result
        return result

    def elapse(self, seconds: float) -> Trace:
        """Let time pass, on the wall clock too, and give what happened meanwhile."""
        first = len(self.records)
        self.timeline.elapse(seconds)
        return Trace(received(self.records[first:]))

    def settle(self) -> None:
        self.timeline.come_to_rest()

    def await_outside(self, topic: str, /, *, timeout: float = 20, **data: Any) -> Seen:
        """Wait in real time, for a message from a thread or socket that no provocation started."""
        __tracebackhide__ = True
        records = self.records
        if not sabotage.is_on("silence"):
            wait_until(lambda: Trace(as_sent(records)).all(topic, **data), timeout)
        return self.everything().some(topic, **data)[0]

    def log_everything(self) -> None:
        """From now on note log lines of every level, for a clause that names none."""
        self.when_started(lambda: self.cleanup.enter_context(patches.debug_logging()))

    def _open(self) -> RigBus:
        options = {} if self._mirror else {"modernize": False, "emit_legacy": False}
        try:
            bus: RigBus = self._boot(lambda: RigBus(**options))
        except AssertionError as error:
            raise RuntimeError("the stack did not start") from error
        self._timeline = self.cleanup.enter_context(skipping_waits())
        of_boot = (replace(record, at=0.0, work=None) for record in bus.recorder.records)
        bus.recorder.records[:] = [*self.recorder.records, *of_boot]
        self.recorder = bus.recorder
        self.recorder.clock = lambda: self._timeline.now
        return bus
