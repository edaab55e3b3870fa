"""One test's view of the live bus, which is upstream's client for the test's skills."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from time import perf_counter
from types import SimpleNamespace
from typing import Any

from ovos_bus_client.client import MessageBusClient
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager
from pyee import EventEmitter

from pytest_thalovant.rig import Fault, Frame, Recorder

from ..judging.verdict import WAY_IN
from . import outbound, reach
from .intrusions import Intrusions
from .link import Arrival, Link
from .residents import Residents

_ACTOR, _LIBRARY = "actor", "library"
_ANSWERS = ("ovos.utterance.handled", ".response")
_NOT_TOPICS = ("message", "error", "new_listener")
#: The context keys with which upstream marks the second spelling of a message.
_TWIN_KEYS = ("_intent_compat_twin", "_namespace_compat_twin")
#: A skill sends these as it loads and unloads. No clause on the core needs them.
_DISPENSABLE = ("gui.", "mycroft.skill.settings", "ovos.skills.settings", "mycroft.skills.settings")


class _Emitter(EventEmitter):
    """Runs each subscriber on a thread, and knows how many are running."""

    def __init__(self, link: Link, recorder: Recorder) -> None:
        super().__init__()
        self.running: set[object] = set()
        #: The spellings under which the client has handed out the frame that it is opening.
        self.spellings: list[Frame] = []
        self.pool = ThreadPoolExecutor(max_workers=32)
        self._link, self._recorder = link, recorder

    def emit(self, event: str, *args: Any, **kwargs: Any) -> bool:
        if args and event not in _NOT_TOPICS:
            self.spellings.append(Frame.of(event, args[0].data, args[0].context))
        return super().emit(event, *args, **kwargs)

    def _emit_run(self, f: Callable[..., Any], args: Any, kwargs: Any) -> None:
        def call() -> None:
            try:
                f(*args, **kwargs)
            except Exception as error:
                self._recorder.faults.append(Fault(getattr(args[0], "msg_type", ""), error))
            finally:
                self.running.discard(call)
                self._link.announce()

        self.running.add(call)
        self.pool.submit(call)


class LiveBus(MessageBusClient):
    """Records what derives from this test's messages, as it comes back from the bus."""

    def __init__(self, link: Link, recorder: Recorder, residents: Residents) -> None:
        #: The topics that the stack put on the wire, and those that the library here did.
        self.from_stack: set[str] = set()
        self.from_library: set[str] = set()
        #: The topics that have left, from the test or its skills.
        self.sent: set[str] = set()
        #: Grows with each message that is sent, or comes for this test.
        self.count = 0
        #: Whether the stack has ended a turn or answered a request since the last message left.
        self.was_answered = False
        #: When the last message was sent or came.
        self.stirred_at = 0.0
        #: Whether the stack has sent something that belongs in a trace which had already ended.
        self.has_straggler = False
        #: The marks of ended traces. The empty one is among them until the test sends again.
        self._ended: set[str] = set()
        self._link, self._recorder, self._residents = link, recorder, residents
        self._mark = uuid.uuid4().hex
        #: For what subscribers and timers send. Each trace has its own.
        self._loose_mark = self._new_mark()
        self._works: dict[str, Any] = {}
        self._intrusions = Intrusions()
        self._this_thread = threading.local()
        self._subscribers = _Emitter(link, recorder)
        self._opening = threading.Lock()
        self._is_closed = False
        super().__init__(emitter=self._subscribers)
        # It could come in mid-handler, and undo what the handler wrote.
        self.remove(outbound.WRITE_DEFAULT_SESSION, self.on_default_session_update)
        self.started_running = True
        self.connected_event.set()
        link.listeners.append(self._take)

    @property
    def ee(self) -> Any:
        reach.beyond("it asks which topics the stack subscribes to")

    @property
    def is_handling(self) -> bool:
        return bool(self._subscribers.running)

    def create_client(self) -> Any:
        def send(text: str) -> None:
            sent = json.loads(text)
            if not sent["type"].startswith(_DISPENSABLE):
                self._post(Frame(sent["type"], sent["data"], sent["context"]), _LIBRARY)

        return SimpleNamespace(send=send, url=self._link.url, keep_running=True)

    def inject(self, message: Message, *, keep_sessionless: bool = True) -> None:
        """Send as the test: one frame, with nothing added."""
        self._post(Frame.of(message.msg_type, message.data, message.context), _ACTOR)

    def charge_to(self, work: Any) -> None:
        """What derives from this thread's messages is recorded as `work`'s."""
        self._this_thread.mark = self._new_mark()
        self._works[self._this_thread.mark] = work

    def end_trace(self, work: Any) -> None:
        """Whatever the stack still derives from it is a straggler."""
        marks = [mark for mark, its in list(self._works.items()) if its is work]
        self._ended.update(marks, [self._loose_mark, ""])
        self._loose_mark = self._new_mark()

    def reopen_traces(self) -> None:
        self._ended.clear()

    def close(self) -> None:
        with self._opening:
            if not self._is_closed:
                self._link.listeners.remove(self._take)
            self._is_closed = True
            self._subscribers.pool.shutdown(wait=False, cancel_futures=True)

    def _post(self, frame: Frame, sender: str) -> None:
        if self._is_closed:
            return
        mark = getattr(self._this_thread, "mark", self._loose_mark)
        self._stir()
        self.was_answered = False
        self._ended.discard("")
        self.sent.add(frame.topic)
        self._intrusions.note_sent(frame, mark)
        try:
            self._link.send(frame, mark=mark, sender=sender)
        except outbound.ForbiddenError as error:
            reach.note(f"a live run does not send {error}")

    def _take(self, arrival: Arrival) -> None:
        frame, sender = arrival.frame, arrival.sender
        if arrival.mark and not arrival.mark.startswith(self._mark):
            return
        if sender is None and (intrusion := self._intrusions.shown_by(frame, arrival.mark)):
            reach.unmet.append((WAY_IN, intrusion))
        if sender is None and self._residents.have_sent(frame):
            return
        frame = self._residents.taken_out_of(frame)
        with self._opening:
            if not self._is_closed:
                self.has_straggler |= sender is None and arrival.mark in self._ended
                self._open(frame, sender, self._works.get(arrival.mark))
                self._stir()
                self.was_answered |= sender is None and frame.topic.endswith(_ANSWERS)

    def _new_mark(self) -> str:
        return f"{self._mark}/{uuid.uuid4().hex[:8]}"

    def _stir(self) -> None:
        self.count += 1
        self.stirred_at = perf_counter()

    def _open(self, frame: Frame, sender: str | None, work: Any) -> None:
        is_twin = any(frame.context.get(key) for key in _TWIN_KEYS)
        context = {key: value for key, value in frame.context.items() if key not in _TWIN_KEYS}
        records = self._recorder.records
        earlier = (r for r in reversed(records) if not r.frame.topic.startswith("@"))
        original = (
            next((r for r in earlier if r.frame.context == context), None) if is_twin else None
        )
        record = original or self._recorder.add(
            replace(frame, context=context), injected=sender == _ACTOR, work=work
        )
        if sender != _ACTOR:
            (self.from_library if sender else self.from_stack).add(frame.topic)
        self._subscribers.spellings.clear()
        text = json.dumps({"type": frame.topic, "data": frame.data, "context": frame.context})
        # A skill may take what is addressed to it under another spelling.
        is_for_a_skill = ".test" in frame.topic or self._subscribers.listeners(frame.topic)
        try:
            if sender is None and not is_twin and is_for_a_skill:
                _share_default_session(frame)
            self.on_message(text)
        except Exception as error:
            self._recorder.faults.append(Fault(frame.topic, error))
        for spelling in self._subscribers.spellings:
            if all(spelling.topic != known.topic for known in (record.frame, *record.mirrors)):
                record.mirrors.append(spelling)


def _share_default_session(frame: Frame) -> None:
    """In the core's process a skill shares its store. Here it would answer from a stale one."""
    carrier = frame.context.get("session")
    if isinstance(carrier, dict) and carrier.get("session_id") == "default":
        SessionManager.update(Session.deserialize(carrier))
