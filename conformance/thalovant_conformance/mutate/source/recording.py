"""In a worker, loaded before all else: which lines of the copy run, and under which test."""

from __future__ import annotations

import inspect
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import coverage
import pytest

from .worker_setup import COPY, RECORDS

_records = Path(os.environ[RECORDS])
tracer = coverage.Coverage(
    data_file=_records / f"lines.{os.getpid()}",
    include=[f"{os.environ[COPY]}/*"],
    config_file=False,
)
# The faster core of Python 3.14 reports a line once, not once for each test.
tracer.set_option("run:core", "ctrace")


def pytest_addoption() -> None:
    """The earliest hook: the plugins that follow import upstream."""
    tracer.start()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Function) -> Iterator[None]:
    if coverage.Coverage.current() is not tracer:
        return (yield)
    tracer.switch_context(item.nodeid)
    started = time.process_time()
    try:
        return (yield)
    finally:
        item.user_properties.append(("cost", time.process_time() - started))
        text = inspect.getsource(item.function) + item.nodeid
        item.user_properties.append(("words", sorted(set(re.findall(r"\w+", text)))))
        tracer.switch_context("")


def pytest_sessionfinish() -> None:
    (_records / f"modules.{os.getpid()}").write_text(json.dumps(list(sys.modules)))
