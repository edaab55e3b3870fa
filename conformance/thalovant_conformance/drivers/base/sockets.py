"""The parties on a real bus: plain websockets, and upstream's client."""

from __future__ import annotations

import json
import socket
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeAlias

import websocket
from ovos_bus_client import MessageBusClient
from ovos_bus_client.message import Message
from pyee.executor import ExecutorEventEmitter

from pytest_thalovant.rig import Frame, Record, announce, wait_until

from . import sabotage
from .processes import HOST, PATIENCE, Relay
from .trace import Trace, received

#: Stands for a frame that is no JSON object with a text `type`; its data has `text`.
GARBAGE = "@garbage"
#: Noted when a client loses its connection.
DISCONNECTED = "@disconnected"

_FOLLOW_UP = "test.follow-up"
_GREETING = "connected"

Sendable: TypeAlias = Message | Mapping[str, Any] | str


def must(condition: Callable[[], object], what: str) -> None:
    if not wait_until(condition, PATIENCE):
        raise TimeoutError(f"{what} did not happen in {PATIENCE} s")


def text_of(frame: Sendable) -> str:
    """Text stays as it is. Nothing is checked, and no session is added."""
    if isinstance(frame, Message):
        frame = {"type": frame.msg_type, "data": frame.data, "context": frame.context}
    return frame if isinstance(frame, str) else json.dumps(frame)


def frame_of(text: str) -> Frame:
    with suppress(ValueError):
        parsed = json.loads(text)
        if isinstance(parsed, dict) and isinstance(parsed.get("type"), str):
            return Frame(parsed["type"], parsed.get("data", {}), parsed.get("context", {}))
    return Frame(GARBAGE, {"text": text}, {})


def _follow_up(token: str) -> str:
    """On a session of its own, so that it changes no state that a test looks at."""
    return text_of(Message(_FOLLOW_UP, {"token": token}, {"session": {"session_id": _FOLLOW_UP}}))


def _acknowledge(connection: Any) -> None:
    """The relay holds a small frame back until the last is acknowledged, by default 40 ms on."""
    with suppress(AttributeError, OSError):
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


class Peer:
    """A plain websocket, with no OVOS code in it."""

    def __init__(self, relay: Relay, on_frame: Callable[[str], Any] = lambda text: None) -> None:
        #: The frames received, as they came, but for the greeting and the follow-ups.
        self.texts: list[str] = []
        self.sent: set[str] = set()
        self.connected = True
        self._on_frame = on_frame
        self._follow_ups: set[str] = set()
        self._socket = websocket.create_connection(relay.url, timeout=PATIENCE)
        self._socket.settimeout(None)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.catch_up()

    def send(self, *frames: Sendable) -> None:
        for text in map(text_of, frames):
            if not sabotage.is_on("silence"):
                self.sent.add(text)
                self._write(text)

    def catch_up(self) -> None:
        """Return once all that it sent is distributed, and all distributed so far is here."""
        token = uuid.uuid4().hex
        self._write(_follow_up(token))
        must(lambda: token in self._follow_ups or not self.connected, "the follow-up's return")

    def received(self) -> Trace:
        """All that the relay delivered here, the test's own frames too: for judging the relay."""
        self.catch_up()
        frames = [frame_of(text) for text in self.texts]
        if not self.connected:
            frames.append(Frame(DISCONNECTED, {}, {}))
        return Trace(received(Record(frame, False, 0.0) for frame in frames))

    def close(self) -> None:
        with suppress(OSError):
            self._socket.abort()
        self._reader.join(PATIENCE)
        self._socket.shutdown()

    def _write(self, text: str) -> None:
        # A lost connection is an observation, which the reader makes.
        with suppress(OSError, websocket.WebSocketException):
            self._socket.send(text)

    def _read(self) -> None:
        with suppress(OSError, websocket.WebSocketException):
            while (got := self._socket.recv_data())[0] != websocket.ABNF.OPCODE_CLOSE:
                _acknowledge(self._socket)
                text = got[1].decode(errors="replace")
                frame = frame_of(text)
                if frame.topic == _FOLLOW_UP:
                    self._follow_ups.add(frame.data["token"])
                elif frame.topic != _GREETING:
                    self.texts.append(text)
                    self._on_frame(text)
                announce()
        self.connected = False
        announce()


class _Handlers(ThreadPoolExecutor):
    """Runs a client's subscribers, and knows when none is running."""

    def __init__(self) -> None:
        super().__init__(max_workers=16)
        self.unfinished: set[Future[Any]] = set()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = super().submit(fn, *args, **kwargs)
        self.unfinished.add(future)
        future.add_done_callback(self._finished)
        return future

    def _finished(self, future: Future[Any]) -> None:
        self.unfinished.discard(future)
        announce()


class Client(MessageBusClient):
    """Upstream's client, which reports a lost connection and does not dial again."""

    def __init__(self, relay: Relay, on_lost: Callable[[], Any], **options: Any) -> None:
        self._handlers = _Handlers()
        self._on_lost = on_lost
        self._follow_ups: set[str] = set()
        self._dialled = self._over = False
        emitter = ExecutorEventEmitter(self._handlers)
        super().__init__(HOST, relay.port, "/core", False, emitter, **options)
        self.on(_FOLLOW_UP, lambda message: self._follow_ups.add(message.data["token"]))
        self._reader = threading.Thread(target=self.run_forever, daemon=True)
        self._reader.start()
        if not self.connected_event.wait(PATIENCE):
            raise TimeoutError("the client did not connect")
        # An old client announces itself on opening, and takes the echo for news.
        self.catch_up()

    def catch_up(self) -> None:
        """Return once it has handled all distributed so far, and its answers are distributed."""
        self._round_trip()
        must(lambda: not self._handlers.unfinished, "the subscribers' return")
        self._round_trip()

    def run_forever(self) -> None:
        if not self._dialled:
            self._dialled = True
            super().run_forever()

    def emit(self, message: Message) -> None:
        # An old client would wait for ever for the connection to come back.
        if not self._over:
            super().emit(message)

    def on_message(self, *args: Any) -> None:
        _acknowledge(self.client.sock)
        super().on_message(*args)

    def on_error(self, *args: Any) -> None:
        self.retry = 0
        super().on_error(*args)

    def on_close(self, *args: Any) -> None:
        super().on_close(*args)
        if not self._over:
            self._on_lost()
            super().close()
        self._over = True
        announce()

    def close(self) -> None:
        self._over = True
        # Closing from this thread would leave the reader waiting out its poll.
        with suppress(OSError, AttributeError, websocket.WebSocketException):
            self.client.sock.send_close()
            self.client.keep_running = False
        self._reader.join(1)
        super().close()
        self.connected_event.set()
        self._handlers.shutdown(wait=False, cancel_futures=True)

    def _round_trip(self) -> None:
        token = uuid.uuid4().hex
        with suppress(OSError, websocket.WebSocketException):
            self.client.send(_follow_up(token))
        must(lambda: token in self._follow_ups or self._over, "the follow-up's return")
