"""Knows, by signal, when everything that one provocation set going has come to rest.

OVOS spreads a turn over daemon threads, timers, executors and queues, and no bus message says
that all of them are done. While `following_threads()` is open, a `Work` inherits every thread
that its threads start, every executor job that they submit and every waiter that they wake.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pytest_thalovant._real_time import real_monotonic
from pytest_thalovant.rig import activity, endings
from thalovant_skillkit._testing.frames import Abandoned, where

#: A wait up to this long is part of the work (a poll for answers, a delayed reply). A longer one
#: is rest (a watchdog timer, an idle queue).
SHORT_WAIT = 1.5
# Seconds that a job may wait for a thread of its pool before it counts as blocked.
_LONGEST_QUEUEING = 0.5

thread_start = threading.Thread.start
condition_wait = threading.Condition.wait
_lock = threading.RLock()


class _Signal(threading.Condition):
    """A condition that is not itself followed."""

    wait = condition_wait
    # The lock's own, which are in C. A thread that is killed within Python's would keep the lock.
    __enter__ = _lock.__enter__
    __exit__ = _lock.__exit__


#: Held while work changes state, and while `wait_until` tries its condition.
changing = _Signal(_lock)
#: Notified only when a strand pauses or ends, which spares those who poll most wakings.
pausing = _Signal(_lock)
# A child must not inherit it from a thread that it does not have. Nor may the parent hold it over
# the fork: another library's hook may wait there for a thread that needs it.
os.register_at_fork(after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]
_local = threading.local()
_unpaused: set[Strand] = set()
#: Told of each timed wait of a work's thread; returns how long it may really last.
timed_wait_hooks: list[Callable[[Waiter, float], float]] = []
#: Asked on its thread when a wait has run out, with the process's CPU seconds since the wait began.
#: It goes on for as long as one says so.
overtime_hooks: list[Callable[[float], bool]] = []


@dataclass(eq=False)
class Strand:
    """One thread, one executor job, or one call of a subscriber."""

    owner: Work | None
    #: A turn waits for a handler to return, even through a long wait.
    is_handler: bool = False
    #: The work that woke it, which follows it until it next waits.
    borrower: Work | None = None
    #: None until it runs.
    thread: threading.Thread | None = None
    #: The executor whose job it is.
    pool: ThreadPoolExecutor | None = None
    #: When it last set off; and its thread's CPU time when it was first seen running after that.
    since: float = 0.0
    cpu_mark: float | None = None

    def wake(self) -> None:
        with changing:
            self.since, self.cpu_mark = real_monotonic(), None
            for work in filter(None, (self.owner, self.borrower)):
                work._busy.add(self)
                _unpaused.add(self)

    def pause(self, *, rest: bool, lent: bool = False, hushed: bool = False) -> None:
        """It waits. Unless it is to `rest`, its owner stays busy; if `lent`, its borrower too."""
        with changing:
            _unpaused.discard(self)
            if not lent:
                if self.borrower and self.borrower is not self.owner:
                    self.borrower._busy.discard(self)
                self.borrower = None
            if self.owner and rest:
                self.owner._busy.discard(self)
            changing.notify_all()
            if not hushed:
                pausing.notify_all()

    def finish(self, *, hushed: bool = False) -> None:
        """If `hushed`, the caller starts other work or notifies `pausing` itself."""
        with changing:
            if self.owner:
                self.owner._alive.discard(self)
            self.pause(rest=True, hushed=hushed)

    def run(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        outer, _local.strand = getattr(_local, "strand", None), self
        self.thread = threading.current_thread()
        announce()
        try:
            return function(*args, **kwargs)
        finally:
            _local.strand = outer

    def start(self, thread: threading.Thread) -> None:
        run = thread.run

        def followed_run() -> None:
            try:
                self.run(run)
            except Abandoned:
                pass
            except BaseException:
                # As `threading` would, but before the work counts as settled.
                threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), thread)))
            finally:
                vars(thread).pop("run", None)
                self.finish()

        thread.run = followed_run  # type: ignore[method-assign]
        if self.owner and isinstance(thread, threading.Timer):
            self.owner._timers.append(thread)
        self.wake()
        try:
            with plumbing():
                thread_start(thread)
        except RuntimeError:
            self.finish()
            raise


class Waiter:
    """One wait or sleep of a thread."""

    def __init__(self, strand: Strand) -> None:
        self.work = strand.owner
        self.over = False
        self._strand = strand
        self._thread = threading.current_thread()
        self._notified = False
        self._lock = threading.Lock()
        self._lock.acquire()

    def block(self, timeout: float | None, *, sleep: bool = False) -> bool:
        """A sleeping thread is still at the work that woke it; a waiting one is done with that."""
        endings.at_a_pause()
        with changing:
            if not self.over:
                if timeout is not None and self.work and timed_wait_hooks:
                    timeout = timed_wait_hooks[-1](self, timeout)
                activity.pauses[self._thread] = activity.Pause(timeout, self.time_out, sleep)
                long = timeout is None or timeout > SHORT_WAIT
                self._strand.pause(rest=long and not sleep, lent=sleep)
        cpu, limit = time.process_time(), -1 if timeout is None else timeout
        try:
            while not self._lock.acquire(timeout=limit) and self._has_overtime(cpu):
                limit = activity.POLL
        finally:
            self.time_out()
        endings.at_a_pause()
        return self._notified

    def _has_overtime(self, cpu_at_start: float) -> bool:
        with changing:
            return any(hook(time.process_time() - cpu_at_start) for hook in overtime_hooks)

    def release(self) -> None:
        """Called by `Condition.notify`, on the notifying thread."""
        with changing:
            self._notified = True
            self._strand.borrower = current_work()
            self._strand.wake()
            self.time_out()

    def time_out(self) -> None:
        with changing:
            if not self.over:
                self.over = True
                activity.pauses.pop(self._thread, None)
                self._strand.wake()
                self._lock.release()


class Work:
    """Runs `provoke`, if given, on a thread of its own, and follows what it causes."""

    def __init__(self, provoke: Callable[[], Any] | None = None, *, name: str = "work") -> None:
        #: Whether `provoke` itself has returned or raised.
        self.returned = provoke is None
        self.result: Any = None
        self.error: BaseException | None = None
        self._busy: set[Strand] = set()
        self._alive: set[Strand] = set()
        self._timers: list[threading.Thread] = []
        if provoke:
            thread = threading.Thread(target=self._provoke, args=(provoke,), name=name, daemon=True)
            self.adopt(is_handler=True).start(thread)

    @property
    def at_rest(self) -> bool:
        """Whether each of its threads has ended or is in a long wait."""
        return not self._busy

    @property
    def settled(self) -> bool:
        return self.returned and self.at_rest

    def strands(self) -> dict[Strand, bool]:
        """What is unfinished, and whether each is busy."""
        with changing:
            return {strand: strand in self._busy for strand in self._alive | self._busy}

    def threads(self) -> set[threading.Thread]:
        return {strand.thread for strand in self.strands() if strand.thread}

    def stacks(self) -> str:
        return where(self.threads())

    def cancel_timers(self) -> None:
        """Cancel the timers that it started, so that they cannot fire into later work."""
        for timer in self._timers:
            timer.cancel()  # type: ignore[attr-defined]

    def adopt(self, *, is_handler: bool = False) -> Strand:
        """A strand that keeps the work busy from now on."""
        strand = Strand(self, is_handler)
        with changing:
            self._alive.add(strand)
            self._busy.add(strand)
        return strand

    def _provoke(self, provoke: Callable[[], Any]) -> None:
        try:
            self.result = provoke()
        except BaseException as error:
            self.error = error
        self.returned = True


def wait_until(condition: Callable[[], object], timeout: float, poll: float | None = None) -> bool:
    """Wait for `condition`, which is tried when work pauses, at `announce`, and at each `poll`."""
    # One that is polled this often has no need to be woken for each message.
    woken_by = pausing if poll == activity.POLL else changing
    deadline = real_monotonic() + timeout
    with changing:
        while not condition():
            if (left := deadline - real_monotonic()) <= 0:
                return False
            woken_by.wait(min(left, poll or threading.TIMEOUT_MAX))
    return True


def signal() -> threading.Condition:
    """One more condition on the lock of `changing`."""
    return _Signal(_lock)


def announce() -> None:
    """Make `wait_until` look again."""
    with changing:
        changing.notify_all()


def is_stalled(works: Sequence[Work]) -> bool:
    """Whether each is at rest, but for jobs that are queued behind resting ones of `works`."""

    def is_behind_others(job: Strand) -> bool:
        if job.thread or job.pool is None:
            return False
        taken = [s for each in works for s in each._alive if s.pool is job.pool and s.thread]
        return len(taken) >= job.pool._max_workers

    with changing:
        return all(is_behind_others(strand) for each in works for strand in each._busy)


def running_strands() -> Iterator[Strand]:
    """The followed strands that are neither paused nor blocked. Poll it, under `wait_until`."""
    for strand in list(_unpaused):
        if strand.thread is None:
            if real_monotonic() - strand.since < _LONGEST_QUEUEING:
                yield strand
        elif endings.is_abandoned(strand.thread):
            _unpaused.discard(strand)
        elif not activity.is_blocked(strand.thread):
            yield strand


def sleep_visibly(seconds: float) -> None:
    Waiter(current_strand() or Strand(None)).block(seconds, sleep=True)


def current_work() -> Work | None:
    """The work that the calling thread is doing."""
    strand = current_strand()
    return (strand.borrower or strand.owner) if strand else None


def current_strand() -> Strand | None:
    return None if getattr(_local, "in_plumbing", False) else getattr(_local, "strand", None)


@contextmanager
def plumbing() -> Iterator[None]:
    """Hide the standard library's and the rig's own threads and handshakes."""
    outer, _local.in_plumbing = getattr(_local, "in_plumbing", False), True
    try:
        yield
    finally:
        _local.in_plumbing = outer
