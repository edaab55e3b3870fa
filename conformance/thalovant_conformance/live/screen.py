"""What puts a test out of reach, as far as it shows before the test runs.

The drivers would find most of it too, but only after seconds of real waiting.
"""

from __future__ import annotations

import dis
import functools
import itertools
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pytest

from ..judging.catalogue import Clause
from .components import SHARED_TOGGLE
from .core import TOGGLES
from .timeline import LONGEST_WAIT

_PACKAGE = __name__.partition(".")[0]
_FIXTURES = {"core", "any_scheduler"}
#: The roles of the parts that answer on a bus. In the others, the tests' own side would play.
_ROLES = ("orchestrator", "pipeline-plugin", "scheduler", "any")
_LONG_ELAPSE = "elapse(long)"
_CALLS_IN = "it calls into the core or one of its plugins"
#: Attributes of the drivers and traces that a live run has not got.
_ATTRIBUTES = {
    "asked": "it watches the calls to a plugin",
    "at": "it times messages exactly",
    "entity_values": _CALLS_IN,
    "log_everything": "it reads the stack's log",
    "logged": "it reads the stack's log",
    "plugin": _CALLS_IN,
    "stack": _CALLS_IN,
    "restart": "it restarts a service",
    "stall": "it moves the clock",
    _LONG_ELAPSE: "it moves the clock",
}
_WITH_AN_ENGINE = {"ask": _CALLS_IN, **dict.fromkeys(TOGGLES, SHARED_TOGGLE)}


def obstacles(item: pytest.Item, clauses: Sequence[Clause]) -> Iterator[str]:
    yield from (marker.args[0] for marker in item.iter_markers("in_process"))
    for clause in clauses:
        if clause.role not in _ROLES:
            yield f"it starts or calls the {clause.role} itself"
        if clause.observe == "log":
            yield _ATTRIBUTES["logged"]
    if _FIXTURES.isdisjoint(getattr(item, "fixturenames", ())):
        yield "it starts or calls what it judges"
    if isinstance(function := getattr(item, "function", None), FunctionType):
        read = _attributes_read_by(function)
        if "engine" in getattr(item, "fixturenames", ()):
            yield from (why for name, why in _WITH_AN_ENGINE.items() if name in read)
        yield from (why for name, why in _ATTRIBUTES.items() if name in read)


@functools.cache
def _attributes_read_by(test: FunctionType) -> set[str]:
    """In its own code, and in the functions that it calls by name. A toggle's topic counts too."""
    read: set[str] = set()
    functions = [test]
    for function in functions:
        named: Any = None
        for step, following in itertools.pairwise(_instructions(function.__code__)):
            is_number = following.opname == "LOAD_CONST" and type(following.argval) in (int, float)
            if step.argval == "elapse" and is_number and following.argval >= LONGEST_WAIT:
                read.add(_LONG_ELAPSE)
            if step.opname == "LOAD_GLOBAL":
                named = function.__globals__.get(step.argval)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                read.add(step.argval)
                named = vars(named).get(step.argval) if isinstance(named, ModuleType) else None
            else:
                named = None
            value = step.argval if step.opname == "LOAD_CONST" else named
            if isinstance(value, str) and value in TOGGLES:
                read.add(value)
            is_new = isinstance(named, FunctionType) and named not in functions
            if is_new and named.__module__.startswith((_PACKAGE, test.__module__)):
                functions.append(named)
    return read


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
