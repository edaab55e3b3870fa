"""What a skill keeps in its modules and classes, which a device loses when it restarts."""

from __future__ import annotations

import copy
from collections import deque
from collections.abc import Iterable
from typing import Any

_CONTAINERS = (dict, list, set, deque)
_PLAIN = (bool, bytes, float, int, str, tuple, type(None), *_CONTAINERS)
_DEEPEST, _LARGEST = 3, 1000


class ModuleState:
    """Importing the skill again would part it from the test's own imports and patches."""

    def __init__(self, modules: Iterable[Any], skill_types: Iterable[Any]) -> None:
        self._bindings: list[tuple[Any, str, Any]] = []
        self._contents: dict[int, tuple[Any, Any]] = {}
        owners = {one for one in skill_types if isinstance(one, type)}
        for module in modules:
            classes = (one for one in vars(module).values() if isinstance(one, type))
            owners |= {module, *(one for one in classes if one.__module__ == module.__name__)}
        for owner in owners:
            for name, value in vars(owner).items():
                if isinstance(value, _PLAIN) and not name.startswith("__"):
                    self._keep(value, _DEEPEST)
                    # A constant that changed was patched by the test.
                    if not name.isupper():
                        self._bindings.append((owner, name, value))

    def restore(self) -> None:
        for owner, name, value in self._bindings:
            if vars(owner).get(name) is not value:
                setattr(owner, name, value)
        for container, before in self._contents.values():
            container.clear()
            (container.update if isinstance(container, dict | set) else container.extend)(before)

    def _keep(self, value: Any, depth: int) -> None:
        if isinstance(value, _CONTAINERS) and id(value) not in self._contents and depth:
            self._contents[id(value)] = (value, copy.copy(value))
            if len(value) <= _LARGEST:
                for inner in value.values() if isinstance(value, dict) else value:
                    self._keep(inner, depth - 1)
