"""Notes each time that a skill turns to the network, a database or another program."""

from __future__ import annotations

import sys
import traceback
from functools import cache
from typing import Any

from .bench import Bench

#: Noted with `event`, the name of Python's audit event.
REACHED_OUT = "@skill.reached_out"

_EVENTS = ("socket.", "sqlite3.", "subprocess.", "os.system")
_watching: list[Bench] = []


def note_outside_calls(bench: Bench) -> None:
    """From now until the test ends."""
    _install_hook()
    _watching.append(bench)
    bench.cleanup.callback(_watching.remove, bench)


@cache
def _install_hook() -> None:
    # An audit hook cannot be removed, so all tests share one.
    sys.addaudithook(_audit)


def _audit(event: str, _: Any) -> None:
    if _watching and event.startswith(_EVENTS) and _is_within_a_skill():
        _watching[-1].note(REACHED_OUT, {"event": event})


def _is_within_a_skill() -> bool:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("ovos_workshop") for module in modules)
