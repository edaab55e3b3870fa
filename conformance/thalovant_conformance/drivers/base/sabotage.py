"""Where `mutate` comes between a stack and a test.

A test sees the stack only through traces and through `calls`. Both report here what the test
relies on, and both let the current sabotage spoil what the test sees.
"""

from __future__ import annotations

import copy
import enum
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .trace import Seen

_FOREIGN = "sabotaged"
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


def spoil_messages(messages: list[Seen]) -> list[Seen]:
    if current is None:
        return messages
    if current.kind == "silence":
        return []
    if current.kind == "reorder":
        return messages[::-1]
    if current.kind == "add":
        return [*messages, _forbidden(current, messages)]
    spoiled = []
    for message in messages:
        if not (current.topic and fnmatchcase(message.topic, current.topic)):
            spoiled.append(message)
        elif current.kind == "double":
            spoiled += [message, message]
        elif current.kind != "drop":
            spoiled.append(_edited(message, current))
    return spoiled


def spoil_result(result: Any) -> Any:
    relies_on("alter")
    relies_on("blank")
    if is_on("blank"):
        return None
    return _altered(result, _DEEPEST) if is_on("alter") else result


def _forbidden(sabotage: Sabotage, messages: list[Seen]) -> Seen:
    from .trace import Seen

    context = messages[-1].raw_context if messages else {}
    return Seen(sabotage.topic.replace("*", _FOREIGN), json.loads(sabotage.data), context)


def _edited(message: Seen, sabotage: Sabotage) -> Seen:
    parts = copy.deepcopy({"data": message.raw_data, "context": message.raw_context})
    *parents, name = sabotage.path
    holder: Any = parts
    for parent in parents:
        holder = holder.get(parent) if isinstance(holder, dict) else None
    if isinstance(holder, dict):
        if sabotage.kind == "plant":
            holder[name] = _FOREIGN
        else:
            holder.pop(name, None)
    return replace(message, raw_data=parts.get("data", {}), raw_context=parts.get("context", {}))


def _altered(value: Any, depth: int) -> Any:
    """A value of the same kind in which everything differs."""
    if value is None or not depth or isinstance(value, enum.Enum) or callable(value):
        return _FOREIGN
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    if isinstance(value, str):
        return value + _FOREIGN
    if isinstance(value, bytes):
        return value + _FOREIGN.encode()
    if isinstance(value, Mapping):
        return {**{k: _altered(v, depth - 1) for k, v in value.items()}, _FOREIGN: _FOREIGN}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind([_altered(item, depth - 1) for item in value] or [_FOREIGN])
    try:
        twin = copy.copy(value)
        vars(twin).update({k: _altered(v, depth - 1) for k, v in vars(value).items()})
    except TypeError:
        return _FOREIGN
    return twin
