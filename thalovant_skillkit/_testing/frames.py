"""Whose frame is this? Also shows where threads are stuck, and ends abandoned ones."""

from __future__ import annotations

import concurrent.futures.thread
import ctypes
import enum
import functools
import gc
import itertools
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

_FIRST_FRAMES, _LAST_FRAMES = 5, 2
_collection_switch = threading.RLock()


class Party(enum.Flag):
    #: This project's testing code.
    RIG = enum.auto()
    #: What runs other code: threads, pools and test runners.
    RUNNER = enum.auto()
    BUS = enum.auto()
    #: The parts of OVOS that call a skill's handlers.
    DISPATCHER = enum.auto()
    #: The parts of OVOS, and SkillKit, that a skill calls.
    LIBRARY = enum.auto()
    #: Any other `ovos_` package.
    PLUGIN = enum.auto()
    #: Blocks inside C for life, where it cannot be told from a busy thread.
    FILE_WATCHER = enum.auto()
    OTHER = enum.auto()

    PLUMBING = RIG | RUNNER | BUS
    FRAMEWORK = DISPATCHER | LIBRARY


# The first match decides, so inner modules stand before their packages.
_MODULES = {
    Party.RIG: "pytest_thalovant thalovant_skillkit._testing thalovant_skillkit.testing_ovos",
    Party.RUNNER: "_pytest concurrent kthread ovoscope queue threading",
    Party.BUS: "ovos_utils.fakebus pyee",
    Party.DISPATCHER: "ovos_bus_client ovos_core ovos_workshop",
    Party.LIBRARY: "ovos_gui_api_client ovos_plugin_manager ovos_spec_tools ovos_utils "
    "thalovant_skillkit",
    Party.FILE_WATCHER: "watchdog",
}


class Abandoned(SystemExit):
    """Raised in a thread whose test is over."""


@functools.cache
def party_of_module(name: str) -> Party:
    for party, modules in _MODULES.items():
        if any(f"{name}.".startswith(f"{module}.") for module in modules.split()):
            return party
    return Party.PLUGIN if name.startswith("ovos_") else Party.OTHER


def module_of(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def party_of(frame: FrameType) -> Party:
    return party_of_module(module_of(frame))


@contextmanager
def no_collection() -> Iterator[None]:
    with _collection_switch:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.enable()


def frames_of(thread: threading.Thread) -> Iterator[FrameType]:
    """The thread's frames, innermost first."""
    # Python 3.11 deadlocks if it collects garbage inside this call.
    with no_collection():
        frame = sys._current_frames().get(thread.ident or 0)
    while frame is not None:
        yield frame
        frame = frame.f_back


def where(threads: Iterable[threading.Thread | None]) -> str:
    """Each thread's stack, from where OVOS called other code. Idle plumbing is left out."""
    stacks = []
    for thread in filter(None, threads):
        frames = [f for f in frames_of(thread) if party_of(f) not in Party.PLUMBING][::-1]
        called = itertools.dropwhile(lambda frame: party_of(frame) in Party.FRAMEWORK, frames)
        shown = [(frame, frame.f_lineno) for frame in list(called) or frames[-_LAST_FRAMES:]]
        lines = traceback.StackSummary.extract(iter(shown)).format()
        if len(lines) > _FIRST_FRAMES + _LAST_FRAMES:
            lines[_FIRST_FRAMES:-_LAST_FRAMES] = ["  ...\n"]
        if lines:
            stacks.append(f"Thread {thread.name!r} is at:\n{''.join(lines).rstrip()}")
    return "\n".join(stacks)


def abandon(thread: threading.Thread, *, interrupt: bool = True) -> None:
    """Let the interpreter exit without `thread`; to `interrupt` ends it at its next line."""
    concurrent.futures.thread._threads_queues.pop(thread, None)  # type: ignore[attr-defined]
    if interrupt and thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Abandoned)
        )
