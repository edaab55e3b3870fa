"""Collects the garbage of finished stacks, without walking all that OVOS imported each time."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_FREEZE_EVERY = 10
# What was frozen may have become garbage since.
_THAW_EVERY = 100
_ALLOCATIONS_IN_A_TEST = 200_000


class Collector:
    def __init__(self) -> None:
        self._boots = 0
        self._modules = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        """A finished stack is one big cycle, and nearly all that it allocates stays till then."""
        if self._boots:
            self._collect()
        self._boots += 1
        thresholds = gc.get_threshold()
        gc.set_threshold(_ALLOCATIONS_IN_A_TEST, *thresholds[1:])
        try:
            yield
        finally:
            gc.set_threshold(*thresholds)

    def _collect(self) -> None:
        if self._boots % _THAW_EVERY == 0:
            gc.unfreeze()
        gc.collect()
        if self._boots % _FREEZE_EVERY == 0 or len(sys.modules) > self._modules:
            self._modules = len(sys.modules)
            gc.freeze()


collector = Collector()
