"""Clients of a real bus that keep track of which work each frame belongs to.

The work's number follows the frame's JSON as spaces and tabs, which no other party can notice.
"""

from __future__ import annotations

import functools
import itertools
import json
import threading
import uuid
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import websocket
from ovos_bus_client.message import Message
from pyee.executor import ExecutorEventEmitter

from pytest_thalovant.rig.client import NotingSilence
from pytest_thalovant.rig.processes import PATIENCE, acknowledge
from pytest_thalovant.rig.recorder import Fault, Frame, Record, Recorder
from pytest_thalovant.rig.sockets import FOLLOW_UP, Client, follow_up
from pytest_thalovant.rig.work import (
    Strand,
    Work,
    announce,
    changing,
    current_strand,
    current_work,
    running_strands,
)
from thalovant_skillkit._testing.frames import Abandoned

_NOT_TOPICS = frozenset({"message", "error", "new_listener", "open", "close", "reconnecting"})
_TO_BLANKS, _TO_DIGITS = str.maketrans("01", " \t"), str.maketrans(" \t", "01")
# The two clients talk past the stack: it is never given a frame of this type.
_ASIDE = '{"type": "test.aside", "data": '


class Labels:
    """The works by number. One end gives out the odd ones, and 0 takes what has no label."""

    def __init__(self, first: int) -> None:
        self._works: dict[int, Work] = {}
        self._numbers: dict[Work | None, int] = {None: 0}
        self._unused = itertools.count(first, 2)

    def work(self, number: int) -> Work:
        with changing:
            return self._works.get(number) or self._enrol(Work(), number)

    def number(self, work: Work | None) -> int:
        with changing:
            if work and work not in self._numbers:
                self._enrol(work, next(self._unused))
            return self._numbers[work]

    def _enrol(self, work: Work, number: int) -> Work:
        self._works[number], self._numbers[work] = work, number
        return work

    def put_on(self, text: str, work: Work | None) -> str:
        return text + f"{self.number(work):b}".translate(_TO_BLANKS)

    def take_off(self, text: str) -> tuple[str, Work]:
        bare = text.rstrip(" \t")
        return bare, self.work(int(text[len(bare) :].translate(_TO_DIGITS) or "0", 2))


def _text_of(frame: str | bytes) -> str:
    """Newer clients are handed bytes."""
    return frame if isinstance(frame, str) else frame.decode(errors="replace")


def _aside(data: Any) -> str:
    return f"{_ASIDE}{json.dumps(data, default=repr)}}}"


