"""A bench whose stack is somebody else's process."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pytest_thalovant.rig import fresh_ovos

from ..drivers.base.bench import Bench
from ..drivers.base.driver import NO_TRANSFORMERS
from . import reach
from .bus import LiveBus
from .residents import Residents
from .stack import Stack
from .survey import Survey
from .timeline import LONGEST_WAIT, LiveTimeline, Pace


@dataclass(frozen=True)
class Attachment:
    stack: Stack
    survey: Survey
    pace: Pace
    #: Whether the test's clauses bind pipeline plugins.
    judges_plugins: bool


class LiveBench(Bench):
    _timeline: Any

    def __init__(self, attachment: Attachment, name: str, folder: Path) -> None:
        self.attachment = attachment
        self.residents = Residents(attachment.survey.residents)
        #: Why a field of the stack's messages differs from a bench's, through no fault of its own.
        self.rough_fields: dict[str, str] = {}
        super().__init__(name, folder)

    @property
    def opened(self) -> LiveBus | None:
        bus: LiveBus | None = self._bus
        return bus

    def linger(self) -> None:
        """After the test: give a message that is just behind the last trace the time to come."""
        if self.opened:
            self._timeline.linger()

    @contextmanager
    def awaiting(self, answer: str) -> Iterator[None]:
        """Around a request that may still be in hand when the core has answered a later one."""
        first = len(self.records)
        yield

        def is_answered() -> bool:
            return any(record.frame.topic == answer for record in self.records[first:])

        self.attachment.stack.link.wait_until(lambda: reach.unmet or is_answered(), LONGEST_WAIT)

    def configure(
        self, config: Mapping[str, Any] | None = None, *, mirror: bool | None = None
    ) -> None:
        # The stack keeps the transformers that it has.
        if mirror is False or (config and config is not NO_TRANSFORMERS):
            reach.beyond("it configures the stack")

    def offer(self, group: str, name: str, plugin: type) -> None:
        reach.beyond("it gives the stack a scripted plugin")

    def hide(self, *groups: str) -> None:
        reach.beyond("it hides plugins from the stack")

    def log_everything(self) -> None:
        reach.beyond("it reads the stack's log")

    def later(self, seconds: float, action: Callable[[], Any]) -> None:
        if seconds:
            self._timeline.later(min(seconds, threading.TIMEOUT_MAX), partial(self.script, action))
        else:
            action()

    def _enter_rig(self, **options: Any) -> Any:
        self.cleanup.enter_context(fresh_ovos())
        return options["bus"]()

    def _open(self) -> Any:
        stack = self.attachment.stack
        self.cleanup.callback(stack.tidy)
        bus = self._boot(lambda: LiveBus(stack.link, self.recorder, self.residents))
        self.cleanup.callback(bus.close)
        self._timeline = LiveTimeline(stack, bus, self.attachment.pace)
        self.cleanup.callback(self._timeline.close)
        self.recorder.clock = lambda: self._timeline.now
        return bus
