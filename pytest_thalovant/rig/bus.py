"""Upstream's in-process bus, recorded, and brought nearer to the real one."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ovos_bus_client.message import Message
from ovos_utils.fakebus import FakeBus
from pyee import EventEmitter

from pytest_thalovant.rig.recorder import Fault, Frame, Record, Recorder
from pytest_thalovant.rig.work import announce

_NOT_TOPICS = frozenset({"message", "error", "new_listener"})


@dataclass
class _Emission:
    record: Record
    keep_sessionless: bool
    delivered: bool = False


class _Emitter(EventEmitter):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder
        self.this_thread = threading.local()

    def emit(self, event: str, *args: Any, **kwargs: Any) -> bool:
        emission = getattr(self.this_thread, "emission", None)
        if emission and args and event not in _NOT_TOPICS:
            self._record_delivery(emission, event, args[0])
        return super().emit(event, *args, **kwargs)

    def _record_delivery(self, emission: _Emission, topic: str, message: Any) -> None:
        if emission.keep_sessionless:
            message.context.pop("session", None)
        frame = Frame.of(topic, message.data, message.context)
        if topic == emission.record.frame.topic and not emission.delivered:
            emission.record.frame, emission.delivered = frame, True
        else:
            emission.record.mirrors.append(frame)
            announce()

    def _emit_run(self, f: Callable[..., Any], args: Any, kwargs: Any) -> None:
        # On a real bus one subscriber's exception does not starve the others.
        try:
            f(*args, **kwargs)
        except Exception as error:
            topic = getattr(args[0], "msg_type", "message") if args else ""
            self._recorder.faults.append(Fault(topic, error))
            announce()


class RigBus(FakeBus):
    """A FakeBus whose subscribers get a copy of each message, as they would from a socket."""

    def __init__(self, **options: Any) -> None:
        self.recorder = Recorder()
        #: While true, messages are dropped.
        self.muted = False
        self.connected_event = threading.Event()
        self.connected_event.set()
        self._emitter = _Emitter(self.recorder)
        super().__init__(emitter=self._emitter, **options)

    def emit(self, message: Message) -> None:
        self._send(message, injected=False, keep_sessionless=False)

    def inject(self, message: Message, *, keep_sessionless: bool = False) -> None:
        """Send as the test. A client library adds a missing session, unless `keep_sessionless`."""
        bare = keep_sessionless and "session" not in message.context
        self._send(message, injected=True, keep_sessionless=bare)

    def close(self) -> None:
        """Drop every subscriber, and whatever a straggling thread sends from now on."""
        self.muted = True
        self._emitter.remove_all_listeners()

    def _send(self, message: Message, *, injected: bool, keep_sessionless: bool) -> None:
        if self.muted:
            return
        received = Message.deserialize(message.serialize())
        frame = Frame.of(received.msg_type, received.data, received.context)
        record = self.recorder.add(frame, injected=injected)
        thread = self._emitter.this_thread
        outer = getattr(thread, "emission", None)
        thread.emission = _Emission(record, keep_sessionless)
        try:
            super().emit(received)
        finally:
            thread.emission = outer
