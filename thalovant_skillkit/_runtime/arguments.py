"""Argument checks that several modules share."""

from __future__ import annotations

import math
from typing import Any

# Stands for "not given" where `None` is a value.
UNSET: Any = object()


def finite(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number of seconds, not {value!r}")
    return value


def seconds(name: str, value: Any, *, allow_zero: bool = False) -> float:
    if finite(name, value) < 0 or (value == 0 and not allow_zero):
        least = "zero or more" if allow_zero else "more than zero"
        raise ValueError(f"{name} must be {least} seconds, not {value!r}")
    return value


def positive_int(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if value <= 0:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return value
