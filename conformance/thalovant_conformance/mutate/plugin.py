"""In the worker: runs each test as it is, then under sabotage until one turns it red."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from .. import patches
from ..drivers.base import sabotage
from ..drivers.base.sabotage import SILENCE, Sabotage
from ..judging import catalogue
from ..running.plugin import Reporter, clauses_of

# The subtlest first, so that a test is credited with the finest thing that it notices.
_KINDS = ["strip", "plant", "alter", "accept", "reorder", "double", "add", "drop", "blank"]
_KINDS += ["refuse"]
_TRIES_PER_KIND = 4


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool:
    sabotage.candidates.clear()
    if _passes(item, None):
        candidates = _in_order_of_trial(list(sabotage.candidates))
        on_bus = any(catalogue.load().clauses[name].observe == "bus" for name in clauses_of(item))
        with _unreported(item.config):
            finding = {
                "survives_silence": on_bus and _passes(item, SILENCE),
                "caught": next((str(s) for s in candidates if not _passes(item, s)), ""),
                "excuse": next((m.args[0] for m in item.iter_markers("unspoilable")), ""),
            }
        item.user_properties.append(("mutation", finding))
    patches.tear_down(item, nextitem)
    return True


def _passes(item: pytest.Item, spoiler: Sabotage | None) -> bool:
    sabotage.current = spoiler
    try:
        return all(report.passed for report in patches.run_unlogged(item))
    finally:
        sabotage.current = None


def _in_order_of_trial(candidates: list[Sabotage]) -> list[Sabotage]:
    by_kind = collections.defaultdict(list)
    for candidate in candidates:
        by_kind[candidate.kind].append(candidate)
    # What a test looks at last is most likely its verdict, not its arrangement.
    return [each for kind in _KINDS for each in by_kind[kind][::-1][:_TRIES_PER_KIND]]


@contextmanager
def _unreported(config: pytest.Config) -> Iterator[None]:
    """A sabotaged run is not the test's outcome."""
    manager = config.pluginmanager
    (reporter,) = (plugin for plugin in manager.get_plugins() if isinstance(plugin, Reporter))
    manager.unregister(reporter)
    try:
        yield
    finally:
        manager.register(reporter)
