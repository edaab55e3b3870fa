"""A recorded bus in a pristine OVOS process, on which a test starts and provokes components."""

from __future__ import annotations

import hashlib
import itertools
import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from ovos_bus_client.message import Message

from pytest_thalovant.rig import (
    Frame,
    Record,
    RigBus,
    StuckError,
    Timeline,
    Work,
    bare_bus,
    merged,
    skipping_waits,
    upstream,
    wait_until,
)

from ... import patches
from . import sabotage
from .trace import LOG, Seen, Trace, as_sent, received, table

T = TypeVar("T")

#: Seconds of skipped waiting after which a provocation that has not returned counts as stuck.
LONGEST_CALL = 120
#: A provocation's timers and time-outs that are due this soon after it still belong to it.
AFTERMATH = 2


class Pending:
    """Something under way. Time stands still until the test waits on it."""

    def __init__(self, bench: Bench, provoke: Callable[[], Any]) -> None:
        self._bench = bench
        self._first = len(bench.records)
        self.work: Work = bench.timeline.start(provoke)

    @property
    def so_far(self) -> Trace:
        """All that the stack could do without time passing."""
        self._bench.timeline.come_to_rest()
        return Trace(received(self._bench.records[self._first :]))

    def wait_for(self, topic: str, /, *, within: float = 30, **data: Any) -> Seen:
        """Let time pass until the message comes. Fails the test if it does not."""
        __tracebackhide__ = True
        self._bench.timeline.run_until(lambda: self.so_far.all(topic, **data), within)
        return self.so_far.some(topic, **data)[0]

    def finish(self) -> Trace:
        """Let time pass until it is over, and give everything that was sent since it began."""
        timeline = self._bench.timeline
        if not timeline.run_until(lambda: self.work.returned, LONGEST_CALL):
            raise StuckError(f"it never returned:\n{self.work.stacks()}")
        if self.work.error:
            raise self.work.error
        self._wind_down()
        timeline.drain(self.work, AFTERMATH)
        return self.so_far

    def _wind_down(self) -> None:
        """Wait for whatever else a kind of provocation ends with."""


