"""Keeps a busy machine from making a skill late for the core's polls."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytest_thalovant.rig import Party, frames, overtime_hooks

#: What the core gives skills to say whether they can converse, stop or fall back.
_POLL_SECONDS = 0.5


@contextmanager
def polls_timed_by_cpu(courier: Any) -> Iterator[None]:
    """A poll outlasts its limit while a skill is still at work and has not computed that long."""

    def is_unfair_to_end(cpu_seconds: float) -> bool:
        return cpu_seconds < _POLL_SECONDS and _is_the_cores_wait() and courier.is_at_work()

    overtime_hooks.append(is_unfair_to_end)
    try:
        yield
    finally:
        overtime_hooks.remove(is_unfair_to_end)


def _is_the_cores_wait() -> bool:
    for frame in frames.frames_of(threading.current_thread()):
        if frames.party_of(frame) not in Party.PLUMBING:
            return frames.module_of(frame).startswith("ovos_core.intent_services")
    return False
