"""The real `time` functions, taken when pytest starts: a fixture may replace them before a boot."""

from time import monotonic as real_monotonic
from time import sleep as real_sleep

__all__ = ["real_monotonic", "real_sleep"]
