"""When a test fails, points out a topic that it looked for in vain and that was nearly there."""

from __future__ import annotations

import collections
import re
from collections.abc import Generator, Iterable
from typing import Any

import pytest

_LEAST_LIKENESS = 0.85
#: The running test's last searches that found nothing: the topic, and those that were there.
_in_vain: collections.deque[tuple[str, frozenset[str]]] = collections.deque(maxlen=20)


def note_search(topic: str, present: Iterable[str]) -> None:
    """Call when `of_type` finds nothing."""
    _in_vain.append((str(topic), frozenset(present)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup() -> None:
    _in_vain.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, Any]:
    report = yield
    if report.failed and hasattr(report.longrepr, "addsection"):
        hints = dict.fromkeys(filter(None, (_hint(*search) for search in list(_in_vain))))
        if hints:
            report.longrepr.addsection("hint", "\n".join(hints))
    return report


def _hint(topic: str, present: frozenset[str]) -> str | None:
    import difflib

    plain = _plain(topic)

    def likeness(other: str) -> float:
        return difflib.SequenceMatcher(None, plain, _plain(other)).ratio()

    # A slip of the pen, or a topic without its skill id or its `mycroft.`.
    near = [
        other
        for other in sorted(sorted(present), key=likeness, reverse=True)
        if likeness(other) >= _LEAST_LIKENESS
        or _plain(other).endswith(f".{plain}")
        or plain.endswith(f".{_plain(other)}")
    ]
    names = " or ".join(map(repr, near[:2]))
    return f"of_type({topic!r}) found nothing in its turn. Did you mean {names}?" if near else None


def _plain(topic: str) -> str:
    return re.sub(r"[\W_]+", ".", topic.casefold()).strip(".")
