"""The log of what crossed a bus."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant.rig.work import Work, announce, current_work


@dataclass(frozen=True)
class Frame:
    """A message as one subscriber got it. Later edits to the live message do not show."""

    topic: str
    data: Any
    context: Any

    @classmethod
    def of(cls, topic: str, data: Any, context: Any) -> Frame:
        return cls(*json.loads(json.dumps([topic, data, context], default=repr)))


@dataclass
class Record:
    """One emission."""

    frame: Frame
    #: Sent by the test or one of its stand-ins, not by the software under test.
    injected: bool
    #: Seconds on the recorder's clock.
    at: float
    work: Work | None = field(default_factory=current_work)
    #: The copies that the bus delivered under other spellings of the topic.
    mirrors: list[Frame] = field(default_factory=list)
    #: A skill waited for an answer to it, and none came.
    unanswered: bool = False
    #: The common-query answer and confidence that the framework kept out of it.
    withheld: tuple[Any, Any] | None = None


@dataclass(frozen=True)
class Fault:
    """An exception that a subscriber let escape."""

    topic: str
    error: BaseException


#: Told of each record of any recorder, on the thread that sends the message.
record_hooks: list[Callable[[Record], None]] = []


class Recorder:
    """Records, in the order sent. Wait for one with `wait_until`."""

    def __init__(self) -> None:
        self.clock: Callable[[], float] = time.monotonic
        self.records: list[Record] = []
        self.faults: list[Fault] = []

    def add(self, frame: Frame, *, injected: bool = False, work: Work | None = None) -> Record:
        record = Record(frame, injected, self.clock(), work or current_work())
        self.records.append(record)
        for hook in record_hooks:
            hook(record)
        announce()
        return record
