"""The `ovos_explore` marker, which gives a pasted test the conditions that it was found in."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

from pytest_thalovant._errors import SetupError

if TYPE_CHECKING:
    from pytest_thalovant._explore.conditions import Conditions

MARKER = "ovos_explore"


class MarkedTests:
    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._conditions: Conditions | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if isinstance(item, pytest.Function) and (marker := item.get_closest_marker(MARKER)):
            from pytest_thalovant._explore.conditions import conditions
            from pytest_thalovant._options import options_of

            if marker.args or marker.kwargs.keys() - {"world", "seed"}:
                raise SetupError(f"the {MARKER} marker takes world= and seed=")
            entered = conditions(options_of(item), **marker.kwargs)
            self._conditions = self._cleanup.enter_context(entered)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if self._conditions and (voice := getattr(item, "funcargs", {}).get("voice")):
            self._conditions.attach(voice)
        elif self._conditions:
            self._cleanup.enter_context(self._conditions.ending_a_hung_import())
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        __tracebackhide__ = True
        self._conditions = None
        with self._cleanup:
            return (yield)
