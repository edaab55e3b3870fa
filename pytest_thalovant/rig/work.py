"""Knows, by signal, when everything that one provocation set going has come to rest.

OVOS spreads a turn over daemon threads, timers, executors and queues, and no bus message says
that all of them are done. While `following_threads()` is open, a `Work` inherits every thread
that its threads start, every executor job that they submit and every waiter that they wake.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic as real_monotonic
from typing import Any

from thalovant_skillkit._testing.frames import Abandoned, Party, party_of_module, where

#: A wait up to this long is part of the work (a poll for answers, a delayed reply). A longer one
#: is rest (a watchdog timer, an idle queue).
SHORT_WAIT = 1.5

_thread_start = threading.Thread.start
_condition_wait = threading.Condition.wait
_executor_submit = ThreadPoolExecutor.submit


class _Signal(threading.Condition):
    """A condition that is not itself followed."""

    wait = _condition_wait


_changed = _Signal(threading.RLock())
_local = threading.local()
#: Told of each timed wait of a work's thread; returns how long it may really last.
timed_wait_hooks: list[Callable[[Waiter, float], float]] = []
#: Told of each thread about to start, on the thread that starts it.
thread_start_hooks: list[Callable[[threading.Thread], None]] = []
_followers = 0


@dataclass(eq=False)
class _Strand:
    """One thread, or one executor job."""

    owner: Work | None
    #: The work that woke it, which follows it until it next waits.
    borrower: Work | None = None
    #: None until it runs.
    thread: threading.Thread | None = None

    def wake(self) -> None:
        with _changed:
            for work in filter(None, (self.owner, self.borrower)):
                work._busy.add(self)

    def rest(self, *, owner_too: bool = True) -> None:
        with _changed:
            if self.borrower and self.borrower is not self.owner:
                self.borrower._busy.discard(self)
            self.borrower = None
            if self.owner and owner_too:
                self.owner._busy.discard(self)
            _changed.notify_all()

    def run(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        outer, _local.strand = getattr(_local, "strand", None), self
        self.thread = threading.current_thread()
        announce()
        try:
            return function(*args, **kwargs)
        finally:
            _local.strand = outer


class Waiter:
    """One wait of a followed thread."""

    def __init__(self, strand: _Strand) -> None:
        self.work = strand.owner
        self.over = False
        self._strand = strand
        self._notified = False
        self._lock = threading.Lock()
        self._lock.acquire()

    def block(self, timeout: float | None) -> bool:
        with _changed:
            if not self.over:
                if timeout is not None and self.work and timed_wait_hooks:
                    timeout = timed_wait_hooks[-1](self, timeout)
                self._strand.rest(owner_too=timeout is None or timeout > SHORT_WAIT)
        try:
            self._lock.acquire(timeout=-1 if timeout is None else timeout)
        finally:
            self.time_out()
        return self._notified

    def release(self) -> None:
        """Called by `Condition.notify`, on the notifying thread."""
        with _changed:
            self._notified = True
            self._strand.borrower = current_work()
            self._strand.wake()
            self.time_out()

    def time_out(self) -> None:
        with _changed:
            if not self.over:
                self.over = True
                self._strand.wake()
                self._lock.release()


class Work:
    """Runs `provoke` on a thread of its own and follows what it causes."""

    def __init__(self, provoke: Callable[[], Any], *, name: str = "work") -> None:
        #: Whether `provoke` itself has returned or raised.
        self.returned = False
        self.result: Any = None
        self.error: BaseException | None = None
        self._busy: set[_Strand] = set()
        self._alive: set[_Strand] = set()
        self._timers: list[threading.Timer] = []
        self.thread = threading.Thread(
            target=self._provoke, args=(provoke,), name=name, daemon=True
        )
        _start_as(self.thread, self)

    @property
    def at_rest(self) -> bool:
        """Whether each of its threads has ended or is in a long wait."""
        return not self._busy

    @property
    def settled(self) -> bool:
        return self.returned and self.at_rest

    def threads(self) -> dict[threading.Thread | None, bool]:
        """Its unfinished threads, and whether each is busy. None is one that has yet to run."""
        with _changed:
            found: dict[threading.Thread | None, bool] = {}
            for strand in self._alive | self._busy:
                found[strand.thread] = found.get(strand.thread, False) or strand in self._busy
            return found

    def cancel_timers(self) -> None:
        """Cancel the timers that it started, so that they cannot fire into later work."""
        for timer in self._timers:
            timer.cancel()

    def stacks(self) -> str:
        return where(self.threads())

    def _provoke(self, provoke: Callable[[], Any]) -> None:
        try:
            self.result = provoke()
        except BaseException as error:
            self.error = error
        self.returned = True

    def _adopt(self) -> _Strand:
        strand = _Strand(self)
        with _changed:
            self._alive.add(strand)
            self._busy.add(strand)
        return strand


def wait_until(condition: Callable[[], object], timeout: float) -> bool:
    """Wait for `condition`, which is tried whenever work rests or `announce` is called."""
    deadline = real_monotonic() + timeout
    with _changed:
        while not condition():
            if (left := deadline - real_monotonic()) <= 0:
                return False
            _changed.wait(left)
    return True


def announce() -> None:
    """Make `wait_until` look again."""
    with _changed:
        _changed.notify_all()


def current_work() -> Work | None:
    """The work that the calling thread is doing."""
    strand = _followed_strand()
    return (strand.borrower or strand.owner) if strand else None


def _followed_strand() -> _Strand | None:
    return None if getattr(_local, "in_plumbing", False) else getattr(_local, "strand", None)


@contextmanager
def following_threads() -> Iterator[None]:
    """Let `Work` see thread starts, executor jobs and condition waits. Scopes may nest."""
    global _followers
    _followers += 1
    _install(_start, _wait, _submit)
    try:
        yield
    finally:
        _followers -= 1
        if not _followers:
            _install(_thread_start, _condition_wait, _executor_submit)


def _install(start: Any, wait: Any, submit: Any) -> None:
    threading.Thread.start = start  # type: ignore[method-assign]
    threading.Condition.wait = wait  # type: ignore[method-assign]
    ThreadPoolExecutor.submit = submit  # type: ignore[method-assign]


@contextmanager
def _plumbing() -> Iterator[None]:
    """Hide the standard library's own threads and handshakes."""
    outer, _local.in_plumbing = getattr(_local, "in_plumbing", False), True
    try:
        yield
    finally:
        _local.in_plumbing = outer


