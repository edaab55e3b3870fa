"""The socket to the running stack. Every message of a live run leaves through `Link`."""

from __future__ import annotations

import json
import socket
import ssl
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

import websocket

from pytest_thalovant.rig import Frame, acknowledge

from . import outbound
from .address import Address
from .journal import Journal

#: Seconds in which a bus takes a client.
DIALLING = 4
#: Seconds in which it lets one go.
_PARTING = 1
#: Seconds in which a running core, on a busy machine too, answers a question.
PATIENCE = 15
#: The context key that tells which test, or which question, a message goes back to.
_MARK = "conformance_mark"
#: More bytes than a TCP segment holds, on loopback too.
_FULL_SEGMENT = 2**16
#: With more padded messages under way, a bus that has stopped reading could block the sender.
_MOST_PADDED = 8


class GoneError(Exception):
    """The bus, or the core behind it, does not answer."""


@dataclass(frozen=True)
class Arrival:
    frame: Frame
    #: Empty for a message that derives from none of ours.
    mark: str
    #: For one of our own messages, what was given to `send`; None for anybody else's.
    sender: Any


class Link:
    def __init__(self, address: Address, journal: Journal) -> None:
        self.url = address.url
        self.journal = journal
        #: Whether spaces follow each message. ovos-messagebus holds a small one back until the
        #: core has acknowledged the last, 40 ms on (Nagle's algorithm), but not a full segment.
        self.pads = False
        #: Called with each message, in the bus's order.
        self.listeners: list[Callable[[Arrival], None]] = []
        self._changed = threading.Condition()
        self._sending = threading.Lock()
        self._under_way: list[Arrival] = []
        self._is_open = True
        self._socket = _dial(address)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def send(self, frame: Frame, *, mark: str = "", sender: Any = "link") -> None:
        """Raises `ForbiddenError`, and sends nothing, for what `outbound` does not allow."""
        outbound.check(frame)
        self.journal.add(outbound.undoing(frame))
        self._write(frame, mark, sender)

    def ask(self, question: Frame, answer: str, seconds: float = PATIENCE) -> Frame | None:
        """The message on the topic `answer` that derives from `question`."""
        outbound.check(question)
        return self._ask(question, answer, seconds)

    def default_session(self, seconds: float = PATIENCE) -> dict[str, Any] | None:
        """As the core holds it. No spec offers this, so a stack may well not answer."""
        question = Frame(outbound.READ_DEFAULT_SESSION, {}, {})
        answer = self._ask(question, outbound.WRITE_DEFAULT_SESSION, seconds)
        session = answer.data.get("session_data") if answer else None
        return session if isinstance(session, dict) else None

    def replace_default_session(self, session: dict[str, Any], *, found: dict[str, Any]) -> None:
        """The one setting that a run changes, and only with the way back in the journal."""

        def writing(value: dict[str, Any]) -> Frame:
            return Frame(outbound.WRITE_DEFAULT_SESSION, {"session_data": value}, {})

        self.journal.add([writing(found)])
        self._write(writing(session), uuid.uuid4().hex, "link")

    def wait_until(self, condition: Callable[[], object], seconds: float) -> bool:
        """`condition` is tried after each message, and at `announce`."""
        with self._changed:
            holds = self._changed.wait_for(lambda: condition() or not self._is_open, seconds)
        if not self._is_open:
            raise GoneError(f"the bus at {self.url} closed the connection")
        return bool(holds)

    def announce(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def close(self) -> None:
        """With the closing handshake: without, ovos-messagebus may drop whoever speaks next."""
        with suppress(OSError, websocket.WebSocketException):
            self._socket.send_close()
        self._reader.join(_PARTING)
        with suppress(OSError):
            self._socket.abort()
        self._reader.join(DIALLING)
        self._socket.shutdown()

    def _ask(self, question: Frame, answer: str, seconds: float) -> Frame | None:
        mark, answers = uuid.uuid4().hex, []

        def listen(arrival: Arrival) -> None:
            if (arrival.mark, arrival.frame.topic, arrival.sender) == (mark, answer, None):
                answers.append(arrival.frame)

        self.listeners.append(listen)
        try:
            self._write(question, mark, "link")
            self.wait_until(lambda: answers, seconds)
        finally:
            self.listeners.remove(listen)
        return answers[0] if answers else None

    def _write(self, frame: Frame, mark: str, sender: Any) -> None:
        context = {**frame.context, _MARK: mark} if mark else frame.context
        text = json.dumps({"type": frame.topic, "data": frame.data, "context": context})
        # A lost connection is found by the reader, and reported by the next wait.
        with self._sending, suppress(OSError, websocket.WebSocketException):
            if sent := _arrival(text):
                self._under_way.append(replace(sent, sender=sender))
            pads = self.pads and len(self._under_way) <= _MOST_PADDED
            self._socket.send(text.ljust(_FULL_SEGMENT) if pads else text)

    def _read(self) -> None:
        try:
            with suppress(OSError, websocket.WebSocketException):
                while (got := self._socket.recv_data())[0] != websocket.ABNF.OPCODE_CLOSE:
                    acknowledge(self._socket)
                    if arrival := _arrival(got[1]):
                        self._hand_out(arrival)
        finally:
            self._is_open = False
            self.announce()

    def _hand_out(self, arrival: Arrival) -> None:
        for sent in list(self._under_way):
            if (sent.mark, sent.frame) == (arrival.mark, arrival.frame):
                self._under_way.remove(sent)
                arrival = sent
                break
        for listener in list(self.listeners):
            listener(arrival)
        self.announce()


def _dial(address: Address) -> Any:
    family = socket.AF_INET6 if ":" in address.ip else socket.AF_INET
    stream = socket.socket(family)
    try:
        stream.settimeout(DIALLING)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stream.connect((address.ip, address.port))
        if (parts := urlsplit(address.url)).scheme == "wss":
            stream = ssl.create_default_context().wrap_socket(
                stream, server_hostname=parts.hostname
            )
        # A redirect would lead to an address that the user did not give.
        opened = websocket.create_connection(
            address.url, socket=stream, redirect_limit=0, skip_utf8_validation=True
        )
        if opened.getstatus() != 101:
            raise websocket.WebSocketException(f"it answered with status {opened.getstatus()}")
        opened.settimeout(None)
    except (OSError, ValueError, websocket.WebSocketException) as error:
        stream.close()
        why = str(error).partition(" -+-+- ")[0]
        raise GoneError(f"no bus answers at {address.url}: {why}") from None
    return opened


def _arrival(text: str | bytes) -> Arrival | None:
    """None for what is no message."""
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(parsed, dict) or not isinstance(parsed.get("type"), str):
        return None
    data, context = parsed.get("data") or {}, parsed.get("context") or {}
    if not isinstance(data, dict) or not isinstance(context, dict):
        return None
    mark = str(context.pop(_MARK, ""))
    return Arrival(Frame(parsed["type"], _unmarked(data), context), mark, None)


def _unmarked(value: Any) -> Any:
    """An answer may quote the context of a request."""
    if isinstance(value, dict):
        return {key: _unmarked(item) for key, item in value.items() if key != _MARK}
    return [_unmarked(item) for item in value] if isinstance(value, list) else value
