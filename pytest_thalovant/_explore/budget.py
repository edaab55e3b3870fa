"""`--ovos-budget`, shared among the languages that one process explores."""

from __future__ import annotations

import math

from pytest_thalovant._real_time import real_monotonic


class Budget:
    """It runs from the end of the first boot, which may have to train the engines."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds or math.inf
        self._end = self._end_of_share = math.inf
        self._fraction = 1.0

    def share(self, fraction: float) -> None:
        """Give the next language so much of what is left."""
        self._fraction, now = fraction, real_monotonic()
        self._end_of_share = now + (self._end - now) * fraction

    def start(self) -> None:
        if self._end == math.inf:
            self._end = real_monotonic() + self._seconds
            self.share(self._fraction)

    def is_left(self) -> bool:
        return real_monotonic() < self._end

    def is_left_for_this_language(self) -> bool:
        return real_monotonic() < self._end_of_share
