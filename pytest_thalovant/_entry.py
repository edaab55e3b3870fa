"""The pytest11 entry point. Any pytest may load it, so it uses nothing that an old one lacks."""

from __future__ import annotations

import re

import pluggy
import pytest

_FIXTURES = (
    "capture_turn",
    "isolated_xdg",
    "managed_minicroft",
    "ovos_options",
    "skill_harness",
    "transformers",
    "voice",
)
_TOO_OLD = (
    "thalovant-skillkit needs pytest 8 and pluggy 1.3, or later, and found pytest "
    f"{pytest.__version__} with pluggy {pluggy.__version__}: pip install --upgrade pytest pluggy"
)


def _is_older(version: str, floor: list[int]) -> bool:
    numbers = [int(number) for number in re.findall(r"\d+", version)[:2]]
    return bool(numbers) and numbers < floor


if _is_older(pytest.__version__, [8]) or _is_older(pluggy.__version__, [1, 3]):

    def _refuse() -> None:
        pytest.fail(_TOO_OLD, pytrace=False)

    globals().update({name: pytest.fixture(name=name)(lambda: _refuse()) for name in _FIXTURES})

    _flags: list[str] = []

    def pytest_load_initial_conftests(args: list[str]) -> None:
        # Refused later: raising here, an old pytest adds a warning of several lines.
        _flags[:] = [argument for argument in args if str(argument).startswith("--ovos-")]
        args[:] = [argument for argument in args if argument not in _flags]

    def pytest_configure(config: pytest.Config) -> None:
        if _flags:
            raise pytest.UsageError(_TOO_OLD)
        for name in ("ovos", "ovos_allow_errors", "ovos_gap", "ovos_requires"):
            config.addinivalue_line("markers", f"{name}: needs a newer pytest")

    def pytest_runtest_setup(item: pytest.Item) -> None:
        # Ignoring these would change the test's verdict.
        if any(marker.name in ("ovos_gap", "ovos_requires") for marker in item.iter_markers()):
            _refuse()

else:
    pytest_plugins = ["pytest_thalovant.plugin"]
