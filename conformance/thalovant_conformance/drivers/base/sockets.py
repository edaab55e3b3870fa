"""Plain websockets on a real bus."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import websocket
from ovos_bus_client.message import Message

from pytest_thalovant.rig import Frame, Record, acknowledge, announce
from pytest_thalovant.rig.sockets import FOLLOW_UP, follow_up, must

from . import sabotage
from .processes import PATIENCE, Relay
from .trace import Trace, received

#: Stands for a frame that is no JSON object with a text `type`; its data has `text`.
GARBAGE = "@garbage"
#: Noted when a client loses its connection.
DISCONNECTED = "@disconnected"

_GREETING = "connected"

Sendable: TypeAlias = Message | Mapping[str, Any] | str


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
        self._write(follow_up(token))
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
                acknowledge(self._socket)
                text = got[1].decode(errors="replace")
                frame = frame_of(text)
                if frame.topic == FOLLOW_UP:
                    self._follow_ups.add(frame.data["token"])
                elif frame.topic != _GREETING:
                    self.texts.append(text)
                    self._on_frame(text)
                announce()
        self.connected = False
        announce()
