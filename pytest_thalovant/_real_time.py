"""The real `time` functions, taken when pytest starts: a fixture may replace them before a boot."""

import functools
import time

# freezegun replaces every module's name for the function itself, and then no time limit would end.
real_monotonic = functools.partial(time.monotonic)
real_sleep = time.sleep
