"""Asking another service over the bus when several rooms share its reply topic."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from thalovant_skillkit._runtime.arguments import seconds

if TYPE_CHECKING:
    from ovos_bus_client.message import Message

__all__ = ["wait_for_response"]


def wait_for_response(
    bus: Any,
    message: Message,
    reply_type: str,
    *,
    matches: Callable[[Message], bool],
    timeout: float = 5.0,
) -> Message | None:
    """Emit `message` and return the first `reply_type` that `matches`, or `None` on timeout.

    The time spent emitting counts. An error in the transport or in `matches` is raised here.
    """
    deadline = time.monotonic() + seconds("timeout", timeout)
    outcomes: list[Any] = []
    settled = threading.Event()

    def consider(reply: Message) -> None:
        if settled.is_set() or time.monotonic() > deadline:
            return
        try:
            if not matches(reply):
                return
            outcomes.append(reply)
        except Exception as error:
            # This is the bus's thread, which would only log it.
            outcomes.append(error)
        settled.set()

    bus.on(reply_type, consider)
    try:
        bus.emit(message)
        if not settled.wait(max(0.0, deadline - time.monotonic())):
            return None
    finally:
        bus.remove(reply_type, consider)
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    return outcomes[0]
