"""Where a fallback stands in the queue, and joining the queue only once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from thalovant_skillkit._runtime import upstream

__all__ = ["LOW_BAND", "register_once", "resolve_priority"]

# Both ends are excluded: 91 to 100 are asked last, after every intent engine.
LOW_BAND = (90, 101)


def resolve_priority(settings: Any, default: int, band: tuple[int, int] = LOW_BAND) -> int:
    """The `fallback_priority` setting if it is a whole number inside `band`, else `default`."""
    try:
        configured = settings.get("fallback_priority")
        priority = int(configured)
    except (AttributeError, TypeError, ValueError, OverflowError):
        return default
    if isinstance(configured, bool) or (isinstance(configured, float) and configured != priority):
        return default
    return priority if band[0] < priority < band[1] else default


def register_once(skill: Any, handler: Callable, priority: int) -> bool:
    """Register a fallback handler, unless it already is. Returns whether it was registered now."""
    if handler in upstream.fallback_handlers(skill):
        return False
    skill.register_fallback(handler, priority)
    return True
