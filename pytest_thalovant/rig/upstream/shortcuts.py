"""Cheaper ways to the same results, for what OVOS repeats at every boot."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import MethodType
from typing import Any
from unittest import mock

__all__ = ["boot_shortcuts"]

_ATOMS = frozenset({str, int, float, bool, type(None)})


@contextmanager
def boot_shortcuts() -> Iterator[None]:
    """A module that no boot has imported yet is left for the next one."""
    with ExitStack() as patches:
        for module, name, shortcut in (
            # Each reads its own words, in every language that it has.
            ("ovos_core.intent_services.stop_service", "LocaleResources", _made_once),
            ("ovos_utterance_plugin_cancel", "LocaleResources", _made_once),
            ("ovos_workshop.skills.ovos", "get_handler_name", _without_listing_members),
            ("ovos_spec_tools.message", "deepcopy", lambda original: _copy_of_context),
        ):
            if original := getattr(sys.modules.get(module), name, None):
                patches.enter_context(
                    mock.patch.object(sys.modules[module], name, shortcut(original))
                )
        message = getattr(sys.modules.get("ovos_spec_tools.message"), "Message", None)
        if original := getattr(message, "_to_jsonable", None):
            quick = staticmethod(functools.partial(_jsonable, original))
            patches.enter_context(mock.patch.object(message, "_to_jsonable", quick))
        yield


@functools.lru_cache(maxsize=4)
def _made_once(original: Any) -> Any:
    return functools.lru_cache(maxsize=4)(original)


def _without_listing_members(original: Any) -> Any:
    def name_of(handler: Any) -> Any:
        owner: Any = handler.__self__ if type(handler) is MethodType else None
        if "name" in getattr(owner, "__dict__", ()) and type(owner).__dir__ is object.__dir__:
            return owner.name + "." + handler.__name__
        return original(handler)

    return name_of


def _copy_of_context(context: Any) -> Any:
    try:
        return _copy(context)
    except RecursionError:
        return copy.deepcopy(context)


def _copy(value: Any) -> Any:
    if type(value) is dict:
        return {k: v if type(v) in _ATOMS else _copy(v) for k, v in value.items()}
    if type(value) is list:
        return [v if type(v) in _ATOMS else _copy(v) for v in value]
    return copy.deepcopy(value)


def _jsonable(original: Any, value: Any) -> Any:
    if type(value) is dict:
        return {k: v if type(v) in _ATOMS else _jsonable(original, v) for k, v in value.items()}
    if type(value) is list:
        return [v if type(v) in _ATOMS else _jsonable(original, v) for v in value]
    return original(value)
