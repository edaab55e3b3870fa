"""The patches of the standard library through which a `Work` sees threads, jobs and waits."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from pytest_thalovant.rig import work
from pytest_thalovant.rig.work import Strand, Waiter, current_strand, current_work, plumbing
from thalovant_skillkit._testing.frames import Party, party_of_module

_executor_submit = ThreadPoolExecutor.submit
_os_fork = os.fork
_followers = 0
#: Told of each thread about to start, on the thread that starts it.
thread_start_hooks: list[Callable[[threading.Thread], None]] = []


@contextmanager
def following_threads() -> Iterator[None]:
    """Let `Work` see thread starts, executor jobs and condition waits. Scopes may nest."""
    global _followers
    _followers += 1
    _install(_start, _wait, _submit, _fork)
    try:
        yield
    finally:
        _followers -= 1
        if not _followers:
            _install(work.thread_start, work.condition_wait, _executor_submit, _os_fork)


def _install(start: Any, wait: Any, submit: Any, fork: Any) -> None:
    threading.Thread.start = start  # type: ignore[method-assign]
    threading.Condition.wait = wait  # type: ignore[method-assign]
    ThreadPoolExecutor.submit = submit  # type: ignore[method-assign]
    os.fork = fork


def _fork() -> int:
    """filelock's fork hook waits for threads that no work follows. That is no rest."""
    with plumbing():
        return _os_fork()


def _start(thread: threading.Thread) -> None:
    for hook in thread_start_hooks:
        hook(thread)
    endless = party_of_module(type(thread).__module__) is Party.FILE_WATCHER
    owner = None if endless else current_work()
    (owner.adopt() if owner else Strand(None)).start(thread)


def _submit(
    executor: ThreadPoolExecutor, function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Future[Any]:
    owner = current_work()
    if owner is None:
        return _executor_submit(executor, function, *args, **kwargs)
    strand = owner.adopt()
    strand.pool = executor
    strand.wake()
    try:
        with plumbing():
            future = _executor_submit(executor, strand.run, function, *args, **kwargs)
    except RuntimeError:
        strand.finish()
        raise
    # Callbacks run after the future has woken its waiter, so the work is never briefly idle.
    future.add_done_callback(lambda _: strand.finish())
    return future


def _wait(condition: Any, timeout: float | None = None) -> bool:
    strand = current_strand()
    if strand is None or (timeout is not None and timeout <= 0) or not condition._is_owned():
        return work.condition_wait(condition, timeout)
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
