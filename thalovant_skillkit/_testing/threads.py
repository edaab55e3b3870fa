"""Shows where threads are stuck, and ends the ones that a test leaves behind."""

from __future__ import annotations

import concurrent.futures.thread
import ctypes
import itertools
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType

_PLUMBING = frozenset(
    {"concurrent", "kthread", "pyee", "pytest_thalovant", "queue", "threading", "ovoscope"}
)
_CALLERS = ("ovos_bus_client.", "ovos_core.", "ovos_utils.", "ovos_workshop.")
_FIRST_FRAMES, _LAST_FRAMES = 5, 2


class Abandoned(SystemExit):
    """Raised in a thread whose test is over."""


def frames_of(thread: threading.Thread) -> Iterator[FrameType]:
    """The thread's frames, innermost first."""
    frame = sys._current_frames().get(thread.ident or 0)
    while frame is not None:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def is_plumbing(frame: FrameType) -> bool:
    module = module_of(frame)
    return module.partition(".")[0] in _PLUMBING or module.startswith(
        (__package__, "thalovant_skillkit.testing_ovos", "ovos_utils.fakebus")
    )


def where(threads: Iterable[threading.Thread]) -> str:
    """Each thread's stack, from where OVOS called other code. Idle plumbing is left out."""
    stacks = []
    for thread in threads:
        frames = [frame for frame in frames_of(thread) if not is_plumbing(frame)][::-1]
        called = itertools.dropwhile(lambda frame: module_of(frame).startswith(_CALLERS), frames)
        shown = [(frame, frame.f_lineno) for frame in list(called) or frames[-_LAST_FRAMES:]]
        lines = traceback.StackSummary.extract(iter(shown)).format()
        if len(lines) > _FIRST_FRAMES + _LAST_FRAMES:
            lines[_FIRST_FRAMES:-_LAST_FRAMES] = ["  ...\n"]
        if lines:
            stacks.append(f"Thread {thread.name!r} is at:\n{''.join(lines).rstrip()}")
    return "\n".join(stacks)


def abandon(thread: threading.Thread) -> None:
    """End `thread` at its next line of Python, and let the interpreter exit without it."""
    concurrent.futures.thread._threads_queues.pop(thread, None)  # type: ignore[attr-defined]
    if thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Abandoned)
        )
