"""Skips the time that OVOS would spend waiting for an answer that nobody is going to give."""

from __future__ import annotations

import linecache
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Collection

from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import (
    SHORTEST_VIRTUAL_SLEEP,
    Party,
    VirtualTime,
    Work,
    activity,
    frames,
    real_monotonic,
)

# A wait this short is one round of a polling loop, whose whole length cannot be seen.
_ONE_POLL = 1.0
# Seconds in all, so that a loop which never ends does not run away with the clock.
_SLEEP_AT_START_UP = 30
_TAKES_A_LOCK = re.compile(r"\s*with\b|.*\.acquire\(")


Hurried = Callable[[activity.Pause], bool]


def sleeps_at_start_up(source: VirtualTime, watch: Watch) -> Hurried:
    """A skill that hears `mycroft.ready` may sleep to let the rest of a device catch up."""
    limit = source.skipped + _SLEEP_AT_START_UP

    def is_hurried(pause: activity.Pause) -> bool:
        is_long = SHORTEST_VIRTUAL_SLEEP <= (pause.seconds or 0) <= limit - source.skipped
        # A thread or a process may be fetching what the sleep is for, and needs real time.
        threads = (one for one in list(watch.own_threads) if not isinstance(one, threading.Timer))
        is_alone = not any(thread.is_alive() for thread in threads) and _has_no_child()
        return pause.is_sleep and is_long and is_alone

    return is_hurried


def _has_no_child() -> bool:
    try:
        if sys.platform == "linux":
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return True
    return False


def skip_a_vain_wait(
    works: Collection[Work], watch: Watch, source: VirtualTime, own: Hurried | None = None
) -> bool:
    """End the first of OVOS's waits in `works`. Call it when nothing runs and nothing is queued.

    A skill's own sleeps and timers stay real, and one that ends sooner may still bring the answer.
    Those in `works` that `own` chooses are skipped too.
    """
    pauses = activity.pauses.copy()
    strands = {strand: busy for work in works for strand, busy in work.strands().items()}
    # One that is blocked in a socket, say, is on its way to an answer.
    unseen = (s.thread for s, busy in strands.items() if busy and s.thread not in pauses)
    if not all(thread and _is_behind_a_lock_of_ovos(thread) for thread in unseen):
        return False
    awaited = {strand.thread for strand, busy in strands.items() if busy or strand.is_handler}
    handlers = {strand.thread for strand in strands if strand.is_handler}
    theirs = {strand.thread for strand in strands}
    now, real_now = time.monotonic(), real_monotonic()
    vain: list[tuple[float, activity.Pause]] = []
    real = [float("inf")]
    skill_pauses = False
    for thread, pause in pauses.items():
        if pause.seconds is None:
            continue
        really_left = pause.real_start + pause.seconds - real_now
        by_ovos = _is_by_ovos(thread, watch)
        hurried = not by_ovos and thread in theirs and bool(own and own(pause))
        if not (by_ovos or hurried):
            real.append(really_left)
            skill_pauses |= thread in handlers and really_left > 0
        elif hurried or thread in awaited:
            # freezegun shows each caller another `time.monotonic`.
            vain.append(
                (really_left if source.freezes else pause.start + pause.seconds - now, pause)
            )
    if not vain:
        return False
    left, pause = min(vain, key=lambda entry: entry[0])
    if min(real) < left or (skill_pauses and (pause.seconds or 0) <= _ONE_POLL):
        return False
    source.skip(max(left, 0))
    pause.cut_short()
    return True


def _is_behind_a_lock_of_ovos(thread: threading.Thread) -> bool:
    """Its holder is another thread, whose own wait decides. A lock gives no signal but its line."""
    frame = next(iter(frames.frames_of(thread)), None)
    if frame is None or frames.party_of(frame) not in Party.FRAMEWORK:
        return False
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0)
    return bool(_TAKES_A_LOCK.match(line)) and activity.is_blocked(thread)


def _is_by_ovos(thread: threading.Thread, watch: Watch) -> bool:
    for frame in frames.frames_of(thread):
        party = frames.party_of(frame)
        if party not in Party.PLUMBING:
            package = frames.module_of(frame).partition(".")[0]
            of_ovos = party in Party.FRAMEWORK or package in watch.engine_packages
            return of_ovos and not watch.is_watched(frame)
    return False