def _finish(strand: _Strand) -> None:
    with _changed:
        if strand.owner:
            strand.owner._alive.discard(strand)
        strand.rest()


def _start(thread: threading.Thread) -> None:
    for hook in thread_start_hooks:
        hook(thread)
    endless = party_of_module(type(thread).__module__) is Party.FILE_WATCHER
    _start_as(thread, None if endless else current_work())


def _start_as(thread: threading.Thread, work: Work | None) -> None:
    strand = work._adopt() if work else _Strand(None)
    if work and isinstance(thread, threading.Timer):
        work._timers.append(thread)
    run = thread.run

    def followed_run() -> None:
        try:
            strand.run(run)
        except Abandoned:
            pass
        except Exception:
            # As `threading` would, but before the work counts as settled.
            threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), thread)))
        finally:
            vars(thread).pop("run", None)
            _finish(strand)

    thread.run = followed_run  # type: ignore[method-assign]
    try:
        with _plumbing():
            _thread_start(thread)
    except RuntimeError:
        _finish(strand)
        raise


def _submit(
    executor: ThreadPoolExecutor, function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Future[Any]:
    work = current_work()
    if work is None:
        return _executor_submit(executor, function, *args, **kwargs)
    strand = work._adopt()
    try:
        with _plumbing():
            future = _executor_submit(executor, strand.run, function, *args, **kwargs)
    except RuntimeError:
        _finish(strand)
        raise
    # Callbacks run after the future has woken its waiter, so the work is never briefly idle.
    future.add_done_callback(lambda _: _finish(strand))
    return future


def _wait(condition: Any, timeout: float | None = None) -> bool:
    strand = _followed_strand()
    if strand is None or (timeout is not None and timeout <= 0) or not condition._is_owned():
        return _condition_wait(condition, timeout)
    # As Condition.wait does, but with a waiter that tells us when it is notified.
    waiter = Waiter(strand)
    condition._waiters.append(waiter)
    held = condition._release_save()
    try:
        return waiter.block(timeout)
    finally:
        condition._acquire_restore(held)
        if waiter in condition._waiters:
            condition._waiters.remove(waiter)
