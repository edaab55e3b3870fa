"""Lets a person stop in a handler for as long as they like."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import pytest

from pytest_thalovant._errors import SkillError

_DEBUGGERS = ("bdb", "_pydevd_bundle", "pydevd")
_stops = 0


def with_time_to_debug(attempt: Callable[[], bool]) -> bool:
    """Try again for as long as a debugger has had a share in the time running out."""
    while True:
        stops, was_in = _stops, is_debugging()
        if attempt():
            return True
        if stops == _stops and not was_in and not is_debugging():
            return False


def is_debugging() -> bool:
    import threading

    from pytest_thalovant.rig import frames

    if not any(name in sys.modules for name in _DEBUGGERS):
        return False
    return any(
        frame.f_code.co_name in ("trace_dispatch", "do_wait_suspend", "dispatch_line")
        and frames.module_of(frame).startswith(_DEBUGGERS)
        for thread in threading.enumerate()
        if thread is not threading.current_thread()
        for frame in frames.frames_of(thread)
    )


def pytest_enter_pdb() -> None:
    global _stops
    _stops += 1


@pytest.hookimpl(tryfirst=True)
def pytest_exception_interact(node: Any, call: pytest.CallInfo[Any]) -> None:
    """Have `--pdb` open where the skill raised, not where the turn reported it."""
    error = call.excinfo and call.excinfo.value
    if node.config.getoption("usepdb", False) and isinstance(error, SkillError):
        for cause in [cause for cause in error.errors if cause.__traceback__][:1]:
            call.excinfo = pytest.ExceptionInfo.from_exception(cause)
