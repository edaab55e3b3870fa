"""Doubles for small unit tests. For a skill that really runs, see `testing_ovos`."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from types import SimpleNamespace
from typing import Any

from thalovant_skillkit.message import data_of
from thalovant_skillkit.ssml import SSML_KEY

__all__ = ["MONTREAL", "FakeBus", "message"]

MONTREAL: dict[str, Any] = {
    "city": {
        "name": "Montreal",
        "state": {"name": "Quebec", "country": {"name": "Canada", "code": "CA"}},
    },
    "coordinate": {"latitude": 45.5019, "longitude": -73.5674},
    "timezone": {"code": "America/Toronto", "offset": -18000000, "dstOffset": 3600000},
}


def message(
    utterance: str = "",
    *,
    lang: str | None = "en-US",
    session: dict | None = None,
    location: dict | None = None,
    site_id: str | None = None,
    msg_type: str = "recognizer_loop:utterance",
    context: dict | None = None,
    **data: Any,
) -> Any:
    """A bus message as a listener would send it. Other keywords go into its data."""
    heard = {"utterance": utterance, **({"utterances": [utterance]} if utterance else {})}
    given = {"lang": lang, "session": session, "location": deepcopy(location), "site_id": site_id}
    defaults = {key: value for key, value in given.items() if value is not None}
    parts = {"data": {**heard, **data}, "context": {**defaults, **(context or {})}}
    try:
        from ovos_bus_client.message import Message
    except ImportError:
        return SimpleNamespace(msg_type=msg_type, **parts)
    return Message(msg_type, **parts)


class FakeBus:
    """Records what is emitted and registered. It delivers nothing and answers nothing."""

    SPEAK_TYPES = frozenset({"ovos.utterance.speak", "speak"})

    def __init__(self) -> None:
        self.emitted: list[Any] = []
        self.handlers: dict[str, list[Callable]] = {}

    def emit(self, msg: Any) -> None:
        self.emitted.append(msg)

    def on(self, msg_type: str, handler: Callable) -> None:
        self.handlers.setdefault(msg_type, []).append(handler)

    def once(self, msg_type: str, handler: Callable) -> None:
        self.on(msg_type, handler)

    def remove(self, msg_type: str, handler: Callable) -> None:
        if handler in self.handlers.get(msg_type, ()):
            self.handlers[msg_type].remove(handler)

    def wait_for_response(self, msg: Any, *args: Any, **kwargs: Any) -> None:
        self.emit(msg)

    def of_type(self, msg_type: str) -> list[Any]:
        """The messages emitted on one topic."""
        return [msg for msg in self.emitted if msg.msg_type == msg_type]

    def spoken(self) -> list[str]:
        """Each sentence emitted, on either speech topic."""
        return [data.get("utterance", "") for data in self._speech()]

    def spoken_ssml(self) -> list[str | None]:
        """The markup of each sentence of `spoken`, or `None` where it had none."""
        return [data.get(SSML_KEY) for data in self._speech()]

    def _speech(self) -> list[dict]:
        return [data_of(msg) for msg in self.emitted if msg.msg_type in self.SPEAK_TYPES]
