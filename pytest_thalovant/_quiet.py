"""The hooks that keep OVOS's own warnings, and onnxruntime's telemetry, out of a run."""

from __future__ import annotations

import os
from typing import Any

import pytest

from pytest_thalovant import _warnings


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "ovos_upstream_warnings", "show the warnings that OVOS causes itself", "bool", False
    )
    # Some OVOS plugins import onnxruntime, which would report to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    _warnings.hide()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    _warnings.set_hiding(not early_config.getini("ovos_upstream_warnings"))
    _warnings.hide()


def _hiding_hook() -> Any:
    return pytest.hookimpl(tryfirst=True)(lambda: _warnings.hide())


# pytest sets the filters anew around each of these.
pytest_configure = _hiding_hook()
pytest_collection = _hiding_hook()
pytest_runtest_protocol = _hiding_hook()
pytest_sessionfinish = _hiding_hook()
pytest_terminal_summary = _hiding_hook()
