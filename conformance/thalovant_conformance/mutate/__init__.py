"""`thalovant-conformance mutate`: proof that the tests can fail."""

from .command import main

__all__ = ["main"]
