"""A driver on a real ovos-messagebus, for clauses that only a socket can decide.

Time is real here. A trace ends when every party has had a follow-up message back, no subscriber
is running, and nothing new was sent meanwhile. Threads that a component starts for itself, and
other processes, are not followed: name the message that ends their work, with `until=`.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ovos_bus_client import MessageBusClient
from ovos_bus_client.message import Message

from pytest_thalovant.rig import Frame, announce, booted, wait_until
from pytest_thalovant.rig.sockets import Client, must

from . import sabotage
from .driver import NO_TRANSFORMERS, Driver
from .processes import Relay
from .sockets import DISCONNECTED, Peer, Sendable, frame_of
from .trace import Trace, as_sent, received

#: Noted for each call of a `listen` subscriber; data has `topic` and `data`.
HEARD = "@heard"
#: Real seconds that `until=` waits for a message that may never come.
LONGEST_WAIT = 20
_MOST_ROUNDS = 200
_PIPELINE = ("ovos-padacioso-pipeline-plugin-high",)


class Wire(Driver):
    """Traces hold the frames that the stack sent, and notes. Both spellings of a topic cross
    the wire, each as a frame of its own. `bus` is a real client, for a component to use."""

    #: Set before first use.
    relay: Relay

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        self._peers: list[Peer] = []
        self._clients: list[Client] = []
        self._tap: Peer | None = None
        began = time.monotonic()
        self.recorder.clock = lambda: time.monotonic() - began
        self.configure(NO_TRANSFORMERS)

    def peer(self) -> Peer:
        """One more plain websocket. What it sends counts as the test's."""
        self._connect()
        peer = Peer(self.relay)
        self.cleanup.callback(peer.close)
        self._peers.append(peer)
        return peer

    def client(self, **options: Any) -> Client:
        """One more real MessageBusClient. What it sends counts as the stack's."""
        self._connect()
        client = Client(self.relay.url, lambda: self.note(DISCONNECTED), **options)
        self.cleanup.callback(client.close)
        self._clients.append(client)
        return client

    @contextmanager
    def upstreams_threads(self, client: Client) -> Iterator[None]:
        """Run the client's subscribers on the threads that upstream would give it.

        For clauses on how many can run at once. `settle` cannot follow those threads, so use
        `send` alone, and let every subscriber return before the block ends.
        """
        self.settle()
        followed, stock = client.emitter, MessageBusClient(*client.config).emitter
        stock.remove_all_listeners()
        for topic in followed.event_names():
            for subscriber in followed.listeners(topic):
                stock.on(topic, subscriber)
        client.emitter = stock
        try:
            yield
        finally:
            client.emitter = followed
            # The reader may still be handing a message to the stock emitter.
            client.catch_up()
            stock.shutdown()
            self.settle()

    @contextmanager
    def lagging(self, client: Client) -> Iterator[Callable[[], None]]:
        """A slow connection: no frame reaches the client until the function given is called.

        That function settles, so none of the client's subscribers may call it.
        """
        self.settle()
        arrival, deliver = threading.Event(), client.client.on_message

        def deliver_late(*frame: Any) -> None:
            arrival.wait()
            deliver(*frame)

        def catch_up() -> None:
            arrival.set()
            self.settle()

        client.client.on_message = deliver_late
        try:
            yield catch_up
        finally:
            client.client.on_message = deliver
            catch_up()

    @contextmanager
    def stalling_after(self, client: Client, topic: str) -> Iterator[Callable[[], None]]:
        """As `lagging`, but the function given lets frames in only up to the first of `topic`."""
        self.settle()
        resumed, ended, deliver = threading.Event(), threading.Event(), client.client.on_message
        stalled = False

        def deliver_late(*frame: Any) -> None:
            nonlocal stalled
            resumed.wait()
            deliver(*frame)
            if frame_of(frame[-1]).topic == topic:
                stalled = True
                announce()
                ended.wait()

        def read_on() -> None:
            resumed.set()
            must(lambda: stalled and not client.is_handling, f"the handling of {topic}")

        client.client.on_message = deliver_late
        try:
            yield read_on
        finally:
            client.client.on_message = deliver
            resumed.set()
            ended.set()
            self.settle()

    def listen(self, *topics: str, client: Client | None = None) -> None:
        """Subscribe on a real client, and note each call as `HEARD`."""

        def heard(message: Message) -> None:
            self.note(HEARD, {"topic": message.msg_type, "data": message.data}, message.context)

        for topic in topics:
            (client or self.bus).on(topic, heard)

    @contextmanager
    def core_running(self, pipeline: Sequence[str] = _PIPELINE) -> Iterator[Any]:
        """A real ovos-core intent service on a client of its own, inside this process."""
        self._connect()
        with booted(pipeline, bus=self.client, settle=self.settle, **self._arranged()) as core:
            yield core.service

    def start_core(self, pipeline: Sequence[str] = _PIPELINE) -> Any:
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
        first = len(self.records)
        action()
        if until and not sabotage.is_on("silence"):
            wait_until(lambda: Trace(as_sent(self.records[first:])).all(until), LONGEST_WAIT)
        self.settle()
        return Trace(received(self.records[first:]))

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

    def _open(self) -> Client:
        return self.client()

    def _connect(self) -> Peer:
        if self._tap is None:
            self.configure(self.relay.config)
            self._tap = self._boot(lambda: Peer(self.relay, self._overhear))
            self._peers.append(self._tap)
        return self._tap

    def _overhear(self, text: str) -> None:
        self._record(frame_of(text), injected=any(text in peer.sent for peer in self._peers))

    def _record(self, frame: Frame, *, injected: bool) -> None:
        self.recorder.add(frame, injected=injected)
