"""The one owner of the wall clock, `time.monotonic`, `time.sleep` and `Thread.join`.

The timeline, the scheduler's clock and parked sleeps are policies on top of it.
"""

from __future__ import annotations

import functools
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from pytest_thalovant._errors import SetupError
from pytest_thalovant._real_time import real_monotonic, real_sleep

real_join = threading.Thread.join
_ALIASES = ("sleep", "monotonic", "time", "_time")
_active: list[VirtualTime] = []


class VirtualTime:
    """Runs at the usual speed between skips if `ticking`, and else stands still."""

    def __init__(self, cleanup: ExitStack, *, ticking: bool) -> None:
        #: Seconds skipped so far.
        self.skipped = 0.0
        #: Take the place of a sleep, given its caller too, and of a join. False leaves it real.
        self.sleeper: Callable[[float, FrameType], bool] = lambda seconds, caller: False
        self.joiner: Callable[[threading.Thread, float | None], bool] = lambda *_: False
        self._cleanup = cleanup
        self._stopped_at = None if ticking else real_monotonic()
        self._wall_ticks = ticking
        self._traveller: Any = None

    def monotonic(self) -> float:
        return (self._stopped_at or real_monotonic()) + self.skipped

    @property
    def freezes(self) -> list[Any]:
        """freezegun's running clocks, the ruling one last. time-machine cannot work beside it."""
        return getattr(sys.modules.get("freezegun.api"), "freeze_factories", [])

    def require_movable(self) -> None:
        __tracebackhide__ = True
        if self.freezes:
            raise SetupError(
                "freezegun has frozen the time, so `voice` cannot move it: remove freeze_time "
                "(or the freezer fixture), and begin the test with voice.clock.set(datetime(...))"
            )
        # A freeze that has ended put back the real `time.monotonic`, not ours.
        self.reach([time])

    def skip(self, seconds: float) -> None:
        """Move both clocks."""
        if self.freezes:
            # Or OVOS would wait for ever for the end of a time limit.
            self.freezes[-1].tick(seconds)
            return
        if self._traveller is None:
            self.set(time.time())
        self._traveller.shift(seconds)
        self.skipped += seconds

    def set(self, timestamp: float) -> None:
        """Set the wall clock alone."""
        if self._traveller is None:
            import time_machine

            trip = time_machine.travel(timestamp, tick=self._wall_ticks)
            self._traveller = self._cleanup.enter_context(trip)
        else:
            self._traveller.move_to(timestamp)

    def freeze_wall_clock(self) -> None:
        """Let only skips move `time.time`."""
        self._wall_ticks, self._traveller = False, None
        self.set(time.time())

    def reach(self, modules: Iterable[Any]) -> None:
        """Also rule the modules that did `from time import monotonic, sleep`."""
        for module in modules:
            names = getattr(module, "__dict__", {})
            for name in _ALIASES:
                value = names.get(name)
                if value is real_sleep or value is real_monotonic.func:
                    names[name] = _sleep if value is real_sleep else _monotonic
                    self._cleanup.callback(names.__setitem__, name, value)


def modules_that_import_time() -> list[Any]:
    """Of all that are loaded. The thousands of others are looked at only after an import."""
    return _holding_real_time(len(sys.modules))


@functools.lru_cache(maxsize=1)
def _holding_real_time(module_count: int) -> list[Any]:
    ours = {id(function) for function in (real_sleep, real_monotonic, _sleep, _monotonic)}
    return [
        module
        for module in list(sys.modules.values())
        if not ours.isdisjoint(map(id, map(getattr(module, "__dict__", {}).get, _ALIASES)))
    ]


def _innermost() -> VirtualTime | None:
    return next(iter(_active[-1:]), None)


def _sleep(seconds: float) -> None:
    if not ((ruling := _innermost()) and ruling.sleeper(seconds, sys._getframe(1))):
        real_sleep(seconds)


def _monotonic() -> float:
    return ruling.monotonic() if (ruling := _innermost()) else real_monotonic()


def _join(thread: threading.Thread, timeout: float | None = None) -> None:
    if not ((ruling := _innermost()) and ruling.joiner(thread, timeout)):
        real_join(thread, timeout)


class _RuledTime:
    """Stands in for the `time` module where a test's own patch of `time.sleep` must not reach."""

    def __getattr__(self, name: str) -> Any:
        return _sleep if name == "sleep" else getattr(time, name)


ruled_time = _RuledTime()


def restore_time() -> None:
    """A fixture that patched `time` during a test, and outlived the rig, has put ours back."""
    for name, ours, real in (
        ("sleep", _sleep, real_sleep),
        ("monotonic", _monotonic, real_monotonic.func),
    ):
        if not _active and getattr(time, name) is ours:
            setattr(time, name, real)


@contextmanager
def virtual_time(*, ticking: bool = True) -> Iterator[VirtualTime]:
    """Take over the process's time. Of nested scopes, the innermost rules."""
    with ExitStack() as cleanup:
        source = VirtualTime(cleanup, ticking=ticking)
        _active.append(source)
        cleanup.callback(_active.remove, source)
        source.reach([time])
        cleanup.callback(setattr, threading.Thread, "join", threading.Thread.join)
        threading.Thread.join = _join  # type: ignore[method-assign, assignment]
        yield source
