"""Where the standard library keeps the failures of background work that nobody asks about."""

from __future__ import annotations

import asyncio
import concurrent.futures.process
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager
from multiprocessing.pool import ApplyResult
from multiprocessing.process import BaseProcess
from typing import Any
from unittest import mock

from thalovant_skillkit._testing.frames import frames_of, module_of

_POOLS = ("concurrent.futures.process", "multiprocessing.pool")
_exit_code: Callable[[BaseProcess], int | None] = vars(BaseProcess)["exitcode"].fget


def catching_thread_deaths(
    claim: Callable[[threading.ExceptHookArgs], bool],
) -> AbstractContextManager[Any]:
    outer = threading.excepthook
    return mock.patch.object(threading, "excepthook", lambda args: claim(args) or outer(args))


def catching_unraisables(claim: Callable[[Any], bool]) -> AbstractContextManager[Any]:
    outer = sys.unraisablehook
    return mock.patch.object(sys, "unraisablehook", lambda args: claim(args) or outer(args))


@contextmanager
def following_futures() -> Iterator[Callable[[], list[BaseException]]]:
    """Gives a function that takes the failures of jobs, tasks and processes that nobody has seen.

    Those that the calling thread makes are the test's own business.
    """
    tester = threading.current_thread()
    # By the id of the object that holds the outcome: that object, and how to read it.
    unseen: dict[int, tuple[Any, Callable[[Any], BaseException | None]]] = {}

    def after(owner: Any, name: str, note: Callable[[Any, Any], object]) -> Any:
        method = getattr(owner, name)

        def noting(self: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                note(self, outcome := method(self, *args, **kwargs))
            except BaseException:
                # Its failure has been handed to the caller, unless this was only a time-out.
                if name in ("result", "get") and _is_done(self):
                    unseen.pop(id(self), None)
                raise
            return outcome

        return mock.patch.object(owner, name, noting)

    def follow(holder: Any, read: Callable[[Any], BaseException | None]) -> None:
        if threading.current_thread() is not tester:
            unseen[id(holder)] = (holder, read)

    def follow_process(process: BaseProcess) -> None:
        # A pool answers for its own workers, through its jobs.
        if not any(module_of(frame) in _POOLS for frame in frames_of(threading.current_thread())):
            follow(process, _error_of_process)

    def seen_exit_code(process: BaseProcess) -> int | None:
        if (code := _exit_code(process)) is not None:
            unseen.pop(id(process), None)
        return code

    def take() -> list[BaseException]:
        errors = []
        for key, (holder, read) in list(unseen.items()):
            if _is_done(holder):
                errors.append(read(holder))
                unseen.pop(key, None)
        return [error for error in errors if error]

    with ExitStack() as patches:
        for owner, name, note in (
            (Future, "__init__", lambda future, _: follow(future, _error_of_job)),
            (Future, "result", lambda future, _: unseen.pop(id(future), None)),
            (Future, "exception", lambda future, _: unseen.pop(id(future), None)),
            # As `Executor.map` does with the rest, once it has raised one job's exception.
            (Future, "cancel", lambda future, _: unseen.pop(id(future), None)),
            (ApplyResult, "__init__", lambda job, _: follow(job, _error_of_pool_job)),
            (ApplyResult, "get", lambda job, _: unseen.pop(id(job), None)),
            (asyncio.BaseEventLoop, "create_task", lambda _, task: follow(task, _error_of_task)),
            (asyncio.BaseEventLoop, "create_future", lambda _, one: follow(one, _error_of_task)),
            (BaseProcess, "start", lambda process, _: follow_process(process)),
            (BaseProcess, "close", lambda process, _: unseen.pop(id(process), None)),
        ):
            patches.enter_context(after(owner, name, note))
        patches.enter_context(mock.patch.object(BaseProcess, "exitcode", property(seen_exit_code)))
        yield take


def _is_done(job: Any) -> bool:
    if isinstance(job, BaseProcess):
        return _exit_code(job) is not None
    return job.ready() if isinstance(job, ApplyResult) else job.done()


def _error_of_job(future: Future[Any]) -> BaseException | None:
    return None if future.cancelled() else future.exception()


def _error_of_pool_job(job: Any) -> BaseException | None:
    return None if job.successful() or job._error_callback else job._value


def _error_of_task(task: Any) -> BaseException | None:
    return task.exception() if task._log_traceback else None


def _error_of_process(process: BaseProcess) -> BaseException | None:
    code = _exit_code(process) or 0
    if code <= 0:  # One that a signal ended was told to.
        return None
    return ChildProcessError(f"{process.name} exited with {code}: see its standard error")


def _target_module(thread_or_process: Any) -> str:
    return getattr(getattr(thread_or_process, "_target", None), "__module__", "")


def serves_processes(thread: threading.Thread) -> bool:
    """A pool's or a queue's own thread. Without it, Python would wait for ever at exit."""
    return type(thread).__module__ in _POOLS or (
        type(thread) is threading.Thread
        and _target_module(thread) in (*_POOLS, "multiprocessing.queues")
    )


def is_pool_worker(thread: Any) -> bool:
    return _target_module(thread) == "concurrent.futures.thread"


def ends_at_exit(process: Any) -> bool:
    """A pool's workers do, and the pool may be a module's."""
    executors = list(concurrent.futures.process._threads_wakeups)
    return process.daemon or any(process in one.processes.values() for one in executors)


def event_loop_of(thread: threading.Thread) -> asyncio.AbstractEventLoop | None:
    for frame in frames_of(thread):
        if frame.f_code.co_name == "run_forever" and module_of(frame) == "asyncio.base_events":
            return frame.f_locals["self"]
    return None


def timers_of(loop: Any) -> list[asyncio.TimerHandle]:
    """The callbacks that are scheduled, other than the ends of its tasks' sleeps."""
    return [
        timer
        for timer in list(loop._scheduled)
        if not timer.cancelled() and getattr(timer._callback, "__module__", "") != "asyncio.futures"
    ]


def exit_without(threads: list[threading.Thread], status: int) -> None:
    """Python would wait at exit for each thread that is no daemon. Leave without these."""

    def leave() -> None:
        if any(thread.is_alive() for thread in threads):
            import atexit
            import os

            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    threading._register_atexit(leave)  # type: ignore[attr-defined]
