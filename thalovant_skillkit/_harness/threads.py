"""Shows where threads are stuck, and ends the ones that a test leaves behind."""

from __future__ import annotations

import concurrent.futures.thread
import ctypes
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType

_PLUMBING = frozenset(
    {"concurrent", "kthread", "pyee", "pytest_thalovant", "queue", "threading", "ovoscope"}
)
_SHOWN_FRAMES = 6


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
    """The innermost frames of each thread that is in more than plumbing."""
    stacks = []
    for thread in threads:
        frames = [(frame, frame.f_lineno) for frame in frames_of(thread) if not is_plumbing(frame)]
        if frames:
            lines = traceback.StackSummary.extract(reversed(frames[:_SHOWN_FRAMES])).format()
            stacks.append(f"Thread {thread.name!r} is at:\n{''.join(lines).rstrip()}")
    return "\n".join(stacks)


def abandon(thread: threading.Thread) -> None:
    """End `thread` at its next line of Python, and let the interpreter exit without it."""
    concurrent.futures.thread._threads_queues.pop(thread, None)  # type: ignore[attr-defined]
    if thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Abandoned)
        )