class _Emitter(ExecutorEventEmitter):
    """Keeps what a subscriber raises, and shows `seen` each event."""

    def __init__(
        self, pool: ThreadPoolExecutor, recorder: Recorder, seen: Callable[..., None] | None = None
    ) -> None:
        super().__init__(pool)
        self._recorder = recorder
        self._seen = seen

    def emit(self, event: str, *args: Any, **kwargs: Any) -> bool:
        if self._seen and args:
            self._seen(event, args[0])
        return super().emit(event, *args, **kwargs)

    def _emit_run(self, f: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        return super()._emit_run(functools.partial(self._call, f), args, kwargs)

    def _call(self, f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        if strand := current_strand():
            strand.is_handler = True
        try:
            f(*args, **kwargs)
        except Abandoned:
            pass
        except BaseException as error:
            topic = getattr(args[0], "msg_type", "message") if args else ""
            self._recorder.faults.append(Fault(topic, error))
            announce()


class TestersClient(Client):
    """The test's end. It records each message once, with its other spellings."""

    def __init__(self, url: str, *, labelled: bool) -> None:
        self.recorder = Recorder()
        self.labels = Labels(1)
        #: What is sent from now on is for this work, unless it answers another's message.
        self.latest_work = self.labels.work(0)
        #: Called after the thread that made the bus has sent something of its own.
        self.settle: Callable[[], object] = lambda: None
        self.on_aside: Callable[[Any], object] = lambda data: None
        self.lost = False
        self.frames_sent = 0
        self._labelled = labelled
        self._own_thread = threading.current_thread()
        self._opening: Record | None = None
        self._heard_for: Work | None = None
        self._own_texts: set[str] = set()
        super().__init__(url, lambda: setattr(self, "lost", True))

    def emitter_on(self, pool: ThreadPoolExecutor) -> Any:
        self.ee = _Emitter(pool, self.recorder, self._record)
        return self.ee

    def create_client(self) -> Any:
        client = super().create_client()
        client.send = functools.partial(self._send_labelled, client.send)
        return client

    def emit(self, message: Message) -> None:
        __tracebackhide__ = True
        super().emit(message)
        if threading.current_thread() is self._own_thread:
            self.settle()

    def inject(self, message: Message) -> None:
        super().emit(Message.deserialize(message.serialize()))

    def send_aside(self, data: Any) -> None:
        with suppress(OSError, websocket.WebSocketException):
            self.client.send(_aside(data))

    def on_message(self, *args: Any) -> None:
        text = _text_of(args[-1])
        if text.startswith(_ASIDE):
            acknowledge(self.client.sock)
            self.on_aside(json.loads(text)["data"])
            return
        text, work = self.labels.take_off(text)
        self._heard_for = work if self._labelled else self.latest_work
        self._opening = None
        # ovos-bus-client 1 takes a frame that is no message for a broken connection.
        with suppress(ValueError, TypeError, AttributeError, AssertionError):
            super().on_message(text)

    def _send_labelled(self, send: Callable[..., Any], text: str, *args: Any) -> Any:
        if not text.startswith(_ASIDE) and FOLLOW_UP not in text[:40]:
            self.frames_sent += 1
            self._own_texts.add(text)
            if self._labelled:
                text = self.labels.put_on(text, current_work() or self.latest_work)
        return send(text, *args)

    def _record(self, event: str, message: Any) -> None:
        if event == "message":
            sent = json.loads(Message.deserialize(message).serialize())
            frame = Frame(sent["type"], sent.get("data") or {}, sent.get("context") or {})
            if frame.topic not in (FOLLOW_UP, "connected"):
                own = message in self._own_texts
                self._opening = self.recorder.add(frame, injected=own, work=self._heard_for)
        elif event not in _NOT_TOPICS and (record := self._opening or self._twinned(event)):
            known = [frame.topic for frame in (record.frame, *record.mirrors)]
            if event not in known:
                record.mirrors.append(Frame.of(event, message.data, message.context))

    def _twinned(self, topic: str) -> Record | None:
        """An intent's older spelling comes in a frame of its own."""
        names = (topic, topic.removesuffix(".intent"))
        return next((r for r in self.recorder.records[:-50:-1] if r.frame.topic in names), None)


class CoresClient(NotingSilence):
    """The core's end, inside `following_threads`. A frame keeps its work busy until it is back."""

    def __init__(self) -> None:
        self.recorder = Recorder()
        self.labels = Labels(2)
        self.own_work = self.labels.work(0)
        self.on_aside: Callable[[Any], object] = lambda data: None
        #: A settler asks the courier whether all is quiet; here the socket is the courier.
        self.courier = self
        self.is_a_skills = lambda thread: False
        self._outbox = threading.local()
        self._under_way: dict[str, deque[Strand]] = defaultdict(deque)
        self._follow_ups: dict[str, threading.Event] = {}
        self.ee = _Emitter(ThreadPoolExecutor(), self.recorder)
        super().__init__(emitter=self.ee)

    def create_client(self) -> Any:
        client = super().create_client()
        self._send_as_it_is = client.send
        client.send = self._send_labelled
        return client

    def emit(self, message: Message) -> None:
        super().emit(message)
        record = self.recorder.add(Frame.of(message.msg_type, message.data, message.context))
        self._outbox.last = (current_strand(), record)

    def inject(self, message: Message) -> None:
        super().emit(message)

    def send_aside(self, data: Any) -> None:
        self._send_as_it_is(_aside(data))

    def catch_up(self) -> None:
        """Return once all that was sent so far has come back."""
        text = follow_up(uuid.uuid4().hex)
        back = self._follow_ups[text] = threading.Event()
        self._send_as_it_is(text)
        back.wait(PATIENCE)

    def is_quiet(self) -> bool:
        """Whether nothing runs and no frame is under way. Poll it, under `wait_until`."""
        return not self._under_way and not any(running_strands())

    def on_message(self, *args: Any) -> None:
        acknowledge(self.client.sock)
        labelled = _text_of(args[-1])
        if labelled.startswith(_ASIDE):
            self.on_aside(json.loads(labelled)["data"])
        elif back := self._follow_ups.pop(labelled, None):
            back.set()
        elif FOLLOW_UP not in labelled[:40]:
            text, work = self.labels.take_off(labelled)
            strand = work.adopt(is_handler=True)
            strand.wake()
            self._arrived(labelled)
            try:
                strand.run(super().on_message, text)
            finally:
                strand.finish()

    def _send_labelled(self, text: str, *args: Any) -> Any:
        work = current_work() or self.own_work
        labelled = self.labels.put_on(text, work)
        with changing:
            self._under_way[labelled].append(work.adopt(is_handler=True))
        try:
            return self._send_as_it_is(labelled, *args)
        except Exception:
            self._arrived(labelled)
            raise

    def _arrived(self, labelled: str) -> None:
        with changing:
            if strands := self._under_way.get(labelled):
                strands.popleft().finish()
                if not strands:
                    del self._under_way[labelled]
