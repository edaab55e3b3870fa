"""A bench on a real ovos-messagebus, for clauses that only a socket can decide.

Time is real here. A trace ends when every party has had a follow-up message back, no subscriber
is running, and nothing new was sent meanwhile. Threads that a component starts for itself, and
other processes, are not followed: name the message that ends their work, with `until=`.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ovos_bus_client.message import Message

from pytest_thalovant.rig import (
    PIPELINE_GROUP,
    Frame,
    Record,
    announce,
    fresh_ovos,
    merged,
    offering,
    upstream,
    wait_until,
)

from ..core import _NO_TRANSFORMERS, PADACIOSO
from . import sabotage
from .bench import Bench
from .processes import Relay
from .sockets import DISCONNECTED, Client, Peer, Sendable, frame_of
from .trace import Trace, as_sent, received, table

T = TypeVar("T")

#: Noted for each call of a `listen` subscriber; data has `topic` and `data`.
HEARD = "@heard"
#: Real seconds that `until=` waits for a message that may never come.
LONGEST_WAIT = 20
_MOST_ROUNDS = 200


class Wire(Bench):
    """Traces hold the frames that the stack sent, and notes. Both spellings of a topic cross
    the wire, each as a frame of its own. `bus` is a real client, for a component to use."""

    #: Set before first use.
    relay: Relay

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        self._records: list[Record] = []
        self._peers: list[Peer] = []
        self._clients: list[Client] = []
        self._tap: Peer | None = None
        self._began = time.monotonic()
        self.configure(_NO_TRANSFORMERS)

    @property
    def bus(self) -> Any:
        if self._bus is None:
            self._bus = self.client()
            for action in self._after_start:
                action()
        return self._bus

    @property
    def timeline(self) -> NoReturn:
        raise RuntimeError("time is real on the wire: use `emit` or `do`, with `until=`")

    @property
    def records(self) -> list[Record]:
        return self._records

    def start(self) -> Any:
        return self.bus

    def peer(self) -> Peer:
        """One more plain websocket. What it sends counts as the test's."""
        self._connect()
        return self._add_peer(Peer(self.relay))

    def client(self, **options: Any) -> Client:
        """One more real MessageBusClient. What it sends counts as the stack's."""
        self._connect()
        client = Client(self.relay, lambda: self.note(DISCONNECTED), **options)
        self.cleanup.callback(client.hang_up)
        self._clients.append(client)
        return client

    def listen(self, *topics: str, client: Client | None = None) -> None:
        """Subscribe on a real client, and note each call as `HEARD`."""

        def heard(message: Message) -> None:
            self.note(HEARD, {"topic": message.msg_type, "data": message.data}, message.context)

        for topic in topics:
            (client or self.bus).on(topic, heard)

    @contextmanager
    def core_running(self, pipeline: Sequence[str] = (f"{PADACIOSO}-high",)) -> Iterator[Any]:
        """A real ovos-core intent service on a client of its own, inside this process."""
        wanted = [upstream.plugin_of_stage(stage) for stage in pipeline]
        stages = [upstream.stage_id(stage) for stage in pipeline]
        config = {"intents": {"pipeline": stages, "disable_padacioso": False}}
        self._connect()
        with ExitStack() as stack:
            stack.enter_context(fresh_ovos(merged(merged(config, self._config), self.relay.config)))
            stack.enter_context(offering(only={PIPELINE_GROUP: wanted}, extra=self._plugins))
            client = self.client()
            stack.callback(client.hang_up)
            service = upstream.start_intent_service(client, wanted)
            stack.callback(service.shutdown)
            self.settle()
            yield service

    def start_core(self, pipeline: Sequence[str] = (f"{PADACIOSO}-high",)) -> Any:
        """The same, until the test ends."""
        self._connect()
        return self.cleanup.enter_context(self.core_running(pipeline))

    def send(self, *frames: Sendable) -> None:
        """Send messages, envelopes or raw text from a plain websocket, and do not wait."""
        self._connect().send(*frames)

    def emit(
        self, message: str | Message, data: Any = None, *, until: str = "", **context: Any
    ) -> Trace:
        whole = self.message(message, data, **context) if isinstance(message, str) else message
        return self.exchange(whole, until=until)

    def exchange(self, *frames: Sendable, until: str = "") -> Trace:
        """Send as `send` does, and give all that the stack does about it."""
        return self.do(lambda: self.send(*frames), until=until)

    def do(self, action: Callable[[], Any], *, until: str = "") -> Trace:
        self.settle()
        first = len(self._records)
        action()
        if until and not sabotage.is_on("silence"):
            wait_until(lambda: Trace(as_sent(self._records[first:])).all(until), LONGEST_WAIT)
        self.settle()
        return Trace(received(self._records[first:]))

    def result_of(self, action: Callable[[], T]) -> T:
        result = action()
        self.settle()
        return result

    def everything(self) -> Trace:
        self.settle()
        return Trace(received(self._records))

    def settle(self) -> None:
        tap = self._connect()
        for _ in range(_MOST_ROUNDS):
            before = len(tap.texts)
            parties: list[Peer | Client] = [*self._peers, *self._clients, tap]
            for party in parties:
                party.catch_up()
            if not tap.connected or len(tap.texts) == before:
                return
        raise RuntimeError("the bus never fell quiet")

    def note(self, topic: str, data: Any = None, context: Any = None) -> None:
        self._record(Frame.of(topic, data or {}, context or {}), injected=False)

    def table(self) -> str:
        return table(self._records)

    def _must_be_unstarted(self) -> None:
        if self._tap is not None:
            raise RuntimeError("the wire is in use; arrange this before the first connection")

    def _connect(self) -> Peer:
        if self._tap is None:
            self.cleanup.enter_context(upstream.logging_to(self._logger()))
            self.cleanup.enter_context(fresh_ovos(merged(self._config, self.relay.config)))
            self.cleanup.enter_context(offering(extra=self._plugins))
            self._tap = self._add_peer(Peer(self.relay, self._overhear))
        return self._tap

    def _add_peer(self, peer: Peer) -> Peer:
        self.cleanup.callback(peer.close)
        self._peers.append(peer)
        return peer

    def _overhear(self, text: str) -> None:
        self._record(frame_of(text), injected=any(text in peer.sent for peer in self._peers))

    def _record(self, frame: Frame, *, injected: bool) -> None:
        self._records.append(Record(frame, injected, time.monotonic() - self._began, None))
        announce()
