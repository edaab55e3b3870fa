"""The running stack's intent engines and scheduler, behind their drivers' calls."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any, NoReturn

from ..drivers.base.trace import Trace
from ..drivers.components.engines import Engine, Row
from ..drivers.components.scheduler import START, Scheduler, moment
from . import reach
from .bench import LiveBench
from .core import TOGGLES, LiveCore

SHARED_TOGGLE = "adapt disables an intent for every engine, through the default session"
_TIMED_FIELDS = ("next", "last_fired", "missed", "remaining")
_LATER = datetime.max.replace(tzinfo=timezone.utc)


class LiveEngine(Engine):
    """Set up as its deployment has it."""

    core: LiveCore

    def hears(self, dialect: str) -> bool:
        return dialect in self.core.attachment.survey.dialects[self.plugin_id]

    def send(self, topic: str, data: Mapping[str, Any], **options: Any) -> Trace:
        if topic in TOGGLES:
            reach.beyond(SHARED_TOGGLE)
        if "{" in str(data.get("samples")):
            reach.beyond("one of the stack's transformers could fill the slot for the engine")
        return super().send(topic, data, **options)

    def ask(self, *args: Any, **options: Any) -> NoReturn:
        reach.beyond("it calls into the core or one of its plugins")

    def _configure(self, row: Row) -> None:
        pass


class LiveScheduler(LiveBench, Scheduler):
    """Its clock is the real one, so `START` lies ahead, and nothing that is timed by it fires."""

    def request(self, verb: str, data: Any = None, **context: Any) -> Trace:
        if self.starts_at != START or datetime.now(timezone.utc) >= START:
            reach.beyond("it sets the clock")
        if verb == "schedule" and isinstance(data, dict):
            self._check_timing(data)
        return Scheduler.request(self, verb, data, **context)

    def send(self, message: Any) -> None:
        """It may be a process of its own, which the core's answers say nothing of."""
        with self.awaiting(f"{message.msg_type}.response"):
            super().send(message)

    def everything(self) -> NoReturn:
        reach.beyond("it watches the scheduler start")

    def _check_timing(self, record: dict[str, Any]) -> None:
        """What is reckoned from the present differs from what the test reckons from `START`."""
        every = record.get("every")
        first = every.get("start") if isinstance(every, dict) else record.get("at")
        if first is None:
            self.rough_fields |= dict.fromkeys(_TIMED_FIELDS, "it sets the clock")
            if _instant(record.get("until")) and record.keys() & {"every", "local"}:
                reach.beyond("it sets the clock")
        if any((_instant(text) or _LATER) <= START for text in (first, record.get("until"))):
            reach.beyond("it sets the clock")

    def _moves_time(self, *args: Any, **options: Any) -> NoReturn:
        reach.beyond("it moves the clock")

    def _opens_store(self, *args: Any, **options: Any) -> NoReturn:
        reach.beyond("it reads or spoils the scheduler's files")

    def _relocates(self, *args: Any, **options: Any) -> NoReturn:
        reach.beyond("it changes the device's time zone")

    clock = property(_moves_time)
    elapse = restart = _moves_time
    stored = stores_at = store_unwritable = _opens_store
    move_device_to = define_zone = _relocates


def _instant(text: Any) -> datetime | None:
    try:
        return moment(text)
    except AssertionError:
        return None
