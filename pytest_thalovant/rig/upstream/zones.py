"""The time zone that libraries remember."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Each is None until it is first needed. Not all exist in every release.
_REMEMBERED = {
    "ovos_config.locale": ("_default_tz",),
    "ovos_classifiers.utils.time": ("__default_tz",),
    "lingua_franca.time": ("__default_tz",),
    "tzlocal.unix": ("_cache_tz", "_cache_tz_name"),
}


@contextmanager
def forgetting_the_zone() -> Iterator[None]:
    before = _exchange({})
    try:
        yield
    finally:
        # Also in a module that was first imported meanwhile.
        _exchange(before)


def _exchange(values: dict[tuple[str, str], Any]) -> dict[tuple[str, str], Any]:
    old = {}
    for module, names in _REMEMBERED.items():
        members = getattr(sys.modules.get(module), "__dict__", {})
        for name in members.keys() & names:
            old[module, name], members[name] = members[name], values.get((module, name))
    return old
