"""Both sides of a bridge: the hub's bus, and participants on real HiveMind connections."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import websocket
from ovos_bus_client.message import Message

from pytest_thalovant.rig import Frame, Record, acknowledge, announce
from pytest_thalovant.rig.sockets import must

from ..base import sabotage
from ..base.processes import HOST, PATIENCE
from ..base.sockets import frame_of, text_of
from ..base.trace import Seen, Trace, received, table
from ..base.wire import Wire
from .hub import MARKER, NOTE, Account, Hub

_GONE = "hive.client.disconnect"


class Participant:
    """Upstream's client holds the connection. `send` goes round it, so nothing is added.

    `greeting` replaces what the client tells the hub about itself on connecting.
    """

    def __init__(
        self, bridge: Bridge, account: Account, greeting: Mapping[str, Any] | None
    ) -> None:
        self.account = account
        #: What the bus knows it by.
        self.source = ""
        #: The live `HiveMessageBusClient`, while connected.
        self.client: Any = None
        self.records: list[Record] = []
        self._bridge = bridge
        self._greeting = greeting
        self._markers: set[str] = set()

    @property
    def session_id(self) -> str:
        """The id that it gave on connecting."""
        return str(self._greeting["session"]["session_id"] if self._greeting else "")

    def connect(self) -> None:
        self.client = _client(self.account, self._bridge.hub.port, self._greeting)
        self.client.emitter.on("message", self._hear)
        self.client.connect(self.client.internal_bus, handshake_max_retries=PATIENCE // 5)
        self.flush()

    def disconnect(self) -> None:
        """Return once the hub knows. HiveMind's grace period is zero, so that is over too."""
        client, self.client = self.client, None
        if client is not None:
            # Otherwise it reloads its RSA key several times, for a reconnection that never comes.
            client.protocol = None
            client.close()
            must(lambda: not self.source or self.source in self._bridge.gone, "the hub's notice")
            self._bridge.gone.discard(self.source)

    def send(self, *envelopes: Message | Mapping[str, Any], until: str = "") -> Trace:
        """Send exactly these, and give what appears on the bus."""

        def write() -> None:
            for envelope in () if sabotage.is_on("silence") else envelopes:
                self._write(envelope)

        return self._bridge.do(write, until=until)

    def note(self, **context: Any) -> Seen:
        """Send one message with exactly this context, and give it as it is on the bus."""
        __tracebackhide__ = True
        return self.send(Message(NOTE, {}, context)).one(NOTE)

    def note_through_the_client(self) -> Seen:
        """The same, with whatever context upstream's client gives a message."""
        __tracebackhide__ = True
        return self._bridge.do(lambda: self.client.emit(Message(NOTE))).one(NOTE)

    def received(self) -> Trace:
        """All that the bridge has delivered, on this and earlier connections."""
        self._bridge.settle()
        return Trace(received(self.records))

    def flush(self) -> None:
        """Return once all that it sent is on the bus."""
        token = uuid.uuid4().hex
        self._write(Message(MARKER, {"token": token}, {"session": {"session_id": MARKER}}))
        must(lambda: token in self._bridge.markers or self._dropped, "the marker's way in")
        self.source = self._bridge.markers.get(token, self.source)

    def drain(self) -> None:
        """Return once all that the bus had for it is here."""
        token = uuid.uuid4().hex
        context = {"destination": self.source, "session": {"session_id": MARKER}}
        self._bridge.mark(Message(MARKER, {"token": token}, context))
        must(lambda: token in self._markers or self._dropped, "the marker's way out")

    @property
    def _dropped(self) -> bool:
        return self.source in self._bridge.gone

    def _write(self, envelope: Message | Mapping[str, Any]) -> None:
        text = json.dumps({"msg_type": "bus", "payload": json.loads(text_of(envelope))})
        socket, transport = self.client.client, self.client.noise_transport
        # A hub may hang up on a participant that sends it garbage.
        with suppress(OSError, websocket.WebSocketException):
            if transport is not None:
                transport.send_message(text, lambda b: socket.send(b, websocket.ABNF.OPCODE_BINARY))

    def _hear(self, text: str) -> None:
        if self.client is not None:
            acknowledge(self.client.client.sock)
        outer = json.loads(text)
        if outer["msg_type"] == "bus":
            frame = frame_of(text_of(outer["payload"]))
            if frame.topic == MARKER:
                self._markers.add(frame.data["token"])
            else:
                self.records.append(Record(frame, False, 0.0))
            announce()


class Bridge(Wire):
    """A wire on the hub's bus. What the bridge puts there counts as the stack's."""

    #: Set before first use.
    hub: Hub

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        #: The source that each marker came in with, by its token.
        self.markers: dict[str, str] = {}
        #: Sources whose connection the hub has reported closed.
        self.gone: set[str] = set()
        self._participants: list[Participant] = []

    def join(
        self, name: str = "a", *, session_id: str = "", denied_skills: Sequence[str] = ()
    ) -> Participant:
        """A participant that keeps its own session, and has told the hub nothing but its id."""
        greeting = {"session": {"session_id": session_id or self.fresh("local")}}
        return self._admit(self.hub.account(name, denied_skills), greeting)

    def join_without_session(self, name: str = "a") -> Participant:
        return self._admit(self.hub.account(name), {})

    def join_stock_satellite(self, name: str = "a") -> Participant:
        """Upstream's client as it comes, for the clauses that bind a client."""
        return self._admit(self.hub.account(name), None)

    def tell(self, to: Participant, topic: str = NOTE, data: Any = None, **context: Any) -> None:
        """Put a message for a participant on the bus."""
        self.emit(topic, data, **{"source": "skills", "destination": to.source, **context})

    def mark(self, marker: Message) -> None:
        self._connect()._write(text_of(marker))

    def settle(self) -> None:
        connected = [one for one in self._participants if one.client is not None]
        for participant in connected:
            participant.flush()
        super().settle()
        for participant in connected:
            participant.drain()

    def table(self) -> str:
        delivered = (f"to {one.source}:\n{table(one.records)}" for one in self._participants)
        return "\n".join([super().table(), *delivered])

    def _admit(self, account: Account, greeting: Mapping[str, Any] | None) -> Participant:
        self._connect()
        participant = Participant(self, account, greeting)
        self.cleanup.callback(participant.disconnect)
        participant.connect()
        self._participants.append(participant)
        return participant

    def _record(self, frame: Frame, *, injected: bool) -> None:
        if frame.topic == _GONE:
            self.gone.add(frame.data["peer"])
        if frame.topic == MARKER:
            self.markers[frame.data["token"]] = frame.context.get("source", "")
        else:
            super()._record(frame, injected=injected)


def _client(account: Account, port: int, greeting: Mapping[str, Any] | None) -> Any:
    from hivemind_bus_client.client import HiveMessageBusClient
    from hivemind_bus_client.identity import NodeIdentity
    from hivemind_bus_client.message import HiveMessage, HiveMessageType
    from json_database import JsonStorage

    identity = NodeIdentity(JsonStorage(str(account.folder / "identity.json"), disable_lock=True))
    if not identity.public_key:
        identity.create_keys()
        identity.save()
    client = HiveMessageBusClient(
        account.key, account.password, host=f"ws://{HOST}", port=port, identity=identity
    )
    emit: Callable[..., None] = client.emit

    def greet_as_told(message: Any, *args: Any) -> None:
        if greeting is not None and message.msg_type == HiveMessageType.HELLO:
            message = HiveMessage(message.msg_type, {"pubkey": identity.public_key, **greeting})
        emit(message, *args)

    client.emit = greet_as_told
    return client
