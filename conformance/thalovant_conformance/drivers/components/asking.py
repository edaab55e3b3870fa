"""A client's request with enough context to tell whether an answer was derived from it."""

from __future__ import annotations

from typing import Any

from ..base.driver import Driver
from ..base.trace import Seen, Trace

#: For `parametrize`: the device's own session, and a named one.
SESSIONS = ("default", "kitchen")


def ask(
    driver: Driver, topic: str, data: Any = None, session: str = "default", **more: Any
) -> Trace:
    context = {"source": "panel", "destination": "device", "ticket": 7, **more}
    return driver.emit(topic, data, session={"session_id": session}, **context)


def assert_replies(answer: Seen, session: str) -> None:
    """`answer` is a `reply` or `response` to what `ask` sent in `session`."""
    __tracebackhide__ = True
    seen = [answer.context[key] for key in ("source", "destination", "ticket")]
    seen.append(answer.session["session_id"])
    if seen != ["device", "panel", 7, session]:
        raise AssertionError(f"expected {answer.topic} to be a reply to the request, saw {seen}")
