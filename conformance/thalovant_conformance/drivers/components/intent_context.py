"""Reads and writes `session.intent_context`."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from ... import probes
from ..base.trace import Seen

#: An `expires_at` long past, and one that no test reaches.
PAST, FUTURE = 1.0, 4e9


def entry(value: str | None = None, **decay: Any) -> dict[str, Any]:
    return {"value": value, **decay}


def entries(message: Seen) -> Any:
    """The entries in a message's session. A null, which stands for a removal, is none."""
    found = message.session.get("intent_context") or {}
    return {key: value for key, value in found.items() if value is not None}


def write(dispatch: Message, changes: Mapping[str, Any]) -> None:
    """Edit the session that a handler was given, in place. None deletes a key."""
    session = SessionManager.get(dispatch)
    merged = {**(session.intent_context or {}), **changes}
    session.intent_context = {key: value for key, value in merged.items() if value is not None}
    dispatch.context["session"] = session.serialize()


def need_parameter(function: Callable[..., Any], name: str) -> None:
    """Skip-guard a test that uses an option which this version's skill API does not offer."""
    if name not in inspect.signature(function).parameters:
        where = function.__qualname__
        probes.guard(f"parameter:{name}", f"{where} takes no {name}: upgrade ovos-workshop")


def need_context_support(plugin: Any) -> None:
    """Skip-guard an engine that does not implement CONTEXT-1, as section 6 lets it.

    The source decides, not the behaviour, so that an engine whose gates all break stays red.
    """
    if not has_context_support(plugin):
        reason = f"{_package_of(plugin)} never reads session.intent_context"
        probes.guard("feature:intent-context", reason)


def has_context_support(plugin: Any) -> bool:
    return _mentions_context(_package_of(plugin))


def _package_of(plugin: Any) -> str:
    return type(plugin).__module__.partition(".")[0]


@functools.cache
def _mentions_context(package: str) -> bool:
    module = sys.modules[package]
    files = [
        file for folder in getattr(module, "__path__", []) for file in Path(folder).rglob("*.py")
    ]
    sources = [file.read_bytes() for file in files or [Path(inspect.getfile(module))]]
    return any(b"intent_context" in source or b"requires_context" in source for source in sources)
