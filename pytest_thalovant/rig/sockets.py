"""Upstream's client on a real bus. It imports OVOS, so the rig's door does not pass it on."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import websocket
from ovos_bus_client import MessageBusClient
from ovos_bus_client.message import Message
from pyee.executor import ExecutorEventEmitter

from pytest_thalovant.rig.processes import PATIENCE, acknowledge
from pytest_thalovant.rig.work import announce, wait_until

#: A frame that a party sends to itself: when it is back, so is all that was sent before.
FOLLOW_UP = "test.follow-up"


def must(condition: Callable[[], object], what: str) -> None:
    if not wait_until(condition, PATIENCE):
        raise TimeoutError(f"{what} did not happen in {PATIENCE} s")


def follow_up(token: str) -> str:
    """On a session of its own, so that it changes no state that a test looks at."""
    context = {"session": {"session_id": FOLLOW_UP}}
    return json.dumps({"type": FOLLOW_UP, "data": {"token": token}, "context": context})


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

    def __init__(self, url: str, on_lost: Callable[[], Any], **options: Any) -> None:
        self._handlers = _Handlers()
        self._on_lost = on_lost
        self._follow_ups: set[str] = set()
        self._dialled = self._over = False
        emitter = self.emitter_on(self._handlers)
        parts = urlsplit(url)
        super().__init__(
            parts.hostname, parts.port, parts.path, parts.scheme == "wss", emitter, **options
        )
        self.on(FOLLOW_UP, lambda message: self._follow_ups.add(message.data["token"]))
        self._reader = threading.Thread(target=self.run_forever, daemon=True)
        self._reader.start()
        if not self.connected_event.wait(PATIENCE):
            raise TimeoutError("the client did not connect")
        # An old client announces itself on opening, and takes the echo for news.
        self.catch_up()

    def emitter_on(self, pool: ThreadPoolExecutor) -> Any:
        return ExecutorEventEmitter(pool)

    @property
    def is_handling(self) -> bool:
        """Whether a subscriber is running."""
        return bool(self._handlers.unfinished)

    def catch_up(self) -> None:
        """Return once it has handled all distributed so far, and its answers are distributed."""
        self._round_trip()
        must(lambda: not self.is_handling, "the subscribers' return")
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
        acknowledge(self.client.sock)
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
            # First, or a reader that sees the relay's answer at once would dial again.
            self.client.keep_running = False
            self.client.sock.send_close()
        self._reader.join(1)
        super().close()
        self.connected_event.set()
        self._handlers.shutdown(wait=False, cancel_futures=True)

    def _round_trip(self) -> None:
        token = uuid.uuid4().hex
        with suppress(OSError, websocket.WebSocketException):
            self.client.send(follow_up(token))
        must(lambda: token in self._follow_ups or self._over, "the follow-up's return")
