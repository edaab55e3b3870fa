"""What happened in a step, as both the failure's transcript and the report's page tell it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pytest_thalovant.rig import Record


class Event(str):
    """A line of a transcript that also knows its parts. Any other line is drawn as a remark."""

    #: `speech`, `screen`, `sound`, `match`, `miss`, `error` or `remark`.
    kind: str
    #: Where it happened, if that is known.
    room: str | None
    #: What the page shows in the line's place, and under it.
    text: str
    detail: str

    def __new__(
        cls,
        kind: str,
        line: str,
        *,
        room: str | None = None,
        text: str | None = None,
        detail: str = "",
    ) -> Event:
        event = super().__new__(cls, line)
        event.kind, event.room, event.detail = kind, room, detail
        event.text = line if text is None else text
        return event


@dataclass(frozen=True)
class Account:
    """All that followed from a step."""

    events: Sequence[str]
    records: Sequence[Record]
    #: The stages that were tried, in order.
    stages: Sequence[str] = ()


@dataclass(frozen=True)
class Exchange:
    """One thing that the test did."""

    title: str
    room: str | None
    #: The sentence, if the room said one.
    said: str | None
    #: Worked out on demand, since most steps of a long test are never shown.
    account: Callable[[], Account]
    #: The works whose errors belong here.
    works: Sequence[object] = ()
