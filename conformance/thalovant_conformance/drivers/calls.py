"""How a test observes a `call` clause. What does not pass through here, `mutate` cannot spoil."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from .base import sabotage

T = TypeVar("T")


def call(function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """The stack's answer to a valid request. Raising is a wrong answer, and fails the test."""
    __tracebackhide__ = True
    sabotage.relies_on("refuse")
    try:
        if sabotage.is_on("refuse"):
            raise ValueError("sabotaged")
        result = function(*args, **kwargs)
    except Exception as error:
        raise AssertionError(f"expected {_name(function)} to return, saw {error!r}") from error
    return seen(result)


def refused(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Exception:
    """The exception with which the stack turns down an invalid request."""
    __tracebackhide__ = True
    sabotage.relies_on("accept")
    try:
        result = None if sabotage.is_on("accept") else function(*args, **kwargs)
    except Exception as error:
        return error
    raise AssertionError(f"expected {_name(function)} to raise, saw it return {result!r}")


def seen(value: T) -> T:
    """A value that the stack produced: an attribute, a file's content, a side effect."""
    spoiled: T = sabotage.spoil_result(value)
    return spoiled


def _name(function: Callable[..., Any]) -> str:
    return getattr(function, "__qualname__", repr(function))
