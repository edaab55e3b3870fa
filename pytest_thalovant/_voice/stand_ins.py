"""Canned answers from the services that a device has, and a test does not."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ovos_bus_client.message import Message

from pytest_thalovant._errors import SetupError
from pytest_thalovant._watching.watch import Watch

Reply = Mapping[str, Any] | Callable[[Message], Mapping[str, Any]]


class StandIns:
    def __init__(self, bus: Any, watch: Watch) -> None:
        self._bus = bus
        self._watch = watch
        self._by_topic: dict[str, Callable[[Message], None]] = {}

    def reply_to(self, topic: str, data: Reply, reply_topic: str | None = None) -> list[Message]:
        __tracebackhide__ = True
        if not isinstance(topic, str):
            raise SetupError(f"a reply is to a topic, such as 'mycroft.volume.get', not {topic!r}")
        requests: list[Message] = []

        def answer(request: Message) -> None:
            requests.append(request)
            try:
                payload = dict(data(request) if callable(data) else data)
                self._bus.inject(request.reply(reply_topic or f"{topic}.response", payload))
            except Exception as error:
                self._watch.add(error)

        if topic in self._by_topic:
            self._bus.remove(topic, self._by_topic[topic])
        self._by_topic[topic] = answer
        self._bus.on(topic, answer)
        return requests
