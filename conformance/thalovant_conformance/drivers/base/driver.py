"""What every driver shares, whatever its bus and whoever moves its time."""

from __future__ import annotations

import hashlib
import itertools
import logging
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from ovos_bus_client.message import Message

from pytest_thalovant.rig import Frame, Record, Recorder, bare_bus, merged, upstream

from ... import patches
from . import sabotage
from .trace import LOG, Trace, received, table

T = TypeVar("T")

#: The shipped transformers rewrite utterances; a test that wants one configures it.
NO_TRANSFORMERS: dict[str, Any] = {
    f"{chain}_transformers": {} for chain in ("utterance", "metadata", "intent", "typed_slots")
}


class Driver(ABC):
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
        self.recorder = Recorder()
        self.recorder.clock = lambda: 0.0
        self._config: dict[str, Any] = {}
        self._plugins: dict[str, dict[str, type]] = {}
        self._only: dict[str, tuple[str, ...]] = {}
        self._mirror = os.environ.get("THALOVANT_CONFORMANCE_TOPIC_MIRROR") != "0"
        self._has_booted = False
        self._bus: Any = None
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

    def start(self) -> Any:
        if self._bus is None:
            self._bus = self._open()
            for action in self._after_start:
                action()
        return self._bus

    bus = property(start)

    @property
    def records(self) -> list[Record]:
        return self.recorder.records

    def message(self, topic: str, data: Any = None, **context: Any) -> Message:
        """A message in the test's session, unless `session=` gives another."""
        return Message(topic, data or {}, {"session": {"session_id": self.session_id}, **context})

    def send(self, message: Message) -> None:
        """Put an actor's message on the bus, as it is, and do not wait."""
        if not sabotage.is_on("silence"):
            self.bus.inject(message, keep_sessionless=True)

    def emit(self, message: str | Message, data: Any = None, **context: Any) -> Trace:
        """Send a message, and give all that the stack does about it."""
        whole = self.message(message, data, **context) if isinstance(message, str) else message
        return self.do(lambda: self.send(whole))

    def do(self, action: Callable[[], Any]) -> Trace:
        """Call into the stack, and give all that it does about it."""
        self.settle()
        first = len(self.records)
        self.result_of(action)
        return Trace(received(self.records[first:]))

    def result_of(self, action: Callable[[], T]) -> T:
        result = action()
        self.settle()
        return result

    def everything(self) -> Trace:
        """All that the stack has sent and logged since it began to start."""
        self.settle()
        return Trace(received(self.records))

    def settle(self) -> None:
        """Return once the stack has done all that it can without time passing."""
        self.start()

    def on(self, topic: str, react: Callable[[Message], Any]) -> None:
        """Script a reaction. It answers with `send`, so that its messages are never judged."""
        self.when_started(lambda: self.bus.on(topic, lambda message: self.script(react, message)))

    def hears(self, topic: str) -> bool:
        """Whether anything subscribes to `topic`."""
        return bool(self.bus.ee.listeners(topic))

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
        self.recorder.add(Frame.of(topic, data or {}, context or {}))

    def table(self) -> str:
        faults = [f"a subscriber to {f.topic} raised {f.error!r}" for f in self.recorder.faults]
        return "\n".join([table(self.recorder.records), *faults])

    @abstractmethod
    def _open(self) -> Any:
        """Boot, set the recorder's clock, and give the bus."""

    def _boot(self, bus: Callable[[], Any]) -> Any:
        """What `bus` makes, in a pristine OVOS process whose log is noted."""
        logger = logging.Logger("ovos", logging.WARNING)
        logger.addHandler(_NotingHandler(self))
        self.cleanup.enter_context(upstream.logging_to(logger))
        self.cleanup.enter_context(patches.padacioso_matching_in_turn())
        opened = self._enter_rig(bus=bus, **self._arranged())
        self._has_booted = True
        return opened

    def _enter_rig(self, **options: Any) -> Any:
        return self.cleanup.enter_context(bare_bus(**options))

    def _arranged(self) -> dict[str, Any]:
        return {"config": self._config, "plugins": self._plugins, "only": self._only}

    def _must_be_unstarted(self) -> None:
        if self._has_booted:
            raise RuntimeError("the stack has started; arrange this before the first provocation")


class _NotingHandler(logging.Handler):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self._driver = driver

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = record.getMessage()
        except (TypeError, ValueError):
            text = str(record.msg)
        if record.exc_info and record.exc_info[1]:
            text += f" ({record.exc_info[1]!r})"
        self._driver.note(LOG, {"level": record.levelname, "text": text})


def _raise_script_error(error: Exception) -> None:
    raise RuntimeError("an actor's script raised") from error
