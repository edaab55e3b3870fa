"""Turns two kinds of sleep into waits for a signal.

A skill that asks a question polls for the answer ten times a second; here it polls when told to.
A scheduled handler that sleeps a second or more, as a ringing alarm does, sleeps on the virtual
clock. Every other sleep is real.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from pytest_thalovant.rig import upstream
from pytest_thalovant.rig.time.source import VirtualTime, ruled_time
from pytest_thalovant.rig.work import Work, current_work, sleep_visibly
from thalovant_skillkit._testing.frames import Abandoned

SHORTEST_VIRTUAL_SLEEP = 1.0


@dataclass(eq=False)
class Nap:
    work: Work
    #: On the monotonic clock. None for a poll.
    until: float | None
    #: The skill and session id that a poll is for.
    question: tuple[Any, str] | None = None
    exception: type[BaseException] | None = None
    over: threading.Event = field(default_factory=threading.Event)


class Naps:
    def __init__(self) -> None:
        self.taking: dict[threading.Thread, Nap] = {}
        #: The works whose long sleeps are virtual.
        self.on_the_clock: set[Work] = set()
        self.closed = False

    def sleep(self, seconds: float, caller: FrameType) -> bool:
        work = current_work()
        if work and (question := upstream.question_polled_by(caller)):
            nap = Nap(work, None, question)
        elif work and work in self.on_the_clock and seconds >= SHORTEST_VIRTUAL_SLEEP:
            nap = Nap(work, time.monotonic() + seconds)
        elif seconds > 0 and threading.current_thread() is not threading.main_thread():
            sleep_visibly(seconds)
            return True
        else:
            return False
        self.taking[threading.current_thread()] = nap
        if self.closed:
            self.wake(threading.current_thread(), Abandoned)
        nap.over.wait()
        if nap.exception:
            raise nap.exception
        return True

    def where(self, wanted: Callable[[Nap], object]) -> dict[threading.Thread, Nap]:
        return {thread: nap for thread, nap in self.taking.copy().items() if wanted(nap)}

    def wake(self, thread: threading.Thread, exception: type[BaseException] | None = None) -> bool:
        """End the thread's nap, if it is taking one, by raising `exception` in it if given."""
        nap = self.taking.pop(thread, None)
        if nap:
            nap.exception = exception
            nap.over.set()
        return nap is not None

    def close(self) -> list[threading.Thread]:
        """End every napping thread, and return them."""
        self.closed = True
        return [thread for thread in self.taking.copy() if self.wake(thread, Abandoned)]


@contextmanager
def napping(source: VirtualTime) -> Iterator[Naps]:
    naps = Naps()
    source.sleeper = naps.sleep
    with upstream.interrupting_with(naps.wake), upstream.polling_with(ruled_time):
        yield naps
