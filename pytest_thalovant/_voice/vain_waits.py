"""Skips the time that OVOS would spend waiting for an answer that nobody is going to give."""

from __future__ import annotations

import threading
import time
from collections.abc import Collection

from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import Party, VirtualTime, Work, activity, frames, real_monotonic


def skip_a_vain_wait(works: Collection[Work], watch: Watch, source: VirtualTime) -> bool:
    """End the first of OVOS's waits in `works`. Call it when nothing runs and nothing is queued.

    A skill's own sleeps and timers stay real, and one that ends sooner may still bring the answer.
    """
    pauses = activity.pauses.copy()
    strands = {strand: busy for work in works for strand, busy in work.strands().items()}
    # One that is blocked in a socket, say, is on its way to an answer.
    if any(busy and strand.thread not in pauses for strand, busy in strands.items()):
        return False
    awaited = {strand.thread for strand, busy in strands.items() if busy or strand.is_handler}
    now, real_now = time.monotonic(), real_monotonic()
    vain: list[tuple[float, activity.Pause]] = []
    real = [float("inf")]
    for thread, pause in pauses.items():
        if pause.seconds is None:
            continue
        really_left = pause.real_start + pause.seconds - real_now
        if not _is_by_ovos(thread, watch):
            real.append(really_left)
        elif thread in awaited:
            # freezegun shows each caller another `time.monotonic`.
            vain.append(
                (really_left if source.freezes else pause.start + pause.seconds - now, pause)
            )
    if not vain:
        return False
    left, pause = min(vain, key=lambda entry: entry[0])
    if min(real) < left:
        return False
    source.skip(max(left, 0))
    pause.cut_short()
    return True


def _is_by_ovos(thread: threading.Thread, watch: Watch) -> bool:
    for frame in frames.frames_of(thread):
        party = frames.party_of(frame)
        if party not in Party.PLUMBING:
            package = frames.module_of(frame).partition(".")[0]
            of_ovos = party in Party.FRAMEWORK or package in watch.engine_packages
            return of_ovos and not watch.is_watched(frame)
    return False