class Bench:
    """Starts on first use; until then `configure` and `offer` say what to start with."""

    def __init__(self, name: str, folder: Path) -> None:
        #: A private folder for the test's files.
        self.folder = folder
        #: Run, last in first out, when the test ends.
        self.cleanup = ExitStack()
        self._suffix = hashlib.sha256(name.encode()).hexdigest()[:5]
        self._serial = itertools.count(1)
        #: The session that messages belong to unless told otherwise.
        self.session_id = self.fresh("room")
        self._config: dict[str, Any] = {}
        self._plugins: dict[str, dict[str, type]] = {}
        self._only: dict[str, tuple[str, ...]] = {}
        self._mirror = os.environ.get("THALOVANT_CONFORMANCE_TOPIC_MIRROR") != "0"
        self._bus: RigBus | None = None
        self._timeline: Timeline | None = None
        self._early_records: list[Record] = []
        self._after_start: list[Callable[[], Any]] = []

    def fresh(self, kind: str) -> str:
        """An id that no other test uses, the same in every run."""
        return f"{kind}{next(self._serial)}-{self._suffix}"

    def configure(
        self, config: Mapping[str, Any] | None = None, *, mirror: bool | None = None
    ) -> None:
        """Lay `config` over the shipped one. `mirror=False` stops the bus translating topics."""
        self._must_be_unstarted()
        self._config = merged(self._config, config or {})
        self._mirror = self._mirror if mirror is None else mirror

    def offer(self, group: str, name: str, plugin: type) -> None:
        """Let OVOS find `plugin` as if it were installed under this entry point."""
        self._must_be_unstarted()
        self._plugins.setdefault(group, {})[name] = plugin

    def hide(self, *groups: str) -> None:
        """Keep the installed plugins of these groups from OVOS, which would import them all."""
        self._must_be_unstarted()
        self._only.update(dict.fromkeys(groups, ()))

    def when_started(self, action: Callable[[], Any]) -> None:
        if self._bus is None:
            self._after_start.append(action)
        else:
            action()

    @property
    def bus(self) -> RigBus:
        return self._bus or self.start()

    @property
    def timeline(self) -> Timeline:
        if self._timeline is None:
            self.start()
        assert self._timeline is not None
        return self._timeline

    @property
    def records(self) -> list[Record]:
        return self.bus.recorder.records

    def start(self) -> RigBus:
        self._must_be_unstarted()
        self.cleanup.enter_context(upstream.logging_to(self._logger()))
        options = {} if self._mirror else {"modernize": False, "emit_legacy": False}
        try:
            bus = self._boot(options)
        except AssertionError as error:
            raise RuntimeError("the stack did not start") from error
        timeline = self.cleanup.enter_context(skipping_waits())
        bus.recorder.records[:] = [
            *self._early_records,
            *(Record(r.frame, r.injected, 0.0, None, r.mirrors) for r in bus.recorder.records),
        ]
        bus.recorder.clock = lambda: timeline.now
        self._bus, self._timeline = bus, timeline
        for action in self._after_start:
            action()
        return bus

    def message(self, topic: str, data: Any = None, **context: Any) -> Message:
        """A message in the test's session, unless `session=` gives another."""
        return Message(topic, data or {}, {"session": {"session_id": self.session_id}, **context})

    def send(self, message: Message) -> None:
        """Put an actor's message on the bus, as it is, and do not wait."""
        if not sabotage.is_on("silence"):
            self.bus.inject(message, keep_sessionless=True)

    def emit(self, message: str | Message, data: Any = None, **context: Any) -> Trace:
        """Send a message, and give all that the stack does about it."""
        return self.begin_emit(message, data, **context).finish()

    def begin_emit(self, message: str | Message, data: Any = None, **context: Any) -> Pending:
        whole = self.message(message, data, **context) if isinstance(message, str) else message
        return self.begin(lambda: self.send(whole))

    def do(self, action: Callable[[], Any]) -> Trace:
        """Call into the stack, and give all that it does about it."""
        return self.begin(action).finish()

    def begin(self, action: Callable[[], Any]) -> Pending:
        return Pending(self, action)

    def result_of(self, action: Callable[[], T]) -> T:
        """What `action` returns, with its waiting skipped."""
        pending = self.begin(action)
        pending.finish()
        result: T = pending.work.result
        return result

    def elapse(self, seconds: float) -> Trace:
        """Let time pass, on the wall clock too, and give what happened meanwhile."""
        first = len(self.records)
        self.timeline.elapse(seconds)
        return Trace(received(self.records[first:]))

    def everything(self) -> Trace:
        """All that the stack has sent and logged since it began to start."""
        self.timeline.come_to_rest()
        return Trace(received(self.records))

    def await_outside(self, topic: str, /, *, timeout: float = 20, **data: Any) -> Seen:
        """Wait in real time, for a message from a thread or socket that no provocation started."""
        __tracebackhide__ = True
        records = self.records
        if not sabotage.is_on("silence"):
            wait_until(lambda: Trace(as_sent(records)).all(topic, **data), timeout)
        return self.everything().some(topic, **data)[0]

    def on(self, topic: str, react: Callable[[Message], Any]) -> None:
        """Script a reaction. It answers with `send`, so that its messages are never judged."""
        self.when_started(lambda: self.bus.on(topic, lambda message: self.script(react, message)))

    def later(self, seconds: float, action: Callable[[], Any]) -> None:
        """For a reaction: do `action` after a delay, or at once for zero."""
        if not seconds:
            action()
            return
        timer = threading.Timer(seconds, self.script, [action])
        timer.daemon = True
        timer.start()

    def script(self, action: Callable[..., T], *args: Any) -> T | None:
        """Run an actor's code. OVOS would swallow a bug in it, which must never pass for a gap."""
        try:
            return action(*args)
        except Exception as error:
            self.cleanup.callback(_raise_script_error, error)
            return None

    def note(self, topic: str, data: Any = None, context: Any = None) -> None:
        """Record what an actor or a double saw the stack do, under a topic starting with `@`."""
        frame = Frame.of(topic, data or {}, context or {})
        if self._bus is None:
            self._early_records.append(Record(frame, False, 0.0))
        else:
            self._bus.recorder.add(frame)

    def log_everything(self) -> None:
        """From now on note log lines of every level, for a clause that names none."""
        self.when_started(lambda: self.cleanup.enter_context(patches.debug_logging()))

    def table(self) -> str:
        if self._bus is None:
            return table(self._early_records)
        faults = [f"a subscriber to {f.topic} raised {f.error!r}" for f in self.bus.recorder.faults]
        return "\n".join([table(self.records), *faults])

    def _boot(self, bus_options: dict[str, Any]) -> RigBus:
        return self.cleanup.enter_context(
            bare_bus(
                config=self._config,
                plugins=self._plugins,
                only=self._only,
                bus=lambda: RigBus(**bus_options),
            )
        )

    def _must_be_unstarted(self) -> None:
        if self._bus is not None:
            raise RuntimeError("the stack has started; arrange this before the first provocation")

    def _logger(self) -> logging.Logger:
        logger = logging.Logger("ovos", logging.WARNING)
        logger.addHandler(_NotingHandler(self))
        return logger


class _NotingHandler(logging.Handler):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = record.getMessage()
        except (TypeError, ValueError):
            text = str(record.msg)
        if record.exc_info and record.exc_info[1]:
            text += f" ({record.exc_info[1]!r})"
        self._bench.note(LOG, {"level": record.levelname, "text": text})


def _raise_script_error(error: Exception) -> None:
    raise RuntimeError("an actor's script raised") from error
