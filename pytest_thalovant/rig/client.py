"""Upstream's real bus client, with a courier where its socket and its thread pool would be."""

from __future__ import annotations

import functools
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from ovos_bus_client.client import MessageBusClient
from ovos_bus_client.message import Message
from pyee import EventEmitter

from pytest_thalovant.rig.courier import Courier
from pytest_thalovant.rig.recorder import Fault, Frame, Record, Recorder
from pytest_thalovant.rig.work import Work, announce, current_strand, current_work, wait_until
from thalovant_skillkit._testing.frames import Abandoned

_NOT_TOPICS = frozenset({"message", "error", "new_listener"})
_BOOT_TIMEOUT = 600


class _Emitter(EventEmitter):
    def __init__(self, recorder: Recorder, courier: Courier) -> None:
        super().__init__()
        self._recorder = recorder
        self._courier = courier
        #: Has `record` and `sender` while the thread opens a frame.
        self.opening = threading.local()

    def emit(self, event: str, *args: Any, **kwargs: Any) -> bool:
        record = getattr(self.opening, "record", None)
        known = (record.frame, *record.mirrors) if record else ()
        if known and event not in _NOT_TOPICS and all(frame.topic != event for frame in known):
            self.opening.record.mirrors.append(Frame.of(event, args[0].data, args[0].context))
        return super().emit(event, *args, **kwargs)

    def _emit_run(self, f: Callable[..., Any], args: Any, kwargs: Any) -> None:
        sender = getattr(self.opening, "sender", None) or threading.current_thread()
        owner = current_work() or self._courier.latest_work
        self._courier.post(functools.partial(self.call, f, *args, **kwargs), owner, sender=sender)

    def call(self, f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        try:
            f(*args, **kwargs)
        except Abandoned:
            raise
        except BaseException as error:
            topic = getattr(args[0], "msg_type", "message") if args else ""
            self._recorder.faults.append(Fault(topic, error))
            announce()


class NotingSilence(MessageBusClient):
    """Marks the record of what a skill asked in vain."""

    is_a_skills: Callable[[threading.Thread], bool]
    #: Its `last` is the strand and the record of the thread's latest message.
    _outbox: threading.local

    def wait_for_response(self, *args: Any, **kwargs: Any) -> Any:
        return self._noting_silence(super().wait_for_response(*args, **kwargs))

    def wait_for_message(self, *args: Any, **kwargs: Any) -> Any:
        return self._noting_silence(super().wait_for_message(*args, **kwargs))

    def collect_responses(self, *args: Any, **kwargs: Any) -> Any:
        return self._noting_silence(super().collect_responses(*args, **kwargs))

    def _noting_silence(self, answer: Any) -> Any:
        strand, asked = getattr(self._outbox, "last", (None, None))
        if not answer and asked and strand is current_strand():
            asked.unanswered = self.is_a_skills(threading.current_thread())
        return answer


class ClientBus(NotingSilence):
    """`emit` returns before any subscriber runs, except on the thread that made the bus."""

    def __init__(self) -> None:
        self.recorder = Recorder()
        self.courier = Courier()
        #: What the bus's own thread sends belongs to this work, which `settle` then waits for.
        self.own_work = Work()
        self.settle: Callable[[], object] = self._come_to_rest
        self.is_a_skills = lambda thread: False
        self._own_thread = threading.current_thread()
        self._ambient = Work()
        self._outbox = threading.local()
        #: What the test and its stand-ins subscribed to, which a restart of the core leaves alone.
        self._kept: list[tuple[str, Any]] = []
        self._keeping = True
        self.ee = _Emitter(self.recorder, self.courier)
        self.reconnected()

    def reconnected(self) -> ClientBus:
        """As a new client, under the present configuration."""
        self.ee.remove_all_listeners()
        with self.for_one_boot():
            super().__init__(emitter=self.ee)
            for topic, subscriber in self._kept:
                self.on(topic, subscriber)
        self.started_running = True
        self.connected_event.set()
        return self

    @contextmanager
    def for_one_boot(self) -> Iterator[None]:
        """What subscribes in this scope belongs to the core."""
        outer, self._keeping = self._keeping, False
        try:
            yield
        finally:
            self._keeping = outer

    def on(self, event_name: str, func: Any) -> None:
        if self._keeping and threading.current_thread() is self._own_thread:
            self._kept.append((event_name, func))
        super().on(event_name, func)

    def remove(self, event_name: str, func: Any) -> None:
        if (event_name, func) in self._kept:
            self._kept.remove((event_name, func))
        super().remove(event_name, func)

    def remove_all_listeners(self, event_name: str) -> None:
        self._kept = [kept for kept in self._kept if kept[0] != event_name]
        super().remove_all_listeners(event_name)

    def create_client(self) -> Any:
        def send(text: str) -> None:
            if (texts := getattr(self._outbox, "texts", None)) is None:
                self._post([text], injected=False)
            else:
                texts.append(text)

        nothing = dict.fromkeys(("close", "run_forever"), lambda **options: None)
        return SimpleNamespace(send=send, url="in process", keep_running=True, **nothing)

    def emit(self, message: Message) -> None:
        self._post(self._frames_of(message), injected=False)

    def inject(self, message: Message) -> None:
        """Send as the test, or as one of its stand-ins."""
        self._post(self._frames_of(Message.deserialize(message.serialize())), injected=True)

    def catch_up(self) -> None:
        """Let the subscribers of what has been sent so far run, as any real wait would."""
        reached = threading.Event()
        self.courier.post(reached.set, current_work() or self._ambient)
        while self.connected_event.is_set() and not reached.wait(1):
            pass

    def close(self) -> None:
        """Drop every subscriber, and whatever a straggling thread sends from now on."""
        self.connected_event.clear()
        self.courier.drop_mail()
        self.ee.remove_all_listeners()

    def _frames_of(self, message: Message) -> list[str]:
        """What the client puts on the wire: the message, then its twins for older peers."""
        texts: list[str] = []
        if self.connected_event.is_set():
            self._outbox.texts = texts
            try:
                super().emit(message)
            finally:
                self._outbox.texts = None
        return texts

    def _post(self, texts: list[str], *, injected: bool) -> None:
        __tracebackhide__ = True
        if not texts:
            return
        sender = threading.current_thread()
        own = sender is self._own_thread
        if not (own or injected):
            self.courier.give_way()
        owner = self.own_work if own else current_work() or self._ambient
        sent = json.loads(texts[0])
        frame = Frame(sent.get("type"), sent.get("data") or {}, sent.get("context") or {})
        record = self.recorder.add(frame, injected=injected, work=owner)
        self._outbox.last = (current_strand(), record)
        self.courier.post(functools.partial(self._open, record, texts, sender), owner)
        if own:
            self.settle()

    def _open(self, record: Record, texts: list[str], sender: threading.Thread) -> None:
        self.ee.opening.record, self.ee.opening.sender = record, sender
        try:
            for text in texts:
                self.ee.call(self.on_message, text)
        finally:
            self.ee.opening.record = self.ee.opening.sender = None

    def _come_to_rest(self) -> None:
        def returned() -> bool:
            return not any(strand.is_handler for strand in self.own_work.strands())

        wait_until(returned, _BOOT_TIMEOUT)
