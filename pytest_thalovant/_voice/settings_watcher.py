"""Stands in for the core's watcher on `settings.json`, whose threads no turn could wait for."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Callable, Collection, Sequence
from typing import Any

from pytest_thalovant.rig import real_monotonic

# A file that is not JSON may be half written. After this long it is taken to be as it was saved.
_WRITING_SECONDS = 0.2


class SettingsWatcher:
    """Looks whenever the bus is quiet, so a change is seen in the turn that made it."""

    def __init__(
        self,
        courier: Any,
        skill_ids: Collection[str],
        folders: Sequence[str],
        callback: Callable[[str], None],
        **options: Any,
    ) -> None:
        self._courier = courier
        self._callback = callback
        paths = (os.path.join(folders[0], name, "settings.json") for name in skill_ids)
        self._seen = {path: _state_of(path) for path in paths}
        self._unreadable_since: dict[str, float] = {}
        courier.when_quiet = self._look

    def shutdown(self) -> None:
        self._seen = {}

    def _look(self) -> None:
        for path, seen in self._seen.items():
            state = _state_of(path)
            if state and state != seen and self._is_written(path, state[1]):
                self._seen[path] = state
                self._unreadable_since.pop(path, None)
                change = functools.partial(self._callback, path)
                self._courier.post(change, self._courier.latest_work)

    def _is_written(self, path: str, content: bytes) -> bool:
        try:
            json.loads(content)
        except ValueError:
            since = self._unreadable_since.setdefault(path, real_monotonic())
            return real_monotonic() - since > _WRITING_SECONDS
        return True


def _state_of(path: str) -> tuple[int, bytes] | None:
    # The time alone is too coarse for two saves in a row.
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fstat(file.fileno()).st_mtime_ns, file.read()
    except OSError:
        return None
