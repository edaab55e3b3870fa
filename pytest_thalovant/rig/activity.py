"""Whether a thread is running or blocked, also where Python cannot see its wait.

A lock, a socket or a C queue gives no signal, so the kernel is asked. It tells a blocked thread
from one that a busy machine merely keeps waiting, which a time limit could not.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field

from pytest_thalovant._real_time import real_monotonic

#: Seconds between two looks at a thread that gives no signal.
POLL = 0.004
# A thread that waits for the interpreter's lock looks blocked too, but stirs every 5 ms.
_STILL_LOOKS = 3


@dataclass(eq=False)
class Pause:
    """A sleep or a wait that the rig can see."""

    #: None is for ever.
    seconds: float | None
    cut_short: Callable[[], None]
    #: Nothing but time ends it.
    is_sleep: bool = False
    #: On the process's monotonic clock, which may be virtual, and on the real one.
    start: float = field(default_factory=lambda: time.monotonic())
    real_start: float = field(default_factory=real_monotonic)


@dataclass
class _Sighting:
    cpu: float
    at: float
    still_looks: int = 0


pauses: dict[threading.Thread, Pause] = {}
_sightings: weakref.WeakKeyDictionary[threading.Thread, _Sighting] = weakref.WeakKeyDictionary()


def cpu_seconds(thread: threading.Thread) -> float:
    """The time that it has computed for; 0 once it has ended."""
    try:
        # Linux's clock id for a thread. `pthread_getcpuclockid` crashes if it has just ended.
        return time.clock_gettime(~(thread.native_id or 0) << 3 | 6)
    except OSError:
        return 0.0


def is_blocked(thread: threading.Thread) -> bool:
    """Ask every `POLL` seconds: a thread that has just moved must be seen still a few times."""
    if thread in pauses:
        return True
    cpu, now, last = cpu_seconds(thread), real_monotonic(), _sightings.get(thread)
    if last is None or last.cpu != cpu or _is_runnable(thread):
        _sightings[thread] = _Sighting(cpu, now)
        return False
    if now - last.at >= POLL:
        last.at, last.still_looks = now, last.still_looks + 1
    return last.still_looks >= _STILL_LOOKS


def _is_runnable(thread: threading.Thread) -> bool:
    try:
        with open(f"/proc/self/task/{thread.native_id}/stat", "rb", buffering=0) as stat:
            return stat.read(128).rpartition(b")")[2][1:2] in (b"R", b"D")
    except OSError:
        return False
