"""Ends the threads that a test leaves behind, also those that catch every exception."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterable

from pytest_thalovant._real_time import real_monotonic, real_sleep
from pytest_thalovant.rig import activity
from thalovant_skillkit._testing import frames

# Clean-up code may pause a few times on its way out. A thread that pauses more is not leaving.
_CHANCES = 3
_PATIENCE = 1.0
_chances: weakref.WeakKeyDictionary[threading.Thread, int] = weakref.WeakKeyDictionary()


def is_abandoned(thread: threading.Thread) -> bool:
    return thread in _chances


def at_a_pause() -> None:
    """Raise in an abandoned thread. One that keeps swallowing that is stopped here for good."""
    thread = threading.current_thread()
    if thread not in _chances:
        return
    _chances[thread] -= 1
    if _chances[thread] >= 0:
        raise frames.Abandoned
    never = threading.Lock()
    while never.acquire():
        pass


def end_threads(threads: Iterable[threading.Thread]) -> None:
    """Return once each has ended, or is blocked with an exception waiting for it."""
    left = [thread for thread in threads if thread not in _chances]
    _chances.update(dict.fromkeys(left, _CHANCES))
    for thread in left:
        pause = activity.pauses.get(thread)
        frames.abandon(thread, interrupt=pause is None)
        if pause:
            pause.cut_short()
    deadline = real_monotonic() + _PATIENCE
    while left and real_monotonic() < deadline:
        real_sleep(activity.POLL / 4)
        left = [thread for thread in left if thread.is_alive() and not activity.is_blocked(thread)]
        for thread in left if deadline - real_monotonic() < _PATIENCE * 0.9 else ():
            # It computes without a pause, so try to hit it outside its `try`.
            frames.abandon(thread)
