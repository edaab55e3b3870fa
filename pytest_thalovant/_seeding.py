"""Makes a test's random choices repeatable."""

import random
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seeded(seed: str) -> Iterator[None]:
    """Make the wording that skills pick at random depend on `seed` alone."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
