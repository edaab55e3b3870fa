"""Where `mutate` comes between a stack and a test.

A test sees the stack only through traces and through `calls`. Both report here what the test
relies on, and both let the current sabotage spoil what the test sees.
"""

from __future__ import annotations

import copy
import enum
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

FOREIGN = "sabotaged"
_DEEPEST = 6


@dataclass(frozen=True)
class Sabotage:
    #: silence, drop, double, reorder, strip, plant (a field), add (a message), alter, blank,
    #: accept or refuse.
    kind: str
    topic: str = ""
    #: A field, from `data` or `context` down.
    path: tuple[str, ...] = ()
    #: The data of an added message, as JSON.
    data: str = "{}"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind, self.topic, ".".join(self.path))))


SILENCE = Sabotage("silence")

#: The sabotage in force.
current: Sabotage | None = None
#: Those that could matter to the running test, in the order met.
candidates: dict[Sabotage, None] = {}


def relies_on(kind: str, topic: str = "", path: tuple[str, ...] = (), data: Any = None) -> None:
    candidates[Sabotage(kind, topic, path, json.dumps(data or {}, default=repr))] = None


def is_on(kind: str) -> bool:
    return current is not None and current.kind == kind


def spoil_result(result: Any) -> Any:
    relies_on("alter")
    relies_on("blank")
    if is_on("blank"):
        return None
    return _altered(result, _DEEPEST) if is_on("alter") else result


def edited(data: Any, context: Any, sabotage: Sabotage) -> tuple[Any, Any]:
    """A message's data and context, with one field planted or stripped."""
    parts = copy.deepcopy({"data": data, "context": context})
    *parents, name = sabotage.path
    holder: Any = parts
    for parent in parents:
        holder = holder.get(parent) if isinstance(holder, dict) else None
    if isinstance(holder, dict):
        if sabotage.kind == "plant":
            holder[name] = FOREIGN
        else:
            holder.pop(name, None)
    return parts.get("data", {}), parts.get("context", {})


def _altered(value: Any, depth: int) -> Any:
    """A value of the same kind in which everything differs."""
    if value is None or not depth or isinstance(value, enum.Enum) or callable(value):
        return FOREIGN
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if isinstance(value, str):
        return value + FOREIGN
    if isinstance(value, bytes):
        return value + FOREIGN.encode()
    if isinstance(value, Mapping):
        return {**{k: _altered(v, depth - 1) for k, v in value.items()}, FOREIGN: FOREIGN}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind([_altered(item, depth - 1) for item in value] or [FOREIGN])
    try:
        twin = copy.copy(value)
        vars(twin).update({k: _altered(v, depth - 1) for k, v in vars(value).items()})
    except TypeError:
        return FOREIGN
    return twin
